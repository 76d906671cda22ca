package release

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/base/podspec"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
)

// seeds are values that are in use already, by the Secret and key in which Lanyard would otherwise make new ones.
type seeds map[string]map[string][]byte

type location struct{ secret, key string }

// A sighting is what the live objects have where a source is about to go.
type sighting struct {
	// values is empty where the place exists, and the value cannot be read off it.
	values []string
	// whole are those of them that a place holds with nothing around them.
	whole []string
	where string
}

// best prefers what needed no cutting out of a text.
func (s *sighting) best() []string {
	if len(s.whole) > 0 {
		return s.whole
	}
	return s.values
}

// A survey compares the places that the render fills with what is in them now.
type survey struct {
	*plan
	derived   map[location][]recipe.Segment
	sightings map[location]*sighting
}

// findSeeds keeps the passwords of an adopted release. Otherwise it keeps only
// chart-made values, where a component is renamed or one is bound to a generated field.
func (p *plan) findSeeds(ctx context.Context) (seeds, error) {
	unmade, err := p.unmade(ctx)
	adopting := slices.ContainsFunc(p.objects, func(o *object) bool { return o.adopted })
	if err != nil || !adopting && (len(unmade) == 0 || p.state.latest() == nil) {
		return nil, err
	}
	s := &survey{plan: p, derived: map[location][]recipe.Segment{}, sightings: map[location]*sighting{}}
	if err := s.look(ctx); err != nil {
		return nil, err
	}
	drawnBefore, err := p.chartMadeValues(ctx)
	found := seeds{}
	for _, at := range unmade {
		switch seen := s.sightings[at]; {
		case seen == nil:
		case len(seen.best()) == 1 && (adopting || slices.Contains(drawnBefore, seen.best()[0])):
			if found[at.secret] == nil {
				found[at.secret] = map[string][]byte{}
			}
			found[at.secret][at.key] = []byte(seen.best()[0])
		case adopting:
			c := p.credentialIn(at.secret)
			p.unseeded.Add(c.Position, c.Field, fmt.Sprintf("would get a new value, as the present one cannot be read back from %s, or differs from place to place", seen.where),
				"bind it to a field with secretRef or an inline value; or accept a new one with --force")
		}
	}
	if adopting {
		s.checkGivenValues()
	}
	return found, err
}

// unmade returns the generated and chart-made values that the cluster does not have yet.
func (p *plan) unmade(ctx context.Context) (unmade []location, err error) {
	var all []location
	for _, made := range p.result.ChartMade {
		all = append(all, location{made.Secret, made.Key})
	}
	for _, r := range p.parsedRecipes() {
		if r.Generate != nil {
			for _, key := range r.Generate.Keys() {
				all = append(all, location{r.Target.Name, key})
			}
		}
	}
	for _, at := range all {
		secret, err := p.liveSecret(ctx, at.secret)
		if err != nil {
			return nil, err
		}
		if secret == nil || secret.Data[at.key] == nil {
			unmade = append(unmade, at)
		}
	}
	return unmade, nil
}

func (p *plan) chartMadeValues(ctx context.Context) (values []string, err error) {
	list, err := fetch(ctx, func() (*corev1.SecretList, error) {
		return p.Typed.CoreV1().Secrets(p.Namespace).List(ctx, metav1.ListOptions{LabelSelector: names.Selector(p.Name, names.ChartMade)})
	})
	if err != nil {
		return nil, err
	}
	for _, secret := range list.Items {
		for _, value := range secret.Data {
			values = append(values, string(value))
		}
	}
	return values, nil
}

func (s *survey) look(ctx context.Context) error {
	for _, r := range s.parsedRecipes() {
		live, err := s.liveSecret(ctx, r.Target.Name)
		if err != nil {
			return err
		}
		for key, segments := range r.Keys {
			if s.derived[location{r.Target.Name, key}] = segments; live != nil && live.Data[key] != nil {
				s.compare(segments, string(live.Data[key]), fmt.Sprintf("key %s of Secret/%s", key, live.Name))
			}
		}
	}
	for _, o := range s.objects {
		if o.live == nil || o.Namespace != s.Namespace && o.Namespace != "" {
			continue
		}
		s.lookOutsideSecrets(o)
		if err := s.lookInPods(ctx, o); err != nil {
			return err
		}
	}
	return nil
}

func (s *survey) compare(segments []recipe.Segment, live, where string) {
	for _, source := range recipe.Sources(segments) {
		if at := (location{source.Secret, source.Key}); s.sightings[at] == nil {
			s.sightings[at] = &sighting{where: where}
		}
	}
	recipe.Recover(segments, live, func(source recipe.Segment, value string) {
		seen, isWhole := s.sightings[location{source.Secret, source.Key}], len(segments) == 1 && len(segments[0].Segments) == 0
		// This is what a file has in the place of a value that was not set.
		if !isWhole && slices.Contains([]string{"null", "~", "<nil>", `"`, "'"}, value) {
			return
		}
		if s.redactor.add([]byte(value)); !slices.Contains(seen.values, value) {
			seen.values = append(seen.values, value)
		}
		if isWhole && !slices.Contains(seen.whole, value) {
			seen.whole = append(seen.whole, value)
		}
	})
}

func (s *survey) segmentsAt(at location) []recipe.Segment {
	if segments := s.derived[at]; segments != nil {
		return segments
	}
	return []recipe.Segment{{Secret: at.secret, Key: at.key}}
}

