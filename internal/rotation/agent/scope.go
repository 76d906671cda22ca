package agent

import (
	"context"
	"fmt"
	"slices"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/rotation"
)

// rightsWait covers a RoleBinding that is applied just after the agent's pod.
const rightsWait = time.Minute

// findRole returns the rendered Role that says what the agent is to watch. It
// is empty for someone who may list Secrets, and who finds the installations by their labels.
func (a *agent) findRole(ctx context.Context) (role string, err error) {
	var last error
	err = wait.PollUntilContextTimeout(ctx, time.Second, rightsWait, true, func(ctx context.Context) (bool, error) {
		if _, last = rotation.ListRecipes(ctx, a.Typed, a.namespace, ""); apierrors.IsForbidden(last) {
			role = a.roleThatIMayWatch(ctx)
		}
		if last != nil && role == "" {
			a.log.Warn("cannot start yet", "reason", last.Error())
		}
		return last == nil || role != "", nil
	})
	if err != nil {
		return "", fmt.Errorf("%w\n  run the agent as the account that `agent: {enabled: true}` renders, or as one that may list Secrets", last)
	}
	return role, nil
}

func (a *agent) roleThatIMayWatch(ctx context.Context) string {
	question := &authorizationv1.SelfSubjectRulesReview{Spec: authorizationv1.SelfSubjectRulesReviewSpec{Namespace: a.namespace}}
	answer, err := a.Typed.AuthorizationV1().SelfSubjectRulesReviews().Create(ctx, question, metav1.CreateOptions{})
	if err != nil {
		return ""
	}
	for _, rule := range answer.Status.ResourceRules {
		if !slices.Contains(rule.Resources, "roles") || len(rule.ResourceNames) != 1 {
			continue
		}
		role, err := a.Typed.RbacV1().Roles(a.namespace).Get(ctx, rule.ResourceNames[0], metav1.GetOptions{})
		if err == nil && role.Labels[names.RoleLabel] == string(names.Agent) {
			return role.Name
		}
	}
	return ""
}
