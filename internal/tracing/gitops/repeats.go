package gitops

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/podspec"
)

// removeRepeats serves server-side apply, which refuses a list that has a key twice. It rewrites such lists to the same effect.
// Where it cannot, it returns the list and the key.
func removeRepeats(o *manifest.Object) (remaining string) {
	podspec.DropReplacedVariables(o)
	podspec.RenameRepeatedVariables(o)
	check := func(parent manifest.Map, list string, keyOf func(manifest.Map) string) {
		remaining = cmp.Or(remaining, withoutEqualItems(parent, list, keyOf))
	}
	for _, pod := range podspec.Pods(o) {
		check(pod.Spec, "volumes", keyedBy("name"))
		check(pod.Spec, "imagePullSecrets", keyedBy("name"))
		check(pod.Spec, "hostAliases", keyedBy("ip"))
		for _, container := range pod.Containers() {
			check(container, "env", keyedBy("name"))
			check(container, "volumeMounts", keyedBy("mountPath"))
			check(container, "ports", func(port manifest.Map) string {
				return fmt.Sprint(port["containerPort"], "/", cmp.Or(manifest.Get[string](port, "protocol"), "TCP"))
			})
		}
	}
	return remaining
}

func keyedBy(field string) func(manifest.Map) string {
	return func(item manifest.Map) string { return manifest.Get[string](item, field) }
}

// withoutEqualItems drops each item that equals an earlier one, and names a key that is repeated all the same.
func withoutEqualItems(parent manifest.Map, list string, keyOf func(manifest.Map) string) (remaining string) {
	items := manifest.Maps(parent, list)
	var kept []manifest.Map
	for _, item := range items {
		earlier := slices.IndexFunc(kept, func(other manifest.Map) bool { return keyOf(other) == keyOf(item) })
		if earlier >= 0 && reflect.DeepEqual(kept[earlier], item) {
			continue
		}
		if earlier >= 0 {
			remaining = fmt.Sprintf("%s has %s twice", list, keyOf(item))
		}
		kept = append(kept, item)
	}
	if len(kept) < len(items) {
		manifest.SetMaps(parent, list, kept)
	}
	return remaining
}
