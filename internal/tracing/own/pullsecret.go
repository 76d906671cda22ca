package own

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/base/podspec"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
	"github.com/lanyard-dev/lanyard/internal/input/sourcekind"
	"github.com/lanyard-dev/lanyard/internal/tracing/account"
)

// A PullSecret is one that every pod pulls its images with.
type PullSecret struct {
	Name string
	// dockerConfig gives its content.
	dockerConfig recipe.Segment
}

// PullSecrets returns the installation's pull Secrets. Where a credential's own
// Secret is not in the form that the kubelet reads, a recipe derives one that is.
func PullSecrets(installation *config.Installation, credentials []*sourcekind.Credential) (secrets []PullSecret, recipes []recipe.Recipe) {
	add := func(name string, dockerConfig recipe.Segment) {
		if !slices.ContainsFunc(secrets, func(other PullSecret) bool { return other.Name == name }) {
			secrets = append(secrets, PullSecret{Name: name, dockerConfig: dockerConfig})
		}
	}
	for _, c := range credentials {
		if !c.Field.PullSecret || c.Account != "" {
			continue
		}
		dockerConfig := sourcekind.Part{Credential: c, Name: "dockerconfigjson"}.Segment()
		if c.Keys["dockerconfigjson"] == corev1.DockerConfigJsonKey {
			add(c.Secret, dockerConfig)
			continue
		}
		name := names.DerivedPullSecret(installation.Name, c.Path)
		add(name, dockerConfig)
		recipes = append(recipes, recipe.Recipe{
			Target: recipe.Target{Name: name, Type: corev1.SecretTypeDockerConfigJson},
			Keys:   map[string][]recipe.Segment{corev1.DockerConfigJsonKey: {dockerConfig}},
		})
	}
	if name := installation.Images.PullSecret; name != "" {
		add(name, recipe.Segment{Field: "images.pullSecret", Secret: name, Key: corev1.DockerConfigJsonKey})
	}
	return secrets, recipes
}

// AddPullSecrets adds the Secrets, in place, to every pod in a namespace that has them or their copies.
func AddPullSecrets(installation *config.Installation, objects []*manifest.Object, secrets []PullSecret) {
	if len(secrets) == 0 {
		return
	}
	for _, namespace := range append(namespacesWithCopies(installation), installation.Namespace) {
		isElsewhere := func(o *manifest.Object) bool { return o.Namespace() != namespace }
		addPullSecretsWithin(slices.DeleteFunc(slices.Clone(objects), isElsewhere), secrets)
	}
}

func addPullSecretsWithin(objects []*manifest.Object, secrets []PullSecret) {
	for _, o := range objects {
		for _, pod := range podspec.Pods(o) {
			if runsAs := account.Find(objects, pod.ServiceAccount()); runsAs != nil {
				account.InheritPullSecrets(pod, runsAs)
			}
			listed := manifest.Maps(pod.Spec, "imagePullSecrets")
			for _, secret := range secrets {
				if !slices.ContainsFunc(listed, func(entry manifest.Map) bool { return entry["name"] == secret.Name }) {
					listed = append(listed, manifest.Map{"name": secret.Name})
				}
			}
			manifest.SetMaps(pod.Spec, "imagePullSecrets", listed)
		}
	}
}
