package desired

import (
	"fmt"
	"slices"

	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/podspec"
)

// A Destination is a variable, a file or an argument of a container.
type Destination struct{ Container, Target string }

// DestinationOf returns where a read arrives.
func DestinationOf(read podspec.Read) Destination {
	return Destination{Container: read.Container, Target: read.Target}
}

// Literals returns a pod's plain variables and its arguments.
func Literals(pod podspec.Pod) map[Destination]string {
	literals := map[Destination]string{}
	for _, container := range pod.Containers() {
		name := manifest.Get[string](container, "name")
		for _, variable := range manifest.Maps(container, "env") {
			if value, isLiteral := variable["value"].(string); isLiteral {
				literals[Destination{Container: name, Target: manifest.Get[string](variable, "name")}] = value
			}
		}
		words := slices.Concat(manifest.Get[[]any](container, "command"), manifest.Get[[]any](container, "args"))
		for i, word := range words {
			literals[Destination{Container: name, Target: fmt.Sprint("argument ", i)}] = manifest.Get[string](word)
		}
	}
	return literals
}
