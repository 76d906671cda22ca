package e2e_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/lanyard-dev/lanyard"
	"github.com/lanyard-dev/lanyard/internal/testing/testenv"
	"github.com/lanyard-dev/lanyard/render"
)

const (
	testedField    = `password: {type: secret}, colour: {type: string}`
	testedValues   = `password: '${{ config.password }}', colour: '${{ config.colour }}'`
	testedSettings = "password: {secretRef: {name: outside, key: pw}}"
)

// siteTestPod is a test hook with further annotations, one container with the given fields, and a pod with any others.
func siteTestPod(name, annotations, container string, pod ...string) string {
	return fmt.Sprintf(`apiVersion: v1
kind: Pod
metadata: {name: "%s", annotations: {helm.sh/hook: test, %s} }
spec: {restartPolicy: Never, containers: [{name: main, image: %s, %s}], %s}`, name, annotations, testenv.BusyboxImage, container, strings.Join(pod, ", "))
}

// siteTestFile is a test hook whose ConfigMap holds the password, and a pod that mounts it.
func siteTestFile() string {
	return `{apiVersion: v1, kind: ConfigMap, metadata: {name: file, annotations: {helm.sh/hook: test} },
  data: {url: "db://app:{{ .Values.password }}@db", plain: text} }
---
` + siteTestPod("reader", "", "volumeMounts: [{name: file, mountPath: /file}]", "volumes: [{name: file, configMap: {name: file} }]")
}

// newTestedSite has no kubelet, and no controller that would make the pods' account.
func newTestedSite(t *testing.T, templates ...string) *site {
	s := newSite(t)
	s.kubectlApply("{apiVersion: v1, kind: ServiceAccount, metadata: {name: default} }")
	s.set("outside", "pw", "a-password")
	s.chart(testedField, testedValues, append(templates, siteConfigMap("look", "colour: '{{ .Values.colour }}'"))...)
	s.apply(testedSettings)
	return s
}

// runTests stands in for the kubelet. Each pod ends in the phase that run returns for its name.
func (s *site) runTests(run func(pod string) (phase string)) (*lanyard.TestReport, error) {
	withKubelet := s.intercepted(func(r *http.Request, server http.RoundTripper) (*http.Response, error) {
		response, err := server.RoundTrip(r)
		if _, pod, isPod := strings.Cut(r.URL.Path, "/pods/"); err == nil && isPod && r.Method == http.MethodPatch && siteIsWrite(r) {
			s.kubectl("patch", "pod", pod, "--subresource", "status", "-p", `{"status": {"phase": "`+run(pod)+`"}}`)
		}
		return response, err
	})
	return withKubelet.Test(s.t.Context(), s.target(), lanyard.TestOptions{Timeout: time.Minute})
}

func succeed(string) string { return "Succeeded" }

func outcomesOf(report *lanyard.TestReport) string {
	var outcomes []string
	for _, test := range report.Tests {
		outcomes = append(outcomes, test.Object+" "+test.Outcome)
	}
	return strings.Join(outcomes, ", ")
}

// testPodSees returns the value of a pod's variable that comes from a Secret.
func (s *site) testPodSees(pod, variable string) string {
	s.t.Helper()
	ref := fmt.Sprintf(`{.spec.containers[0].env[?(@.name=="%s")].valueFrom.secretKeyRef`, variable)
	name, key, _ := strings.Cut(s.kubectl("get", "pod", pod, "-o", "jsonpath="+ref+".name} "+ref+".key}"), " ")
	if name == "" || s.secret(name) == nil {
		return ""
	}
	return string(s.secret(name).Data[key])
}

func TestRealTestPodsGetTheirCredentialsAndTheirLogsShowNone(t *testing.T) {
	t.Parallel()
	s, _ := newNodeSite(t)
	const password = "s3cr3t/&<word>"
	s.set("outside", "pw", password)
	s.chart(testedField, testedValues,
		siteConfigMap("look", ""),
		`{apiVersion: v1, kind: ConfigMap, metadata: {name: file, annotations: {helm.sh/hook: test, helm.sh/hook-weight: "-1"} },
  data: {login.xml: "<login><password>{{ .Values.password }}</password></login>", plain: text} }`,
		siteTestPod("check", "helm.sh/hook-delete-policy: hook-succeeded",
			`command: [sh, -c, 'env; cat /file/login.xml; echo; echo "length ${#WHOLE}"; echo $URL | grep -c s3cr3t%2F'], volumeMounts: [{name: file, mountPath: /file}], `+
				siteEnv("WHOLE", "{{ .Values.password }}", "URL", "db://app:{{ .Values.password }}@db"),
			"volumes: [{name: file, configMap: {name: file} }]",
			"initContainers: [{name: first, image: "+testenv.BusyboxImage+", command: [echo, prepared]}]"),
		`{apiVersion: batch/v1, kind: Job,
  metadata: {name: fails, annotations: {helm.sh/hook: test-success, helm.sh/hook-weight: "1", helm.sh/hook-delete-policy: hook-failed} },
  spec: {backoffLimit: 0, template: {spec: {restartPolicy: Never,
    containers: [{name: main, image: `+testenv.BusyboxImage+`, command: [sh, -c, 'echo no answer; exit 3']}]} } } }`)
	s.apply(testedSettings)

	stdout, stderr := s.command(1, "", "test", "-n", s.namespace)
	s.mentions("the report", stdout, "passed    Pod/check", "prepared", "WHOLE=[redacted]", "URL=db://app:[redacted]@db",
		"<password>[redacted]</password>", fmt.Sprint("length ", len(password)), "failed    Job/fails", "no answer", "2 of 3 test hooks passed")
	s.mentions("the error", stderr, "the test hook failed", "Job/fails")
	s.equal("whether a piece of the password shows", strings.Contains(stdout+stderr, "s3cr3t"), false)
	s.equal("what the delete policies leave", []bool{s.has("pod/check"), s.has("job/fails"), s.has("configmap/file")}, []bool{false, false, true})
}

