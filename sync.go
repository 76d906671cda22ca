package lanyard

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/kube"
	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/cluster/desired"
	"github.com/lanyard-dev/lanyard/internal/rotation"
	"github.com/lanyard-dev/lanyard/render"
)

// A SyncReport says what a sync wrote. A sync that fails in part returns both a report and an error.
type SyncReport struct {
	Changes  []SyncChange    `json:"changes"`
	Stale    []StaleWorkload `json:"stale,omitempty"`
	Warnings config.Problems `json:"warnings,omitempty"`
}

// A SyncChange is a Secret that was written, a workload that was restarted, or a rotation Job.
type SyncChange struct {
	// Object is Kind/name, Store/store/name, or Secret/namespace/name for the copy of a pull Secret.
	Object string `json:"object"`
	// Action is created, updated, restarted or ran; in a store also deleted, recovered or unchanged.
	Action string   `json:"action"`
	Keys   []string `json:"keys,omitempty"`
	Fields []string `json:"fields,omitempty"`
}

// A StaleWorkload is an Object whose pods run with an older value of some Fields, and the Reason.
type StaleWorkload = rotation.Stale

func (r *SyncReport) add(report rotation.Report) {
	for _, c := range report.Changes {
		r.Changes = append(r.Changes, SyncChange{Object: c.Object, Action: string(c.Action), Keys: c.Keys, Fields: c.Fields})
	}
	r.Stale = append(r.Stale, report.Stale...)
	r.Warnings.Append(report.Warnings...)
	if report.Unlocked {
		r.Warnings.Add(problem.Position{}, "", "you may not take the installation's lock, so this ran without it",
			"have get, create and update on Leases granted")
	}
}

// SyncOptions vary a sync.
type SyncOptions struct {
	// Rotate names a generated field to make anew first. With an Installation
	// it may be components.NAME, for all of that component's chart-made values.
	Rotate string
	// Force lets Rotate take an immutable field or chart-made values, and draw where its checks fail.
	// For an immutable field that is not generated, it accepts the source's new value. Without Rotate, it makes the restarts that are held.
	// With an Installation, it also goes on where the proof finds a difference.
	Force bool
	// Cluster is what charts are told. By default the cluster is asked.
	Cluster render.Cluster
	// Progress, if set, is told what the sync waits for: the installation's lock, a rotation Job, or a workload.
	Progress func(Event)
}

// componentPrefix begins a Rotate option that names a component's chart-made values.
const componentPrefix = "components."

// Sync follows the recipes that are in the cluster, and restarts the workloads
// whose values have changed. A target with no name stands for every installation in the namespace.
//
// If there is something to write, it takes the installation's lock. It waits 30 seconds for another operation to end.
// It also waits for rotation Jobs, and for a restarted workload that another one depends on.
func (c *Cluster) Sync(ctx context.Context, target Target, options SyncOptions) (*SyncReport, error) {
	all, err := rotation.ListParts(ctx, c.clients.Typed, target.Namespace, target.Name)
	if err != nil {
		return nil, err
	}
	installations := slices.Sorted(maps.Keys(all.ByInstallation()))
	if len(installations) == 0 && !c.hasNamespace(ctx, target.Namespace) {
		return nil, fmt.Errorf("there is no namespace %q", target.Namespace)
	}
	if options.Rotate != "" && len(installations) != 1 {
		return nil, notOneInstallation(target.Namespace, installations)
	}
	report := &SyncReport{Changes: []SyncChange{}}
	if strings.HasPrefix(options.Rotate, componentPrefix) {
		return report, fmt.Errorf("drawing %s anew needs the chart: name the Installation's file", options.Rotate)
	}
	var problems problem.List
	for _, name := range installations {
		pass := c.pass(ctx, Target{Namespace: target.Namespace, Name: name}, options)
		pass.Rotate = fieldRotation(options)
		done, err := pass.Sync(ctx, rotation.Pass.AppliedStores, options.Progress)
		report.add(done)
		problems.AddError(problem.Position{}, "", err)
	}
	return report, problems.Err()
}

