package release

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
)

type right struct {
	schema.GroupResource
	namespace, verb string
}

func (r right) subject() string {
	if r.namespace == "" {
		return r.String()
	}
	return r.String() + " in namespace " + r.namespace
}

func (p *plan) neededRights() []right {
	needed := map[right]bool{}
	need := func(resource schema.GroupResource, namespace string, verbs ...string) {
		for _, verb := range verbs {
			needed[right{resource, namespace, verb}] = true
		}
	}
	need(secrets().GroupResource(), p.Namespace, "get", "list", "create", "patch", "delete")
	need(schema.GroupResource{Group: "coordination.k8s.io", Resource: "leases"}, p.Namespace, "get", "create", "update")
	if p.namespaceMissing {
		need(schema.GroupResource{Resource: "namespaces"}, "", "create")
	}
	for _, o := range p.objects {
		resource := o.resource.GroupResource()
		if need(resource, o.Namespace, "get", "patch"); !o.isShared() {
			need(resource, o.Namespace, "list")
		}
		if o.live == nil || o.isHook() || o.action == Recreated {
			need(resource, o.Namespace, "create")
		}
		if o.isHook() || o.action == Recreated {
			need(resource, o.Namespace, "delete")
		}
	}
	for _, r := range p.retired {
		if r.action == Deleted {
			need(r.resource.GroupResource(), r.Namespace, "delete")
		}
	}
	return slices.Collect(maps.Keys(needed))
}

// checkRights asks for all that the apply will need, so that it does not stop halfway.
func (p *plan) checkRights(ctx context.Context) {
	var mutex sync.Mutex
	denied := map[string][]string{}
	err := each(ctx, p.neededRights(), func(ctx context.Context, r right) error {
		question := &authorizationv1.SelfSubjectAccessReview{}
		question.Spec.ResourceAttributes = &authorizationv1.ResourceAttributes{Namespace: r.namespace, Verb: r.verb, Group: r.Group, Resource: r.Resource}
		answer, err := fetch(ctx, func() (*authorizationv1.SelfSubjectAccessReview, error) {
			return p.Typed.AuthorizationV1().SelfSubjectAccessReviews().Create(ctx, question, metav1.CreateOptions{})
		})
		if err == nil && !answer.Status.Allowed {
			mutex.Lock()
			defer mutex.Unlock()
			denied[r.subject()] = append(denied[r.subject()], r.verb)
		}
		return err
	})
	if err != nil {
		p.warnings.Add(problem.Position{}, "", "your rights could not be checked: "+err.Error(), "")
	}
	for _, what := range manifest.SortedKeys(denied) {
		slices.Sort(denied[what])
		p.problems.Add(problem.Position{}, "", fmt.Sprintf("you may not %s %s", strings.Join(denied[what], ", "), what), "have that granted, or apply as someone who may")
	}
}

// whoAmI is empty where the API server does not say.
func (s Site) whoAmI(ctx context.Context) string {
	review, err := s.Typed.AuthenticationV1().SelfSubjectReviews().Create(ctx, &authenticationv1.SelfSubjectReview{}, metav1.CreateOptions{})
	if err != nil {
		return ""
	}
	return review.Status.UserInfo.Username
}
