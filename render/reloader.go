package render

import (
	"slices"
	"strings"

	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/tracing/own"
)

const reloaderSecrets = "secret.reloader.stakater.com/reload"

// leaveRestartsToReloader replaces Lanyard's annotation by Reloader's. With both, each rotation would restart the workload twice.
func leaveRestartsToReloader(o *manifest.Object) {
	secrets := own.RestartSecrets(o)
	if len(secrets) == 0 {
		return
	}
	if listed := o.Annotation(reloaderSecrets); listed != "" {
		secrets = append(secrets, strings.Split(listed, ",")...)
	}
	slices.Sort(secrets)
	annotations := manifest.Ensure(o.Content, "metadata", "annotations")
	annotations[reloaderSecrets] = strings.Join(slices.Compact(secrets), ",")
	delete(annotations, names.RestartOnAnnotation)
}
