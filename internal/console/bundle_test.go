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
	"github.com/lanyard-dev/lanyard/internal/airgap/bundle"
	"github.com/lanyard-dev/lanyard/internal/testing/testenv"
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
func newBundle(t *testing.T, version, fields string, key *bundle.SigningKey) (path, content string) {
	folder := writeFiles(t, map[string]string{
		"app.yaml": "{apiVersion: lanyard.dev/v1, kind: Application, name: shop, version: " + version +
			", config: {" + fields + "}, components: [{name: web, helm: {chart: ., values: {version: '${{ app.version }}'}}}]}",
		"Chart.yaml":       "{apiVersion: v2, name: web, version: 1.0.0}",
		"templates/a.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: web}\ndata: {version: {{ .Values.version }}}",
		"ballast":          string(make([]byte, maxBody)),
	})
	path = filepath.Join(t.TempDir(), "shop.tar")
	_, err := bundle.Create(t.Context(), folder, path, bundle.CreateOptions{Key: key})
	must(t, err)
	data, err := os.ReadFile(path)
	must(t, err)
	return path, string(data)
}

// installFromBundle deploys version 1.0.0, and returns its Installation and the key that it pins.
func installFromBundle(t *testing.T) (*rig, *lanyard.Installation, *bundle.SigningKey) {
	kube := testenv.APIServer(t)
	r := newRig(t, kube, kube.Namespace(t))
	key, public := newSigningKey(t)
	first, _ := newBundle(t, "1.0.0", "password: {type: secret}, token: {type: secret}", key)
	file := r.file(first, fmt.Sprintf("verify: {key: %q}\nconfig: {password: %s}", public, canary))
	_, err := r.cluster.Apply(t.Context(), file, lanyard.Options{})
	must(t, err)
	return r, file, key
}

func TestAnUploadedVersionIsConfiguredAndDeployed(t *testing.T) {
	t.Parallel()
	r, _, key := installFromBundle(t)
	r.serve(Options{})
	r.change(object{"token": canary + "-entered"})
	const fields = "phrase: {type: secret, renamedFrom: [password]}, " +
		"apiKey: {type: secret, renamedFrom: [token]}, " +
		"region: {type: string, required: true}"
	path, _ := newBundle(t, "2.0.0", fields, key)

	b := openTab(t, r.url+"/#/versions")
	b.logIn("Ada")
	b.see("main", "New version")
	b.inspect("upload")
	b.do(chromedp.SetUploadFiles(chromedp.CSS("main input[type=file]"), []string{path}))
	b.see("main", "This replaces version 1.0.0 with 2.0.0")
	b.inspect("upgrade")
	b.press("#preflight", "Region")
	b.enter(at("region"), "Region", "north")
	b.press(".bar", "Save and review")
	b.press(".bar", "Deploy")
	b.see("#operation", "Revision 2 is deployed")
	same(t, "the version", r.kubectl("get", "configmap/web", "-o", "jsonpath={.data.version}"), "2.0.0")
	same(t, "the deployed value", string(r.secretOf("config.phrase").Data["value"]), canary)
	same(t, "the draft's value", string(r.secretOf("config.apiKey").Data["value"]), canary+"-entered")
	same(t, "still on offer", r.draft().Offered, false)
}

func TestAnUploadIsDeployedOnlyIfItIsSignedAndWasSeen(t *testing.T) {
	t.Parallel()
	r, file, key := installFromBundle(t)
	r.serve(Options{File: file})
	const fields = "password: {type: secret}"
	version := func() string { return call[applicationReply](r, "GET", "/application", nil).Version }
	stranger, _ := newSigningKey(t)
	_, forged := newBundle(t, "2.0.0", fields, stranger)
	contains(t, r.expect(http.StatusUnprocessableEntity, "POST", "/bundle", forged), "the upload: its signature does not match")
	_, second := newBundle(t, "2.0.0", fields, key)
	contains(t, r.expect(http.StatusUnprocessableEntity, "POST", "/bundle", second[:len(second)/2]), "truncated")

	seen := r.draft().Version
	r.expect(http.StatusOK, "POST", "/bundle", second)
	r.expect(http.StatusConflict, "POST", "/deploy", object{"version": seen})
	r.deploy()
	_, third := newBundle(t, "3.0.0", fields, key)
	r.expect(http.StatusOK, "POST", "/config/discard", object{"version": call[lanyard.Draft](r, "POST", "/bundle", third).Version})
	same(t, "the version after a discard", version(), "2.0.0")
	contains(t, r.expect(http.StatusOK, "GET", "/config/download", nil), "application: ./shop-2.0.0.tar")

	r.stop()
	r.serve(Options{File: file})
	same(t, "what the old file would do", call[diffReply](r, "POST", "/diff", nil).Upgrade, nil)
	r.expect(http.StatusOK, "POST", "/bundle", third)
	r.run("/rollback", object{"revision": 1})
	same(t, "the version after a rollback", version(), "1.0.0")
}

func TestAnUploadNeedsAPinnedKey(t *testing.T) {
	t.Parallel()
	contains(t, serveShop(t, inlineConfig).expect(http.StatusUnprocessableEntity, "POST", "/bundle", "anything"), "verify.key is not set")
}
