package e2e_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/lanyard-dev/lanyard"
)

// sibling returns a site with the same files and another namespace.
func (s *site) sibling() *site {
	other := *s
	other.namespace = s.Namespace(s.t)
	return &other
}

// restoreInto makes the namespace's objects anew, as kubectl does from a backup: with new UIDs and no field managers.
func (s *site) restoreInto(target *site) {
	s.t.Helper()
	const kinds = "secrets,configmaps,deployments"
	var list unstructured.UnstructuredList
	s.must(list.UnmarshalJSON([]byte(s.kubectl("get", kinds, "-o", "json"))))
	for _, object := range list.Items {
		for _, field := range []string{"uid", "resourceVersion", "namespace"} {
			unstructured.RemoveNestedField(object.Object, "metadata", field)
		}
	}
	backup, err := list.MarshalJSON()
	s.must(err)
	target.kubectl("delete", kinds, "--all")
	s.Kubectl(s.t, string(backup), "-n", target.namespace, "create", "-f", "-")
}

// resourceVersions changes with every write to the namespace's objects.
func (s *site) resourceVersions() string {
	s.t.Helper()
	return s.kubectl("get", "secrets,configmaps,deployments", "-o", "jsonpath={range .items[*]}{.metadata.name}={.metadata.resourceVersion} {end}")
}

// lose deletes Lanyard's Secrets of those roles.
func (s *site) lose(roles string) {
	s.t.Helper()
	s.kubectl("delete", "secrets", "-l", "lanyard.dev/role in ("+roles+")")
}

// applyKilledAt is an apply whose process is killed just after it has written the object at that path, such as /deployments/web.
func (s *site) applyKilledAt(path, settings string) {
	s.t.Helper()
	ctx, kill := context.WithCancel(s.t.Context())
	defer kill()
	dying := s.intercepted(func(r *http.Request, server http.RoundTripper) (*http.Response, error) {
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		response, err := server.RoundTrip(r)
		if err == nil && response.StatusCode < http.StatusBadRequest && siteIsWrite(r) && strings.HasSuffix(r.URL.Path, path) {
			kill()
		}
		return response, err
	})
	if _, err := dying.Apply(ctx, s.load(settings), s.options); err == nil {
		s.t.Fatalf("the apply did not write %s", path)
	}
	// The Lease of a killed command would expire after 15 seconds.
	s.kubectl("delete", "leases", "--all")
}

func (s *site) status() *lanyard.Status {
	s.t.Helper()
	status, err := s.Status(s.t.Context(), s.target())
	s.must(err)
	return status
}

// markReady does for a Deployment what its controller would.
func (s *site) markReady(name string) {
	s.t.Helper()
	deployment := s.deployment(name)
	deployment.Status = appsv1.DeploymentStatus{
		ObservedGeneration: deployment.Generation,
		Replicas:           1,
		UpdatedReplicas:    1,
		ReadyReplicas:      1,
		AvailableReplicas:  1,
		Conditions: []appsv1.DeploymentCondition{
			{Type: appsv1.DeploymentAvailable, Status: corev1.ConditionTrue},
			{Type: appsv1.DeploymentProgressing, Status: corev1.ConditionTrue, Reason: "NewReplicaSetAvailable"},
		},
	}
	_, err := s.Client.AppsV1().Deployments(s.namespace).UpdateStatus(s.t.Context(), deployment, metav1.UpdateOptions{})
	s.must(err)
}

// group is an API group that no other test has.
func (s *site) group() string { return s.namespace + ".example.com" }

// widgetCRD defines the kind Widget, whose spec has those fields.
func (s *site) widgetCRD(fields ...string) string {
	var properties []string
	for _, field := range fields {
		properties = append(properties, field+": {type: string}")
	}
	return fmt.Sprintf(`apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.%s}
spec:
  group: %[1]s
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions:
    - name: v1
      served: true
      storage: true
      schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {%s} } } } }`, s.group(), strings.Join(properties, ", "))
}

func (s *site) widget(metadata, spec string) string {
	return fmt.Sprintf("{apiVersion: %s/v1, kind: Widget, metadata: {%s}, spec: {%s} }", s.group(), metadata, spec)
}

const siteClaim = `{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data},
  spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi} } } }`
