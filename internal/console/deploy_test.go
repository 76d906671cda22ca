package console

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	corev1 "k8s.io/api/core/v1"

	"github.com/lanyard-dev/lanyard"
	"github.com/lanyard-dev/lanyard/internal/testing/testenv"
	"github.com/lanyard-dev/lanyard/render"
)

func TestARestartInMidDeployLosesNoDraft(t *testing.T) {
	t.Parallel()
	r := serveShop(t, inlineConfig)
	draft := r.change(object{"worker": true, "login": object{"username": "app", "password": canary + "-entered"}})
	r.expect(http.StatusAccepted, "POST", "/deploy", object{"version": draft.Version})
	// With no controller here, the worker does not become ready.
	eventually(t, "the deploy waits", func() bool {
		return strings.Contains(r.expect(http.StatusOK, "GET", "/operation", nil), "Deployment/worker")
	})
	contains(t, r.expect(http.StatusConflict, "PUT", "/config", object{"version": r.draft().Version, "config": object{}}), "is running")
	r.expect(http.StatusConflict, "POST", "/redeploy", nil)
	// As if it had been killed before it wrote them.
	r.stop()
	r.kubectl("delete", "secrets", "--selector", "lanyard.dev/role=inline")

	r.serve(Options{File: r.file(shop, "config: "+inlineConfig)})
	resumed := r.draft()
	same(t, "the draft", []any{resumed.Config, resumed.Saved}, []any{draft.Config, draft.Saved})
	r.kubectl("patch", "deployment/worker", "--subresource=status", "--type=merge", "--patch",
		`{"status": {"observedGeneration": 1, "replicas": 1, "updatedReplicas": 1,
		"readyReplicas": 1, "availableReplicas": 1, "conditions": [{"type": "Available", "status": "True"},
		{"type": "Progressing", "status": "True", "reason": "NewReplicaSetAvailable"}]}}`)
	same(t, "the revision", r.deploy().Revision, 2)
	same(t, "the file's value", r.password(), canary+"-1")
	same(t, "the entered value", string(r.secretOf("config.login").Data["password"]), canary+"-entered")
}

func TestADraftIsNotAppliedOverANewerRevision(t *testing.T) {
	t.Parallel()
	r := serveShop(t, inlineConfig)
	r.deploy()
	editor, err := r.cluster.Edit(t.Context(), r.target(), nil)
	must(t, err)
	draft, err := editor.Draft(t.Context())
	must(t, err)
	r.apply("config: {domain: newer.example, password: " + canary + "}")
	_, err = draft.Apply(t.Context(), lanyard.Options{})
	same(t, "the error", fmt.Sprint(err), lanyard.ErrConflict.Error())
}

func TestAnApplyThatFailsSetsADraftAsideToo(t *testing.T) {
	t.Parallel()
	r := serveShop(t, inlineConfig)
	r.deploy()
	r.change(object{"password": canary + "-older"})
	newer := r.file(shop, "config: {domain: cli.example, worker: true, password: "+canary+"-newer}")
	_, err := r.cluster.Apply(t.Context(), newer, lanyard.Options{Timeout: time.Second})
	contains(t, fmt.Sprint(err), "Deployment/worker")
	same(t, "the domain", r.change(object{"worker": false}).Config["domain"], "cli.example")
	r.deploy()
	same(t, "the value", r.password(), canary+"-newer")
}

func TestReviewReportsProblemsAndAMaskedDiff(t *testing.T) {
	t.Parallel()
	r := serveShop(t, "{domain: shop.example, password: {secretRef: {name: absent, key: pw}}}")
	failed := call[preflightReply](r, "POST", "/preflight", nil)
	same(t, "passed", failed.Passed, false)
	contains(t, failed.Problems.Error(), `Secret "absent" does not exist`)
	r.expect(http.StatusConflict, "POST", "/rollback", object{"revision": 1})
	r.change(object{"password": canary})
	same(t, "passed", call[preflightReply](r, "POST", "/preflight", nil).Passed, true)
	contains(t, r.expect(http.StatusOK, "POST", "/diff", nil), "CronJob/report", "(hidden: new value)")
}

func TestOnlyAGeneratedCredentialRotates(t *testing.T) {
	t.Parallel()
	r := serveShop(t, inlineConfig)
	r.deploy()
	before := string(r.secretOf("config.signingKey").Data["value"])
	reply := r.expect(http.StatusOK, "POST", "/credentials/rotate", object{"field": "config.signingKey"})
	if after := string(r.secretOf("config.signingKey").Data["value"]); after == before || strings.Contains(reply, after) {
		t.Errorf("the value did not change, or is in the reply: %s", reply)
	}
	r.expect(http.StatusUnprocessableEntity, "POST", "/credentials/rotate", object{"field": "config.password"})
}

func TestADraftCreatesItsNamespace(t *testing.T) {
	t.Parallel()
	kube := testenv.APIServer(t)
	r := newRig(t, kube, kube.Namespace(t)+"-new")
	r.serve(Options{File: r.file(shop, "")})
	r.change(object{"domain": "shop.example", "password": canary})
	r.deploy()
	same(t, "the value", r.password(), canary)
}

