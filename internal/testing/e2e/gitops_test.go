package e2e_test

import (
	"encoding/base64"
	"net/http"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lanyard-dev/lanyard"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/testing/testenv"
	"github.com/lanyard-dev/lanyard/render"
)

// kubectl stands in for Flux and Argo CD here, under their field managers. `make interop` has the real ones.

// gitOpsChart has a chart-made password and CA, a derived URL, and a key that differs from one release to the next.
func (s *site) gitOpsChart(more ...string) {
	s.set("db", "pw", "referenced-canary")
	s.chart("release: {type: integer}, password: {type: secret}", `release: "${{ config.release }}", password: "${{ config.password }}"`,
		append(more, `{{ $ca := genCA "ca" 30 }}
apiVersion: v1
kind: Secret
metadata: {name: web}
stringData:
  session: {{ randAlphaNum 20 }}
  ca: {{ quote $ca.Cert }}
  url: db://app:{{ .Values.password }}@db`, `apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: {{ .Release.Namespace }} }
webhooks:
  - name: web.example.test
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig: {url: "https://web.example.test", caBundle: {{ b64enc $ca.Cert }} }`,
			siteConfigMap("plain", "only{{ .Values.release }}: here"), siteDeployment("web", "envFrom: [{secretRef: {name: web} }]"))...)
}

func gitOpsSettings(release string) string {
	return "release: " + release + ", password: {secretRef: {name: db, key: pw}}"
}

func (s *site) caBundle() string {
	return s.kubectl("get", "validatingwebhookconfiguration", s.namespace, "-o", "jsonpath={.webhooks[0].clientConfig.caBundle}")
}

func TestAnInstallationGoesToAToolAndBackWithNoFieldLeftAndNoValueDrawn(t *testing.T) {
	t.Parallel()
	t.Run("server-side", func(t *testing.T) {
		goesToAToolAndBack(t, render.Flux, "kustomize-controller", "--server-side", "--force-conflicts")
	})
	t.Run("client-side", func(t *testing.T) { goesToAToolAndBack(t, render.ArgoCD, "argocd-controller") })
}

func goesToAToolAndBack(t *testing.T, tool render.Tool, manager string, flags ...string) {
	s := newSite(t)
	applyAsTool := func(release string, args ...string) {
		output := s.rendered(render.Options{For: tool}, gitOpsSettings(release))
		s.Kubectl(t, output, slices.Concat([]string{"apply", "--field-manager", manager, "-f", "-"}, flags, args)...)
	}
	s.gitOpsChart()
	s.apply(gitOpsSettings("1"))
	values := s.secret("web").Data
	keepsAll := func(when, wantData string) {
		t.Helper()
		for key, value := range values {
			s.equal(key+" "+when, s.secret("web").Data[key], value)
		}
		s.equal("the caBundle "+when, s.caBundle(), base64.StdEncoding.EncodeToString(values["ca"]))
		s.equal("the ConfigMap "+when, s.kubectl("get", "configmap/plain", "-o", "jsonpath={.data}"), wantData)
	}
	handOver := func(s *site) error {
		_, err := s.HandOver(t.Context(), s.target(), lanyard.HandOverOptions{})
		return err
	}

	s.mentions("a hand-over to no one", handOver(s), "no tool has applied any")
	applyAsTool("1", "--selector", names.Selector("shop", names.Recipe))
	s.mentions("a hand-over in the middle of a sync", handOver(s), "nothing was changed", "Deployment/web")
	applyAsTool("1")
	killed := s.intercepted(func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
		if strings.Contains(r.Header.Get("Content-Type"), "apply-patch") && strings.HasSuffix(r.URL.Path, "/plain") {
			return nil, http.ErrAbortHandler
		}
		return next.RoundTrip(r)
	})
	s.mentions("an interrupted hand-over", handOver(killed), "ConfigMap/plain")
	s.must(handOver(s))
	keepsAll("after the hand-over", `{"only1":"here"}`)
	s.equal("restarts", s.rotation("web"), "")
	s.equal("the owner mark", s.deployment("web").Annotations[names.OwnerAnnotation], "")

	s.sync()
	s.gitOpsChart(siteConfigMap("protected", ""))
	s.write("chart/templates/all.yaml", strings.Replace(s.read(filepath.Join(s.folder, "chart/templates/all.yaml")), "  session:", "  cookie:", 1))
	applyAsTool("2")
	s.sync()
	s.equal("a value whose key the chart has renamed", s.secret("web").Data["cookie"], values["session"])
	s.gitOpsChart()
	applyAsTool("2")
	s.sync()
	keepsAll("after the tool's upgrade", `{"only2":"here"}`)

	s.mentions("the way back", s.apply(gitOpsSettings("3")).Warnings, manager+" has applied this installation")
	keepsAll("after the way back", `{"only3":"here"}`)
	s.equal("the recipes", len(strings.Fields(s.kubectl("get", "secrets", "-l", names.Selector("shop", names.Recipe), "-o", "name"))), 1)
	s.equal("what only the tool had applied is kept", s.has("configmap/protected"), true)
	s.equal("a further apply", s.apply(gitOpsSettings("3")).NewRevision, false)
}

func TestHelmInstallsTheOutputAsAChartAndLearnsNoCredential(t *testing.T) {
	s := newSite(t)
	const text = "{{ .Values.x }} <no value>\n"
	s.gitOpsChart(s.widgetCRD(), s.widget("name: w", ""),
		siteConfigMap("text", `inline: "{{"{{"}} .Values.x }} \x3cno value>\n"`))
	chart := filepath.Join(t.TempDir(), "chart")
	run := func(program string, args ...string) string {
		t.Helper()
		cmd := exec.Command(program, args...)
		cmd.Env = append(s.Environment(), "HELM_CACHE_HOME="+t.TempDir())
		output, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%v: %v\n%s", args, err, output)
		}
		return string(output)
	}
	helm := func(args ...string) string { return run(testenv.Helm(t), append(args, "-n", s.namespace)...) }
	deploy := func(release string) {
		run(testenv.Lanyard(t), "render", "-f", s.file(gitOpsSettings(release)), "--for", "helm", "--output-dir", chart)
		helm("upgrade", "--install", "shop", chart)
		s.sync()
	}

	deploy("1")
	values := s.secret("web").Data
	s.equal("the URL", string(values["url"]), "db://app:referenced-canary@db")
	s.equal("text that looks like a template", s.kubectl("get", "configmap/text", "-o", "jsonpath={.data.inline}."), text+".")
	deploy("2")
	s.equal("the ConfigMap", s.kubectl("get", "configmap/plain", "-o", "jsonpath={.data}"), `{"only2":"here"}`)
	s.equal("the values after an upgrade", s.secret("web").Data, values)
	s.equal("the caBundle", s.caBundle(), base64.StdEncoding.EncodeToString(values["ca"]))

	stored := helm("get", "all", "shop")
	for _, o := range s.parseObjects(strings.TrimPrefix(helm("get", "manifest", "shop"), "---\n")) {
		for _, encoded := range manifest.Get[manifest.Map](o.Object, "data") {
			decoded, _ := base64.StdEncoding.DecodeString(encoded.(string)) // A ConfigMap's text is in stored already.
			stored += string(decoded)
		}
	}
	s.mentions("the release", stored, "chartMade")
	for _, value := range []string{"referenced-canary", string(values["session"])} {
		if strings.Contains(stored, value) {
			t.Errorf("Helm's release holds %q", value)
		}
	}
}
