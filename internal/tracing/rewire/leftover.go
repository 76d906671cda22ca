package rewire

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/lanyard-dev/lanyard/internal/base/lazy"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/podspec"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
	"github.com/lanyard-dev/lanyard/internal/tracing/marker"
	"github.com/lanyard-dev/lanyard/internal/tracing/trace"
)

// deliverable reports whether a Secret's key could hold the value.
func deliverable(value *trace.Value) bool {
	return value.Fault == nil && !value.NotText && !holdsAccount(value)
}

// holdsAccount reports whether the value has a credential that a service account replaces.
func holdsAccount(value *trace.Value) bool {
	return slices.ContainsFunc(recipe.Sources(value.Segments), func(s recipe.Segment) bool { return s.Secret == marker.Account })
}

// Leftovers are the values that could not be delivered.
type Leftovers struct {
	namespace string
	leftovers []leftover
	// keepsChartMade says that the caller has the chart-made values, so that none is left to sync.
	keepsChartMade bool
}

type leftover struct {
	value *trace.Value
	fault problem.Problem
	// isExposable says that exposeIn could deliver the value.
	isExposable bool
}

// A token takes the place of a leftover. It is this prefix, the leftover's index, and a dot.
const tokenPrefix = "LanyardLeftover"

var leftoverToken = lazy.Regexp(tokenPrefix + `(\d+)\.`)

// Seal replaces each traced value that is still in the objects by a token, so that patches can be applied and may remove it.
// kept, if it is not nil, returns the chart-made values that are in use. Those are filled in, and get no token.
func Seal(objects []*manifest.Object, namespace string, kept func(recipe.Segment) ([]byte, error)) *Leftovers {
	l := &Leftovers{namespace: namespace, keepsChartMade: kept != nil}
	for _, o := range objects {
		if !manifest.AnyLeaf(o.Content, isValue) {
			continue
		}
		manifest.Rewrite(o.Content, nil, func(leaf any, path manifest.Path) any {
			value, traced := leaf.(*trace.Value)
			if !traced {
				return leaf
			}
			if filled, ok := fill(value, kept); ok {
				return filled
			}
			l.leftovers = append(l.leftovers, leftover{value: value, fault: l.explain(o, path, value), isExposable: l.isExposable(o, path, value)})
			return fmt.Sprintf("%s%d.", tokenPrefix, len(l.leftovers)-1)
		})
	}
	return l
}

// fill evaluates a value that holds only chart-made values, and is the same each time.
func fill(value *trace.Value, kept func(recipe.Segment) ([]byte, error)) (filled any, ok bool) {
	if kept == nil || value.Fault != nil || len(recipe.Fields(value.Segments)) > 0 || trace.IsSalted(value.Segments) {
		return nil, false
	}
	text, err := recipe.Evaluate(value.Segments, kept, nil)
	if err != nil {
		return nil, false
	}
	if !value.NotText {
		return string(text), true
	}
	err = utiljson.Unmarshal(text, &filled)
	return filled, err == nil
}

// explain says why a value could not be delivered, and what to do.
func (l *Leftovers) explain(o *manifest.Object, path manifest.Path, value *trace.Value) problem.Problem {
	if value.Fault != nil {
		return *value.Fault
	}
	fault := problem.Problem{Field: strings.Join(recipe.Fields(value.Segments), ", ")}
	const existingSecret = "pass secretName() and secretKey() to an option that takes an existing Secret, or remove this with a patch"
	switch {
	case holdsAccount(value):
		fault.Message = "a service account has no value to put here, and the component does not render without one"
		fault.Remedy = "leave this out when source() is a service account, with optionalValues or when"
	case o.Is(podspec.Secret) && path[0] == "data" && !isOutside(o, l.namespace):
		fault.Message = "sync would have to make this Secret, and cannot, as the chart gives it another value that cannot be delivered"
		fault.Remedy = "use the chart's options to leave that value out; a patch comes too late for a Secret that is read by name"
	case fault.Field == "":
		fault.Field = "component " + o.Component
		fault.Message = "the chart makes this value up anew on every render, and it is outside a Secret of this namespace"
		fault.Remedy = "install with `lanyard apply`, which draws it once and keeps it; " +
			"or bind it to a field: declare one in config, and pass it to the chart value that sets this"
	case isOutside(o, l.namespace):
		fault.Message = fmt.Sprintf("it lands in namespace %s, where a Secret in %s cannot be read", o.Namespace(), l.namespace)
		fault.Remedy = "render this object into the installation's namespace, or make it a separate installation"
	case o.Is(podspec.ConfigMap) && path[0] != "metadata":
		fault.Message = "it lands in a ConfigMap that is read by name, so a Secret cannot be mounted in its place"
		fault.Remedy = existingSecret
	default:
		fault.Message = "it lands in a field that cannot refer to a Secret"
		fault.Remedy = existingSecret
	}
	return fault
}

// Check searches the final objects for leftovers, and for markers in any other place. Its error is a problem.List.
func (l *Leftovers) Check(objects []*manifest.Object) error {
	var found []occurrence
	for _, o := range objects {
		found = append(found, l.occurrencesIn(o)...)
	}
	var causes problem.Causes
	for _, one := range found {
		fault := one.fault
		if one.isExposable {
			fault.Remedy += ";\n" + l.exposeRemedy(one.object.Component, found)
		}
		causes.Add(placeOf(one.object, one.path), fault)
	}
	return causes.List().Err()
}

// An occurrence is a leftover where it is after the patches.
type occurrence struct {
	leftover
	object *manifest.Object
	path   manifest.Path
}

func (l *Leftovers) occurrencesIn(o *manifest.Object) (found []occurrence) {
	isSuspect := func(leaf any) bool {
		text, _ := leaf.(string)
		return strings.Contains(text, tokenPrefix) || marker.Appears(text)
	}
	if !manifest.AnyLeaf(o.Content, isSuspect) {
		return nil
	}
	manifest.Rewrite(o.Content, nil, func(leaf any, path manifest.Path) any {
		if isSuspect(leaf) {
			found = append(found, occurrence{leftover: l.leftoverIn(leaf.(string)), object: o, path: path})
		}
		return leaf
	})
	if len(found) == 0 {
		// No value is suspect, so a key of a map is.
		found = append(found, occurrence{leftover: l.leftoverIn(""), object: o, path: manifest.Path{"a key"}})
	}
	return found
}

// leftoverIn returns the leftover whose token is in a suspect text.
func (l *Leftovers) leftoverIn(text string) leftover {
	if match := leftoverToken().FindStringSubmatch(text); match != nil {
		if index, err := strconv.Atoi(match[1]); err == nil && index < len(l.leftovers) {
			found := l.leftovers[index]
			found.isExposable = found.isExposable && match[0] == text
			return found
		}
	}
	return leftover{fault: problem.Problem{Message: "text that looks like one of Lanyard's markers is here", Remedy: "remove it"}}
}

func placeOf(o *manifest.Object, path manifest.Path) string {
	return leftoverToken().ReplaceAllString(o.String(), "… in "+o.Source) + " at " + leftoverToken().ReplaceAllString(path.String(), "…")
}
