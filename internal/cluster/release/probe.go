package release

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/lanyard-dev/lanyard/internal/base/kube"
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
	secrets := desired.NewSecrets(r.Clients, pod.Namespace)
	if err := eachValueRead(ctx, secrets, podspec.Pod{Spec: spec}, hide); err != nil {
		return withheld
	}
	if changed := changedSince(ctx, secrets, podspec.Pod{Spec: spec}, pod.CreationTimestamp.Time); changed != "" {
		return fmt.Sprintf("its output is not shown, as Secret %q has changed since the pod was made, and its earlier value cannot be blanked", changed)
	}
	return redactor.Text(output)
}

// changedSince names a Secret that a pod reads, and that has been written or deleted since a time. It is empty if there is none.
func changedSince(ctx context.Context, secrets *desired.Secrets, pod podspec.Pod, since time.Time) string {
	for _, read := range desired.Reads(pod) {
		if read.Kind != podspec.Secret {
			continue
		}
		secret, _ := secrets.Get(ctx, read.Name) // It has just been read.
		if secret == nil && !read.Optional || secret != nil && kube.LastWrite(secret, "data").After(since) {
			return read.Name
		}
	}
	return ""
}
