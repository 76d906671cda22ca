package console

import (
	"path/filepath"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/lanyard-dev/lanyard"
	"github.com/lanyard-dev/lanyard/internal/testing/testenv"
)

// holdRequests keeps the page's requests for a path from being sent, until window.release is called.
const holdRequests = `path => {
	const { fetch } = window;
	const released = new Promise(resolve => { window.release = resolve });
	window.fetch = async (address, options) => {
		if (address.includes(path)) await released;
		return fetch(address, options);
	};
	return true;
}`

func (b *tab) seeWhileWaitingFor(path, sign string, act func()) {
	b.Helper()
	b.waitUntil("a slow network", holdRequests, path)
	act()
	b.see("main .busy", sign)
	b.waitUntil("the network", "() => !void release()")
	b.gone("main .busy")
}

func TestAHeldRestartIsForcedWithSignsOfWork(t *testing.T) {
	t.Parallel()
	folder := writeFiles(t, map[string]string{
		"app.yaml": `{apiVersion: lanyard.dev/v1, kind: Application, name: till, version: 1.0.0,
config: {password: {type: secret, onRotate: manual}},
components: [{name: web, helm: {chart: ./web, values: {password: "${{ config.password }}"}}}]}`,
		"web/Chart.yaml": "{apiVersion: v2, name: web, version: 1.0.0}",
		"web/templates/web.yaml": `apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
        - name: web
          image: lab.test/busybox:1
          env:
            - {name: PASSWORD, value: {{ .Values.password | quote }}}`,
	})
	kube := testenv.APIServer(t)
	r := newRig(t, kube, kube.Namespace(t))
	r.putSecret("till", corev1.SecretTypeOpaque, map[string]string{"value": canary})
	file := r.file(filepath.Join(folder, "app.yaml"), "config: {password: {secretRef: {name: till, key: value}}}")
	_, err := r.cluster.Apply(t.Context(), file, lanyard.Options{NoWait: true})
	must(t, err)
	r.putSecret("till", corev1.SecretTypeOpaque, map[string]string{"value": canary + "-rotated"})
	r.serve(Options{})
	template := func() string { return r.kubectl("get", "deployment/web", "-o", "jsonpath={.spec.template}") }
	before := template()

	b := r.open("config")
	b.see(".bar", "As in revision 1")
	b.seeWhileWaitingFor("/status", "Loading", func() { b.press("nav", "Credentials") })
	b.seeWhileWaitingFor("/sync", "Syncing", func() { b.press("main", "Sync and restart") })
	b.see("#result", "still has an older value")
	same(t, "a plain sync has restarted it", template() != before, false)
	b.press("main", "Force the held restarts")
	b.see("#result", "restarted")
	eventually(t, "the forced sync restarts it", func() bool { return template() != before })
	b.gone(".stale")
}
