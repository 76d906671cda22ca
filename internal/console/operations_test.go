package console

import (
	"net/http"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

// With no controller here the worker never becomes ready, so its deploy runs until it is stopped.
func TestAStuckDeployIsCancelledAndNoPageOutlivesItsFacts(t *testing.T) {
	t.Parallel()
	r := serveShop(t, inlineConfig)
	r.deploy()
	r.change(object{"worker": true, "domain": "stuck.example"})
	b := r.open("deploy")
	b.press(".bar", "Deploy")
	b.see("#operation[data-state=running]", "Deployment/worker")
	b.press("#operation", "Cancel")
	b.press("dialog[open]", "Cancel the deploy")
	b.see("#operation", "Ada (console) cancelled it")
	r.expect(http.StatusConflict, "POST", "/operation/cancel", nil)

	b.press(".bar", "Deploy")
	b.see("#operation[data-state=running]", "Deployment/worker")
	b.expectOutage()
	r.stop()
	b.see("#operation", "has stopped answering")
	r.serve(Options{})
	b.logIn("Ada")
	b.see("#operation", "Revision 3 failed")

	b.press(".bar", "Deploy")
	b.see("#operation[data-state=running]", "Deployment/worker")
	b.press("nav", "Versions")
	b.press(`[data-revision="2"]`, "Roll back")
	b.see("dialog[open]", "Revision 2 had failed")
	b.press("dialog[open]", "Cancel")
	b.press(`[data-revision="1"]`, "Roll back")
	b.see("dialog[open] .diff", "stuck.example")
	b.see("dialog[open]", "is cancelled first")
	b.inspect("rollback-changes")
	b.press("dialog[open]", "Roll back")
	b.see("#operation", "Revision 5 is deployed")

	for i, dialog := range []struct{ row, verb string }{{`[data-revision="5"]`, "Redeploy"}, {`[data-revision="1"]`, "Roll back"}} {
		b.press("nav", "Versions")
		b.press(dialog.row, dialog.verb)
		b.gone("dialog[open] .busy")
		r.apply("config: {domain: cli.example, password: " + canary + ", replicas: " + strings.Repeat("1", i+1) + "}")
		b.press("dialog[open]", dialog.verb)
		b.see("dialog[open]", "so nothing was done")
		b.press("dialog[open]", "Cancel")
	}
	same(t, "the last operation", call[operation](r, "GET", "/operation", nil).Outcome.Revision, 5)
}

func TestNotesSpeakOfTheFormAndLastOnlyAsLongAsTheirCause(t *testing.T) {
	t.Parallel()
	r := serveShop(t, inlineConfig)
	r.deploy()
	r.putSecret("db", corev1.SecretTypeOpaque, map[string]string{"pw": canary + "\n"})
	r.change(object{"password": object{"secretRef": object{"name": "db", "key": "wrong"}}})
	r.expect(http.StatusAccepted, "POST", "/deploy", object{"version": r.draft().Version})
	b := r.open("deploy")
	b.see("#operation[data-state=failed]", "choose one of these as the key")
	same(t, "the page speaks of the file", strings.Contains(b.text("main"), "secretRef."), false)

	r.apply("config: {domain: cli.example, password: " + canary + "}")
	b.press(".bar", "Check again")
	b.see("#preflight", "passed")
	b.gone("#operation")

	r.change(object{"password": object{"secretRef": object{"name": "db", "key": "pw"}}})
	b.press(".bar", "Deploy")
	b.see(".bar", "This is the new review")
	b.press(".bar", "Deploy")
	b.see("#operation[data-state=succeeded] .note.warn", "ends in a newline")
	b.press("#operation", "Password")
	b.waitUntil("focus on the field", `scope => Boolean(document.activeElement.closest(scope))`, at("password"))
}
