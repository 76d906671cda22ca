package podspec

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/lanyard-dev/lanyard/internal/base/manifest"
)

// expansion matches what the kubelet expands in a variable's value: $(NAME), and $$, which is a plain dollar.
var expansion = regexp.MustCompile(`\$\$|\$\(([^)]*)\)`)

// DropReplacedVariables removes each variable that a later one of its name replaces before anything has read it.
// A repeat that has an effect stays, as in OPTS="$(OPTS) -b".
func DropReplacedVariables(o *manifest.Object) {
	for _, pod := range Pods(o) {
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
		source, _ := OfVariable(variable)
		isReplaced[name] = !source.Optional()
		for _, match := range expansion.FindAllStringSubmatch(manifest.Get[string](variable, "value"), -1) {
			if read := match[1]; read != "" {
				isReplaced[read] = false
			}
		}
	}
	slices.Reverse(kept)
	return kept
}

// RenameRepeatedVariables gives a variable another name if a later one of its name replaces it, and has those between read that.
// It leaves one alone that an optional reference follows, since the earlier value may then stand.
func RenameRepeatedVariables(o *manifest.Object) {
	for _, pod := range Pods(o) {
		for _, container := range pod.Containers() {
			variables := manifest.Maps(container, "env")
			for i := range variables {
				renameIfRepeated(variables[i:], fmt.Sprintf("LANYARD_EARLIER_%d", i))
			}
		}
	}
}

func renameIfRepeated(variables []manifest.Map, newName string) {
	name := manifest.Get[string](variables[0], "name")
	later := variables[1:]
	repeat := slices.IndexFunc(later, func(variable manifest.Map) bool { return variable["name"] == name })
	if repeat < 0 {
		return
	}
	first, _ := OfVariable(variables[0])
	second, _ := OfVariable(later[repeat])
	if first.Optional() || second.Optional() {
		return
	}
	variables[0]["name"] = newName
	for _, variable := range later[:repeat+1] {
		if value, isText := variable["value"].(string); isText {
			variable["value"] = expansion.ReplaceAllStringFunc(value, func(match string) string {
				if match == "$("+name+")" {
					return "$(" + newName + ")"
				}
				return match
			})
		}
	}
}
