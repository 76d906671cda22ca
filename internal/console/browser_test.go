package console

import (
	"fmt"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	corev1 "k8s.io/api/core/v1"

	"github.com/lanyard-dev/lanyard/internal/testing/testenv"
)

// prepareForge gives the node storage, and substitutes for the example's images, which it has no network to pull.
func prepareForge(t *testing.T, node *testenv.NodeCluster) {
	image := node.Build(t, testenv.Image{Entrypoint: []string{"/bin/start"}, Files: map[string]string{
		"/bin/start":       "#!/bin/sh\n[ $# = 0 ] || exec \"$@\"\ntrap exit TERM\nhttpd -f -p 3000 -h /www & wait",
		"/bin/gitea":       "#!/bin/sh",
		"/bin/pg_isready":  "#!/bin/sh",
		"/bin/psql":        "#!/bin/sh",
		"/www/api/healthz": "ok",
	}})
	node.Import(t, "docker.io/gitea/gitea:1.25.5-rootless", image)
	node.Import(t, "docker.io/library/postgres:17-alpine", image)
	objects := `{apiVersion: storage.k8s.io/v1, kind: StorageClass, provisioner: kubernetes.io/no-provisioner,
  metadata: {name: local, annotations: {storageclass.kubernetes.io/is-default-class: "true"}}}`
	for i := range 3 {
		objects += fmt.Sprintf(`
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: local-%d}
spec: {storageClassName: local, capacity: {storage: 10Gi}, accessModes: [ReadWriteOnce],
  hostPath: {path: %q, type: DirectoryOrCreate}}`, i, node.HostPath(t))
	}
	node.Kubectl(t, "---\n"+objects, "apply", "--filename", "-")
}

func TestAnOperatorInstallsForgeAndARotationSurvivesRedeployAndRollback(t *testing.T) {
	node := nodeInParallel(t)
	prepareForge(t, node)
	r := newRig(t, node.Cluster, node.Namespace(t))
	r.putSecret("pg-app", corev1.SecretTypeOpaque, map[string]string{"user": "forge", "pw": canary + "-first"})
	r.putSecret("wildcard-tls", corev1.SecretTypeTLS, keyPair(t, "*.example.com", 60*24*time.Hour))
	r.putSecret("old-tls", corev1.SecretTypeTLS, keyPair(t, "*.example.com", -time.Hour))
	r.serve(Options{File: r.file("../../examples/forge", "")})
	running := func() string {
		value, err := node.Exec(r.namespace, "deploy/forge", "sh", "-c",
			`printf '%s\n' "$GITEA__database__PASSWD" "$GITEA__storage__MINIO_SECRET_ACCESS_KEY" "$GITEA__storage__MINIO_BUCKET"`)
		must(t, err)
		return value
	}

	b := openTab(t, r.url)
	b.see("#login", "Admin console")
	b.inspect("login")
	b.logIn("Ada")
	b.see("main", "Nothing is deployed yet")
	b.inspect("dashboard-empty")
	fillInForge(b)
	fixPreflight(b)

	b.press(".bar", "Deploy")
	b.see("#operation[data-state=running]", "StatefulSet/forge-postgres")
	b.do(chromedp.Reload())
	b.see("#operation", "StatefulSet/forge-postgres")
	b.inspect("progress")
	b.see("#operation", "Revision 1 is deployed")
	contains(t, running(), canary+"-first\n"+canary+"-storage\n")
	b.press("nav", "Dashboard")
	b.see("main", "Healthy")
	b.see(".links", "https://forge.example.com")
	b.inspect("dashboard")

	r.putSecret("pg-app", corev1.SecretTypeOpaque, map[string]string{"user": "forge", "pw": canary + "-rotated"})
	b.press("nav", "Credentials")
	b.see(`[data-credential="config.database.login"] .stale`, "forge")
	b.see(`[data-credential="config.database.login"] .stale`, "Its rotation Job has not succeeded")
	b.see(`[data-credential="config.sso[corp].clientSecret"]`, "Single sign-on › corp › Client secret")
	b.see(`[data-credential="config.tls"]`, "expires in 59 days")
	b.inspect("credentials")

	b.press("nav", "Config")
	b.see(at("storage.credentials"), "A value is stored")
	b.enter(at("storage.bucket"), "Bucket", "second-bucket")
	b.press(".bar", "Save and review")
	b.see(".diff", "second-bucket")
	b.inspect("review")
	b.press(".bar", "Deploy")
	b.see("#operation", "Revision 2 is deployed")
	contains(t, running(), canary+"-rotated\n"+canary+"-storage\nsecond-bucket")

	b.press("nav", "Versions")
	b.press(`[data-revision="2"]`, "Redeploy")
	b.press("dialog[open]", "Redeploy")
	b.see("#operation", "Revision 2 is up to date")
	b.press("nav", "Versions")
	b.see(`[data-revision="2"]`, "by Ada (console)")
	b.see(".diff", "second-bucket")
	b.inspect("versions")
	b.press(`[data-revision="1"]`, "Roll back")
	b.inspect("rollback")
	b.press("dialog[open]", "Roll back")
	b.see("#operation", "Revision 3 is deployed")
	b.see("#preflight", "passed")
	b.inspect("deployed")
	contains(t, running(), canary+"-rotated\n"+canary+"-storage\nforge-data")
	same(t, "the Secret", string(r.secret("pg-app").Data["pw"]), canary+"-rotated")

	before := r.secretOf("config.sessionKey").Data
	b.press("nav", "Credentials")
	b.press(`[data-credential="config.sessionKey"]`, "Rotate")
	b.press("dialog[open]", "Rotate")
	b.see("dialog[open]", "It is immutable")
	b.inspect("rotate")
	same(t, "an immutable value", r.secretOf("config.sessionKey").Data, before)
	b.press("dialog[open]", "Rotate it all the same")
	b.do(chromedp.Click(chromedp.CSS("dialog[open] .danger")))
	b.gone("dialog")
	same(t, "it has changed", string(r.secretOf("config.sessionKey").Data["value"]) != string(before["value"]), true)
}

