package console

import (
	"crypto/ed25519"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/lanyard-dev/lanyard"
	"github.com/lanyard-dev/lanyard/internal/bundle"
	"github.com/lanyard-dev/lanyard/internal/testenv"
)

func newSigningKey(t *testing.T) (_ *bundle.SigningKey, public string) {
	publicKey, privateKey, err := ed25519.GenerateKey(nil)
	must(t, err)
	privateDER, _ := x509.MarshalPKCS8PrivateKey(privateKey)
	publicDER, _ := x509.MarshalPKIXPublicKey(publicKey)
	key, err := bundle.ParseSigningKey(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: privateDER}))
	must(t, err)
	return key, string(pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: publicDER}))
}

// newBundle makes one that is larger than any other request may be.
func newBundle(t *testing.T, version string, key *bundle.SigningKey) (path, content string) {
	folder := t.TempDir()
	for name, text := range map[string]string{
		"app.yaml": "{apiVersion: lanyard.dev/v1, kind: Application, name: shop, version: " + version +
			", config: {password: {type: secret}}, components: [{name: web, helm: {chart: ., values: {version: '${{ app.version }}'}}}]}",
		"Chart.yaml":       "{apiVersion: v2, name: web, version: 1.0.0}",
		"templates/a.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: web}\ndata: {version: {{ .Values.version }}}",
		"ballast":          string(make([]byte, maxBody)),
	} {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(folder, name)), 0o755))
		must(t, os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600))
	}
	path = filepath.Join(t.TempDir(), "shop.tar")
	_, err := bundle.Create(t.Context(), folder, path, bundle.CreateOptions{Key: key})
	must(t, err)
	data, err := os.ReadFile(path)
	must(t, err)
	return path, string(data)
}

func TestAnUploadedBundleIsDeployedOnlyIfThePinnedKeySignedIt(t *testing.T) {
	t.Parallel()
	kube := testenv.APIServer(t)
	r := newRig(t, kube, kube.Namespace(t))
	key, public := newSigningKey(t)
	first, _ := newBundle(t, "1.0.0", key)
	_, err := r.cluster.Apply(t.Context(), r.file(first, fmt.Sprintf("verify: {key: %q}\nconfig: {password: %s}", public, canary)), lanyard.Options{})
	must(t, err)
	r.serve(Options{})

	stranger, _ := newSigningKey(t)
	_, forged := newBundle(t, "2.0.0", stranger)
	contains(t, r.expect(http.StatusUnprocessableEntity, "POST", "/bundle", forged), "the upload: its signature does not match")
	path, second := newBundle(t, "2.0.0", key)
	contains(t, r.expect(http.StatusUnprocessableEntity, "POST", "/bundle", second[:len(second)/2]), "truncated")
	reviewed := call[uploadReply](r, "POST", "/bundle", second)
	r.expect(http.StatusConflict, "POST", "/bundle/deploy", object{"upload": "another"})
	r.change(nil)
	r.expect(http.StatusConflict, "POST", "/bundle/deploy", object{"upload": reviewed.Upload})

	b := openTab(t, r.url+"/#/versions")
	b.logIn("Ada")
	b.see("main", "New version")
	b.do(chromedp.SetUploadFiles(chromedp.CSS("main input[type=file]"), []string{path}))
	b.press("main", "Deploy 2.0.0")
	eventually(t, "the deploy succeeds", func() bool { return call[operation](r, "GET", "/operation", nil).State == "succeeded" })
	same(t, "the version", r.kubectl("get", "configmap/web", "-o", "jsonpath={.data.version}"), "2.0.0")
	same(t, "the password", r.password(), canary)
}

func TestAnUploadNeedsAPinnedKey(t *testing.T) {
	t.Parallel()
	contains(t, serveShop(t, inlineConfig).expect(http.StatusUnprocessableEntity, "POST", "/bundle", "anything"), "verify.key: is not set")
}
