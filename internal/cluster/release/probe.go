package release

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/lanyard-dev/lanyard/internal/base/podspec"
	"github.com/lanyard-dev/lanyard/internal/base/redact"
	"github.com/lanyard-dev/lanyard/internal/cluster/desired"
)

// withoutSecretsOf blanks what a pod reads from Secrets in what its probe has printed.
// The journal knows only the values of fields, and a chart has others.
func (r Release) withoutSecretsOf(ctx context.Context, pod *corev1.Pod, output string) string {
	const withheld = "its output is not shown, as the pod's Secrets cannot be read to blank their values"
	spec, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&pod.Spec)
	if err != nil {
		return withheld
	}
	keysRead := map[string][]string{}
	for _, read := range desired.Reads(podspec.Pod{Spec: spec}) {
		if read.Kind == podspec.Secret {
			keysRead[read.Name] = append(keysRead[read.Name], read.Key)
		}
	}
	var redactor redact.Redactor
	for name, keys := range keysRead {
		secret, err := r.Clients.Secret(ctx, pod.Namespace, name)
		if err != nil {
			return withheld
		}
		if secret == nil {
			continue
		}
		for key, value := range secret.Data {
			if slices.Contains(keys, desired.WholeSecret) || slices.Contains(keys, key) {
				desired.HideValue(&redactor, value)
			}
		}
	}
	return redactor.Text(output)
}
