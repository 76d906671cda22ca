package console

import (
	"embed"
	"io/fs"
	"net/http"
	"path"
)

// web has the pages. They hold no data of an installation, so they need no login.
//
//go:embed web
var web embed.FS

// pages serves the files in web. It has its own table of media types, as the host's table may call a script plain text.
func pages() http.HandlerFunc {
	mediaTypes := map[string]string{".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
	return func(w http.ResponseWriter, r *http.Request) {
		name := r.URL.Path
		if name == "/" {
			name = "/index.html"
		}
		content, err := fs.ReadFile(web, "web"+name)
		isRead := r.Method == http.MethodGet || r.Method == http.MethodHead
		if err != nil || !isRead {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Content-Type", mediaTypes[path.Ext(name)]+"; charset=utf-8")
		_, _ = w.Write(content) // An error means that the client has gone.
	}
}
