package own

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/base/podspec"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
	"github.com/lanyard-dev/lanyard/internal/input/sourcekind"
	"github.com/lanyard-dev/lanyard/internal/tracing/account"
)

// PullSecrets returns the names of the Secrets that every pod pulls its images with. Where
// a credential's own Secret is not in the form that the kubelet reads, a recipe derives one that is.
func PullSecrets(installation *config.Installation, credentials []*sourcekind.Credential) (secrets []string, recipes []recipe.Recipe) {
	for _, c := range credentials {
		switch {
		case !c.Field.PullSecret || c.Account != "":
			continue
		case c.Keys["dockerconfigjson"] == corev1.DockerConfigJsonKey:
			secrets = append(secrets, c.Secret)
		default:
			derived := pullSecretRecipe(installation, c)
			secrets = append(secrets, derived.Target.Name)
			recipes = append(recipes, derived)
		}
	}
	if name := installation.Images.PullSecret; name != "" {
		secrets = append(secrets, name)
	}
	return secrets, recipes
}

func pullSecretRecipe(installation *config.Installation, c *sourcekind.Credential) recipe.Recipe {
	name := names.DerivedPullSecret(installation.Name, c.Path)
	dockerConfig := sourcekind.Part{Credential: c, Name: "dockerconfigjson"}
	return recipe.Recipe{
		Target: recipe.Target{Name: name, Type: corev1.SecretTypeDockerConfigJson},
		Keys:   map[string][]recipe.Segment{corev1.DockerConfigJsonKey: {dockerConfig.Segment()}},
	}
}

// AddPullSecrets adds the Secrets, in place, to every pod in their namespace.
func AddPullSecrets(objects []*manifest.Object, namespace string, secrets []string) {
	if len(secrets) == 0 {
		return
	}
	for _, o := range objects {
		if o.Namespace() != namespace {
			continue
		}
		for _, pod := range podspec.Pods(o) {
			if runsAs := account.Find(objects, pod.ServiceAccount()); runsAs != nil {
				account.InheritPullSecrets(pod, runsAs)
			}
			listed := manifest.Maps(pod.Spec, "imagePullSecrets")
			for _, name := range secrets {
				if !slices.ContainsFunc(listed, func(entry manifest.Map) bool { return entry["name"] == name }) {
					listed = append(listed, manifest.Map{"name": name})
				}
			}
			manifest.SetMaps(pod.Spec, "imagePullSecrets", listed)
		}
	}
}

// WarnOfPodsElsewhere names the pods that need the installation's pull Secret, and are in a namespace that does not have it.
// Lanyard copies no credential there, as everyone who can read that namespace's Secrets would then have it.
func WarnOfPodsElsewhere(installation *config.Installation, credentials []*sourcekind.Credential, objects []*manifest.Object) (warnings problem.List) {
	if secrets, _ := PullSecrets(installation, credentials); len(secrets) == 0 {
		return nil
	}
	for _, o := range objects {
		if o.Namespace() == installation.Namespace || o.Namespace() == "" {
			continue
		}
		lacksOne := func(pod podspec.Pod) bool { return len(manifest.Maps(pod.Spec, "imagePullSecrets")) == 0 }
		if slices.ContainsFunc(podspec.Pods(o), lacksOne) {
			warnings.Add(installation.At("images"), "images",
				fmt.Sprintf("%s gets no pull Secret, as it is in namespace %s, and a pod can use only those of its own", o, o.Namespace()),
				"create one there, and add it to the pod's imagePullSecrets with a patch, or to its service account")
		}
	}
	return warnings
}
