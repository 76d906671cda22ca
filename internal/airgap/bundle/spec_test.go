package bundle_test

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/lanyard-dev/lanyard/internal/airgap/bundle"
	"github.com/lanyard-dev/lanyard/internal/testing/testenv"
)

// retyping serves a real registry, with another Content-Type for its manifests.
func retyping(t *testing.T, behind string, retype func(string) string) (host string) {
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: behind})
	proxy.ModifyResponse = func(r *http.Response) error {
		if strings.Contains(r.Request.URL.Path, "/manifests/") {
			r.Header.Set("Content-Type", retype(r.Header.Get("Content-Type")))
		}
		return nil
	}
	server := httptest.NewServer(proxy)
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

func TestAContentTypeMayHaveParametersAndMustBeTheManifests(t *testing.T) {
	v := newVendor(t)
	host := retyping(t, v.Host, func(kind string) string { return kind + "; charset=utf-8" })
	v.write("web/web.yaml", strings.Replace(shopPod, "SOURCE", host, 1))
	pushed := got(push(t, v.create(bundle.CreateOptions{}), v.Host, bundle.PushOptions{}))
	wantText(t, got(v.render(strings.Replace(pushed.Application, v.Host, host, 1), "verify: {key: vendor.pub}")), host+"/web:1")

	v.write("web/web.yaml", strings.Replace(shopPod, "SOURCE", retyping(t, v.Host, func(string) string { return string(types.OCIImageIndex) }), 1))
	_, err := bundle.Create(t.Context(), v.folder, t.TempDir()+"/shop.tar", bundle.CreateOptions{})
	wantError(t, err, `a manifest of type "application/vnd.docker.distribution.manifest.v2+json" is served or listed as "application/vnd.oci.image.index.v1+json"`)
}

func TestAnIndexMayListWhatIsNoImage(t *testing.T) {
	v, mirror, note := newVendor(t), testenv.StartRegistry(t, ""), static.NewLayer([]byte("<note/>"), "application/xml")
	index := mutate.AppendManifests(empty.Index,
		mutate.IndexAddendum{Add: newImage(), Descriptor: v1.Descriptor{Platform: &v1.Platform{OS: "linux", Architecture: "arm64"}}}, mutate.IndexAddendum{Add: note})
	must(t, remote.WriteIndex(got(name.NewTag(v.Host+"/web:1")), index))
	got(push(t, v.create(bundle.CreateOptions{}), mirror.Host, bundle.PushOptions{}))
	if pushed := got(pull(v.placed(mirror.Host, "web:1"))); pushed.Digest != got(index.Digest()) {
		t.Errorf("the index is %s, want %s", pushed.Digest, got(index.Digest()))
	}
	got(got(remote.Layer(got(name.NewDigest(v.placed(mirror.Host, "web@"+got(note.Digest()).String()))))).Size())

	narrowed := open(t, v.create(bundle.CreateOptions{Platforms: []v1.Platform{{OS: "linux", Architecture: "arm64", Variant: "v8"}}}))
	if want := got(index.IndexManifest()).Manifests[0].Digest; narrowed.Images[0].Digest != want {
		t.Errorf("for arm64/v8 it took %s, want %s", narrowed.Images[0].Digest, want)
	}
}