// lookOutsideSecrets serves a value such as a webhook's caBundle, which the render has filled in.
func (s *survey) lookOutsideSecrets(o *object) {
	leaves := func(content manifest.Map) map[string]string {
		found := map[string]string{}
		manifest.Rewrite(content, nil, func(leaf any, path manifest.Path) any {
			found[path.String()] = manifest.Get[string](leaf)
			return leaf
		})
		return found
	}
	for _, made := range s.result.ChartMade {
		if made.Object != o.String() || o.isSecret() {
			continue
		}
		before, after, filled := strings.Cut(leaves(o.desired.Object)[made.Path], s.chartMade[made.Secret][made.Key].Reveal())
		if live := leaves(o.live.Object)[made.Path]; filled && live != "" {
			s.compare(recipe.Merge([]recipe.Segment{recipe.Literal(before), {Secret: made.Secret, Key: made.Key}, recipe.Literal(after)}), live, made.Object+" at "+made.Path)
		}
	}
}

// A destination is a variable or a file of a container.
type destination struct{ container, target string }

func (s *survey) lookInPods(ctx context.Context, o *object) error {
	live := map[destination]string{}
	for _, pod := range podspec.Pods(&manifest.Object{Content: o.live.Object}) {
		if err := s.readPod(ctx, pod, live); err != nil {
			return err
		}
	}
	for _, pod := range podspec.Pods(o.asManifest()) {
		helpers := map[string][]recipe.Segment{}
		for _, read := range pod.Reads(func(podspec.Holder) []string { return nil }) {
			if read.Kind != podspec.Secret || read.Key == "" {
				continue
			}
			helpers["$("+read.Target+")"] = s.segmentsAt(location{read.Name, read.Key})
			// An adopted workload without that place may have the value in another, as with another version of the chart.
			if value, has := live[destination{read.Container, read.Target}]; has || o.adopted && !o.isHook() {
				s.compare(s.segmentsAt(location{read.Name, read.Key}), value, fmt.Sprintf("%s of %s", read.Target, o.id))
			}
		}
		for at, text := range literalsOf(pod) {
			if value, has := live[at]; has && strings.Contains(text, "$(LANYARD_") && !strings.Contains(value, "$(") {
				s.compare(expanded(text, helpers), value, fmt.Sprintf("%s of %s", at.target, o.id))
			}
		}
	}
	return nil
}

// literalsOf returns a pod's plain variables and its arguments.
func literalsOf(pod podspec.Pod) map[destination]string {
	literals := map[destination]string{}
	for _, container := range pod.Containers() {
		name := manifest.Get[string](container, "name")
		for _, entry := range manifest.Maps(container, "env") {
			if value, isLiteral := entry["value"].(string); isLiteral {
				literals[destination{name, manifest.Get[string](entry, "name")}] = value
			}
		}
		for i, word := range slices.Concat(manifest.Get[[]any](container, "command"), manifest.Get[[]any](container, "args")) {
			literals[destination{name, fmt.Sprint("argument ", i)}] = manifest.Get[string](word)
		}
	}
	return literals
}

func expanded(text string, helpers map[string][]recipe.Segment) (segments []recipe.Segment) {
	for {
		start := strings.Index(text, "$(LANYARD_")
		if start < 0 || !strings.Contains(text[start:], ")") {
			return recipe.Merge(append(segments, recipe.Literal(text)))
		}
		end := start + strings.Index(text[start:], ")") + 1
		segments, text = append(append(segments, recipe.Literal(text[:start])), helpers[text[start:end]]...), text[end:]
	}
}

func (s *survey) readPod(ctx context.Context, pod podspec.Pod, into map[destination]string) error {
	held := map[podspec.Holder]map[string]string{}
	for _, read := range pod.Reads(func(podspec.Holder) []string { return nil }) {
		var err error
		if held[read.Holder], err = s.holderData(ctx, read.Holder); err != nil {
			return err
		}
	}
	for _, read := range pod.Reads(func(h podspec.Holder) []string { return manifest.SortedKeys(held[h]) }) {
		if value, has := held[read.Holder][read.Key]; has {
			into[destination{read.Container, read.Target}] = value
		}
	}
	maps.Copy(into, literalsOf(pod))
	return nil
}

func (s *survey) holderData(ctx context.Context, h podspec.Holder) (map[string]string, error) {
	if h.Kind == podspec.ConfigMap {
		configMap, err := fetchOne(ctx, func() (*corev1.ConfigMap, error) {
			return s.Typed.CoreV1().ConfigMaps(s.Namespace).Get(ctx, h.Name, metav1.GetOptions{})
		})
		if configMap == nil {
			return nil, err
		}
		return configMap.Data, nil
	}
	secret, err := s.secret(ctx, h.Name)
	data := map[string]string{}
	if secret != nil {
		for key, value := range secret.Data {
			data[key] = string(value)
		}
	}
	return data, err
}

// checkGivenValues says where the config would hand an adopted workload another credential than it has.
func (s *survey) checkGivenValues() {
	for _, c := range s.result.Credentials {
		secret := s.secrets[c.Secret]
		for _, key := range slices.Sorted(maps.Values(c.Keys)) {
			seen := s.sightings[location{c.Secret, key}]
			switch {
			case c.Source == config.SourceGenerate || secret == nil || seen == nil || len(seen.values) == 0 || slices.Contains(seen.values, string(secret.Data[key])):
			case c.Immutable:
				s.unseeded.Add(c.Position, c.Field, "is immutable, and is not the value that "+seen.where+" has now: data that depends on that may be lost", "give it that value; if you are sure, apply with --force")
			default:
				s.warnings.Add(c.Position, c.Field, "is not the value that "+seen.where+" has now", "check that this is meant: a database keeps the password that it has")
			}
		}
	}
}