func TestALogShowsNoShortValueAndNoneThatWasRotatedDuringTheTest(t *testing.T) {
	t.Parallel()
	s := newTestedSite(t, siteTestPod("check", "", siteEnv("PASSWORD", "{{ .Values.password }}")))
	withKubelet := s.intercepted(func(r *http.Request, server http.RoundTripper) (*http.Response, error) {
		if strings.HasSuffix(r.URL.Path, "/pods/check/log") {
			s.set("outside", "pw", "1234")
			return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader("was a-password, is 1234"))}, nil
		}
		return server.RoundTrip(r)
	})
	report, err := withKubelet.Test(t.Context(), s.target(), lanyard.TestOptions{Timeout: time.Millisecond})
	s.mentions("the error", err, "not ready after")
	s.equal("the log", report.Tests[0].Logs[0].Text, "was [redacted], is [redacted]")
}

func TestTestsRunInHelmsOrderAndStopAtTheFirstFailure(t *testing.T) {
	t.Parallel()
	s := newTestedSite(t,
		siteTestPod("a", `helm.sh/hook-weight: "5"`, ""),
		siteTestPod("c", "", ""),
		siteTestPod("b", "helm.sh/hook-delete-policy: hook-succeeded", ""))
	report, err := s.runTests(func(pod string) string {
		s.mentions("the lock", s.kubectl("get", "leases", "-o", "jsonpath={.items[0].spec.holderIdentity}"), "lanyard test")
		if pod == "c" {
			return "Failed"
		}
		return "Succeeded"
	})
	s.mentions("the error", err, "component main", "Pod/c")
	s.equal("the outcomes", outcomesOf(report), "Pod/b passed, Pod/c failed, Pod/a skipped")
	s.equal("the pods", s.kubectl("get", "pods", "-o", "jsonpath={.items[*].metadata.name}"), "c")

	report, err = s.runTests(succeed)
	s.must(err)
	s.equal("the outcomes of a second run", outcomesOf(report), "Pod/b passed, Pod/c passed, Pod/a passed")
}

func TestWhatTestsLeaveConfusesNoOtherCommandAndGoesWithTheUninstall(t *testing.T) {
	t.Parallel()
	s := newTestedSite(t, siteTestFile(), siteTestPod("random-{{ randAlphaNum 8 | lower }}", "", ""))
	secrets := func() string { return s.kubectl("get", "secrets", "-o", "name") }
	before := secrets()
	for range 2 {
		_, err := s.runTests(succeed)
		s.must(err)
	}
	s.equal("the Secrets", secrets(), before)
	s.equal("the number of pods", len(strings.Fields(s.kubectl("get", "pods", "-o", "name"))), 2)
	s.equal("whether the password is outside a Secret", strings.Contains(s.kubectl("get", "pods,configmaps", "-o", "yaml"), "a-password"), false)

	logging, writes := s.logged()
	logging.apply(testedSettings)
	logging.sync()
	s.equal("the writes of an apply and a sync", writes(), []string{})
	s.equal("whether it is healthy", s.status().Healthy, true)
	s.equal("the changes of an upgrade", len(s.apply(testedSettings+", colour: blue").Changes), 1)
	s.equal("the changes of a rollback", len(s.rollBack(0).Changes), 1)

	s.uninstall(false)
	s.equal("what the uninstall leaves", s.kubectl("get", "pods,configmaps", "-l", "lanyard.dev/installation", "-o", "name"), "")
	_, err := s.runTests(succeed)
	s.mentions("a test after the uninstall", err, "has been uninstalled")
}

