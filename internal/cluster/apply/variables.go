package apply

import (
	"regexp"
	"slices"

	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/podspec"
)

// reference matches what the kubelet expands in a variable's value: $(NAME), and $$, which is a plain dollar.
var reference = regexp.MustCompile(`\$\$|\$\(([^)]*)\)`)

// dropReplacedVariables removes each variable that a later one of its name replaces before anything has read it.
// A repeat that has an effect stays, as in OPTS="$(OPTS) -b".
func dropReplacedVariables(o *manifest.Object) {
	for _, pod := range podspec.Pods(o) {
		for _, container := range pod.Containers() {
			variables := manifest.Maps(container, "env")
			if kept := effectiveVariables(variables); len(kept) < len(variables) {
				manifest.SetMaps(container, "env", kept)
			}
		}
	}
}

func effectiveVariables(variables []manifest.Map) []manifest.Map {
	var kept []manifest.Map
	isReplaced := map[string]bool{}
	for _, variable := range slices.Backward(variables) {
		name := manifest.Get[string](variable, "name")
		if isReplaced[name] {
			continue
		}
		kept = append(kept, variable)
		// The kubelet passes over an optional reference that leads nowhere, and the earlier value stands.
		source, _ := podspec.OfVariable(variable)
		isReplaced[name] = !source.Optional()
		for _, match := range reference.FindAllStringSubmatch(manifest.Get[string](variable, "value"), -1) {
			if read := match[1]; read != "" {
				isReplaced[read] = false
			}
		}
	}
	slices.Reverse(kept)
	return kept
}
