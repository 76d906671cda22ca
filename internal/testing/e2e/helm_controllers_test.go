package e2e_test

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

// readOnly returns the site as a user sees it who may make no dry run.
func (s *site) readOnly() *site {
	return s.intercepted(func(r *http.Request, server http.RoundTripper) (*http.Response, error) {
		if r.URL.Query().Has("dryRun") {
			return siteStatusResponse(http.StatusForbidden, "Forbidden"), nil
		}
		return server.RoundTrip(r)
	})
}

func TestWhatAControllerFillsInStays(t *testing.T) {
	t.Parallel()
	// In these, NS stands for the test's namespace, and NOTE for a setting that an upgrade changes.
	const (
		labels = "labels: {note: NOTE}"
		ca     = "aW5qZWN0ZWQ="
	)
	webhook := func(annotations, caBundle string) string {
		return `{apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration,
  metadata: {name: NS, annotations: {` + annotations + `}, ` + labels + `}, webhooks: [{name: a.example.test, admissionReviewVersions: [v1],
  sideEffects: None, clientConfig: {caBundle: ` + caBundle + `, service: {name: a, namespace: NS} } }]}`
	}
	const webhookCA = "/webhooks/0/clientConfig/caBundle"
	cases := map[string]struct{ manifest, object, pointer, value, manager string }{
		"an empty caBundle":      {webhook("", `""`), "mutatingwebhookconfiguration/NS", webhookCA, `"` + ca + `"`, "cainjector"},
		"a line break, by a Job": {webhook("", "Cg=="), "mutatingwebhookconfiguration/NS", webhookCA, `"` + ca + `"`, "kubectl-patch"},
		"one that asks for a CA": {webhook("cert-manager.io/inject-ca-from: a/b", "YQ=="), "mutatingwebhookconfiguration/NS", webhookCA, `"` + ca + `"`, "cainjector"},
		"the caBundle of a CRD": {
			`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: as.NS.test, ` + labels + `},
  spec: {group: NS.test, scope: Cluster, names: {kind: A, plural: as},
    versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object} } }],
    conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: {caBundle: "", service: {name: a, namespace: NS} } } } } }`,
			"crd/as.NS.test", "/spec/conversion/webhook/clientConfig/caBundle", "SERVER_CA", "cainjector",
		},
		"aggregated rules": {
			`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: NS, ` + labels + `},
  aggregationRule: {clusterRoleSelectors: [{matchLabels: {a: b} }]}, rules: []}`,
			"clusterrole/NS", "/rules", `[{"apiGroups":[""],"resources":["pods"],"verbs":["get"]}]`, "clusterrole-aggregation-controller",
		},
		"an empty key of a ConfigMap": {siteConfigMap("a, "+labels, `id: ""`), "configmap/a", "/data/id", `"filled"`, "operator"},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			fill := strings.NewReplacer("NS", s.namespace, "NOTE", "'${{ config.note }}'", "SERVER_CA", strconv.Quote(base64.StdEncoding.EncodeToString(s.Config.CAData))).Replace
			object, value := fill(c.object), fill(c.value)
			path := "{" + strings.NewReplacer("/0", "[0]", "/", ".").Replace(c.pointer) + "}"
			s.app("note: {type: string}", fill(c.manifest))
			s.apply("note: one")
			s.kubectl("patch", object, "--field-manager", c.manager, "--type=json", "-p", fmt.Sprintf(`[{"op": "add", "path": %q, "value": %s}]`, c.pointer, value))
			want := strings.Trim(value, `"`)

			s.isSettled("note: one")
			if c.object != "configmap/a" {
				s.equal("drift, to a reader", s.readOnly().drift(), "")
			}
			s.apply("note: two")
			s.equal("after an upgrade", s.field(object, "{.metadata.labels.note} "+path), "two "+want)
			s.rollBack(1)
			s.equal("after a rollback", s.field(object, "{.metadata.labels.note} "+path), "one "+want)
		})
	}
}

func TestAnEmptyFieldThatAPersonFillsInIsSetBack(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.app("", siteConfigMap("a", `id: ""`))
	s.apply("")
	s.kubectl("patch", "configmap/a", "-p", `{"data": {"id": "edited"}}`)
	s.mentions("drift", s.drift(), "data.id")
	s.apply("")
	s.equal("the key", s.field("configmap/a", "{.data}"), `{"id":""}`)
}

const siteAutoscaler = `{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: web},
  spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 20} }`

func siteReplicas(replicas, image string) string {
	if replicas != "" {
		replicas = "replicas: " + replicas + ","
	}
	return siteWorkload("Deployment", "web", replicas, "image: "+image)
}

