package e2e_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/lanyard-dev/lanyard"
	"github.com/lanyard-dev/lanyard/internal/base/event"
	"github.com/lanyard-dev/lanyard/internal/testing/testenv"
)

// hooksRun returns the events of the hooks that an operation ran.
func hooksRun(outcome *lanyard.Outcome) string {
	var hooks []string
	for _, change := range outcome.Changes {
		if change.Action == event.Ran {
			hooks = append(hooks, change.Detail)
		}
	}
	return strings.Join(hooks, ", ")
}

// isUnchanged checks that an apply of the same settings would write nothing.
func (s *site) isUnchanged(settings string) {
	s.t.Helper()
	logged, writes := s.logged()
	outcome := logged.apply(settings)
	s.equal("the changes of an unchanged apply", fmt.Sprint(outcome.Changes, writes()), "[] []")
}

const siteUpgradeHook = `{apiVersion: v1, kind: ConfigMap, metadata: {name: hook, annotations: {helm.sh/hook: "pre-upgrade"} } }`

func TestAChartIsToldOfEachUpgradeOfItsComponent(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.chart("", "", siteConfigMap("'{{ .Release.Name }}'", `
  told: "{{ .Release.IsInstall }} {{ .Release.IsUpgrade }} {{ .Release.Revision }}{{ if .Release.IsUpgrade }} to {{ .Values.version }}{{ end }}"`))
	s.appWith(`config: {a: {type: string}, b: {type: string}}
components:
  - {name: a, helm: {chart: ./chart, values: {version: '${{ config.a }}'}}}
  - {name: b, helm: {chart: ./chart, values: {version: '${{ config.b }}'}}}`)
	told := func() string {
		return s.kubectl("get", "configmap/a", "configmap/b", "-o", "jsonpath={.items[*].data.told}")
	}
	for _, step := range []struct{ settings, told string }{
		{"a: x, b: x", "true false 1 true false 1"},
		{"a: z, b: x", "false true 2 to z true false 1"},
		{"a: w, b: w", "false true 3 to w false true 2 to w"},
	} {
		s.apply(step.settings)
		s.equal("what the charts were told", told(), step.told)
		s.isUnchanged(step.settings)
	}
	s.rollBack(2)
	s.equal("after a rollback", told(), "false true 4 to z false true 3 to x")

	s.lose("state")
	s.apply("a: z, b: x")
	s.equal("after a lost state", told(), "false true 5 to z false true 5 to x")

	s.uninstall(false)
	s.apply("a: z, b: x")
	s.equal("after a reinstall", told(), "true false 1 true false 1")
}

// siteKeepsPassword is how Bitnami's charts keep a password: on an upgrade, a chart that cannot find it fails.
func siteKeepsPassword(key, formerKey string) string {
	return fmt.Sprintf(`{{- $data := (lookup "v1" "Secret" .Release.Namespace "own").data | default dict }}
{{- $password := get $data %q | default (get $data %q) | b64dec | default .Values.password }}
{{- if and .Release.IsUpgrade (not $password) }}{{ fail "PASSWORDS ERROR" }}{{ end }}
{apiVersion: v1, kind: Secret, metadata: {name: own}, stringData: { %[1]s: {{ $password | default (randAlphaNum 16) | quote }} } }
---
`, key, formerKey) + siteDeployment("web",
		"env: [{name: V, value: '{{ .Values.version }}'}, {name: PASSWORD, valueFrom: {secretKeyRef: {name: own, key: "+key+"} } }]")
}

const (
	siteVersionField = "version: {type: string}"
	siteVersionValue = "version: '${{ config.version }}'"
)

func TestAChartFindsItsOwnPasswordOnAnUpgrade(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.chart(siteVersionField, siteVersionValue, siteKeepsPassword("old", "none"))
	s.apply("version: a")
	password := s.sees("web", "PASSWORD")
	s.apply("version: b")
	s.equal("the password after an upgrade", s.sees("web", "PASSWORD"), password)
	s.isUnchanged("version: b")

	// The pods get it under another name too, so only the chart's lookup links the two keys.
	s.chart(siteVersionField, siteVersionValue, strings.Replace(siteKeepsPassword("new", "old"), "name: PASSWORD", "name: PW", 1))
	s.apply("version: c")
	s.equal("the password under its new key", s.sees("web", "PW"), password)
	s.isUnchanged("version: c")
	s.rollBack(1)
	s.equal("the password after a rollback", s.sees("web", "PASSWORD"), password)
}

