package bundle_test

import (
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/validate"

	"github.com/lanyard-dev/lanyard/internal/airgap/bundle"
	"github.com/lanyard-dev/lanyard/internal/base/images"
	"github.com/lanyard-dev/lanyard/internal/base/oci"
	"github.com/lanyard-dev/lanyard/internal/testing/testenv"
)

// A gate serves a real registry over TLS, and counts what goes in.
type gate struct {
	host            string
	options         bundle.PushOptions
	writes, uploads atomic.Int32
	// allowed is how many uploads it lets through.
	allowed       atomic.Int32
	refusesMounts atomic.Bool
}

func newGate(t *testing.T, behind *testenv.Registry) *gate {
	g, proxy := &gate{}, httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: behind.Host})
	g.allowed.Store(100)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet && r.Method != http.MethodHead {
			g.writes.Add(1)
		}
		if r.URL.Query().Has("digest") && g.uploads.Add(1) > g.allowed.Load() {
			w.WriteHeader(http.StatusInsufficientStorage)
			return
		}
		if g.refusesMounts.Load() && r.URL.Query().Has("mount") {
			r.URL.RawQuery = ""
		}
		r.Header.Set("X-Forwarded-Proto", "https")
		proxy.ServeHTTP(w, r)
	}))
	server.Config.ErrorLog = log.New(t.Output(), "", 0)
	proxy.ErrorLog = server.Config.ErrorLog
	server.StartTLS()
	t.Cleanup(server.Close)
	g.host = server.Listener.Addr().String()
	g.options.Registry = oci.Options{CAFile: writeFile(t, t.TempDir()+"/ca.pem", inPEM("CERTIFICATE", server.Certificate().Raw))}
	return g
}

func logIn(t testing.TB, dockerConfig string) {
	t.Setenv("DOCKER_CONFIG", filepath.Dir(writeFile(t, t.TempDir()+"/config.json", dockerConfig)))
}

func TestAFlatPushWritesJustTheRepositoriesThatAreListed(t *testing.T) {
	v, mirror := newVendor(t), testenv.StartRegistry(t, "")
	v.Push(t, "web:1", newImage())
	v.Push(t, "deep/down/web:1", newImage())
	v.write("app.yaml", shopHead+shopBody+"images: {extra: [SOURCE/deep/down/web:1]}")
	opened := open(t, v.create(bundle.CreateOptions{}))
	to := images.Registry{Host: mirror.Host, Path: "group", IsFlat: true}
	listed := got(opened.Repositories(to))
	got(opened.Push(t.Context(), to, bundle.PushOptions{}))
	written := got(remote.Catalog(t.Context(), got(name.NewRegistry(mirror.Host))))
	isDeep := func(path string) bool { return strings.Count(path, "/") > 1 }
	if len(listed) != 3 || !slices.Equal(listed, written) || slices.ContainsFunc(written, isDeep) {
		t.Errorf("it lists %v, and writes %v", listed, written)
	}
}

func TestPushSendsEachBlobOnceAndResumes(t *testing.T) {
	v, mirror, base := newVendor(t), testenv.StartRegistry(t, "hunter2"), newImage()
	v.Push(t, "web:1", base)
	v.Push(t, "worker:1", withLayer(base))
	v.write("app.yaml", shopHead+shopBody+"images: {extra: [SOURCE/worker:1]}")
	path, g := v.create(bundle.CreateOptions{}), newGate(t, mirror)
	logIn(t, "{}")
	_, err := push(t, path, g.host, bundle.PushOptions{})
	wantError(t, err, "--ca-file")
	_, err = push(t, path, g.host, g.options)
	wantError(t, err, "docker login "+g.host)

	logIn(t, strings.ReplaceAll(mirror.DockerConfigJSON(t), mirror.Host, g.host))
	// Two configs and three layers get through, and the Application does not.
	g.allowed.Store(5)
	_, err = push(t, path, g.host, g.options)
	wantError(t, err, "/shop:1.0.0_a: the registry answered 507")
	g.uploads.Store(0)
	var done []string
	g.options.Progress = func(p bundle.Progress) {
		if p.Done == p.Total {
			done = append(done, p.Image)
		}
	}
	got(push(t, path, g.host, g.options))
	if g.uploads.Load() != 2 || len(done) != 2 {
		t.Errorf("resuming made %d uploads, want the Application's two, and reported %v", g.uploads.Load(), done)
	}
	g.writes.Store(0)
	if got(push(t, path, g.host, g.options)); g.writes.Load() != 0 {
		t.Errorf("pushing again made %d writes", g.writes.Load())
	}
	logIn(t, mirror.DockerConfigJSON(t))
	must(t, validate.Image(got(got(pull(v.placed(mirror.Host, "worker:1"))).Image())))
}

