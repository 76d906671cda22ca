package gitops

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/release"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/lanyard-dev/lanyard/internal/base/manifest"
)

type identity struct{ group, kind, namespace, name string }

func identityOf(o *manifest.Object) identity {
	return identity{group: o.Group(), kind: o.Kind(), namespace: o.Namespace(), name: o.Name()}
}

// addSuffix keeps the name short enough for the label that a Job gives its pods.
func addSuffix(o *manifest.Object, suffix string) {
	metadata := manifest.Ensure(o.Content, "metadata")
	name := cmp.Or(o.Name(), manifest.Get[string](metadata, "generateName"))
	if room := validation.DNS1123LabelMaxLength - len(suffix) - 1; len(name) > room {
		digest := shortDigest(name)
		name = name[:room-len(digest)] + digest
	}
	metadata["name"] = strings.TrimRight(name, "-.") + "-" + suffix
	delete(metadata, "generateName")
}

// withUniqueNames serves kustomize, which refuses an object with no name, and two with one.
// Helm lets hooks have either. Jobs get names of their own. Of other objects one is kept, since something refers to its name.
// The second result has, for each object that was kept, those that it stands for.
func withUniqueNames(objects []*manifest.Object, isUpgrade bool) ([]*manifest.Object, map[*manifest.Object][]*manifest.Object) {
	precedence := func(o *manifest.Object) int {
		switch {
		case !o.IsHook():
			return 0
		// A Job's name must not depend on isUpgrade, or the Job would run again when that changes.
		case runsOnce(o), isUpgrade && o.RunsOn("upgrade"), !isUpgrade && o.RunsOn("install"):
			return 1
		}
		return 2
	}
	holders := map[identity]*manifest.Object{}
	twins := map[*manifest.Object][]*manifest.Object{}
	isDropped := map[*manifest.Object]bool{}
	byPrecedence := func(a, b *manifest.Object) int { return cmp.Compare(precedence(a), precedence(b)) }
	for _, o := range slices.SortedStableFunc(slices.Values(objects), byPrecedence) {
		if holder := holders[identityOf(o)]; holder != nil && !runsOnce(o) {
			twins[holder] = append(twins[holder], o)
			isDropped[o] = true
			continue
		}
		for attempt := 0; o.Name() == "" || holders[identityOf(o)] != nil; attempt++ {
			addSuffix(o, shortDigest(fmt.Sprint(o.Source, o.Annotation(release.HookAnnotation), attempt)))
		}
		holders[identityOf(o)] = o
	}
	return slices.DeleteFunc(objects, func(o *manifest.Object) bool { return isDropped[o] }), twins
}