func fillInForge(b *tab) {
	b.press("main", "Start with the config")
	b.enter(at("domain"), "Domain", "not a host")
	b.see(at("domain")+" .note.bad", "hostname")
	b.enter(at("domain"), "Domain", "forge.example.com")
	b.press(at("tls"), "Existing Secret")
	b.choose(at("tls"), "Secret", "old-tls")
	b.see(at("tls")+" .note.bad", "expired")

	b.gone(at("database.host"))
	b.choose(at("database.mode"), "Mode", "external")
	b.see(at("database.host"), "Host")
	b.choose(at("database.mode"), "Mode", "internal")
	b.gone(at("database.host"))
	b.press(at("database.login"), "Existing Secret")
	b.choose(at("database.login"), "Secret", "pg-app")
	b.see(at("database.login")+" .note.bad", `has no key "password"`)
	b.choose(at("database.login"), "Key of the username", "user")
	b.choose(at("database.login"), "Key of the password", "pw")
	b.gone(at("database.login") + " .note")

	b.enter(at("storage.bucket"), "Bucket", "forge-data")
	b.press(at("storage.credentials"), "Enter a value")
	b.enter(at("storage.credentials"), "Access key ID", canary+"-id")
	b.enter(at("storage.credentials"), "Secret access key", canary+"-storage")
	b.press(at("sso"), "Add an item")
	b.do(chromedp.KeyEvent("corp" + kb.Tab + "https://login.example.com" + kb.Tab + "forge"))
	b.press(at("sso[corp].clientSecret"), "Generate")
	b.press(".bar", "Save")
	b.see(".bar", "Draft saved")
	b.see(at("tls")+" .note.bad", "expired")
	b.inspect("config")
}

func fixPreflight(b *tab) {
	b.press(".bar", "Save and review")
	b.see("#preflight", "expired")
	b.see(".bar button:disabled", "Deploy")
	b.inspect("preflight")
	b.press("#preflight", "TLS")
	b.waitUntil("focus on the field", `scope => Boolean(document.activeElement.closest(scope))`, at("tls"))
	b.choose(at("tls"), "Secret", "wildcard-tls")
	b.press(".bar", "Save and review")
	b.see("#preflight", "passed")
}

func TestTheFormEditsEveryKindOfFieldAndLosesNoEdit(t *testing.T) {
	t.Parallel()
	r := serveShop(t, "{}")
	b := openTab(t, r.url+"/#/config")
	b.enter("#login", "Token", "wrong"+kb.Enter)
	b.see("#login", "That is not the token")
	b.logIn("")
	b.see("header", "Shop <b>&</b> Co")
	b.see(at("worker"), "<img src=x")

	b.enter(at("domain"), "Domain", "shop.example")
	b.press(at("worker"), "Run a worker")
	b.waitUntil("the computed default", `scope => document.querySelector(scope + ' input').placeholder === 'jobs.shop.example'`, at("queue"))
	b.press(at("worker"), "Run a worker")
	b.upload(at("banner"), "one\r\ntwo")
	for _, tag := range []string{"b", "<i>a"} {
		b.press(at("tags"), "Add an item")
		b.do(chromedp.KeyEvent(tag))
	}
	b.press(at("tags"), "Move up")
	b.press(at("limits"), "Add an item")
	b.do(chromedp.KeyEvent("__proto__" + kb.Tab + "9007199254740993"))
	b.press(at("password"), "Enter a value")
	b.upload(at("password"), canary+"\nsecond line\n")
	b.press(at("signingKey"), "External source")
	b.enter(at("signingKey"), "Secret store", "vault")
	b.see(at("signingKey")+" .note.bad", "Remote key is required")
	b.press(at("peers"), "Add an item")
	b.do(chromedp.KeyEvent("a" + kb.Tab + " "))
	b.press(at("peers[a].token"), "Service account")
	b.choose(at("peers[a].token"), "Kind", "workloadIdentity")
	b.enter(at("peers[a].token"), "AWS role ARN", "arn")

	// The session ends in the middle of the edit.
	b.waitUntil("the logout", `() => { import('./api.js').then(api => api.call('DELETE', '/session')).then(() => { window.out = true }); return true }`)
	b.waitUntil("its end", `() => window.out === true`)
	// By script, as the login may be in front already.
	b.waitUntil("a save", `() => { document.querySelector('.config').requestSubmit(); return true }`)
	b.logIn("")
	b.see(".bar", "Draft saved")
	b.see(at("signingKey")+" .note.bad", "Remote key is required")
	b.gone(".bar .note")
	b.inspect("widgets")
	same(t, "the saved config", r.draft().Config, object{
		"domain": "shop.example", "worker": false, "banner": "one\r\ntwo", "tags": []string{"<i>a", "b"}, "limits": object{"__proto__": "9007199254740993"},
		"password": stored(), "signingKey": object{"externalSecret": object{"secretStoreRef": object{"name": "vault"}}},
		"peers": []object{{"id": "a", "secure": true, "token": object{"workloadIdentity": object{"aws": object{"roleArn": "arn"}}}}},
	})

	b.press(at("password"), "Move to a Secret")
	b.press("dialog[open]", "Create the Secret")
	b.see(at("password"), "forge-password")
	same(t, "the uploaded bytes", string(r.secret("forge-password").Data["value"]), canary+"\nsecond line\n")

	b.press("header", "Log out")
	b.see("#login", "Token")
}
