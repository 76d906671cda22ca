package release

import (
	"context"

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
	var redactor redact.Redactor
	hide := func(_, _ string, value []byte) { desired.HideValue(&redactor, value) }
	if err := eachValueRead(ctx, desired.NewSecrets(r.Clients, pod.Namespace), podspec.Pod{Spec: spec}, hide); err != nil {
		return withheld
	}
	return redactor.Text(output)
}
