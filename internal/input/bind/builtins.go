package bind

import (
	"fmt"

	"github.com/Masterminds/semver/v3"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
)

// Builtins returns what expressions see beside config: installation, app and cluster.
func Builtins(app *config.Application, installation *config.Installation, kubeVersion string, apis []string) (map[string]any, error) {
	parsed, err := version.ParseGeneric(kubeVersion)
	if err != nil {
		return nil, fmt.Errorf("%q is not a Kubernetes version: write it like 1.34.0", kubeVersion)
	}
	// Providers add suffixes such as -eks-1a2b, which a range would take for pre-releases.
	release := semver.New(uint64(parsed.Major()), uint64(parsed.Minor()), uint64(parsed.Patch()), "", "")
	if wanted, err := semver.NewConstraint(app.Requires.KubeVersion); err == nil && app.Requires.KubeVersion != "" && !wanted.Check(release) {
		return nil, problem.New(app.At("requires", "kubeVersion"), "requires.kubeVersion",
			fmt.Sprintf("%s needs Kubernetes %s, not %s", app.Name, app.Requires.KubeVersion, release), "use such a cluster; when rendering offline, name its version with --kube-version")
	}
	apiVersions := make([]any, len(apis))
	for i, api := range apis {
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
		"cluster":      map[string]any{"kubeVersion": kubeVersion, "major": int64(parsed.Major()), "minor": int64(parsed.Minor()), "apiVersions": apiVersions},
	}, nil
}