func TestAChartsOwnSecretNeverShowsAnOldCredential(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.chart("password: {type: secret}", "password: '${{ config.password }}'", siteKeepsPassword("password", "none"))
	s.apply("password: the-first")
	s.set("outside", "pw", "the-second")
	s.apply(siteReference)
	s.equal("the password", s.sees("web", "PASSWORD"), "the-second")
	s.equal("its source", s.source("web", "PASSWORD").Name, "outside")
}

func TestASecretThatAChartMakesOnlyOnceOutlivesAnUpgrade(t *testing.T) {
	t.Parallel()
	for name, condition := range map[string]string{
		"if it is absent": `not (lookup "v1" "Secret" .Release.Namespace "own")`,
		"on an install":   ".Release.IsInstall",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			s.set("outside", "pw", "the-first")
			s.chart("password: {type: secret}, "+siteVersionField, "password: '${{ config.password }}', "+siteVersionValue,
				"{{ if "+condition+` }}
{apiVersion: v1, kind: Secret, metadata: {name: own, annotations: {helm.sh/resource-policy: keep} },
  stringData: {url: "{{ .Values.password }}@{{ randAlphaNum 12 }}"} }
{{ end }}`,
				siteDeployment("web", "env: [{name: URL, valueFrom: {secretKeyRef: {name: own, key: url} } }]"))
			s.apply(siteReference + ", version: a")
			_, made, _ := strings.Cut(s.sees("web", "URL"), "@")
			s.apply(siteReference + ", version: b")
			s.set("outside", "pw", "the-second")
			s.sync()
			s.equal("the URL", s.sees("web", "URL"), "the-second@"+made)
		})
	}
}

func TestWhatAChartTakesFromASecretThatItLooksUpIsAReference(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	const value = "canary-of-another"
	s.set("theirs", "token", value)
	s.chart("", "", `{{ $token := (lookup "v1" "Secret" .Release.Namespace "theirs").data.token | b64dec }}`,
		siteDeployment("web", siteEnv("WHOLE", "{{ $token }}", "HEADER", "Bearer {{ $token }}")),
		`{apiVersion: v1, kind: Secret, metadata: {name: own}, stringData: {url: "db://u:{{ $token }}@host"} }`)
	s.apply("")
	s.equal("the variable's source", s.source("web", "WHOLE").Name, "theirs")
	s.equal("the Deployment holds the value", strings.Contains(s.kubectl("get", "deployment/web", "-o", "yaml"), value), false)
	s.isUnchanged("")

	before := s.rotation("web")
	s.set("theirs", "token", "rotated-since")
	s.sync()
	s.equal("the derived key", string(s.secret("own").Data["url"]), "db://u:rotated-since@host")
	s.equal("the pods were restarted", s.rotation("web") != before, true)
	s.uninstall(true)
	s.equal("their Secret is left", s.has("secret/theirs"), true)
}

func TestAChartFindsWhatTheSameApplyIsAboutToMake(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	group := s.namespace + ".test"
	s.chart("", "", siteConfigMap("seen", `
  api: "{{ .Capabilities.APIVersions.Has "`+group+`/v1/Widget" }}",
  settings: "{{ (lookup "v1" "ConfigMap" .Release.Namespace "settings").data.mode }}",
  secret: "{{ keys (lookup "v1" "Secret" .Release.Namespace .Values.secret).data }}"`))
	s.write("first/all.yaml", siteConfigMap("settings", "mode: strict")+`
---
{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.`+group+`},
 spec: {group: `+group+`, scope: Namespaced, names: {kind: Widget, plural: widgets},
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object} } }] } }`)
	s.appWith(`config: {key: {type: secret, default: {generate: {}}}}
components:
  - {name: first, manifests: {path: ./first}}
  - {name: second, helm: {chart: ./chart, values: {secret: '${{ secretName(config.key) }}'}}}`)
	s.apply("")
	s.equal("what the chart saw", s.kubectl("get", "configmap/seen", "-o", "jsonpath={.data.api} {.data.settings} {.data.secret}"), "true strict [value]")
	s.isUnchanged("")
}

func TestUpgradeHooksRunForANewCredentialOrNewTextAroundOne(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.set("outside", "pw", "referenced")
	s.chart("password: {type: secret}, "+siteVersionField, "password: '${{ config.password }}', "+siteVersionValue, siteUpgradeHook,
		`{apiVersion: v1, kind: Secret, metadata: {name: own}, stringData: {file: "{{ .Values.version }}={{ .Values.password }}"} }`)
	s.apply("version: a, password: the-first")
	for _, settings := range []string{"version: a, password: the-second", "version: b, password: the-second", "version: b, " + siteReference} {
		s.equal("the hooks for "+settings, hooksRun(s.apply(settings)), "pre-upgrade hook")
		s.isUnchanged(settings)
	}
	s.set("outside", "pw", "rotated")
	s.equal("the hooks for a rotation that no hook reads", hooksRun(s.apply("version: b, "+siteReference)), "")
}