// SyncInstallation is Sync that also generates an Installation's chart-made values, once.
// It first proves the render against the real values. Where the cluster has none of its recipes, it follows those that the Installation renders.
func (c *Cluster) SyncInstallation(ctx context.Context, installation *Installation, options SyncOptions) (*SyncReport, error) {
	cluster, err := c.describe(ctx, options.Cluster)
	if err != nil {
		return nil, err
	}
	pass := c.pass(ctx, installation.Target(), options)
	pass.ChartMade = map[string]map[string]config.Sensitive{}
	collect := func(secret string, values map[string]config.Sensitive) (map[string]config.Sensitive, error) {
		pass.ChartMade[secret] = values
		return values, nil
	}
	installed, err := c.release(installation.Target()).Installed(ctx)
	if err != nil {
		return nil, err
	}
	if installed == nil {
		// The objects come from `render`, which could look nothing up, and need the values that the chart made then.
		cluster.Lookup = nil
	}
	result, err := installation.Render(ctx, render.Options{Cluster: cluster, Installed: installed, Settle: collect})
	if err != nil {
		return nil, err
	}
	pass.ChartMade = desired.ToKeep(result, pass.ChartMade)
	prover := c.release(installation.Target())
	prover.Permissions.Force = options.Force
	warnings, err := prover.Prove(ctx, result)
	if err != nil {
		return nil, err
	}
	pass.Recipes, err = recipesOf(result)
	if err != nil {
		return nil, err
	}
	pass.Rotate, err = rotationIn(result, options)
	if err != nil {
		return nil, err
	}
	pass.Stores, err = c.release(installation.Target()).Stores(installation.input, result)
	if err != nil {
		return nil, err
	}
	done, err := pass.Sync(ctx, rotation.Pass.PreferAppliedStores, options.Progress)
	report := &SyncReport{Changes: []SyncChange{}, Warnings: warnings}
	report.add(done)
	return report, err
}

// hasNamespace is false only if the API server says that the namespace does not exist. The user may have no right to ask.
func (c *Cluster) hasNamespace(ctx context.Context, name string) bool {
	_, err := c.clients.Typed.CoreV1().Namespaces().Get(ctx, name, metav1.GetOptions{})
	return !kube.IsAbsent(err)
}

func (c *Cluster) pass(ctx context.Context, target Target, options SyncOptions) rotation.Pass {
	pass := rotation.Pass{Client: c.clients.Typed, Namespace: target.Namespace, Installation: target.Name}
	if options.Rotate == "" {
		pass.Force = options.Force
	} else {
		pass.By = c.clients.WhoAmI(ctx)
	}
	return pass
}

// fieldRotation turns the Rotate option into the rotation of a field.
func fieldRotation(options SyncOptions) rotation.Rotation {
	if options.Rotate == "" {
		return rotation.Rotation{}
	}
	return rotation.Rotation{Field: "config." + strings.TrimPrefix(options.Rotate, "config."), Force: options.Force}
}

// rotationIn is fieldRotation for a caller who has the render, and so can name a component's chart-made values too.
func rotationIn(result *render.Result, options SyncOptions) (rotation.Rotation, error) {
	component, isComponent := strings.CutPrefix(options.Rotate, componentPrefix)
	if !isComponent {
		return fieldRotation(options), nil
	}
	i := slices.IndexFunc(result.ChartMade, func(made render.ChartMade) bool { return made.Component == component })
	if i < 0 {
		return rotation.Rotation{}, problem.New(problem.Position{}, options.Rotate, "has no chart-made values", "`lanyard explain` lists them")
	}
	if !options.Force {
		return rotation.Rotation{}, problem.New(problem.Position{}, options.Rotate,
			"its chart-made values may be passwords or keys that its data depends on", "if you are sure, rotate with --force")
	}
	return rotation.Rotation{ChartMadeSecret: result.ChartMade[i].Secret}, nil
}

// recipesOf returns the rendered Secrets that hold recipes.
func recipesOf(result *render.Result) ([]*corev1.Secret, error) {
	objects, err := result.Objects()
	if err != nil {
		return nil, err
	}
	var recipes []*corev1.Secret
	for _, o := range objects {
		if o.Component == "" && o.GetLabels()[names.RoleLabel] == string(names.Recipe) {
			secret := &corev1.Secret{}
			if err := runtime.DefaultUnstructuredConverter.FromUnstructured(o.Object, secret); err != nil {
				return nil, err
			}
			recipes = append(recipes, secret)
		}
	}
	return recipes, nil
}
