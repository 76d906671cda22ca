package render

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/base/podspec"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
	"github.com/lanyard-dev/lanyard/internal/input/bind"
)

// An explainer reads the uses of credentials off the final objects, so that what it says is what is mounted.
type explainer struct {
	*run
	// feeds says what is in each key of each Secret that can change.
	feeds    map[string]map[string]*feed
	uses     map[string][]Use
	policies map[string]config.OnRotate
}

type feed struct {
	fields  []string
	derived bool
	read    bool
}

// explain fills in the report, and marks each workload with the keys whose change calls for its restart.
func (r *run) explain() {
	e := &explainer{run: r, feeds: map[string]map[string]*feed{}, uses: map[string][]Use{}, policies: map[string]config.OnRotate{}}
	e.findFeeds()
	for _, o := range r.objects {
		if o.Namespace() == r.in.Installation.Namespace {
			e.pods(o)
			e.links(o)
		}
	}
	for _, derived := range r.report.Derived {
		if f := e.feeds[derived.Secret][derived.Key]; !f.read {
			e.record(f, Use{Object: "Secret/" + derived.Secret, Via: string(podspec.ByName), Secret: derived.Secret, Key: derived.Key, OnRotation: RotationByReader})
		}
	}
	for _, c := range r.config.Credentials {
		r.report.Credentials = append(r.report.Credentials, e.credential(c))
	}
}

func (e *explainer) feed(secret, key string) *feed {
	if e.feeds[secret] == nil {
		e.feeds[secret] = map[string]*feed{}
	}
	if e.feeds[secret][key] == nil {
		e.feeds[secret][key] = &feed{}
	}
	return e.feeds[secret][key]
}

func (e *explainer) findFeeds() {
	for _, c := range e.rendered {
		e.policies[c.Name] = c.OnRotate
	}
	for _, c := range e.config.Credentials {
		e.policies[c.Path] = c.Field.OnRotate
		for _, key := range c.Keys {
			if f := e.feed(c.Secret, key); !slices.Contains(f.fields, c.Path) {
				f.fields = append(f.fields, c.Path)
			}
		}
	}
	for _, made := range e.report.ChartMade {
		e.feed(made.Secret, made.Key)
	}
	for _, made := range e.own.recipes {
		for _, key := range slices.Sorted(maps.Keys(made.Keys)) {
			fields := recipe.Fields(made.Keys[key])
			*e.feed(made.Target.Name, key) = feed{fields: fields, derived: true}
			if len(fields) > 0 {
				e.report.Derived = append(e.report.Derived, Derived{made.Target.Name, key, fields, encodingsOf(made.Keys[key], nil)})
			}
		}
	}
}

func encodingsOf(segments []recipe.Segment, found []string) []string {
	for _, s := range segments {
		found = encodingsOf(s.Segments, found)
		for _, encoding := range s.Encodings {
			if !slices.Contains(found, string(encoding)) {
				found = append(found, string(encoding))
			}
		}
	}
	return found
}

func (e *explainer) keysOf(h podspec.Holder) []string {
	if h.Kind != podspec.Secret {
		return nil
	}
	return slices.Sorted(maps.Keys(e.feeds[h.Name]))
}

func (e *explainer) record(f *feed, use Use) {
	f.read, use.Derived = true, f.derived
	for _, field := range f.fields {
		if !slices.Contains(e.uses[field], use) {
			e.uses[field] = append(e.uses[field], use)
		}
	}
}

func (e *explainer) pods(o *manifest.Object) {
	var consumed []names.Consumed
	for _, pod := range podspec.Pods(o) {
		for _, read := range pod.Reads(e.keysOf) {
			f := e.feeds[read.Name][read.Key]
			if f == nil || read.Kind != podspec.Secret {
				continue
			}
			rotation := e.rotation(o, f, read.Via)
			e.record(f, Use{Object: o.String(), Container: read.Container, Via: string(read.Via), Target: read.Target, Secret: read.Name, Key: read.Key, OnRotation: rotation})
			if rotation == RotationRestart {
				consumed = append(consumed, names.Consumed{Secret: read.Name, Key: read.Key, Fields: f.fields})
			}
		}
		for _, c := range e.config.Credentials {
			if c.Account == pod.ServiceAccount() {
				e.uses[c.Path] = append(e.uses[c.Path], Use{Object: o.String(), Via: "serviceAccount", Target: c.Account, OnRotation: RotationInPlace})
			}
		}
	}
	markRestarts(o, consumed)
}

func markRestarts(o *manifest.Object, consumed []names.Consumed) {
	order := func(a, b names.Consumed) int {
		return cmp.Or(cmp.Compare(a.Secret, b.Secret), cmp.Compare(a.Key, b.Key))
	}
	slices.SortFunc(consumed, order)
	if consumed = slices.CompactFunc(consumed, func(a, b names.Consumed) bool { return order(a, b) == 0 }); len(consumed) > 0 {
		text, _ := json.Marshal(consumed) // It is strings and lists of them.
		manifest.Ensure(o.Content, "metadata", "annotations")[names.RestartOnAnnotation] = string(text)
	}
}

// rotation applies the most demanding policy of a key's fields. A field's own comes before its component's.
func (e *explainer) rotation(o *manifest.Object, f *feed, via podspec.Via) Rotation {
	policies := []config.OnRotate{}
	for _, field := range f.fields {
		policies = append(policies, cmp.Or(e.policies[field], e.policies[o.Component], config.OnRotateRestart))
	}
	if len(policies) == 0 {
		policies = append(policies, cmp.Or(e.policies[o.Component], config.OnRotateRestart))
	}
	reloads := slices.Contains(policies, config.OnRotateReload)
	restarts := slices.Contains(policies, config.OnRotateRestart) || reloads && via != podspec.File
	switch {
	case restarts && o.Group() == "apps" && slices.Contains([]string{"Deployment", "StatefulSet", "DaemonSet"}, o.Kind()):
		return RotationRestart
	case !restarts && via == podspec.File:
		return RotationInPlace
	}
	return RotationNextPod
}

func (e *explainer) links(o *manifest.Object) {
	if o.Component == "" {
		return
	}
	for _, link := range podspec.Links(o) {
		for _, key := range e.keysOf(link.Holder) {
			if link.Keys != nil && !slices.Contains(link.Keys, key) {
				continue
			}
			use := Use{Object: o.String(), Via: string(link.Via), Target: link.Path.String(), Secret: link.Name, Key: key, OnRotation: RotationByReader}
			if link.Via == podspec.PullSecret {
				use.Target, use.OnRotation = "", RotationNextPod
			}
			e.record(e.feeds[link.Name][key], use)
		}
	}
}

func (e *explainer) credential(c *bind.Credential) Credential {
	uses := append([]Use{}, e.uses[c.Path]...)
	if len(uses) == 0 {
		e.report.Warnings.Add(c.At, c.Path, "is set, but reaches nothing that Lanyard can see", "remove it, or turn on the feature that uses it")
	}
	return Credential{
		Field: c.Path, Position: c.At, Type: c.Field.Type, Source: c.Kind, Secret: c.Secret, Keys: c.Keys,
		ServiceAccount: c.Account, Immutable: c.Field.Immutable, Pattern: c.Field.Pattern, DNSNames: c.DNSNames, Uses: uses,
	}
}
