package console

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lanyard-dev/lanyard"
	"github.com/lanyard-dev/lanyard/internal/testing/testenv"
)

const mesh = "testdata/mesh/app.yaml"

// deployMesh applies a config from the command line, with $ for the canary, and serves it with no file.
func deployMesh(t testing.TB, settings string) *rig {
	kube := testenv.APIServer(t)
	r := newRig(t, kube, kube.Namespace(t))
	r.applyFile(r.file(mesh, "config: "+strings.ReplaceAll(settings, "$", canary+"-")))
	r.serve(Options{})
	return r
}

// delivered returns the variables that a pod of the mesh would get, with $ for the canary.
func (r *rig) delivered() map[string]string {
	r.Helper()
	job, err := r.kube.Client.BatchV1().CronJobs(r.namespace).Get(r.Context(), "relay", metav1.GetOptions{})
	must(r, err)
	values := map[string]string{}
	for _, variable := range job.Spec.JobTemplate.Spec.Template.Spec.Containers[0].Env {
		value := variable.Value
		if from := variable.ValueFrom; from != nil {
			value = string(r.secret(from.SecretKeyRef.Name).Data[from.SecretKeyRef.Key])
		}
		values[variable.Name] = strings.ReplaceAll(value, canary+"-", "$")
	}
	delete(values, "domain")
	return values
}

func itemAt(path string) string { return fmt.Sprintf(".item:has(> %s)", at(path)) }

func TestAValueFollowsItsItem(t *testing.T) {
	t.Parallel()
	r := deployMesh(t, `{keys: {one: $one, two: $two}, federation: {peers: [
		{id: cc, owner: carol, token: $cc}, {id: dd, owner: dave, token: $dd},
		{id: ee, owner: erin, token: {generate: {}}}, {id: ff, owner: frank, token: {generate: {}}}]}}`)
	first := r.delivered()
	b := r.open("config")
	b.press(itemAt("federation.peers[dd]")+" > .actions", "Remove")
	b.enter(at("federation.peers[cc]"), "ID", "dd")
	b.press(itemAt("federation.peers[ff]")+" > .actions", "Remove")
	b.enter(at("federation.peers[ee]"), "ID", "ff")
	b.enter(at("keys")+" .item:first-child", "Name", "two")
	b.enter(at("keys")+" .item:last-child", "Name", "one")

	// A new item takes a name that a generated value has had, by way of a typo.
	b.press(at("federation.peers"), "Add an item")
	b.do(chromedp.KeyEvent("eee\tnewcomer"))
	b.press(at("federation.peers[eee].token"), "Generate")
	b.press(at("federation.peers"), "Add an item")
	b.do(chromedp.KeyEvent("typo\ttina"))
	b.press(at("federation.peers[typo].token"), "Enter a value")
	b.enter(at("federation.peers[typo].token"), "Value", canary+"-tina")
	b.save()
	b.enter(at("federation.peers[typo]"), "ID", "cc")
	b.enter(at("federation.peers[eee]"), "ID", "ee")
	b.press(".bar", "Save and review")
	b.see(".note.warn", "This deletes values that were entered")
	b.press(".bar", "Deploy")
	b.see("#operation", "Revision 2 is deployed")
	second := r.delivered()
	same(t, "the values", second, object{
		"carol": "$cc", "erin": first["erin"], "tina": "$tina", "newcomer": second["newcomer"], "one": "$two", "two": "$one",
	})
	same(t, "the newcomer has another's value", second["newcomer"] == first["erin"] || second["newcomer"] == first["frank"], false)

	b.press("nav", "Config")
	b.enter(at("federation.peers[ff]"), "ID", "ee2")
	b.enter(at("federation.peers[ee]"), "ID", "ff")
	b.press(at("keys[one]"), "Replace")
	b.enter(at("keys[one]"), "Value", canary+"-newer")
	b.deploy(3)
	second["one"] = "$newer"
	same(t, "the values after a second rename", r.delivered(), second)
	r.run("/rollback", object{"revision": 2})
	same(t, "the values after a rollback", r.delivered(), second)

	text := strings.Replace(r.expect(http.StatusOK, "GET", "/config/download", nil), "./app.yaml", mesh, 1)
	download, err := lanyard.Parse("install.yaml", []byte(text))
	must(t, err)
	r.applyFile(download)
	same(t, "the values after an apply of the download", r.delivered(), second)
}

func TestARollbackGivesEachItemItsOwnValueUnderItsOldName(t *testing.T) {
	t.Parallel()
	r := deployMesh(t, `{mirrors: {a: {owner: ann, token: $ann}, b: {owner: bob, token: {generate: {}}}}}`)
	first := r.delivered()
	tracked := call[configReply](r, "GET", "/config?tracked=true", nil)
	mirrors := tracked.Tracked["mirrors"].(object)
	mirrors["a"], mirrors["b"] = mirrors["b"], mirrors["a"]
	r.expect(http.StatusOK, "PUT", "/config", object{"version": tracked.Version, "config": tracked.Tracked})
	r.deploy()
	r.change(object{"motto": "from a client that knows of no keptAs"})
	r.deploy()
	same(t, "the values after a swap", r.delivered(), first)
	r.run("/rollback", object{"revision": 1})
	same(t, "the values after a rollback", r.delivered(), first)

	// The new item has the name and the place of one whose generated value is still in the cluster.
	r.change(object{"mirrors": object{}})
	r.deploy()
	r.change(object{"mirrors": object{"b": object{"owner": "bob", "token": object{"generate": object{}}}}})
	r.deploy()
	same(t, "a new item has the value of a removed one", r.delivered()["bob"] == first["bob"], false)
}

