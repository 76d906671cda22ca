package testenv

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"golang.org/x/crypto/bcrypt"

	"github.com/lanyard-dev/lanyard/internal/testing/short"
)

const registryConfig = `version: 0.1
log: {level: warn}
storage: {filesystem: {rootdirectory: %q}}
http: {addr: %q, secret: lab}
`

// Registry is a real image registry that asks for a password. It is on loopback, where the kubelet
// accepts plain HTTP. If the node already has an image, a pod logs in only with imagePullPolicy: Always.
type Registry struct {
	// Host includes the port.
	Host string
	User string

	password string
	// htpasswd is the path of the file that the server reads its users from.
	htpasswd string
	stop     func()
}

// Registry starts a registry that lasts as long as the test. With no password it is open to all.
func (n *NodeCluster) Registry(t testing.TB, password string) *Registry {
	t.Helper()
	return startRegistry(t, n.workspace, password)
}

// StartRegistry is [NodeCluster.Registry] for a test that needs no node.
func StartRegistry(t testing.TB, password string) *Registry {
	t.Helper()
	short.LeaveOut(t, "a registry")
	w, err := current(t).workspace()
	must(t, err)
	return startRegistry(t, w, password)
}

func startRegistry(t testing.TB, w *workspace, password string) *Registry {
	t.Helper()
	program, err := w.findTool("docker-registry")
	current(t).require(t, err)
	dir, err := os.MkdirTemp(w.dir, "registry-")
	must(t, err)
	t.Cleanup(func() { must(t, os.RemoveAll(dir)) })

	r := &Registry{
		Host:     fmt.Sprint("127.0.0.1:", freePort(t, "127.0.0.1")),
		User:     "puller",
		htpasswd: filepath.Join(dir, "htpasswd"),
	}
	settings := fmt.Appendf(nil, registryConfig, dir, r.Host)
	if password != "" {
		r.SetPassword(t, password)
		settings = fmt.Appendf(settings, "auth: {htpasswd: {realm: lab, path: %q}}\n", r.htpasswd)
	}
	config := filepath.Join(dir, "config.yaml")
	must(t, os.WriteFile(config, settings, 0o600))

	r.stop = w.serve(t, server{name: "registry", program: w.script("with-tools"), args: []string{program, "serve", config}})
	must(t, await("the registry", r.dial))
	return r
}

// Stop ends the registry before the test does.
func (r *Registry) Stop() { r.stop() }

func (r *Registry) dial(ctx context.Context) error {
	connection, err := new(net.Dialer).DialContext(ctx, "tcp", r.Host)
	if err != nil {
		return err
	}
	return connection.Close()
}

// SetPassword changes User's password. The old one stops working at once.
func (r *Registry) SetPassword(t testing.TB, password string) {
	t.Helper()
	hash, err := bcrypt.GenerateFromPassword([]byte(password), bcrypt.MinCost)
	must(t, err)
	next := r.htpasswd + ".next"
	must(t, os.WriteFile(next, fmt.Appendf(nil, "%s:%s\n", r.User, hash), 0o600))
	// The registry rereads the file only if its time has changed, and the kernel's own timestamps are too coarse for that.
	must(t, os.Chtimes(next, time.Time{}, time.Now()))
	must(t, os.Rename(next, r.htpasswd))
	r.password = password
}

// Push stores the image under a name such as app:1, and returns the name that a pod pulls.
func (r *Registry) Push(t testing.TB, nameAndTag string, image v1.Image) string {
	t.Helper()
	tag, err := name.NewTag(r.Host + "/" + nameAndTag)
	must(t, err)
	login := &authn.Basic{Username: r.User, Password: r.password}
	must(t, remote.Write(tag, image, remote.WithAuth(login), remote.WithContext(t.Context())))
	return tag.String()
}

// DockerConfigJSON is the content of a pull Secret that holds the present password.
func (r *Registry) DockerConfigJSON(t testing.TB) string {
	t.Helper()
	login := authn.AuthConfig{Username: r.User, Password: r.password}
	content, err := json.Marshal(map[string]any{"auths": map[string]authn.AuthConfig{r.Host: login}})
	must(t, err)
	return string(content)
}
