package console

import (
	"bytes"
	"encoding/base64"
	"net/http"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/lanyard-dev/lanyard"
	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/testing/testenv"
)

// catchDownloads keeps each file that the page saves, as base64 in window.saved.
const catchDownloads = `() => {
	const { createObjectURL } = URL;
	URL.createObjectURL = blob => {
		const reader = new FileReader();
		reader.onload = () => { window.saved = reader.result.split(',')[1] };
		reader.readAsDataURL(blob);
		return createObjectURL(blob);
	};
	return true;
}`

func (b *tab) downloaded() []byte {
	b.Helper()
	b.waitUntil("a download", "() => Boolean(window.saved)")
	text, err := evaluate[string](b, "() => { const { saved } = window; window.saved = ''; return saved }")
	must(b, err)
	content, err := base64.StdEncoding.DecodeString(text)
	must(b, err)
	return content
}

func TestThePagesShowWhatTheCommandsDo(t *testing.T) {
	node := nodeInParallel(t)
	r := newRig(t, node.Cluster, node.Namespace(t))
	r.applyFile(r.file("testdata/clinic", "config: {token: "+canary+"}"))
	r.serve(Options{})
	b := r.open("dashboard")
	b.see(".tile", "Healthy")
	b.see(".printed", "Visit <b>the clinic</b>")
	b.press("main", "Run the tests")
	b.see("#operation[data-state=succeeded] .printed", "test ran with")

	b.waitUntil("downloads to be caught", catchDownloads)
	b.press("main", "Download a support bundle")
	support := unpacked(&corev1.Secret{Data: map[string][]byte{"archive": b.downloaded()}})
	same(t, "the support bundle has the pod's log", strings.Contains(support, "serving with"), true)
	same(t, "the support bundle has a credential", strings.Contains(support, canary), false)
	contains(t, r.expect(http.StatusBadRequest, "POST", "/backup", object{"passphrase": "short"}), "at least 12")
	const phrase = "a long enough passphrase"
	b.press("main", "Download a backup")
	b.enter("dialog[open]", "Passphrase", phrase+"\t"+phrase+"\r")
	copied := newRig(t, node.Cluster, node.Namespace(t))
	_, err := r.cluster.Restore(t.Context(), copied.target(), bytes.NewReader(b.downloaded()), lanyard.RestoreOptions{Passphrase: config.NewSensitive(phrase)})
	must(t, err)
	token := r.secretOf("config.token")
	same(t, "the value in the backup", copied.secret(token.Name).Data, token.Data)

	r.kubectl("patch", "configmap/web", "--patch", `{"data": {"color": "red"}}`)
	r.kubectl("scale", "deployment/web", "--replicas=0")
	b.see(".component", "someone has changed data.color")
	b.see(".component", "has scaled it to 0")
	b.see(".tile", "Needs attention")
	b.inspect("drift")
	r.kubectl("scale", "deployment/web", "--replicas=1")

	b.press("nav", "Config")
	b.press(at("migrates"), "The migration works")
	b.press(".bar", "Save and review")
	b.press(".bar", "Deploy")
	b.see("#operation[data-state=failed]", "Revision 2 has not succeeded")
	b.press("#operation", "see its logs")
	b.see(`[data-revision="2"] .note`, "Pod/pre-upgrade")
	b.see(`[data-revision="2"] .printed`, "pre-upgrade ran with")
	b.inspect("failed")

	b.press("nav", "Credentials")
	const password, sessionKey = `[data-credential="config.password"]`, `[data-credential="config.sessionKey"]`
	b.see(password+" .facts", "under a day")
	b.see(sessionKey+" .facts", "not scheduled")
	b.waitUntil("the next rotation", `(scope, due) => [...document.querySelectorAll(scope + ' time')].some(e => Math.abs(new Date(e.dateTime) - new Date(due)) < 3600e3)`,
		password, time.Now().Add(720*time.Hour))
	b.press(sessionKey, "Rotate")
	b.press("dialog[open]", "Rotate")
	b.see("#result", "Session key was rotated")
	b.see(sessionKey+" .facts", "Last rotation")
	b.press("main", "Sync now")
	b.see("#result", "The sync is done")
	b.press(password, "Rotate")
	b.press("dialog[open]", "Rotate")
	b.see("dialog[open] .note.bad", "")
	b.press("dialog[open]", "Cancel")
	b.see(password+" .facts", "failed")
	b.see(password+" .printed", "the server refuses")
	same(t, "the page speaks of commands", strings.Contains(b.text("main"), "lanyard s"), false)
	b.inspect("rotation-job")
}