func TestAGroupThatIsSwitchedOffKeepsItsValues(t *testing.T) {
	t.Parallel()
	r := deployMesh(t, `{federation: {realm: east, password: $first, peers: [{id: a, owner: ann, token: $ann}]}}`)
	first := r.delivered()
	b := r.open("config")
	b.press(at("federated"), "Federated")
	b.deploy(2)
	same(t, "what is delivered while it is off", r.delivered(), object{})
	same(t, "the preflight speaks CEL", strings.Contains(b.text("main"), "config.federated"), false)
	r.run("/redeploy", nil)
	r.run("/rollback", object{"revision": 1})
	same(t, "the values after a rollback", r.delivered(), first)

	// This value is entered and switched off in one draft, so that no deploy writes it. The labels are not valid.
	b.press("nav", "Config")
	b.press(at("federation.password"), "Replace")
	b.enter(at("federation.password"), "Value", canary+"-second")
	for _, label := range []string{"twice\t1", "twice\t2", "\t3"} {
		b.press(at("federation.labels"), "Add an item")
		b.do(chromedp.KeyEvent(label))
	}
	b.press(at("federated"), "Federated")
	b.gone(at("federation"))
	b.deploy(4)
	same(t, "there is a draft", r.draft().Saved.IsZero(), true)
	for _, name := range strings.Fields(r.kubectl("get", "secrets", "--selector", "lanyard.dev/role=history", "-o", "name")) {
		same(t, name+" holds a value", strings.Contains(unpacked(r.secret(strings.TrimPrefix(name, "secret/"))), canary), false)
	}

	b.expectOutage()
	r.stop()
	r.serve(Options{})
	b.visit(r.url + "/#/config")
	b.press(at("federated"), "Federated")
	b.see(at("federation.password"), "A value is stored")
	b.enter(itemAt("federation.labels[]"), "Name", "named")
	b.deploy(5)
	same(t, "the values", r.delivered(), object{"ann": "$ann", "federation": "$second"})
	federation := r.draft().Config["federation"].(object)
	same(t, "the plain settings", []any{federation["realm"], federation["labels"]}, []any{"east", object{"twice": "1", "twice-2": "2", "named": "3"}})
}

func TestAValueIsKeptAsItWasGivenAndPartByPart(t *testing.T) {
	t.Parallel()
	r := deployMesh(t, `{storage: {id: $id, key: $key}, zones: [west], federated: false}`)
	pair := keyPair(t, "mesh.example", 1000*time.Hour)
	b := r.open("config")
	b.press(at("signingKey"), "Enter a value")
	b.focus(at("signingKey"), "Value")
	b.paste(pair["tls.key"])
	b.press(at("storage"), "Replace")
	b.enter(at("storage"), "Key", canary+"-new-key")
	b.press(at("login"), "Enter a value")
	b.enter(at("login"), "Username", "first")
	b.press(at("zones"), "Use the default")
	b.see(at("zones"), "north")
	b.press(at("federated"), "Use the default")
	b.press(at("tls"), "Enter a value")
	for label, text := range map[string]string{"Certificate": pair["tls.crt"], "Private key": pair["tls.key"], "CA certificate": pair["tls.key"]} {
		b.focus(at("tls")+" .panel", label)
		b.paste(text)
	}
	b.see(at("tls")+" .note.bad", "holds a private key")
	b.save()
	same(t, "the draft", r.draft().Config, object{"storage": stored(), "signingKey": stored(), "tls": stored(), "login": object{"username": "first"}})
	b.holds(at("login"), "Username", "first")

	// The part that was left alone is rotated between the save and the deploy.
	r.putSecret(r.secretOf("config.storage").Name, corev1.SecretTypeOpaque, map[string]string{"id": canary + "-rotated"})
	b.enter(at("login"), "Password", canary+"-password")
	b.press(at("tls"), "Replace")
	b.press(at("tls"), "Remove any stored CA")
	b.deploy(2)
	want := object{"id": "$rotated", "key": "$new-key", "signingKey": pair["tls.key"], "username": "first", "password": "$password"}
	same(t, "the values", r.delivered(), want)
	same(t, "the certificate", r.secretOf("config.tls").Data, map[string][]byte{"tls.crt": []byte(pair["tls.crt"]), "tls.key": []byte(pair["tls.key"])})

	b.press("nav", "Config")
	b.enter(at("login"), "Username", "second")
	b.press(at("zones"), "Use no items")
	b.deploy(3)
	same(t, "the list", r.draft().Config["zones"], []string{})
	same(t, "the login's Secret", r.secretOf("config.login").Data, map[string][]byte{"username": []byte("second"), "password": []byte(canary + "-password")})
	b.press("nav", "Config")
	b.enter(at("login"), "Username", "\b")
	b.save()
	b.holds(at("login"), "Username", "")
	b.see(at("login")+" .note.bad", "lacks the part username")
	same(t, "it would deploy with no username", call[preflightReply](r, "POST", "/preflight", nil).Passed, false)
	b.enter(at("login"), "Username", "third")
	b.deploy(4)
	want["username"] = "third"
	same(t, "the values at last", r.delivered(), want)
}
