package render

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/Masterminds/semver/v3"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/lanyard-dev/lanyard/internal/helm"
	"github.com/lanyard-dev/lanyard/internal/problem"
)

// defaultKubeVersion is that of the Kubernetes libraries, as in Helm.
const defaultKubeVersion = "v1.37.0"

// A Cluster is what charts and expressions are told about the cluster.
type Cluster struct {
	KubeVersion string `json:"kubeVersion,omitempty"`
	// APIVersions are group/version or group/version/Kind.
	APIVersions []string `json:"apiVersions,omitempty"`
	// Complete says that APIVersions are all there are. Otherwise those built into Kubernetes are added.
	Complete bool `json:"complete,omitempty"`
}

func (c Cluster) withDefaults() Cluster {
	c.KubeVersion = cmp.Or(c.KubeVersion, defaultKubeVersion)
	if c.KubeVersion[0] != 'v' {
		c.KubeVersion = "v" + c.KubeVersion
	}
	if !c.Complete {
		c.APIVersions = append(helm.DefaultAPIVersions(), c.APIVersions...)
	}
	c.APIVersions = slices.Compact(slices.Sorted(slices.Values(c.APIVersions)))
	return c
}

// variables returns installation, app and cluster.
func (r *Renderer) variables(cluster Cluster) (map[string]any, error) {
	parsed, err := version.ParseGeneric(cluster.KubeVersion)
	if err != nil {
		return nil, fmt.Errorf("%q is not a Kubernetes version: write it like 1.34.0", cluster.KubeVersion)
	}
	app, installation := r.in.Application, r.in.Installation
	// Providers add suffixes such as -eks-1a2b, which a range would take for pre-releases.
	release := semver.New(uint64(parsed.Major()), uint64(parsed.Minor()), uint64(parsed.Patch()), "", "")
	if wanted, err := semver.NewConstraint(app.Requires.KubeVersion); err == nil && app.Requires.KubeVersion != "" && !wanted.Check(release) {
		return nil, problem.New(app.At("requires", "kubeVersion"), "requires.kubeVersion",
			fmt.Sprintf("%s needs Kubernetes %s, not %s", app.Name, app.Requires.KubeVersion, release), "use such a cluster; when rendering offline, name its version with --kube-version")
	}
	apiVersions := make([]any, len(cluster.APIVersions))
	for i, api := range cluster.APIVersions {
		apiVersions[i] = api
	}
	images := map[string]any{}
	for key, value := range map[string]string{"registry": installation.Images.Registry, "pullSecret": installation.Images.PullSecret} {
		if value != "" {
			images[key] = value
		}
	}
	return map[string]any{
		"installation": map[string]any{"name": installation.Name, "namespace": installation.Namespace, "images": images},
		"app":          map[string]any{"name": app.Name, "version": app.Version},
		"cluster":      map[string]any{"kubeVersion": cluster.KubeVersion, "major": int64(parsed.Major()), "minor": int64(parsed.Minor()), "apiVersions": apiVersions},
	}, nil
}
