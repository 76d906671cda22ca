package render_test

import (
	"strings"
	"testing"

	"github.com/lanyard-dev/lanyard/render"
)

const (
	storageField  = "storage: {type: secret, parts: [id, key]}"
	storageValues = "id: ${{ config.storage.id }}\nkey: ${{ config.storage.key }}"
	asRobot       = "storage: {serviceAccountRef: {name: robot}}"
	keysInEnv     = `env: [{name: ID, value: "{{ .Values.id }}"}, {name: KEY, value: "{{ .Values.key }}"}, {name: REGION, value: eu}]`
)

func TestAPodThatRunsAsAnAccountGetsNoStaticKeys(t *testing.T) {
	const secret = `{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {REGION: eu, ID: "{{ .Values.id }}", KEY: "{{ .Values.key }}"}}`
	fromSecret := podWith("envFrom: [{secretRef: {name: s}}]")
	for name, p := range map[string]project{
		"literal env":             {template: podWith(keysInEnv)},
		"envFrom":                 {template: secret + fromSecret},
		"secretKeyRef":            {template: secret + podWith("env: [{name: ID, valueFrom: {secretKeyRef: {name: s, key: ID}}}, {name: REGION, value: eu}]")},
		"a chart that needs them": {template: `{{ $_ := required "no key" .Values.key }}` + secret + fromSecret},
		"a chart with defaults":   {template: secret + fromSecret, files: map[string]string{"chart/values.yaml": "{id: minio, key: minio1234}"}},
		"manifests":               {manifests: podWith(`env: [{name: ID, value: "${{ config.storage.id }}"}, {name: REGION, value: eu}]`)},
		"secretGenerator": {components: "- {name: app, kustomize: {path: app}}", manifests: fromSecret, files: map[string]string{
			"app/kustomization.yaml": `{resources: [all.yaml], secretGenerator: [{name: s, literals: [REGION=eu, "ID=${{ config.storage.id }}"]}]}`,
		}},
	} {
		t.Run(name, func(t *testing.T) {
			p.fields, p.values, p.settings = storageField, storageValues, asRobot
			r := p.render(t)
			r.has("robot", "Pod/app", "spec", "serviceAccountName")
			same(t, r.containers(nil)["Pod/app/main"].Env, map[string]string{"REGION": "eu"})
			if strings.Contains(r.text(), "kind: ServiceAccount") {
				t.Error("the referenced account is in the output")
			}
		})
	}
}

func TestAChartGetsNullForACredentialWithNoValue(t *testing.T) {
	for name, settings := range map[string]string{"absent": "", "an account": asRobot} {
		t.Run(name, func(t *testing.T) {
			r := project{
				fields: storageField, values: storageValues, settings: settings, files: map[string]string{"chart/values.yaml": "key: minio1234"},
				template: podWith(keysInEnv) + thing(`key: {{ kindOf .Values.key }}`),
			}.render(t)
			r.has("key: invalid", "Thing/app", "spec")
		})
	}
}

func TestOnlyTheReadersRunAsTheAccountAndTheyKeepTheirRoles(t *testing.T) {
	r := project{fields: storageField, values: storageValues, settings: asRobot, template: podWith(keysInEnv) + `  serviceAccountName: own
---
{apiVersion: v1, kind: Pod, metadata: {name: other}, spec: {serviceAccountName: own, containers: [{name: c}]}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: own}, automountServiceAccountToken: false, imagePullSecrets: [{name: pull}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: b}, roleRef: {kind: Role, name: reader}, subjects: [{kind: ServiceAccount, name: own}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: far}, roleRef: {kind: ClusterRole, name: admin}, subjects: [{kind: ServiceAccount, name: own, namespace: far}]}`,
	}.render(t)
	r.has("robot", "Pod/app", "spec", "serviceAccountName")
	r.has("false", "Pod/app", "spec", "automountServiceAccountToken")
	r.has("[{name: pull}]", "Pod/app", "spec", "imagePullSecrets")
	r.has("own", "Pod/other", "spec", "serviceAccountName")
	r.has("[{kind: ServiceAccount, name: own}, {kind: ServiceAccount, name: robot, namespace: apps}]", "RoleBinding/b", "subjects")
	same(t, r.Grants, []render.Grant{{Field: "config.storage", Account: "robot", Binding: "RoleBinding/b", Role: "Role/reader"}})
}

func TestAWorkloadIdentityIsAnAnnotatedAccount(t *testing.T) {
	for source, want := range map[string]struct{ annotation, value, label string }{
		"aws: {roleArn: arn}":          {"eks.amazonaws.com/role-arn", "arn", ""},
		"gcp: {serviceAccount: a@b.c}": {"iam.gke.io/gcp-service-account", "a@b.c", ""},
		"azure: {clientId: 0123}":      {"azure.workload.identity/client-id", `"0123"`, `"true"`},
	} {
		t.Run(source, func(t *testing.T) {
			r := project{fields: storageField, values: storageValues, template: podWith(keysInEnv), settings: "storage: {workloadIdentity: {" + source + "}}"}.render(t)
			account := r.credential("config.storage").ServiceAccount
			r.has(want.value, "ServiceAccount/"+account, "metadata", "annotations", want.annotation)
			r.has(account, "Pod/app", "spec", "serviceAccountName")
			r.has(want.label, "Pod/app", "metadata", "labels", "azure.workload.identity/use")
		})
	}
}

func TestAReferencedAzureAccountLabelsItsPods(t *testing.T) {
	r := project{fields: storageField, values: storageValues, template: podWith(keysInEnv), settings: "storage: {serviceAccountRef: {name: robot, provider: azure}}"}.render(t)
	r.has(`"true"`, "Pod/app", "metadata", "labels", "azure.workload.identity/use")
}

func TestEveryPodRunsAsTheAccountThatReplacesAPullSecret(t *testing.T) {
	r := project{fields: "registry: {type: registry, pullSecret: true}", settings: "registry: {serviceAccountRef: {name: puller}}", manifests: podWith("")}.render(t)
	r.has("{serviceAccountName: puller, containers: [{name: main, image: app}]}", "Pod/app", "spec")
}

func TestAnAccountThatCannotBeServedIsRefused(t *testing.T) {
	two := project{fields: "a: {type: secret}\nb: {type: secret}", values: "id: ${{ config.a }}\nkey: ${{ config.b }}", template: podWith(keysInEnv)}
	two.settings = "a: {serviceAccountRef: {name: one}}\nb: {serviceAccountRef: {name: two}}"
	two.refused(t, "install.yaml:7:6: config.b", "Pod/app would need two service accounts")
	two.settings = "a: {serviceAccountRef: {name: one}}\nb: {serviceAccountRef: {name: one}}"
	two.render(t).has("one", "Pod/app", "spec", "serviceAccountName")

	p := project{fields: storageField, values: storageValues, settings: asRobot, template: podWith("")}
	p.refused(t, "install.yaml:6:12: config.storage", "no pod")
	p.template = podWith(keysInEnv) + "---\n{apiVersion: v1, kind: ServiceAccount, metadata: {name: robot}}"
	p.refused(t, "refers to ServiceAccount/robot, which the installation would also write")
}
