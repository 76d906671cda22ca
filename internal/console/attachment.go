package console

import (
	"mime"
	"net/http"
)

// An attachment is a reply that is a file. Every other reply is JSON.
type attachment struct {
	name      string
	mediaType string
	content   []byte
}

// The media types of attachments.
const (
	mediaYAML      = "application/yaml"
	mediaGzip      = "application/gzip"
	mediaEncrypted = "application/octet-stream"
	mediaImage     = "image/*"
)

// sendsFile marks an endpoint whose reply is an attachment.
func sendsFile(mediaType string, e endpoint) endpoint {
	e.fileType = mediaType
	return e
}

// write has a browser save the file and never open it, so that a vendor's SVG cannot run as one of the console's pages.
func (a attachment) write(w http.ResponseWriter) {
	w.Header().Set("Content-Type", a.mediaType)
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": a.name}))
	_, _ = w.Write(a.content) // An error means that the client has gone.
}