func TestADeltaNeedsWhatCameBefore(t *testing.T) {
	v, mirror, image := newVendor(t), testenv.StartRegistry(t, ""), newImage()
	v.Push(t, "web:1", image)
	paths, g := []string{v.create(bundle.CreateOptions{})}, newGate(t, mirror)
	for _, name := range []string{"web:2", "renamed:3"} {
		image = withLayer(image)
		v.Push(t, name, image)
		v.write("web/web.yaml", strings.Replace(shopPod, "web:1", name, 1))
		paths = append(paths, v.create(bundle.CreateOptions{Since: open(t, paths[len(paths)-1])}))
	}
	if last := open(t, paths[2]); len(last.Omitted) != 3 || last.Verify(t.Context()) != nil {
		t.Errorf("a delta of a delta omits %v, want three layers", last.Omitted)
	}
	_, err := push(t, paths[1], g.host, g.options)
	if wantError(t, err, "push the earlier bundle ("+open(t, paths[0]).Digest()); g.writes.Load() != 0 {
		t.Errorf("a refused delta made %d writes", g.writes.Load())
	}
	g.refusesMounts.Store(true)
	for _, path := range paths {
		got(push(t, path, g.host, g.options))
	}
	must(t, validate.Image(got(got(pull(v.placed(mirror.Host, "renamed:3"))).Image())))
}

func TestAnAlteredLayerIsRefusedBeforeAnythingIsPushed(t *testing.T) {
	v, g := newVendor(t), newGate(t, testenv.StartRegistry(t, ""))
	path := alterLastLayer(t, v.create(bundle.CreateOptions{}))
	_, err := push(t, path, g.host, g.options)
	if wantError(t, err, "does not match its digest"); g.writes.Load() != 0 {
		t.Errorf("it made %d writes", g.writes.Load())
	}
	_, err = v.render(path, "verify: {key: vendor.pub}")
	wantError(t, err, "does not match its digest")
}

func alterLastLayer(t *testing.T, path string) string {
	data := got(os.ReadFile(path))
	data[len(data)-2500] ^= 1
	return writeFile(t, path, string(data))
}

func TestAPinnedKeyIsCompulsoryWhereverTheApplicationLies(t *testing.T) {
	v, mirror := newVendor(t), testenv.StartRegistry(t, "")
	path, unsigned := v.create(bundle.CreateOptions{}), t.TempDir()+"/unsigned"
	got(bundle.Create(t.Context(), v.folder, unsigned, bundle.CreateOptions{}))
	address := got(push(t, path, mirror.Host+"/signed", bundle.PushOptions{})).Application
	const pinned = "verify: {key: vendor.pub}\nimages: {registry: mirror.test}"
	if got(v.render(address, pinned)) != got(v.render(path, pinned)) {
		t.Error("the pushed Application renders otherwise than its bundle")
	}
	for application, want := range map[string]string{
		unsigned: "it is not signed",
		got(push(t, unsigned, mirror.Host, bundle.PushOptions{})).Application: "it is not signed",
		v.folder:                     "is not a bundle",
		"oci://" + v.Host + "/web:1": "not in a format that this Lanyard reads",
	} {
		_, err := v.render(application, pinned)
		wantError(t, err, want)
	}
	_, err := v.render(path, "verify: {key: ''}")
	wantError(t, err, "verify.key")
	v.key = newKeyPair(2)
	for _, application := range []string{path, address} {
		_, err := v.render(application, pinned)
		wantError(t, err, "signature does not match the key")
	}
}