// No controller runs here: the test writes the Secrets that External Secrets and cert-manager would.
func TestTheCredentialsPageShowsExternalSources(t *testing.T) {
	t.Parallel()
	kube := testenv.APIServer(t)
	for group, kind := range map[string]string{"external-secrets.io": "ExternalSecret", "cert-manager.io": "Certificate"} {
		name := strings.ToLower(kind) + "s." + group
		definition := strings.NewReplacer("NAME", name, "GROUP", group, "KIND", kind, "PLURAL", strings.ToLower(kind)+"s").Replace(`
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: NAME}
spec: {group: GROUP, scope: Namespaced, names: {kind: KIND, plural: PLURAL},
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}`)
		kube.Kubectl(t, definition, "apply", "--filename", "-")
		kube.Kubectl(t, "", "wait", "--for=condition=Established", "crd/"+name)
	}
	store := newRig(t, kube, kube.Namespace(t))
	r := newRig(t, kube, kube.Namespace(t))
	store.putSecret("shared", corev1.SecretTypeOpaque, map[string]string{"key": canary + "-stored"})
	store.kubectl("annotate", "secret/shared", "lanyard.dev/shared-with="+r.namespace+"/forge")
	file := r.file(shop, `stores: {infra: {kubernetes: {namespace: `+store.namespace+`}}}
config:
  domain: shop.example
  password: {externalSecret: {secretStoreRef: {name: vault}, key: shop}}
  signingKey: {storeRef: {store: infra, name: shared, key: key}}
  tls: {certificate: {issuerRef: {name: acme}}}`)
	_, err := r.cluster.Apply(t.Context(), file, lanyard.Options{NoWait: true})
	must(t, err)
	r.serve(Options{})
	target := func(kind, path string) string {
		return r.kubectl("get", kind, "-o", "jsonpath={.items[0].spec."+path+"}")
	}

	b := r.open("credentials")
	b.see(".note.bad", "does not exist")
	r.putSecret(target("externalsecrets", "target.name"), corev1.SecretTypeOpaque, map[string]string{"value": canary})
	r.putSecret(target("certificates", "secretName"), corev1.SecretTypeTLS, keyPair(t, "shop.example", -time.Hour))
	store.putSecret("shared", corev1.SecretTypeOpaque, map[string]string{"key": canary + "-newer"})
	b.press("main", "Sync now")
	b.see("#result", "updated")
	same(t, "the store's copy", r.secretOf("config.signingKey").Data, map[string][]byte{"value": []byte(canary + "-newer")})
	for field, texts := range map[string][]string{
		"password":   {"External Secrets Operator", "under a day", "PASSWORD"},
		"signingKey": {"Store", "Copied from the store", "SIGNING_KEY"},
		"tls":        {"cert-manager", "expired"},
	} {
		for _, text := range texts {
			b.see(`[data-credential="config.`+field+`"]`, text)
		}
	}
	same(t, "the page says that a Secret is missing", strings.Contains(b.text("main"), "does not exist"), false)
	b.gone("[data-credential] button")
	b.inspect("sources")
	b.press("nav", "Dashboard")
	b.see(".tile", "Certificate expired")
}
