package rotation

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lanyard-dev/lanyard/internal/base/kube"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
)

// A Reader reads a pass's recipes, workloads and stores from the cluster, and returns the pass.
type Reader func(ctx context.Context) (Pass, error)

// RunIfNeeded previews the pass. Only if there is something to write does it go on to RunLocked.
func (p Pass) RunIfNeeded(ctx context.Context, lock kube.Lease, reread Reader) (Report, error) {
	p.DryRun = true
	preview, err := p.Run(ctx)
	if !preview.Writes() && !preview.hasFailureToRecord {
		return preview, err
	}
	return RunLocked(ctx, lock, reread)
}

// RunLocked takes the installation's lock, and only then reads the pass and runs it.
// So the pass cannot write from a recipe that an apply has replaced.
//
// A caller whose rights do not cover the lock, such as an agent under the Role of an earlier release, goes on without.
// Its pass looks at each recipe again just before it writes that recipe's Secret, and its Report says Unlocked.
func RunLocked(ctx context.Context, lock kube.Lease, read Reader) (Report, error) {
	var (
		report   Report
		acquired bool
	)
	run := func(ctx context.Context) error {
		p, err := read(ctx)
		if err != nil {
			return err
		}
		p.unlocked = !acquired
		report, err = p.Run(ctx)
		report.Unlocked = p.unlocked
		return err
	}
	err := lock.Hold(ctx, func(ctx context.Context) error {
		acquired = true
		return run(ctx)
	})
	if !acquired && apierrors.IsForbidden(err) {
		err = run(ctx)
	}
	return report, err
}

// confirmRecipe stops a pass that has no lock from writing a Secret whose recipe has changed since it was read.
func (s *syncer) confirmRecipe(ctx context.Context, target string) error {
	if !s.unlocked {
		return nil
	}
	for _, followed := range s.Recipes {
		// A recipe without a version comes from a file.
		if followed.Name != recipe.SecretName(s.Installation, target) || followed.ResourceVersion == "" {
			continue
		}
		// Whoever has found a recipe may list it, but need not have the right to get it.
		live, err := kube.Fetch(ctx, func() (*corev1.SecretList, error) {
			return s.Client.CoreV1().Secrets(s.Namespace).List(ctx, metav1.ListOptions{FieldSelector: "metadata.name=" + followed.Name})
		})
		if err != nil {
			return fmt.Errorf("cannot read the recipe of Secret %q: %w", target, err)
		}
		if len(live.Items) == 0 || live.Items[0].ResourceVersion != followed.ResourceVersion {
			return withRemedy(fmt.Errorf("the recipe of Secret %q has changed since it was read", target), "sync again")
		}
	}
	return nil
}
