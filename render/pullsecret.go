package render

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/base/podspec"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
	"github.com/lanyard-dev/lanyard/internal/input/bind"
	"github.com/lanyard-dev/lanyard/internal/tracing/account"
)

// addPullSecrets adds the installation's pull Secrets to every pod that can read them.
func (r *run) addPullSecrets() {
	secrets := r.pullSecrets()
	for _, o := range r.objects {
		if len(secrets) == 0 || o.Namespace() != r.in.Installation.Namespace {
			continue
		}
		for _, pod := range podspec.Pods(o) {
			if own := account.Find(r.objects, pod.ServiceAccount()); own != nil {
				account.InheritPullSecrets(pod, own)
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

func (r *run) pullSecrets() []string {
	var secrets []string
	for _, c := range r.config.Credentials {
		if c.Field.PullSecret && c.Account == "" {
			secrets = append(secrets, r.pullSecretOf(c))
		}
	}
	if name := r.in.Installation.Images.PullSecret; name != "" {
		secrets = append(secrets, name)
	}
	return secrets
}

// pullSecretOf derives a Secret that the kubelet can use, where the source's keys do not fit.
func (r *run) pullSecretOf(c *bind.Credential) string {
	if c.Keys["dockerconfigjson"] == corev1.DockerConfigJsonKey {
		return c.Secret
	}
	name := names.Object(r.in.Installation.Name, names.Derived, "pull/"+strings.TrimPrefix(c.Path, "config."))
	r.own.recipes = append(r.own.recipes, recipe.Recipe{
		Target: recipe.Target{Name: name, Type: corev1.SecretTypeDockerConfigJson},
		Keys:   map[string][]recipe.Segment{corev1.DockerConfigJsonKey: {bind.Part{Credential: c, Name: "dockerconfigjson"}.Segment()}},
	})
	return name
}
