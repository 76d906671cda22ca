package rewire

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/exposure"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/base/podspec"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
	"github.com/lanyard-dev/lanyard/internal/tracing/syntax"
	"github.com/lanyard-dev/lanyard/internal/tracing/trace"
)

// isExposable is false where sync could not write a value, or where it would be part of what identifies the object.
func (l *Leftovers) isExposable(o *manifest.Object, path manifest.Path, value *trace.Value) bool {
	isIdentity := len(path) == 1 && (path[0] == "kind" || path[0] == "apiVersion") || path[0] == "metadata" && path.FromEnd(1) != "annotations"
	isReachable := deliverable(value) && !isIdentity && o.Name() != "" && o.RunsOn("install", "upgrade", "rollback")
	if isChartMade(value) {
		// A hook is made anew for each run, and a Job starts at once, so neither would have the value in time.
		isReachable = isReachable && !l.keepsChartMade && !o.IsHook() && o.Kind() != "Job"
	}
	return isReachable && (!o.IsCRD() || isChartMadeCA(value, path.FromEnd(0)))
}

// isChartMadeCA needs no exposeIn: a CA's certificate is no secret, and until it is there the API server trusts no one.
func isChartMadeCA(value *trace.Value, field string) bool {
	return field == "caBundle" && isChartMade(value)
}

func isChartMade(value *trace.Value) bool { return len(recipe.Fields(value.Segments)) == 0 }

// entryFor returns what exposeIn calls an object.
func entryFor(o *manifest.Object, namespace string) string {
	if isOutside(o, namespace) {
		return o.Kind() + "/" + o.Namespace() + "/" + o.Name()
	}
	return o.String()
}

// Names reports whether an entry of exposeIn names the object.
func Names(entry string, o *manifest.Object, namespace string) bool {
	return entry == entryFor(o, namespace) || entry == o.Kind()+"/"+o.Namespace()+"/"+o.Name()
}

func isExposed(o *manifest.Object, component *config.Component, namespace string) bool {
	return component != nil && slices.ContainsFunc(component.ExposeIn, func(entry string) bool { return Names(entry, o, namespace) })
}

// exposeRemedy shows one line for all of a component's objects that need it.
func (l *Leftovers) exposeRemedy(component string, all []occurrence) string {
	var entries []string
	for _, one := range all {
		if entry := entryFor(one.object, l.namespace); one.isExposable && one.object.Component == component && !slices.Contains(entries, entry) {
			entries = append(entries, entry)
		}
	}
	return fmt.Sprintf("or, if whoever can read the object may know the value, add this to component %s:\n  exposeIn: [%s]",
		component, strings.Join(entries, ", "))
}

// Expose takes the leftovers out of the objects that their components' exposeIn names, and a chart-made caBundle out of any.
// It lists the places in an annotation. It returns a recipe for each such object. It comes after the patches, which may move a place.
func (l *Leftovers) Expose(in Input) []recipe.Recipe {
	byTarget := map[string]recipe.Recipe{}
	for _, o := range in.Objects {
		if len(l.leftovers) == 0 || in.Components[o.Component] == nil {
			continue
		}
		subject := strings.ToLower(o.Kind()) + "/" + o.Name() + "/exposed/" + o.Namespace() + "/" + o.Group()
		name := names.Object(in.Installation, names.Derived, subject)
		keys := map[string][]recipe.Segment{}
		list := exposure.List{Namespace: in.Namespace, Secret: name}
		l.takeOut(o.Content, nil, func(steps []exposure.Step, value *trace.Value) bool {
			if !isChartMadeCA(value, steps[len(steps)-1].Field) && !isExposed(o, in.Components[o.Component], in.Namespace) {
				return false
			}
			place, segments := placeIn(o, steps, value, in.Components[o.Component])
			list.Places = append(list.Places, place)
			keys[place.Key] = segments
			return true
		})
		if len(list.Places) == 0 {
			continue
		}
		list.Annotate(o.Content)
		// A chart may render one object for several hooks.
		maps.Copy(keys, byTarget[name].Keys)
		object := &recipe.Object{APIVersion: manifest.Get[string](o.Content, "apiVersion"), Kind: o.Kind(), Namespace: o.Namespace(), Name: o.Name()}
		byTarget[name] = recipe.Recipe{Target: recipe.Target{Name: name}, Keys: keys, ExposeIn: object}
	}
	var recipes []recipe.Recipe
	for _, name := range manifest.SortedKeys(byTarget) {
		recipes = append(recipes, byTarget[name])
	}
	return recipes
}

// takeOut removes from a tree each exposable leftover that take accepts, so that the object has no credential there until it has the right one.
// An item of a list cannot be left out, and is left empty.
func (l *Leftovers) takeOut(node any, steps []exposure.Step, take func([]exposure.Step, *trace.Value) bool) (isTaken bool) {
	switch node := node.(type) {
	case manifest.Map:
		for _, field := range manifest.SortedKeys(node) {
			if field != "" && l.takeOut(node[field], append(slices.Clip(steps), exposure.Step{Field: field}), take) {
				delete(node, field)
			}
		}
	case []any:
		for i, item := range node {
			if l.takeOut(item, append(slices.Clip(steps), stepTo(node, i)), take) {
				node[i] = ""
			}
		}
	case string:
		if strings.HasPrefix(node, tokenPrefix) {
			one := l.leftoverIn(node)
			return one.isExposable && take(steps, one.value)
		}
	}
	return false
}

// stepTo knows an item by its name, or else by its other short texts.
func stepTo(list []any, index int) exposure.Step {
	const longestText = 200
	has := map[string]string{}
	for field, value := range manifest.Get[manifest.Map](list[index]) {
		if text, isText := value.(string); isText && text != "" && len(text) <= longestText && !strings.Contains(text, tokenPrefix) {
			has[field] = text
		}
	}
	switch {
	case has["name"] != "":
		return exposure.Step{Index: index, Has: map[string]string{"name": has["name"]}}
	case len(has) > 0:
		return exposure.Step{Index: index, Has: has}
	}
	return exposure.Step{Index: index, Length: len(list)}
}

// placeIn returns the place of a value, and its segments as they are encoded for that place.
func placeIn(o *manifest.Object, steps []exposure.Step, value *trace.Value, component *config.Component) (exposure.Place, []recipe.Segment) {
	field := steps[len(steps)-1].Field
	segments := value.Segments
	if !isWhole(segments) {
		declared := cmp.Or(component.Syntax[o.Name()+"/"+field], component.Syntax[field])
		segments = syntax.Place(segments, syntax.Hint{Names: []string{field}, Syntax: syntax.Name(declared)})
	}
	identity, _ := json.Marshal([]any{steps, segments}) // They are strings and numbers.
	label := strings.ToLower(notInVariable().ReplaceAllString(strings.ToUpper(cmp.Or(field, "item")), "-"))
	place := exposure.Place{
		Key:    fmt.Sprintf("%.100s-%.4x", label, sha256.Sum256(identity)),
		Path:   steps,
		Base64: o.Is(podspec.Secret) && steps[0].Field == "data" || o.Is(podspec.ConfigMap) && steps[0].Field == "binaryData",
	}
	return place, segments
}
