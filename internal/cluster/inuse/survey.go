package inuse

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lanyard-dev/lanyard/internal/base/kube"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/podspec"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
	"github.com/lanyard-dev/lanyard/internal/cluster/apply"
	"github.com/lanyard-dev/lanyard/internal/cluster/desired"
)

// A location is a key of a Secret that holds a credential or a chart-made value.
type location struct{ secret, key string }

func locationOf(source recipe.Segment) location {
	return location{secret: source.Secret, key: source.Key}
}

// A sighting is what the live objects have in the places where a location's value is about to go.
type sighting struct {
	// values is empty where the place exists, and the value cannot be read off it.
	values []string
	// whole are those of the values that a place holds with nothing around them.
	whole []string
	where string
}

// value returns the one value that was seen. It prefers those that needed no cutting out of a text.
func (s *sighting) value() (string, bool) {
	switch {
	case s == nil:
		return "", false
	case len(s.whole) > 0:
		return s.whole[0], len(s.whole) == 1
	case len(s.values) > 0:
		return s.values[0], len(s.values) == 1
	}
	return "", false
}

// A survey compares the places that a render fills with what is in them now.
type survey struct {
	Input
	// derived has the recipe of each derived key.
	derived   map[location][]recipe.Segment
	sightings map[location]*sighting
}

func findSightings(ctx context.Context, in Input) (map[location]*sighting, error) {
	s := &survey{Input: in, derived: map[location][]recipe.Segment{}, sightings: map[location]*sighting{}}
	for _, r := range in.Desired.Recipes {
		live, err := in.Secrets.Get(ctx, r.Target.Name)
		if err != nil {
			return nil, err
		}
		for key, segments := range r.Keys {
			s.derived[location{secret: r.Target.Name, key: key}] = segments
			if live != nil && live.Data[key] != nil {
				s.compare(segments, string(live.Data[key]), fmt.Sprintf("key %s of Secret/%s", key, live.Name))
			}
		}
	}
	for _, c := range in.Changes {
		if c.Live == nil || c.Namespace != in.Desired.Namespace && c.Namespace != "" {
			continue
		}
		s.lookOutsideSecrets(c)
		if err := s.lookInPods(ctx, c); err != nil {
			return nil, err
		}
	}
	return s.sightings, nil
}

// compare reads the values of a recipe's sources out of the live text that the recipe would replace.
func (s *survey) compare(segments []recipe.Segment, live, where string) {
	for _, source := range recipe.Sources(segments) {
		if at := locationOf(source); s.sightings[at] == nil {
			s.sightings[at] = &sighting{where: where}
		}
	}
	isWhole := len(segments) == 1 && len(segments[0].Segments) == 0
	recipe.Recover(segments, live, func(source recipe.Segment, value string) {
		// This is what a file has in the place of a value that was not set.
		if !isWhole && slices.Contains([]string{"null", "~", "<nil>", `"`, "'"}, value) {
			return
		}
		s.Redactor.Add([]byte(value))
		seen := s.sightings[locationOf(source)]
		if !slices.Contains(seen.values, value) {
			seen.values = append(seen.values, value)
		}
		if isWhole && !slices.Contains(seen.whole, value) {
			seen.whole = append(seen.whole, value)
		}
	})
}

// segmentsOf returns what a key that a pod reads is made of.
func (s *survey) segmentsOf(read podspec.Read) []recipe.Segment {
	if segments := s.derived[location{secret: read.Name, key: read.Key}]; segments != nil {
		return segments
	}
	return []recipe.Segment{{Secret: read.Name, Key: read.Key}}
}

// lookOutsideSecrets serves a value such as a webhook's caBundle, which the render has filled in.
func (s *survey) lookOutsideSecrets(c apply.Change) {
	for _, made := range s.Desired.Result.ChartMade {
		if made.Object != c.String() || c.IsSecret() {
			continue
		}
		value := s.Desired.ChartMade[made.Secret][made.Key].Reveal()
		before, after, isFilledIn := strings.Cut(textAt(c.Desired.Object, made.Path), value)
		if live := textAt(c.Live.Object, made.Path); isFilledIn && live != "" {
			segments := []recipe.Segment{recipe.Literal(before), {Secret: made.Secret, Key: made.Key}, recipe.Literal(after)}
			s.compare(recipe.Merge(segments), live, made.Object+" at "+made.Path)
		}
	}
}

