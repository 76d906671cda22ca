package trace

import (
	"strings"

	"github.com/lanyard-dev/lanyard/internal/base/lazy"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
)

// hashedName matches a name that ends in a hash of the object's content, in hex or in kustomize's alphabet.
// It captures what precedes the hash.
var hashedName = lazy.Regexp(`^(.*)-([0-9a-f]{4,}|[245-9bcdfghkmt]{10})$`)

// alignHashedNames gives such objects the first render's name in the second render too. That
// name is stable, changes with the configuration, and is a hash of no real credential.
func (t *tracer) alignHashedNames() {
	for i, first := range t.First {
		firstName := first.Name()
		secondName := t.Second[i].Name()
		if !differOnlyInHash(firstName, secondName) {
			continue
		}
		// A suffix that changes while the markers stay the same is random, and is no hash.
		if t.textIn(extraRender{}, place{index: i}.key("metadata").key("name")) != firstName {
			continue
		}
		for _, second := range t.Second {
			replaceEverywhere(second, secondName, firstName)
		}
	}
}

// TakeHashedNames gives each object whose name ends in a hash the name of its counterpart, also where other objects mention it.
func TakeHashedNames(objects, counterparts []*manifest.Object) {
	for i, counterpart := range counterparts[:min(len(counterparts), len(objects))] {
		own := objects[i].Name()
		if !differOnlyInHash(own, counterpart.Name()) {
			continue
		}
		for _, o := range objects {
			replaceEverywhere(o, own, counterpart.Name())
		}
	}
}

func differOnlyInHash(firstName, secondName string) bool {
	first := hashedName().FindStringSubmatch(firstName)
	second := hashedName().FindStringSubmatch(secondName)
	return first != nil && second != nil && firstName != secondName && first[1] == second[1]
}

func replaceEverywhere(o *manifest.Object, old, replacement string) {
	manifest.Rewrite(o.Content, nil, func(leaf any, _ manifest.Path) any {
		if text, ok := leaf.(string); ok {
			return strings.ReplaceAll(text, old, replacement)
		}
		return leaf
	})
}
