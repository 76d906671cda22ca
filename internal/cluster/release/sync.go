package release

import (
	"cmp"
	"context"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/rotation"
	"github.com/lanyard-dev/lanyard/render"
)

// previewSync finds, before the first write, the values that cannot be derived and the restarts that are due.
func (p *plan) previewSync(ctx context.Context) error {
	pass := p.rotationPass()
	pass.DryRun = true
	pass.Cached = func(name string) (*corev1.Secret, error) {
		secret, err := p.liveSecret(ctx, name)
		if c := p.credentialIn(name); secret == nil && err == nil && isWrittenByController(c) {
			return standInFor(c), nil
		}
		return secret, err
	}
	for _, o := range p.objects {
		if o.live != nil && !o.isHook() {
			pass.Workloads = append(pass.Workloads, workloadOf(o, cmp.Or(o.merged, o.live), o.live)...)
		}
	}
	p.sync, _ = pass.Run(ctx) // The error is the report's problems.
	p.warnings.Append(p.stores.Warnings...)
	for _, found := range p.sync.Problems {
		// A missing Secret or key has been reported by its field already.
		if !slices.ContainsFunc(p.problems, func(known problem.Problem) bool { return known.Field != "" && known.Field == found.Field }) {
			p.problems.Append(found)
		}
	}
	return ctx.Err()
}

func (p *plan) rotationPass() rotation.Pass {
	pass := p.pass()
	pass.Recipes, pass.Stores, pass.Provision = p.recipes, p.stores, true
	pass.ChartMade, pass.Existing, pass.Awaited = p.chartMade, p.seeds, p.provided()
	return pass
}

func isWrittenByController(c render.Credential) bool {
	return c.Source == config.SourceExternalSecret || c.Source == config.SourceCertificate
}

// standInFor lets a preview go on without a Secret that a controller has yet to write.
func standInFor(c render.Credential) *corev1.Secret {
	secret := &corev1.Secret{Data: map[string][]byte{}}
	for part, key := range c.Keys {
		if secret.Data[key] = []byte("pending"); part == "dockerconfigjson" {
			secret.Data[key] = []byte(`{"auths":{"pending":{"username":"pending","password":"pending"}}}`)
		}
	}
	return secret
}

// workloadOf returns one workload, or none for another kind. before is nil for one that has just been created.
func workloadOf(o *object, after, before *unstructured.Unstructured) []rotation.Workload {
	if o.Group != "apps" || !slices.Contains(rotation.WorkloadKinds(), o.Kind) {
		return nil
	}
	typed, err := scheme.Scheme.New(after.GroupVersionKind())
	if err != nil || runtime.DefaultUnstructuredConverter.FromUnstructured(after.Object, typed) != nil {
		return nil // The API server has accepted it, so neither fails.
	}
	template := func(u *unstructured.Unstructured) string {
		return digestOf(manifest.Get[any](u.Object, "spec", "template"))
	}
	w := rotation.NewWorkload(typed)
	w.Fresh = before == nil || template(before) != template(after)
	return []rotation.Workload{w}
}

func eventOf(component string, change rotation.Change) Event {
	detail := strings.Join(change.Keys, ", ")
	if len(change.Fields) > 0 {
		detail = strings.TrimSpace(detail + " for " + strings.Join(change.Fields, ", "))
	}
	return Event{Component: component, Object: change.Object, Action: Action(change.Action), Detail: detail}
}
