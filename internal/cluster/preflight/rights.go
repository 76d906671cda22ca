package preflight

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/lanyard-dev/lanyard/internal/base/event"
	"github.com/lanyard-dev/lanyard/internal/base/kube"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/cluster/apply"
)

// Work is what an apply will write.
type Work struct {
	Namespace        string
	CreatesNamespace bool
	Changes          apply.ChangeSet
	Removals         []apply.Removal
}

type right struct {
	resource        schema.GroupResource
	namespace, verb string
}

func (r right) object() string {
	if r.namespace == "" {
		return r.resource.String()
	}
	return r.resource.String() + " in namespace " + r.namespace
}

func (w Work) rights() []right {
	needed := map[right]bool{}
	need := func(resource schema.GroupResource, namespace string, verbs ...string) {
		for _, verb := range verbs {
			needed[right{resource: resource, namespace: namespace, verb: verb}] = true
		}
	}
	need(schema.GroupResource{Resource: "secrets"}, w.Namespace, "get", "list", "create", "patch", "delete")
	need(schema.GroupResource{Group: "coordination.k8s.io", Resource: "leases"}, w.Namespace, "get", "create", "update")
	if w.CreatesNamespace {
		need(schema.GroupResource{Resource: "namespaces"}, "", "create")
	}
	for _, c := range w.Changes {
		resource := c.Resource.GroupResource()
		need(resource, c.Namespace, "get")
		if c.LeftAlone == "" {
			need(resource, c.Namespace, "patch")
		}
		if !c.IsShared() {
			need(resource, c.Namespace, "list")
		}
		if c.Live == nil {
			need(resource, c.Namespace, "create")
		}
		if c.IsHook() || c.Action == event.Recreated {
			need(resource, c.Namespace, "create", "delete")
		}
	}
	for _, r := range w.Removals {
		if r.Action == event.Deleted {
			need(r.Resource.GroupResource(), r.Namespace, "delete")
		}
	}
	return slices.Collect(maps.Keys(needed))
}

// CheckRights asks for all that the work will need, so that it does not stop halfway.
func CheckRights(ctx context.Context, clients *kube.Clients, work Work) (found problem.Findings) {
	var mutex sync.Mutex
	denied := map[string][]string{}
	err := kube.Each(ctx, work.rights(), func(ctx context.Context, r right) error {
		question := &authorizationv1.SelfSubjectAccessReview{}
		question.Spec.ResourceAttributes = &authorizationv1.ResourceAttributes{
			Namespace: r.namespace,
			Verb:      r.verb,
			Group:     r.resource.Group,
			Resource:  r.resource.Resource,
		}
		answer, err := kube.Fetch(ctx, func() (*authorizationv1.SelfSubjectAccessReview, error) {
			return clients.Typed.AuthorizationV1().SelfSubjectAccessReviews().Create(ctx, question, metav1.CreateOptions{})
		})
		if err == nil && !answer.Status.Allowed {
			mutex.Lock()
			defer mutex.Unlock()
			denied[r.object()] = append(denied[r.object()], r.verb)
		}
		return err
	})
	if err != nil {
		found.Warnings.Add(problem.Position{}, "", "your rights could not be checked: "+err.Error(), "")
	}
	for _, object := range manifest.SortedKeys(denied) {
		verbs := strings.Join(slices.Sorted(slices.Values(denied[object])), ", ")
		found.Problems.Add(problem.Position{}, "", fmt.Sprintf("you may not %s %s", verbs, object), "have that granted, or apply as someone who may")
	}
	return found
}
