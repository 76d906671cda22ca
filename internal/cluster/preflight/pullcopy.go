package preflight

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/cluster/apply"
	"github.com/lanyard-dev/lanyard/internal/cluster/desired"
)

// checkNamespacesOfCopies sees that each copy of a pull Secret has its namespace. It is written before any hook could make one.
func checkNamespacesOfCopies(ctx context.Context, s Subject) (found problem.Findings, _ error) {
	for _, o := range s.Desired.Objects {
		if desired.RoleOf(o) != names.PullCopy || s.Desired.Renders(apply.ID{Kind: "Namespace", Name: o.Namespace}) {
			continue
		}
		// The user may have no right to ask.
		if _, err := s.Clients.Typed.CoreV1().Namespaces().Get(ctx, o.Namespace, metav1.GetOptions{}); apierrors.IsNotFound(err) {
			found.Problems.Add(s.Desired.Input.Installation.At("copyPullSecretsTo"), "copyPullSecretsTo",
				fmt.Sprintf("the namespace %s does not exist", o.Namespace), "create it, or correct its name")
		}
	}
	return found, ctx.Err()
}
