package own

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/exposure"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/base/podspec"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
)

// A pod can use only the pull Secrets of its own namespace. A copy elsewhere gives the login to
// everyone who can read the Secrets there, so the operator has to ask for it.

// noLogins is what a copy is rendered with, as the API server refuses a pull Secret without a docker config.
const noLogins = `{"auths":{}}`

// CopyPullSecrets returns an empty copy of each pull Secret for each namespace of copyPullSecretsTo, and the recipes by which
// a sync fills them. It warns of pods in any other namespace. The objects must have been patched.
func CopyPullSecrets(installation *config.Installation, objects []*manifest.Object, secrets []PullSecret) (Set, error) {
	var copies Set
	namespaces := namespacesWithCopies(installation)
	if len(secrets) == 0 {
		if len(namespaces) > 0 {
			copies.Warnings.Add(installation.At("copyPullSecretsTo"), "copyPullSecretsTo", "there is no pull Secret to copy",
				"set images.pullSecret, or remove this list")
		}
		return copies, nil
	}
	for _, namespace := range namespaces {
		for _, secret := range secrets {
			object, filler, err := copyOf(secret, installation, namespace)
			if err != nil {
				return Set{}, err
			}
			copies.Objects = append(copies.Objects, object)
			copies.Recipes = append(copies.Recipes, filler)
		}
	}
	copies.Warnings = warnOfPodsElsewhere(installation, objects)
	return copies, nil
}

// namespacesWithCopies leaves out the installation's own, which a list that several environments share may have.
func namespacesWithCopies(installation *config.Installation) []string {
	namespaces := slices.Compact(slices.Sorted(slices.Values(installation.CopyPullSecretsTo)))
	return slices.DeleteFunc(namespaces, func(namespace string) bool { return namespace == installation.Namespace })
}

// copyOf gives the copy its original's name, which an operator that starts pods there may have been told.
func copyOf(secret PullSecret, installation *config.Installation, namespace string) (*manifest.Object, recipe.Recipe, error) {
	const key = corev1.DockerConfigJsonKey
	object, err := manifest.FromTyped(&corev1.Secret{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"},
		ObjectMeta: metav1.ObjectMeta{Name: secret.Name, Namespace: namespace, Labels: names.Labels(installation.Name, names.PullCopy)},
		Type:       corev1.SecretTypeDockerConfigJson,
		Data:       map[string][]byte{key: []byte(noLogins)},
	})
	if err != nil {
		return nil, recipe.Recipe{}, err
	}
	source := names.PullCopySource(installation.Name, namespace, secret.Name)
	place := exposure.Place{Key: key, Path: []exposure.Step{{Field: "data"}, {Field: key}}, Base64: true}
	exposure.List{Namespace: installation.Namespace, Secret: source, Places: []exposure.Place{place}}.Annotate(object.Content)
	return object, recipe.Recipe{
		Target:   recipe.Target{Name: source},
		Keys:     map[string][]recipe.Segment{key: {secret.dockerConfig}},
		ExposeIn: &recipe.Object{APIVersion: "v1", Kind: "Secret", Namespace: namespace, Name: secret.Name},
	}, nil
}

func warnOfPodsElsewhere(installation *config.Installation, objects []*manifest.Object) (warnings problem.List) {
	lacksOne := func(pod podspec.Pod) bool { return len(manifest.Maps(pod.Spec, "imagePullSecrets")) == 0 }
	for _, o := range objects {
		namespace := o.Namespace()
		isServed := namespace == installation.Namespace || slices.Contains(installation.CopyPullSecretsTo, namespace)
		if namespace != "" && !isServed && slices.ContainsFunc(podspec.Pods(o), lacksOne) {
			warnings.Add(installation.At("images"), "images",
				fmt.Sprintf("%s gets no pull Secret, as it is in namespace %s, and a pod can use only those of its own", o, namespace),
				fmt.Sprintf("if whoever can read the Secrets there may know the login, add this to the Installation:\n  copyPullSecretsTo: [%s]", namespace))
		}
	}
	return warnings
}