func siteHookJob(name, events, container string) string {
	return fmt.Sprintf(`{apiVersion: batch/v1, kind: Job, metadata: {name: %s, annotations: {helm.sh/hook: %q} },
  spec: {backoffLimit: 0, template: {spec: {restartPolicy: Never, containers: [{name: app, image: %s, %s}] } } } }`,
		name, events, testenv.BusyboxImage, container)
}

func TestAnUpgradeHookRunsAgainWhenAValueThatItReadsIsRotated(t *testing.T) {
	t.Parallel()
	s, _ := newNodeSite(t)
	s.set("outside", "pw", "the-first")
	s.chart("password: {type: secret}", "password: '${{ config.password }}'",
		siteHookJob("set", "post-install,post-upgrade", `command: ["true"], `+siteEnv("URL", "db://u:{{ .Values.password }}@host")))
	s.apply(siteReference)
	s.isUnchanged(siteReference)
	s.set("outside", "pw", "the-second")
	s.sync()
	s.equal("the hooks", hooksRun(s.apply(siteReference)), "post-upgrade hook")
	s.isUnchanged(siteReference)
}

func TestPodsAndAPostHookMayWaitForEachOther(t *testing.T) {
	t.Parallel()
	const mount = "volumeMounts: [{name: shared, mountPath: /shared}]"
	for name, script := range map[string]string{
		"the pod waits for the hook": "touch /shared/ready",
		// The first run fails, and has the pod become ready for the second.
		"the hook needs the pod": "test -e /shared/ready || { touch /shared/ready; exit 1; }",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, _ := newNodeSite(t)
			volumes := "volumes: [{name: shared, hostPath: {path: " + t.TempDir() + "} }]"
			hook := siteHookJob("migrate", "post-install", fmt.Sprintf("command: [sh, -c, %q], %s", script, mount))
			s.chart("", "", strings.Replace(hook, "restartPolicy: Never", "restartPolicy: Never, "+volumes, 1),
				siteDeployment("web", "readinessProbe: {exec: {command: [test, -e, /shared/ready]}, periodSeconds: 1, timeoutSeconds: 5}, "+mount, volumes))
			s.options.Timeout = time.Minute
			s.equal("the hooks", hooksRun(s.apply("")), "post-install hook")
			s.equal("the ready pods", s.deployment("web").Status.ReadyReplicas, int32(1))
		})
	}
}

func TestAHelmReleaseKeepsItsPasswordThroughAdoptionUpgradeAndRollback(t *testing.T) {
	t.Parallel()
	s, node := newNodeSite(t)
	s.chart(siteVersionField, siteVersionValue, siteKeepsPassword("password", "none"), siteConfigMap("told", "revision: '{{ .Release.Revision }}'"))
	s.helmInstall("--set", "version=a")
	s.helm("upgrade", "--set", "version=a", "--wait")
	inPod := func() string {
		output, err := node.Exec(s.namespace, s.pod("web").Name, "sh", "-c", "echo $V $PASSWORD")
		s.must(err)
		return strings.TrimSpace(output)
	}
	password := strings.TrimPrefix(inPod(), "a ")
	s.equal("the length of Helm's password", len(password), 16)

	s.command(0, "", "apply", "-f", s.file("version: a"), "--adopt")
	s.equal("after the adoption", inPod(), "a "+password)
	s.equal("the chart's revision", s.kubectl("get", "configmap/told", "-o", "jsonpath={.data.revision}"), "3")
	s.isUnchanged("version: a")
	s.apply("version: b")
	s.equal("after the upgrade", inPod(), "b "+password)
	s.rollBack(0)
	s.equal("after the rollback", inPod(), "a "+password)
}

func TestAChartsNotesAreShownWithoutItsValues(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.chart("password: {type: secret}", "password: '${{ config.password }}'", siteDeployment("web", siteEnv("PASSWORD", "{{ .Values.password }}")))
	s.write("chart/templates/NOTES.txt", "Log in to {{ .Release.Name }} with {{ .Values.password }} or {{ randAlphaNum 9 }}\x1b[2J now")
	const want = "notes of component main:\nLog in to main with <config.password> or [not shown] now"
	applied, _ := s.command(0, "", "apply", "-f", s.file("password: canary-value"), "--wait=false")
	s.mentions("apply", applied, want)
	status, _ := s.command(0, "", "status", "-n", s.namespace)
	s.mentions("status", status, want)
}