func textAt(content manifest.Map, wanted string) (text string) {
	manifest.Rewrite(content, nil, func(leaf any, path manifest.Path) any {
		if path.String() == wanted {
			text = manifest.Get[string](leaf)
		}
		return leaf
	})
	return text
}

// helperReference starts a reference to one of the variables that Lanyard adds to a container.
const helperReference = "$(LANYARD_"

func (s *survey) lookInPods(ctx context.Context, c apply.Change) error {
	live := map[desired.Destination]string{}
	for _, pod := range podspec.Pods(&manifest.Object{Content: c.Live.Object}) {
		values, err := s.valuesIn(ctx, pod)
		if err != nil {
			return err
		}
		maps.Copy(live, values)
	}
	for _, pod := range podspec.Pods(c.Manifest()) {
		helpers := map[string][]recipe.Segment{}
		for _, read := range desired.Reads(pod) {
			if read.Kind != podspec.Secret || read.Key == "" {
				continue
			}
			helpers["$("+read.Target+")"] = s.segmentsOf(read)
			// An adopted workload that lacks this place may have the value in another, as with another version of the chart.
			value, has := live[desired.DestinationOf(read)]
			if has || c.Adopted && !c.IsHook() {
				s.compare(s.segmentsOf(read), value, fmt.Sprintf("%s of %s", read.Target, c.ID))
			}
		}
		for at, text := range desired.Literals(pod) {
			value, has := live[at]
			if has && strings.Contains(text, helperReference) && !strings.Contains(value, "$(") {
				s.compare(expand(text, helpers), value, fmt.Sprintf("%s of %s", at.Target, c.ID))
			}
		}
	}
	return nil
}

// expand puts the segments of each helper variable in the place of the references to it.
func expand(text string, helpers map[string][]recipe.Segment) []recipe.Segment {
	var segments []recipe.Segment
	for {
		start := strings.Index(text, helperReference)
		if start < 0 || !strings.Contains(text[start:], ")") {
			return recipe.Merge(append(segments, recipe.Literal(text)))
		}
		end := start + strings.Index(text[start:], ")") + 1
		segments = append(segments, recipe.Literal(text[:start]))
		segments = append(segments, helpers[text[start:end]]...)
		text = text[end:]
	}
}

// valuesIn returns what a new pod of a live template would get.
func (s *survey) valuesIn(ctx context.Context, pod podspec.Pod) (map[desired.Destination]string, error) {
	data := map[podspec.DataID]map[string]string{}
	for _, read := range desired.Reads(pod) {
		if _, known := data[read.DataID]; known {
			continue
		}
		var err error
		if data[read.DataID], err = s.dataOf(ctx, read.DataID); err != nil {
			return nil, err
		}
	}
	values := map[desired.Destination]string{}
	for _, read := range pod.Reads(func(h podspec.DataID) []string { return manifest.SortedKeys(data[h]) }) {
		if value, has := data[read.DataID][read.Key]; has {
			values[desired.DestinationOf(read)] = value
		}
	}
	maps.Copy(values, desired.Literals(pod))
	return values, nil
}

// dataOf reads a live Secret or ConfigMap.
func (s *survey) dataOf(ctx context.Context, h podspec.DataID) (map[string]string, error) {
	if h.Kind == podspec.ConfigMap {
		configMap, err := kube.FetchOne(ctx, func() (*corev1.ConfigMap, error) {
			return s.Clients.Typed.CoreV1().ConfigMaps(s.Desired.Namespace).Get(ctx, h.Name, metav1.GetOptions{})
		})
		if configMap == nil {
			return nil, err
		}
		return configMap.Data, nil
	}
	secret, err := s.Clients.Secret(ctx, s.Desired.Namespace, h.Name)
	if secret == nil {
		return nil, err
	}
	data := map[string]string{}
	for key, value := range secret.Data {
		data[key] = string(value)
	}
	return data, nil
}
