package console

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"net/http"
	"os"
	"reflect"
	"strings"
	"time"

	"github.com/lanyard-dev/lanyard"
	"github.com/lanyard-dev/lanyard/config"
)

const (
	maxBundle     = 64 << 30
	uploadTimeout = 2 * time.Hour
)

// A bundleFile is the one request that is not JSON.
type bundleFile struct{}

// An upload is a verified version of the Application, with the config as it stood.
type upload struct {
	installation *lanyard.Installation
	version, id  string
}

type uploadReply struct {
	Upload             string `json:"upload" jsonschema_description:"Names it to POST /bundle/deploy, until the next upload or the next change of the config."`
	Application        string `json:"application"`
	ApplicationVersion string `json:"applicationVersion"`
	lanyard.Diff
	Problems config.Problems `json:"problems,omitempty"`
}

type uploadRequest struct {
	Upload string `json:"upload"`
}

func (c *Console) uploadEndpoint() endpoint {
	return endpoint{
		method: "POST", path: "/bundle", summary: "Upload a bundle that is signed by the pinned key, and say what deploying it would change",
		status: http.StatusOK, in: reflect.TypeFor[bundleFile](), out: reflect.TypeFor[uploadReply](),
		handle: func(r *request) (any, error) { return c.uploadBundle(r) },
	}
}

// limitsOf gives an upload more room and time than other requests, once it has logged in.
func limitsOf(e endpoint) (bytes int64, timeout time.Duration) {
	if e.in == reflect.TypeFor[bundleFile]() {
		return maxBundle, uploadTimeout
	}
	return maxBody, requestTimeout
}

func (c *Console) uploadBundle(r *request) (reply uploadReply, err error) {
	if !c.uploading.TryLock() {
		return reply, refuse(http.StatusConflict, "another bundle is being uploaded: wait until that ends")
	}
	defer c.uploading.Unlock()
	path, err := receive(r)
	if err != nil {
		return reply, err
	}
	defer os.Remove(path)
	received, err := c.withBundle(r, path)
	if err != nil {
		return reply, err
	}
	app := received.installation.Application()
	reply = uploadReply{Upload: received.id, Application: app.Name, ApplicationVersion: app.Version, Diff: lanyard.Diff{Changes: []lanyard.Change{}}}
	diff, err := rendering(c, r, func() (*lanyard.Diff, error) { return c.Cluster.Diff(r.Context(), received.installation) })
	if diff != nil {
		reply.Diff = *diff
	}
	if c.uploaded.Store(received); errors.As(err, &reply.Problems) {
		err = nil
	}
	return reply, err
}

// receive writes the body to a temporary file, as a bundle does not fit in memory.
func receive(r *request) (path string, err error) {
	connection, deadline := http.NewResponseController(r.response), time.Now().Add(uploadTimeout)
	if err := errors.Join(connection.SetReadDeadline(deadline), connection.SetWriteDeadline(deadline)); err != nil {
		return "", err
	}
	file, err := os.CreateTemp("", "lanyard-upload-*.tar")
	if err != nil {
		return "", refuse(http.StatusInsufficientStorage, "the upload cannot be stored: %v: set TMPDIR to a folder with room", err)
	}
	_, err = io.Copy(file, r.Body)
	if err = errors.Join(err, file.Close()); err != nil {
		_ = os.Remove(file.Name())
		return "", refuse(http.StatusBadRequest, "the upload did not arrive in full: %v: send it again, or use `lanyard apply`", err)
	}
	return file.Name(), nil
}

func (c *Console) withBundle(r *request, path string) (*upload, error) {
	draft, err := c.draft(r)
	if err != nil {
		return nil, err
	}
	installation, err := draft.Installation()
	if err != nil {
		return nil, err
	}
	if installation, err = installation.WithBundle(r.Context(), path); err != nil {
		return nil, refuse(http.StatusUnprocessableEntity, "%s", strings.ReplaceAll(err.Error(), path, "the upload"))
	}
	return &upload{installation, draft.Version, rand.Text()}, nil
}

// deployBundle deploys only the upload that the client has reviewed, with the config that it saw.
func (c *Console) deployBundle(r *request, in uploadRequest) (operation, error) {
	received := c.uploaded.Load()
	if received == nil || received.id != in.Upload {
		return operation{}, refuse(http.StatusConflict, "that upload is no longer here: upload the bundle again")
	}
	return changing(c, r, received.version, func(draft *lanyard.Draft) (operation, error) {
		c.uploaded.CompareAndSwap(received, nil)
		return c.operations.start("deploy", r.author(), func(ctx context.Context, options lanyard.Options) (*lanyard.Outcome, error) {
			outcome, err := c.Cluster.Apply(ctx, received.installation, options)
			if err == nil {
				outcome.Warnings.AddError(config.Position{}, "the draft", draft.Discard(ctx))
			}
			return outcome, err
		}), nil
	})
}
