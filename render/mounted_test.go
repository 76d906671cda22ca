package render_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/lanyard-dev/lanyard/internal/testing/testenv"
	"github.com/lanyard-dev/lanyard/render"
)

const awkward = "p@ss: \"w'\\ #$(UNSET) {{ x }}\n"

// referenced is a project with one credential, config.token, which is key k of Secret mine.
func referenced(template string) project {
	return project{fields: "token: {type: secret}", values: "token: ${{ config.token }}", template: template, settings: "token: {secretRef: {name: mine, key: k}}"}
}

func inEveryKind(w way) string {
	var chart chartBuilder
	for _, kind := range slices.Sorted(maps.Keys(workloadKinds())) {
		handovers := []handover{{w, "token", strings.ToLower(kind)}}
		chart.workload(kind, "app", handovers, handovers)
	}
	return chart.template()
}

func TestAWholeValueIsMountedInEveryKindOfWorkload(t *testing.T) {
	for _, w := range ways() {
		t.Run(w.name, func(t *testing.T) {
			template := inEveryKind(w)
			r := referenced(template).render(t)
			want := pasted(t, template, map[string]any{"token": awkward})
			same(t, len(want), 2*len(workloadKinds()))
			same(t, withoutHelpers(r.containers(secrets{"mine": {"k": awkward}})), want)
			same(t, r.Derived, nil)
			same(t, r.Warnings, nil)
			if strings.Contains(r.text(), "optional") {
				t.Error("a reference is optional, so a pod could start without its credential")
			}
		})
	}
}

func TestTheAPIServerAcceptsEveryWayOfMounting(t *testing.T) {
	server := testenv.APIServer(t)
	namespace := server.Namespace(t)
	server.Kubectl(t, "", "create", "serviceaccount", "default", "--namespace", namespace)
	var handovers []handover
	for _, w := range ways() {
		handovers = append(handovers, handover{w, "token", "shared"})
	}
	var chart chartBuilder
	for kind := range workloadKinds() {
		if kind != "Rollout" {
			chart.workload(kind, "app", handovers, handovers)
		}
	}
	r := referenced(chart.template()).render(t)
	output := strings.ReplaceAll(r.text(), "namespace: apps", "namespace: "+namespace)
	accepted := server.Kubectl(t, output, "apply", "--server-side", "--dry-run=server", "--filename", "-")
	same(t, strings.Count(accepted, "(server dry run)"), len(r.objects))
}

func TestAShellScriptReadsAVariableAndNeverHoldsTheValue(t *testing.T) {
	r := referenced(podWith(`command: [sh, -c, "login {{ .Values.token }}"]`)).render(t)
	main := r.containers(secrets{"mine": {"k": "; exit 1"}})["Pod/app/main"]
	same(t, slices.Collect(maps.Values(main.Env)), []string{"; exit 1"})
	for name := range main.Env {
		same(t, main.Argv, []string{"sh", "-c", `login "${` + name + `}"`})
	}
}

func TestAReferenceByNameIsPointedAtTheSource(t *testing.T) {
	const (
		pull = `{apiVersion: v1, kind: Secret, metadata: {name: copy}, type: kubernetes.io/dockerconfigjson, stringData: {.dockerconfigjson: "{{ .Values.c.dockerconfigjson }}"}}`
		tls  = `{apiVersion: v1, kind: Secret, metadata: {name: copy}, type: kubernetes.io/tls, stringData: {tls.crt: "{{ .Values.c.cert }}", tls.key: "{{ .Values.c.key }}"}}`
		one  = `{apiVersion: v1, kind: Secret, metadata: {name: copy}, stringData: {old: "{{ .Values.c.password }}"}}`
	)
	for name, test := range map[string]struct{ kind, secret, object, field, body, want string }{
		"a pod's pull Secret": {"registry", pull, "v1 Pod", "spec", "{containers: [{name: c}], imagePullSecrets: [{name: copy}]}", "{containers: [{name: c}], imagePullSecrets: [{name: mine}]}"},
		"an account's":        {"registry", pull, "v1 ServiceAccount", "imagePullSecrets", "[{name: copy}]", "[{name: mine}]"},
		"Ingress TLS":         {"tls", tls, "networking.k8s.io/v1 Ingress", "spec", "{tls: [{secretName: copy}]}", "{tls: [{secretName: mine}]}"},
		"a selector":          {"basicAuth", one, "example.com/v1 Thing", "spec", "{auth: {name: copy, key: old}}", "{auth: {name: mine, key: password}}"},
	} {
		t.Run(name, func(t *testing.T) {
			version, kind, _ := strings.Cut(test.object, " ")
			r := project{
				fields: "c: {type: " + test.kind + "}", values: "c: ${{ config.c }}", settings: "c: {secretRef: {name: mine}}",
				template: test.secret + "\n---\n{apiVersion: " + version + ", kind: " + kind + ", metadata: {name: app}, " + test.field + ": " + test.body + "}",
			}.render(t)
			r.has(test.want, kind+"/app", test.field)
			same(t, r.names(), []string{kind + "/app"})
		})
	}
}

