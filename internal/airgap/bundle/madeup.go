package bundle

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/input/yamldoc"
	"github.com/lanyard-dev/lanyard/render"
)

// madeUpWord is put into made-up text wherever it fits, so that an image whose name comes from such text can be recognised.
const madeUpWord = "madeup"

// madeUpInput returns an input with the given settings, and made-up ones for all else that is required.
// It reads no environment variable and no file that the settings name.
func madeUpInput(in render.Input, given *config.Installation) render.Input {
	app := in.Application
	const longestName = 53
	name := strings.TrimRight(app.Name[:min(len(app.Name), longestName)], "-")
	return render.Input{
		Application: app,
		Files:       in.Files,
		FetchChart:  in.FetchChart,
		Installation: &config.Installation{
			APIVersion: config.APIVersion,
			Kind:       "Installation",
			Name:       name,
			Namespace:  cmp.Or(given.Namespace, name),
			Components: given.Components,
			Stores:     given.Stores,
			Config:     config.NewSettings(new(inventor).group(app.Config, given.Config.Reveal())),
		},
		// Where a field takes only these sources, the made-up name serves as its value.
		LookupEnv: func(name string) (string, bool) { return name, true },
		ReadFile:  func(name string) ([]byte, error) { return []byte(name), nil },
	}
}

// An inventor makes up the settings that a config lacks.
type inventor struct{ count int }

func nodeOf(value any) *config.Node { return yamldoc.FromValue(value, problem.Position{}) }

// group returns the given settings of a group, with made-up ones for the fields that need a value.
func (v *inventor) group(fields config.Fields, given *config.Node) *config.Node {
	entries := slices.Clone(given.Entries())
	for _, f := range fields {
		i := slices.IndexFunc(entries, func(e yamldoc.Entry) bool { return e.Key == f.Name })
		switch {
		case i >= 0:
			entries[i].Value = v.complete(f, entries[i].Value)
		case f.Type == config.TypeGroup || f.Required && f.Default == nil || f.IsCredential() && readsOutside(f.Default):
			entries = append(entries, yamldoc.Entry{Key: f.Name, At: f.At(), Value: v.value(f, 0)})
		}
	}
	return yamldoc.FromEntries(entries, given.At())
}

// readsOutside reports whether a credential comes from the environment or a file, which the vendor may not have.
func readsOutside(source *config.Node) bool {
	return source.Get(string(config.SourceFromEnv)) != nil || source.Get(string(config.SourceFromFile)) != nil
}

// complete returns a field's given setting, with made-up values where it lacks any.
func (v *inventor) complete(f *config.Field, given *config.Node) *config.Node {
	isMissing := given.Kind() == yamldoc.Null && f.Default == nil && (f.Required || f.Type == config.TypeGroup)
	switch {
	case isMissing, f.IsCredential() && readsOutside(given):
		return v.value(f, 0)
	case f.Type == config.TypeGroup && given.Kind() == yamldoc.Map:
		return v.group(f.Fields, given)
	case f.Type == config.TypeArray && given.Kind() == yamldoc.List && f.Item().HoldsCredential():
		items := make([]any, len(given.Items()))
		for i, item := range given.Items() {
			items[i] = v.complete(f.Item(), item).Value()
		}
		return yamldoc.FromValue(items, given.At())
	}
	return given
}

// value makes up a value for a field. Different values of n give different results, as the items of a list may need.
func (v *inventor) value(f *config.Field, n int) *config.Node {
	switch {
	case f.IsCredential():
		return nodeOf(v.source(f))
	case f.Const != nil:
		return f.Const
	case len(f.Examples) > n:
		return v.complete(f, f.Examples[n])
	case len(f.Enum) > 0:
		return f.Enum[n%len(f.Enum)]
	}
	switch f.Type {
	case config.TypeGroup:
		return v.group(f.Fields, nil)
	case config.TypeBoolean:
		return nodeOf(true)
	case config.TypeInteger, config.TypeNumber:
		return nodeOf(madeUpNumber(f, n))
	case config.TypeArray, config.TypeMap:
		return nodeOf(v.collection(f))
	}
	return nodeOf(madeUpText(f, n))
}

func (v *inventor) collection(f *config.Field) any {
	size := max(1, *cmp.Or(f.MinItems, f.MinProperties, new(1)))
	list := make([]any, size)
	byName := map[string]any{}
	for i := range list {
		item := v.value(f.Item(), i)
		if key := f.Item().Fields.Get(f.Key); key != nil {
			item = v.group(f.Item().Fields, nodeOf(map[string]any{f.Key: v.value(key, i).Value()}))
		}
		list[i] = item.Value()
		byName[fmt.Sprint(madeUpWord, i)] = item.Value()
	}
	if f.Type == config.TypeMap {
		return byName
	}
	return list
}

// madeUpNumber returns the nth number from 1 upwards that is within the field's bounds, or else the middle of the bounds.
func madeUpNumber(f *config.Field, n int) float64 {
	low, high := math.Inf(-1), math.Inf(1)
	if bound := cmp.Or(f.ExclusiveMinimum, f.Minimum); bound != nil {
		low = *bound
	}
	if bound := cmp.Or(f.ExclusiveMaximum, f.Maximum); bound != nil {
		high = *bound
	}
	step := *cmp.Or(f.MultipleOf, new(1.0))
	first := math.Ceil(max(low, min(1, high-step))/step) * step
	for i := range 2 {
		value := first + float64(n+i)*step
		if value <= high && (f.ExclusiveMinimum == nil || value > low) && (f.ExclusiveMaximum == nil || value < high) {
			return value
		}
	}
	return (low + high) / 2
}

// source makes up a credential's source of the first kind that the field allows. That is usually a reference, which needs no value.
func (v *inventor) source(f *config.Field) map[string]any {
	v.count++
	name := fmt.Sprint(madeUpWord, "-", v.count)
	kind := f.AllowedSources()[0]
	ref := map[string]any{"name": name}
	var body any = ref
	switch kind {
	case config.SourceSecretRef:
		if len(f.PartNames()) == 0 {
			ref["key"] = "value"
		}
	case config.SourceExternalSecret:
		body = map[string]any{"secretStoreRef": ref, "key": name}
	case config.SourceCertificate:
		body = map[string]any{"issuerRef": ref}
	case config.SourceStoreRef:
		ref["store"] = madeUpWord
	case config.SourceServiceAccountRef:
		// One name for all, as a pod cannot run as two accounts.
		ref["name"] = madeUpWord
	case config.SourceWorkloadIdentity:
		body = map[string]any{"aws": map[string]any{}}
	case config.SourceGenerate:
		body = map[string]any{}
	default:
		body = madeUpParts(f)
	}
	return map[string]any{string(kind): body}
}

func madeUpParts(f *config.Field) any {
	parts := map[string]any{}
	for _, part := range f.PartNames() {
		if part != "dockerconfigjson" {
			parts[part] = madeUpText(f, 0)
		}
	}
	if len(parts) == 0 {
		return madeUpText(f, 0)
	}
	return parts
}
