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
	if err := checkKubeVersion(app, release); err != nil {
		return nil, err
	}
	apiVersions := make([]any, len(apis))
	for i, api := range apis {
		apiVersions[i] = api
	}
	images := map[string]any{}
	if registry := installation.Images.Registry; registry != "" {
		images["registry"] = registry
	}
	if pullSecret := installation.Images.PullSecret; pullSecret != "" {
		images["pullSecret"] = pullSecret
	}
	return map[string]any{
		"installation": map[string]any{"name": installation.Name, "namespace": installation.Namespace, "images": images},
		"app":          map[string]any{"name": app.Name, "version": app.Version},
		"cluster": map[string]any{
			"kubeVersion": kubeVersion,
			"major":       int64(parsed.Major()),
			"minor":       int64(parsed.Minor()),
			"apiVersions": apiVersions,
		},
	}, nil
}

func checkKubeVersion(app *config.Application, release *semver.Version) error {
	required := app.Requires.KubeVersion
	if required == "" {
		return nil
	}
	// A range that does not parse is reported when the Application is checked.
	if wanted, err := semver.NewConstraint(required); err == nil && !wanted.Check(release) {
		return problem.New(app.At("requires", "kubeVersion"), "requires.kubeVersion",
			fmt.Sprintf("%s needs Kubernetes %s, not %s", app.Name, required, release),
			"use such a cluster; when rendering offline, name its version with --kube-version")
	}
	return nil
}