func TestACertificateUnderOtherKeysIsDerivedForAnIngress(t *testing.T) {
	r := project{
		fields: "c: {type: tls}", settings: "c: {secretRef: {name: mine, keys: {cert: a, key: b}}}",
		manifests: `
{apiVersion: v1, kind: Secret, metadata: {name: copy}, type: kubernetes.io/tls, stringData: {tls.crt: "${{ config.c.cert }}", tls.key: "${{ config.c.key }}"}}
---
{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: app}, spec: {tls: [{secretName: copy}]}}`,
	}.render(t)
	r.has("copy", "Ingress/app", "spec", "tls", 0, "secretName")
	same(t, r.applied(secrets{"mine": {"a": "A", "b": "B"}}).Secrets["copy"], map[string]string{"tls.crt": "A", "tls.key": "B"})
}

func TestPullSecretsAreAddedToEveryPod(t *testing.T) {
	r := project{
		fields: "registry: {type: registry, pullSecret: true}", settings: "registry: {secretRef: {name: ecr}}",
		extra: "images: {pullSecret: mirror}", template: inEveryKind(way{}),
	}.render(t)
	pods := r.applied(nil).Pods
	same(t, len(pods), len(workloadKinds()))
	for _, pod := range pods {
		same(t, asJSONText(pod.Spec.ImagePullSecrets), `[{"name":"ecr"},{"name":"mirror"}]`)
	}
}

func TestAPullSecretIsMadeFromALoginInThreeKeys(t *testing.T) {
	r := project{
		fields: "registry: {type: registry, pullSecret: true}", manifests: podWith(""),
		settings: "registry: {secretRef: {name: mine, keys: {server: s, username: u, password: p}}}",
	}.render(t)
	cluster := r.applied(secrets{"mine": {"s": "r.example.com", "u": "ann", "p": `a"b`}})
	same(t, cluster.Secrets[cluster.Pods["Pod/app"].Spec.ImagePullSecrets[0].Name],
		map[string]string{".dockerconfigjson": `{"auths":{"r.example.com":{"username":"ann","password":"a\"b","auth":"YW5uOmEiYg=="}}}`})
}

func TestAValueInACustomResourceStopsTheRender(t *testing.T) {
	referenced(thing("password: {{ .Values.token }}")).refused(t, "config.token", "Thing/app", "spec.password")
}

func TestEachUseSaysWhatARotationDoesThere(t *testing.T) {
	byName := map[string]way{}
	for _, w := range ways() {
		byName[w.name] = w
	}
	for _, test := range []struct {
		kind, way, policy string
		want              render.Rotation
	}{
		{"Deployment", "Secret volume", "restart", render.RotationRestart},
		{"Deployment", "Secret volume", "reload", render.RotationInPlace},
		{"Deployment", "subPath", "reload", render.RotationRestart},
		{"StatefulSet", "secretKeyRef", "reload", render.RotationRestart},
		{"Deployment", "secretKeyRef", "none", render.RotationNextPod},
		{"CronJob", "secretKeyRef", "restart", render.RotationNextPod},
	} {
		t.Run(test.kind+" "+test.way+" "+test.policy, func(t *testing.T) {
			var chart chartBuilder
			chart.workload(test.kind, "app", nil, []handover{{byName[test.way], "token", "copy"}})
			p := referenced(chart.template())
			p.fields = "token: {type: secret, onRotate: " + test.policy + "}"
			r := p.render(t)
			uses := r.credential("config.token").Uses
			same(t, len(uses), 1)
			same(t, uses[0].OnRotation, test.want)
			same(t, r.at(test.kind+"/app", "metadata", "annotations", "lanyard.dev/restart-on") != nil, test.want == render.RotationRestart)
		})
	}
}
