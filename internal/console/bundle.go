package console

import (
	"errors"
	"io"
	"net/http"
	"os"
	"reflect"
	"strings"
	"time"

	"github.com/lanyard-dev/lanyard"
)

const (
	maxBundle     = 64 << 30
	uploadTimeout = 2 * time.Hour
)

// bundleFile marks the endpoint whose body is a bundle. Every other request's body is JSON.
type bundleFile struct{}

func (c *Console) uploadEndpoint() endpoint {
	return endpoint{
		method:  "POST",
		path:    "/bundle",
		summary: "Upload a bundle that is signed by the pinned key. The config is then that of its version, until a deploy or a discard",
		status:  http.StatusOK,
		in:      reflect.TypeFor[bundleFile](),
		out:     reflect.TypeFor[lanyard.Draft](),
		handle:  func(r *request) (any, error) { return c.uploadBundle(r) },
	}
}

func (c *Console) uploadBundle(r *request) (*lanyard.Draft, error) {
	if !c.uploading.TryLock() {
		return nil, refuse(http.StatusConflict, "another bundle is being uploaded: wait until that ends")
	}
	defer c.uploading.Unlock()
	if err := c.checkUpload(r); err != nil {
		return nil, err
	}
	path, err := receive(r)
	if err != nil {
		return nil, err
	}
	defer os.Remove(path)
	draft, err := c.editor.Offer(r.Context(), path)
	if err != nil && !errors.Is(err, lanyard.ErrConflict) {
		return nil, refuse(http.StatusUnprocessableEntity, "%s", strings.ReplaceAll(err.Error(), path, "the upload"))
	}
	return draft, err
}

// checkUpload refuses what it can before the body is read, so that a client does not send gigabytes in vain.
func (c *Console) checkUpload(r *request) error {
	draft, err := c.draft(r)
	if err != nil {
		return err
	}
	if !draft.TakesBundles {
		return refuse(http.StatusUnprocessableEntity, "verify.key is not set, so there is no telling whose bundle this is: "+
			"set it to the vendor's public key, and apply that Installation first")
	}
	return c.operations.refuseIfRunning()
}

// receive writes the body to a temporary file, as a bundle does not fit in memory.
func receive(r *request) (path string, err error) {
	connection := http.NewResponseController(r.response)
	deadline := time.Now().Add(uploadTimeout)
	if err := errors.Join(connection.SetReadDeadline(deadline), connection.SetWriteDeadline(deadline)); err != nil {
		return "", err
	}
	file, err := os.CreateTemp("", "lanyard-upload-*.tar")
	if err != nil {
		return "", refuse(http.StatusInsufficientStorage, "the upload cannot be stored: %v: set TMPDIR to a folder with room", err)
	}
	_, err = io.Copy(file, r.Body)
	err = errors.Join(err, file.Close())
	if err != nil {
		_ = os.Remove(file.Name())
		return "", refuse(http.StatusBadRequest, "the upload did not arrive in full: %v: send it again, or use `lanyard apply`", err)
	}
	return file.Name(), nil
}
