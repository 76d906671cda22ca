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
	"github.com/lanyard-dev/lanyard/internal/rotation"
	"github.com/lanyard-dev/lanyard/render"
)

// A SyncReport says what a sync wrote. Beside an error, it says what was written all the same.
type SyncReport struct {
	Changes []SyncChange    `json:"changes"`
	Stale   []StaleWorkload `json:"stale,omitempty"`
}

// A SyncChange is a Secret that was written or a workload that was restarted.
type SyncChange struct {
	// Object is Kind/name, or Store/store/name.
	Object string `json:"object"`
	// Action is created, updated or restarted; in a store also deleted, recovered or unchanged.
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
}

// SyncOptions vary a sync.
type SyncOptions struct {
	// Rotate names a generated field to make anew first. With an Installation
	// it may be components.NAME, for all of that component's chart-made values.
	Rotate string
	// Force lets Rotate take an immutable field, or chart-made values.
	Force bool
	// Cluster is what charts are told. By default the cluster is asked.
	Cluster render.Cluster
}

// Sync follows the recipes that are in the cluster, and restarts the workloads
// whose values have changed. A target with no name stands for every installation in the namespace.
func (c *Cluster) Sync(ctx context.Context, target Target, options SyncOptions) (*SyncReport, error) {
	recipes, err := rotation.ListRecipes(ctx, c.clients.Typed, target.Namespace, target.Name)
	if err != nil {
		return nil, err
	}
	workloads, err := rotation.ListWorkloads(ctx, c.clients.Typed, target.Namespace, target.Name)
	if err != nil {
		return nil, err
	}
	found := rotation.ByInstallation(recipes, workloads)
	if len(found) == 0 && !c.hasNamespace(ctx, target.Namespace) {
		return nil, fmt.Errorf("there is no namespace %q", target.Namespace)
	}
	if options.Rotate != "" && len(found) != 1 {
		return nil, ambiguous(target.Namespace, slices.Sorted(maps.Keys(found)))
	}
	report, problems := &SyncReport{Changes: []SyncChange{}}, problem.List{}
	for _, name := range slices.Sorted(maps.Keys(found)) {
		pass := c.pass(Target{Namespace: target.Namespace, Name: name})
		pass.Recipes, pass.Workloads = found[name].Recipes, found[name].Workloads
		pass.Stores, err = pass.AppliedStores(ctx)
		problems.AddError(problem.Position{}, "", err)
		problems.AddError(problem.Position{}, "", follow(ctx, pass, options, report))
	}
	return report, problems.Err()
}

// SyncInstallation is Sync that also draws an Installation's chart-made values, once.
// Where the cluster has none of its recipes, it follows those that the Installation renders.
func (c *Cluster) SyncInstallation(ctx context.Context, installation *Installation, options SyncOptions) (*SyncReport, error) {
	target := installation.Target()
	cluster, err := c.describe(ctx, options.Cluster)
	if err != nil {
		return nil, err
	}
	drawn := map[string]map[string]config.Sensitive{}
	result, err := installation.Render(ctx, render.Options{Cluster: cluster, Settle: func(secret string, values map[string]config.Sensitive) (map[string]config.Sensitive, error) {
		drawn[secret] = values
		return values, nil
	}})
	if err != nil {
		return nil, err
	}
	var parts rotation.Parts
	// The applied recipes come first: an outdated file would derive from an old source.
	if parts.Recipes, err = rotation.ListRecipes(ctx, c.clients.Typed, target.Namespace, target.Name); err == nil && len(parts.Recipes) == 0 {
		parts.Recipes, err = recipesOf(result)
	}
	if err != nil {
		return nil, err
	}
	if parts.Workloads, err = rotation.ListWorkloads(ctx, c.clients.Typed, target.Namespace, target.Name); err != nil {
		return nil, err
	}
	redraw, err := secretToRedraw(result, &options)
	if err != nil {
		return nil, err
	}
	pass, report, problems := c.pass(target), &SyncReport{Changes: []SyncChange{}}, problem.List{}
	pass.Recipes, pass.Workloads, pass.ChartMade, pass.Rotate.ChartMadeSecret = parts.Recipes, parts.Workloads, drawn, redraw
	if pass.Stores, err = c.site(target).Stores(installation.input, result); err != nil {
		return nil, err
	}
	pass.Stores, err = pass.PreferAppliedStores(ctx)
	problems.AddError(problem.Position{}, "", err)
	problems.AddError(problem.Position{}, "", follow(ctx, pass, options, report))
	return report, problems.Err()
}

// hasNamespace is true where that cannot be told.
func (c *Cluster) hasNamespace(ctx context.Context, name string) bool {
	_, err := c.clients.Typed.CoreV1().Namespaces().Get(ctx, name, metav1.GetOptions{})
	return !kube.IsAbsent(err)
}

func (c *Cluster) pass(target Target) rotation.Pass {
	return rotation.Pass{Client: c.clients.Typed, Namespace: target.Namespace, Installation: target.Name}
}

func follow(ctx context.Context, pass rotation.Pass, options SyncOptions, report *SyncReport) error {
	if strings.HasPrefix(options.Rotate, componentPrefix) {
		return fmt.Errorf("drawing %s anew needs the chart: name the Installation's file", options.Rotate)
	}
	if options.Rotate != "" {
		pass.Rotate.Field, pass.Rotate.Force = "config."+strings.TrimPrefix(options.Rotate, "config."), options.Force
	}
	done, err := pass.Run(ctx)
	report.add(done)
	return err
}

const componentPrefix = "components."

// secretToRedraw takes a rotation of chart-made values out of the options.
func secretToRedraw(result *render.Result, options *SyncOptions) (string, error) {
	component, ok := strings.CutPrefix(options.Rotate, componentPrefix)
	if !ok {
		return "", nil
	}
	i := slices.IndexFunc(result.ChartMade, func(made render.ChartMade) bool { return made.Component == component })
	switch {
	case i < 0:
		return "", problem.New(problem.Position{}, options.Rotate, "has no chart-made values", "`lanyard explain` lists them")
	case !options.Force:
		return "", problem.New(problem.Position{}, options.Rotate, "its chart-made values may be passwords or keys that its data depends on", "if you are sure, rotate with --force")
	}
	options.Rotate = ""
	return result.ChartMade[i].Secret, nil
}

func recipesOf(result *render.Result) ([]*corev1.Secret, error) {
	objects, err := result.Objects()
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
	return recipes, err
}

// describe asks the cluster about itself, unless the caller has said what charts are to be told.
func (c *Cluster) describe(ctx context.Context, given render.Cluster) (render.Cluster, error) {
	if given.KubeVersion != "" || len(given.APIVersions) > 0 {
		return given, nil
	}
	apis, err := c.clients.Discover(ctx)
	if err != nil {
		return given, err
	}
	return render.Cluster{KubeVersion: apis.KubeVersion, APIVersions: apis.Versions, Complete: true}, nil
}

func ambiguous(namespace string, installations []string) error {
	if len(installations) == 0 {
		return fmt.Errorf("namespace %q has no installation of Lanyard's", namespace)
	}
	return fmt.Errorf("namespace %q has several installations (%s): name one", namespace, strings.Join(installations, ", "))
}