func TestATestReadsSecretsThatTheInstallationHasNoUseFor(t *testing.T) {
	t.Parallel()
	s := newTestedSite(t,
		`{apiVersion: v1, kind: Secret, metadata: {name: emptied}, stringData: {PASSWORD: "{{ .Values.password }}"} }`,
		siteDeployment("web", "env: [{name: PASSWORD, valueFrom: {secretKeyRef: {name: emptied, key: PASSWORD} } }]"),
		`{{ $token := randAlphaNum 20 }}
{apiVersion: v1, kind: Secret, metadata: {name: made}, stringData: {token: "{{ $token }}"} }`,
		`{apiVersion: v1, kind: Secret, metadata: {name: hook, annotations: {helm.sh/hook: test} },
  stringData: {url: "db://app:{{ .Values.password }}@db", token: "{{ $token }}"} }`,
		siteTestPod("check", "", `envFrom: [{secretRef: {name: emptied} }], env: [{name: OWN, value: "{{ randAlphaNum 20 }}"},
  {name: URL, valueFrom: {secretKeyRef: {name: hook, key: url} } }, {name: TOKEN, valueFrom: {secretKeyRef: {name: hook, key: token} } }]`))
	s.set("outside", "pw", "rotated@password")
	report, err := s.runTests(func(pod string) string {
		s.equal("whether the Secret of envFrom exists", s.has("secret/emptied"), true)
		s.equal("the password", s.testPodSees(pod, "PASSWORD"), "rotated@password")
		s.equal("the URL", s.testPodSees(pod, "URL"), "db://app:rotated%40password@db")
		s.equal("the installation's chart-made value", s.testPodSees(pod, "TOKEN"), string(s.secret("made").Data["token"]))
		s.equal("the length of the test's own chart-made value", len(s.testPodSees(pod, "OWN")), 20)
		return "Succeeded"
	})
	s.must(err)
	s.equal("the outcomes", outcomesOf(report), "Pod/check passed")
	s.equal("the Secrets afterwards", []bool{s.has("secret/emptied"), s.has("secret/hook")}, []bool{false, false})
}

func TestTheSecretOfAnInterruptedOrKilledTestIsDeleted(t *testing.T) {
	t.Parallel()
	s := newTestedSite(t, siteTestFile())
	hasSupply := func() bool { return strings.Contains(s.kubectl("get", "secrets", "-o", "name"), "-derived-") }
	stopOnceThePodExists := func(isKill bool) {
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		stopping := s.intercepted(func(r *http.Request, server http.RoundTripper) (*http.Response, error) {
			if isKill && ctx.Err() != nil {
				return nil, ctx.Err()
			}
			if r.Method == http.MethodPatch && strings.HasSuffix(r.URL.Path, "/pods/reader") {
				defer stop()
			}
			return server.RoundTrip(r)
		})
		_, err := stopping.Test(ctx, s.target(), lanyard.TestOptions{})
		s.mentions("the error", err, "canceled")
		s.kubectl("delete", "leases", "--all")
	}
	stopOnceThePodExists(false)
	s.equal("the Secret after an interrupt", hasSupply(), false)
	stopOnceThePodExists(true)
	s.equal("the Secret after a kill", hasSupply(), true)
	s.uninstall(false)
	s.equal("the Secret and the pod after the uninstall", []bool{hasSupply(), s.has("pod/reader")}, []bool{false, false})
}

func TestATestReplacesNothingButItsOwnHooks(t *testing.T) {
	t.Parallel()
	s := newTestedSite(t, siteTestFile())
	s.kubectlApply(siteConfigMap("file", "owner: someone"))
	before := s.resourceVersions()
	_, err := s.runTests(succeed)
	s.mentions("the error", err, "ConfigMap/file exists already")
	s.equal("the objects", s.resourceVersions(), before)

	s = newTestedSite(t, `{apiVersion: v1, kind: ConfigMap, metadata: {name: look, annotations: {helm.sh/hook: test} } }`)
	_, err = s.runTests(succeed)
	s.mentions("the error", err, "a test would replace ConfigMap/look")
}

func TestATestThatCannotBeTracedStopsOnlyTheTest(t *testing.T) {
	t.Parallel()
	s := newTestedSite(t)
	stdout, _ := s.command(0, "", "test", "-f", s.file(testedSettings))
	s.equal("a chart without tests", stdout, "revision 1 has no tests\n")
	stdout, _ = s.command(0, "", "test", "-n", s.namespace, "-o", "json")
	var report lanyard.TestReport
	s.must(json.Unmarshal([]byte(stdout), &report))
	s.equal("its report", []any{report.Revision, report.Tests != nil, len(report.Tests)}, []any{1, true, 0})

	without := s.rendered(render.Options{}, testedSettings)
	s.write("chart/templates/tests/check.yaml", siteTestPod("check", "", siteEnv("PASSWORD", "{{ upper .Values.password }}")))
	s.equal("the output", s.rendered(render.Options{}, testedSettings), without)
	s.apply(testedSettings)
	_, stderr := s.command(1, "", "test", "-n", s.namespace)
	s.mentions("the error", stderr, "cannot render the test hooks", "Pod/check")
}