func TestTheConsoleInTheClusterDeploysWithItsOwnRights(t *testing.T) {
	node := nodeInParallel(t)
	binary, err := os.ReadFile(testenv.Lanyard(t))
	must(t, err)
	content := testenv.Image{Files: map[string]string{"/lanyard": string(binary)}, Entrypoint: []string{"/lanyard"}}
	image := node.Import(t, "lab.test/console:1", node.Build(t, content))
	r := newRig(t, node.Cluster, node.Namespace(t))
	// The rights of a namespace's admin are enough to install it.
	r.kubectl("create", "rolebinding", "operator", "--clusterrole=admin", "--serviceaccount="+r.namespace+":operator")
	r.cluster, err = lanyard.Connect(node.As(t, r.namespace, "operator"))
	must(t, err)
	r.apply(fmt.Sprintf("config: %s\nconsole: {enabled: true, image: %s}\nagent: {enabled: true, image: %[2]s}", inlineConfig, image))
	r.kubectl("rollout", "status", "deployment/forge-console", "--timeout=60s")
	r.url = "http://" + r.kubectl("get", "service/forge-console", "-o", "jsonpath={.spec.clusterIP}") + ":8800"
	r.token = string(r.secret("forge-console").Data["token"])
	eventually(t, "the Service answers", func() bool { _, err := r.send("GET", "/", nil); return err == nil })
	r.expectWith(http.StatusOK, "GET", "/", nil, "Host", "forge-console."+r.namespace+".svc:8800")

	// The worker's chart has never been rendered, and there is no file to read it from.
	// A further recipe changes the agent's Role, which the console must have the rights to write.
	r.change(object{"worker": true, "login": object{"generate": object{}}})
	same(t, "the revision", r.deploy().Revision, 2)
	same(t, "the workers", r.kubectl("get", "deployment/worker", "-o", "jsonpath={.status.readyReplicas}"), "1")
	r.run("/rollback", object{"revision": 1})
	same(t, "the config", r.draft().Config, object{"domain": "shop.example", "password": stored(), "login": object{"generate": object{}}})
	same(t, "the value", r.password(), canary+"-1")

	// Every pod gets a pull Secret, so this deploy replaces the pod that runs it.
	consolePod := func() string {
		return r.kubectl("get", "pods", "--selector", "lanyard.dev/role=console", "-o", "jsonpath={.items[*].metadata.name}")
	}
	before := consolePod()
	r.change(object{"domain": "moved.example", "registry": object{"server": "mirror.example", "username": "puller", "password": canary}})
	b := openTab(t, r.url+"/#/deploy")
	b.expectOutage()
	b.enter("#login", "Token", r.token+"\r")
	b.see("main", "This replaces the console’s pod")
	b.press(".bar", "Deploy")
	r.client.Timeout = 2 * time.Second
	eventually(t, "a new console answers", func() bool {
		got, _ := r.send("GET", apiPrefix+"/operation", nil, "Authorization", "Bearer "+r.token)
		return strings.Contains(got.body, stateNone) && !strings.Contains(consolePod(), before)
	})
	b.do(chromedp.Reload())
	b.enter("#login", "Token", r.token+"\r")
	b.see("#operation[data-state=succeeded]", "Revision 4 is deployed")
	same(t, "the domain", r.kubectl("get", "configmap/shop", "-o", "jsonpath={.data.domain}"), "moved.example")
	same(t, "the draft is gone", r.draft().Saved.IsZero() && len(r.draft().Notices) == 0, true)
	contains(t, r.kubectl("auth", "can-i", "get", "pods", "--subresource=log", "--as=system:serviceaccount:"+r.namespace+":forge-console"), "yes")

	old := r.token
	r.putSecret("forge-console", corev1.SecretTypeOpaque, map[string]string{"token": token})
	_, err = r.cluster.Sync(t.Context(), r.target(), lanyard.SyncOptions{})
	must(t, err)
	eventually(t, "sync has restarted it with the new token", func() bool {
		got, _ := r.send("GET", apiPrefix+"/session", nil, "Authorization", "Bearer "+old)
		return got.status == http.StatusUnauthorized
	})
	r.token = token
	r.expect(http.StatusOK, "GET", "/session", nil)
}

func TestTheConsoleDoesNotRemoveItself(t *testing.T) {
	t.Parallel()
	kube := testenv.APIServer(t)
	r := newRig(t, kube, kube.Namespace(t))
	r.apply("config: " + inlineConfig)
	withConsole := r.file(shop, "config: "+inlineConfig+"\nconsole: {enabled: true, image: lanyard}")
	_, err := r.cluster.Apply(t.Context(), withConsole, lanyard.Options{NoWait: true})
	must(t, err)
	r.cluster, err = lanyard.Connect(kube.As(t, r.namespace, "forge-console"))
	must(t, err)
	r.serve(Options{})
	contains(t, call[rollbackDiffReply](r, "POST", "/rollback/diff", object{"revision": 1}).Problems.Error(), "cannot remove itself")
}

func TestTheConsolesSettingsAreCheckedAndRendered(t *testing.T) {
	r := &rig{TB: t, namespace: "shop"}
	rendered := func(console string) string {
		result, err := r.file(shop, "config: "+inlineConfig+"\nimages: {pullSecret: mirror}\nconsole: "+console).Render(t.Context(), render.Options{})
		if err != nil {
			return err.Error()
		}
		objects, err := result.Objects()
		must(t, err)
		deployment := slices.IndexFunc(objects, func(o render.Object) bool { return o.GetKind() == "Deployment" })
		return fmt.Sprint(objects[deployment].Object)
	}
	contains(t, rendered("{enabled: true, hosts: ['https://a'], tlsSecret: A, updatesFrom: ./shelf}"),
		"console.updatesFrom: is not the address",
		"console.image: is required", "console.hosts[0]: is not a host name", "console.tlsSecret: is not a valid")
	contains(t, rendered("{enabled: true, image: lanyard, hosts: [admin.example], tlsSecret: admin-tls}"),
		",admin.example --tls-cert /etc/lanyard/tls.crt", "path:tls.key]] name:admin-tls", "imagePullSecrets:[map[name:mirror]]", "readOnlyRootFilesystem:true")
}
