package bundle_test

import (
	"bytes"
	"crypto"
	"crypto/ed25519"
	"crypto/x509"
	"encoding/pem"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/random"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/lanyard-dev/lanyard"
	"github.com/lanyard-dev/lanyard/internal/airgap/bundle"
	"github.com/lanyard-dev/lanyard/internal/base/images"
	"github.com/lanyard-dev/lanyard/internal/testing/testenv"
	"github.com/lanyard-dev/lanyard/render"
)

func TestMain(m *testing.M) { os.Exit(testenv.Main(m)) }

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// got is must for a call that also has a result.
func got[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func wantError(t testing.TB, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got the error %v, want one with %q", err, want)
	}
}

func wantText(t testing.TB, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("%q is not in:\n%s", want, text)
		}
	}
}

// A vendor has a folder with the Application shop, a registry with its images, and a key.
type vendor struct {
	t testing.TB
	*testenv.Registry
	folder string
	key    keyPair
}

const (
	shopHead = "apiVersion: lanyard.dev/v1\nkind: Application\nname: shop\nversion: 1.0.0+a\n"
	shopBody = "components: [{name: web, manifests: {path: web}}]\n"
	shopPod  = `apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: web, image: "SOURCE/web:1"}]}
`
	installHead = "apiVersion: lanyard.dev/v1\nkind: Installation\nname: shop\n"
)

func newVendor(t testing.TB) *vendor {
	v := &vendor{t: t, Registry: testenv.StartRegistry(t, ""), folder: t.TempDir(), key: newKeyPair(1)}
	v.write("app.yaml", shopHead+shopBody)
	v.write("web/web.yaml", shopPod)
	v.Push(t, "web:1", newImage())
	return v
}

// write puts the registry's host in place of SOURCE.
func (v *vendor) write(name, content string) {
	writeFile(v.t, filepath.Join(v.folder, name), strings.ReplaceAll(content, "SOURCE", v.Host))
}

func writeFile(t testing.TB, path, content string) string {
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// create returns the path of a signed bundle.
func (v *vendor) create(options bundle.CreateOptions) string {
	v.t.Helper()
	path := filepath.Join(v.t.TempDir(), "shop.tar")
	options.Key = v.key.signing()
	_, err := bundle.Create(v.t.Context(), v.folder, path, options)
	must(v.t, err)
	return path
}

// placed is the name of one of the vendor's images under a registry.
func (v *vendor) placed(registry, image string) string {
	return registry + "/" + strings.ReplaceAll(v.Host, ":", "_") + "/" + image
}

func open(t testing.TB, path string) *bundle.Bundle {
	t.Helper()
	b, err := bundle.Open(path, nil)
	must(t, err)
	t.Cleanup(func() { must(t, b.Close()) })
	return b
}

func push(t testing.TB, path, to string, options bundle.PushOptions) (*bundle.Pushed, error) {
	t.Helper()
	return open(t, path).Push(t.Context(), got(images.ParseRegistry(to)), options)
}

func newImage() v1.Image { return got(random.Image(3000, 2)) }

func withLayer(base v1.Image) v1.Image {
	return got(mutate.AppendLayers(base, got(random.Layer(3000, types.DockerLayer))))
}

func pull(reference string) (*remote.Descriptor, error) {
	return remote.Get(got(name.ParseReference(reference)), remote.WithAuthFromKeychain(authn.DefaultKeychain))
}

type keyPair struct{ private, public string }

func newKeyPair(seed byte) keyPair {
	return keyPairOf(ed25519.NewKeyFromSeed(bytes.Repeat([]byte{seed}, ed25519.SeedSize)))
}

func keyPairOf(key crypto.Signer) keyPair {
	return keyPair{inPEM("PRIVATE KEY", got(x509.MarshalPKCS8PrivateKey(key))), inPEM("PUBLIC KEY", got(x509.MarshalPKIXPublicKey(key.Public())))}
}

func inPEM(kind string, der []byte) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
}

func (k keyPair) signing() *bundle.SigningKey { return got(bundle.ParseSigningKey([]byte(k.private))) }
func (k keyPair) checking() *bundle.PublicKey { return got(bundle.ParsePublicKey([]byte(k.public))) }

// load reads an Installation that lies beside the vendor's public key, vendor.pub.
func (v *vendor) load(namespace, application, rest string) (*lanyard.Installation, error) {
	folder := v.t.TempDir()
	writeFile(v.t, filepath.Join(folder, "vendor.pub"), v.key.public)
	return lanyard.Load(writeFile(v.t, filepath.Join(folder, "install.yaml"), installHead+"namespace: "+namespace+"\napplication: "+application+"\n"+rest))
}

func (v *vendor) render(application, rest string) (string, error) {
	installation, err := v.load("shop", application, rest)
	if err != nil {
		return "", err
	}
	result, err := installation.Render(v.t.Context(), render.Options{})
	if err != nil {
		return "", err
	}
	var text strings.Builder
	err = result.WriteYAML(&text)
	return text.String(), err
}
