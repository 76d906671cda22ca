package apply

import (
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/podspec"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
)

// A rule serves one thing that Helm lets through and server-side apply does not. It has one of three ways to do so.
type rule struct {
	name string
	// prepare rewrites a rendering into one that has the same effect.
	prepare func(*manifest.Object)
	// refusal knows an answer of server-side apply after which the object is created or patched, as Helm does it.
	refusal func(error) bool
	// displaced names the keys of a live map that such a patch removes, since they cannot stand beside the rendered ones.
	displaced func(rendered manifest.Map, path manifest.Path) []string
}

func rules() []rule {
	return []rule{
		{name: "a variable that a later one replaces", prepare: podspec.DropReplacedVariables},

		{name: "a key that a list repeats", refusal: saying("duplicate entries for key")},
		{name: "an unknown field", refusal: isUnknownField},
		{name: "a value or list item of another shape", refusal: saying("failed to create typed")},
		{name: "a move to another API version", refusal: isVersionMismatch},
		// The API server drops an empty key from what is created or patched, and validates it in what is applied.
		{name: "an empty key, or a field that is left over", refusal: apierrors.IsInvalid},

		{name: "a strategy that does not roll", displaced: rollingUpdateOfOtherStrategy},
		{name: "another source of a volume", displaced: otherVolumeSources},
		{name: "another source of a variable", displaced: oneOf("value", "valueFrom")},
		{name: "another kind of reference", displaced: oneOf("secretKeyRef", "configMapKeyRef", "fieldRef", "resourceFieldRef")},
		{name: "another handler of a probe or hook", displaced: oneOf("exec", "httpGet", "tcpSocket", "grpc", "sleep")},
		{name: "another bound of a disruption budget", displaced: oneOf("minAvailable", "maxUnavailable")},
	}
}

func prepare(o *manifest.Object) {
	for _, r := range rules() {
		if r.prepare != nil {
			r.prepare(o)
		}
	}
}

// helmMayPass reports whether an object that server-side apply has answered with err is worth creating or patching.
func helmMayPass(err error) bool {
	return err != nil && slices.ContainsFunc(rules(), func(r rule) bool { return r.refusal != nil && r.refusal(err) })
}

func displacedKeys(rendered manifest.Map, path manifest.Path) []string {
	var keys []string
	for _, r := range rules() {
		if r.displaced != nil {
			keys = append(keys, r.displaced(rendered, path)...)
		}
	}
	return slices.DeleteFunc(keys, func(key string) bool { return rendered[key] != nil })
}

func saying(phrase string) func(error) bool {
	return func(err error) bool { return says(err, phrase) }
}

func isUnknownField(err error) bool { return says(err, "field not declared in schema") }

// isVersionMismatch is true where the server cannot express the object in the version that some manager's fields are recorded in.
func isVersionMismatch(err error) bool {
	return says(err, "failed to prune fields", "failed to convert old object", "failed to convert new object")
}

func rollingUpdateOfOtherStrategy(rendered manifest.Map, path manifest.Path) []string {
	isStrategy := path.FromEnd(0) == "strategy" || path.FromEnd(0) == "updateStrategy"
	if isStrategy && (rendered["type"] == "Recreate" || rendered["type"] == "OnDelete") {
		return []string{"rollingUpdate"}
	}
	return nil
}

func otherVolumeSources(rendered manifest.Map, path manifest.Path) []string {
	if path.FromEnd(1) != "volumes" {
		return nil
	}
	sources := oneOf("emptyDir", "configMap", "secret", "projected", "downwardAPI", "persistentVolumeClaim",
		"ephemeral", "hostPath", "csi", "nfs", "iscsi", "image")
	return sources(rendered, path)
}

// oneOf serves keys of which a map may have only one.
func oneOf(keys ...string) func(manifest.Map, manifest.Path) []string {
	return func(rendered manifest.Map, path manifest.Path) []string {
		// Outside the spec, as in labels or a ConfigMap's data, a key's name means nothing.
		isInSpec := len(path) > 0 && path[0] == "spec" && !slices.Contains(path, "metadata")
		if isInSpec && slices.ContainsFunc(keys, func(key string) bool { return rendered[key] != nil }) {
			return keys
		}
		return nil
	}
}

// unknownFields picks from the API server's warnings those that name a field which it has dropped. They quote no value.
func unknownFields(o Object, warnings []string) problem.List {
	var found problem.List
	for _, warning := range warnings {
		if strings.HasPrefix(warning, `unknown field "`) {
			found.Append(o.warning(warning+", which the API server ignores", "check its spelling and its indentation"))
		}
	}
	return found
}