func (s *site) scaleAs(manager string, replicas int) {
	s.t.Helper()
	s.kubectl("patch", "deployment/web", "--subresource=scale", "--field-manager", manager, "--type=merge", "-p", fmt.Sprintf(`{"spec": {"replicas": %d}}`, replicas))
}

func (s *site) runs(replicas int, manifests ...string) string {
	s.t.Helper()
	s.app("", manifests...)
	outcome := s.apply("")
	s.equal("the replicas", *s.deployment("web").Spec.Replicas, replicas)
	s.isSettled("")
	return fmt.Sprint(outcome.Warnings)
}

func TestReplicasAreLeftToAnAutoscalerOfTheChart(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.runs(8, siteReplicas("8", "a"))
	s.runs(8, siteReplicas("", "a"), siteAutoscaler)
	s.runs(8, siteReplicas("", "b"), siteAutoscaler)

	s.scaleAs("kube-controller-manager", 5)
	s.isSettled("")
	s.equal("drift, to a reader", s.readOnly().drift(), "")
	s.mentions("the warnings", s.runs(5, siteReplicas("2", "c"), siteAutoscaler), "stays at 5", "HorizontalPodAutoscaler/web")

	// The operator stops the workload, starts it again, and then turns the autoscaler off.
	s.runs(0, siteReplicas("0", "c"), siteAutoscaler)
	s.runs(2, siteReplicas("2", "c"), siteAutoscaler)
	s.scaleAs("kube-controller-manager", 6)
	s.runs(2, siteReplicas("2", "c"))
}

func TestReplicasAreLeftToAnAutoscalerOfSomeoneElse(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.runs(2, siteReplicas("2", "a"))
	s.kubectl("scale", "deployment/web", "--replicas=4")
	s.mentions("drift by hand", s.drift(), "spec.replicas")
	s.runs(2, siteReplicas("2", "a"))

	s.kubectlApply(siteAutoscaler)
	s.scaleAs("kube-controller-manager", 7)
	s.runs(7, siteReplicas("2", "b"))
	s.kubectl("delete", "hpa/web")
	s.runs(2, siteReplicas("2", "b"))

	// An autoscaler of an unknown kind shows only in who has scaled.
	s.scaleAs("downscaler", 1)
	s.runs(1, siteReplicas("2", "c"))
	s.runs(3, siteReplicas("3", "c"))

	const ofKEDA = "{name: web, ownerReferences: [{apiVersion: keda.sh/v1alpha1, kind: ScaledObject, name: web, uid: a, controller: true}]}"
	s.kubectlApply(strings.Replace(siteAutoscaler, "{name: web}", ofKEDA, 1))
	s.scaleAs("keda", 0)
	s.runs(0, siteReplicas("3", "d"))
}

func TestReplicasThatAreScaledDuringAnApplyStay(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.runs(2, siteReplicas("2", "a"), siteAutoscaler)
	var once sync.Once
	racing := s.intercepted(func(r *http.Request, server http.RoundTripper) (*http.Response, error) {
		if siteIsWrite(r) && strings.HasSuffix(r.URL.Path, "/deployments/web") {
			once.Do(func() { s.scaleAs("kube-controller-manager", 9) })
		}
		return server.RoundTrip(r)
	})
	racing.runs(9, siteReplicas("2", "b"), siteAutoscaler)
}

// storageClass makes a class that is named after the test's namespace.
func (s *site) storageClass(fields string) {
	s.t.Helper()
	s.kubectlApply("{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: " + s.namespace + "}, provisioner: a.test/disk, " + fields + "}")
}

func siteClaimOf(metadata, class, size string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {%s},
  spec: {storageClassName: %s, accessModes: [ReadWriteOnce], resources: {requests: {storage: %s} } } }`, metadata, class, size)
}

func TestOnlyAClaimThatWaitsForItsFirstConsumerIsNotAwaited(t *testing.T) {
	t.Parallel()
	cases := map[string]struct {
		mode, annotations string
		isReady           bool
	}{
		"no pod uses it yet":     {mode: "WaitForFirstConsumer", isReady: true},
		"a pod has got its node": {mode: "WaitForFirstConsumer", annotations: "volume.kubernetes.io/selected-node: a"},
		"it should bind at once": {mode: "Immediate"},
		"its class is missing":   {},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			s.options.NoWait = false
			s.options.Timeout = 300 * time.Millisecond
			if c.mode != "" {
				s.storageClass("volumeBindingMode: " + c.mode)
			}
			s.app("", siteClaimOf("name: data, annotations: {"+c.annotations+"}", s.namespace, "1Gi"))
			_, err := s.tryApply("")
			if !c.isReady {
				s.mentions("the error", err, "not ready", "PersistentVolumeClaim/data")
			}
			s.equal("healthy", s.status().Healthy, c.isReady)
		})
	}
}
