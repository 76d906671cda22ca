package rewire

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/podspec"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
	"github.com/lanyard-dev/lanyard/internal/tracing/syntax"
	"github.com/lanyard-dev/lanyard/internal/tracing/trace"
)

// A holder is a rendered Secret or ConfigMap, and what is to become of its keys.
type holder struct {
	podspec.Holder
	// position is its index in rewirer.ordered.
	position int
	// objects has more than one where a hook repeats the holder.
	objects []*manifest.Object
	// data is as it was traced: strings and *trace.Value.
	data manifest.Map
	// files are the paths and variables at which containers read each key.
	files map[string][]string
	links []podspec.Link
	// inEnvFrom says that some container takes all of its keys as variables.
	inEnvFrom bool

	// moved says where pods now read each traced key.
	moved map[string]location
	// derived says that sync makes the Secret, which is then left out of the output.
	derived bool
}

func (r *rewirer) findHolders(objects []*manifest.Object) {
	for _, o := range objects {
		if !o.Is(podspec.Secret, podspec.ConfigMap) {
			continue
		}
		id := podspec.Holder{Kind: o.Kind(), Name: o.Name()}
		if r.holders[id] == nil {
			r.holders[id] = &holder{Holder: id, position: len(r.ordered), data: manifest.Map{}, files: map[string][]string{}, moved: map[string]location{}}
			r.ordered = append(r.ordered, r.holders[id])
		}
		r.holders[id].objects = append(r.holders[id].objects, o)
		maps.Copy(r.holders[id].data, o.Data())
	}
}

func (r *rewirer) keysOf(id podspec.Holder) []string {
	if h := r.holders[id]; h != nil {
		return manifest.SortedKeys(h.data)
	}
	return nil
}

func (r *rewirer) findReaders(objects []*manifest.Object) {
	for _, o := range objects {
		for _, pod := range podspec.Pods(o) {
			for _, read := range pod.Reads(r.keysOf) {
				if h := r.holders[read.Holder]; h != nil {
					h.files[read.Key] = append(h.files[read.Key], read.Target)
					h.inEnvFrom = h.inEnvFrom || read.InEnvFrom
				}
			}
		}
		for _, link := range podspec.Links(o) {
			if h := r.holders[link.Holder]; h != nil {
				h.links = append(h.links, link)
			}
		}
	}
}

// value returns a key's traced value, unless it is plain text or cannot be delivered.
func (h *holder) value(key string) *trace.Value {
	if value, ok := h.data[key].(*trace.Value); ok && deliverable(value) {
		return value
	}
	return nil
}

func isValue(leaf any) bool {
	_, traced := leaf.(*trace.Value)
	return traced
}

// route decides, key by key, where pods will read a holder's values, and what must stay under its name.
func (r *rewirer) route(h *holder) {
	kept, derivable := map[string][]recipe.Segment{}, h.isDerivable()
	for _, key := range manifest.SortedKeys(h.data) {
		value := h.value(key)
		if value == nil || !derivable && (h.isTyped() || r.readByName(h, key)) {
			continue
		}
		segments := r.place(h, key, value.Segments)
		switch {
		case !derivable:
			h.moved[key] = r.deliver(segments, strings.ToLower(h.Kind)+"/"+h.Name, key)
		case isWhole(segments) && segments[0].Field != "":
			if h.moved[key] = r.deliver(segments, "", ""); r.readByName(h, key) {
				kept[key] = segments
			}
		default:
			// A chart-made value stays where the chart's notes tell people to look for it.
			h.moved[key], kept[key] = location{h.Name, key}, segments
		}
	}
	if h.isTyped() && (len(kept) > 0 || len(h.moved) < len(h.data) || h.hasEnvFromOrName()) {
		for key := range h.moved {
			kept[key] = r.place(h, key, h.value(key).Segments)
		}
	}
	for _, o := range h.objects {
		for key := range h.moved {
			o.DeleteKey(key)
		}
	}
	if len(kept) > 0 {
		r.derive(h, kept)
	}
}

// isDerivable reports whether sync can make the holder under its own name. A Secret
// with a value that cannot be delivered stays in the output, for a patch to mend or Check to find.
func (h *holder) isDerivable() bool {
	undeliverable := func(leaf any) bool { value, traced := leaf.(*trace.Value); return traced && !deliverable(value) }
	return h.Kind == podspec.Secret && !manifest.AnyLeaf(h.data, undeliverable) &&
		!slices.ContainsFunc(h.objects, func(o *manifest.Object) bool { return manifest.AnyLeaf(o.Content["metadata"], isValue) })
}

// isTyped reports whether the API server may require some of the Secret's keys.
func (h *holder) isTyped() bool { return strings.HasPrefix(string(h.secretType()), "kubernetes.io/") }

func (h *holder) secretType() corev1.SecretType {
	return corev1.SecretType(manifest.Get[string](h.objects[0].Content, "type"))
}

// hasEnvFromOrName reports whether something will still name the holder once its keys have moved.
func (h *holder) hasEnvFromOrName() bool {
	return h.inEnvFrom || slices.ContainsFunc(h.links, func(link podspec.Link) bool { _, ok := h.relinked(link); return !ok })
}

func (r *rewirer) place(h *holder, key string, segments []recipe.Segment) []recipe.Segment {
	if isWhole(segments) {
		return segments
	}
	hint := syntax.Hint{Names: append([]string{key}, h.files[key]...)}
	hint.Syntax = r.declaredSyntax(h.objects[0], h.Name+"/"+key, key)
	return syntax.Place(segments, hint)
}

func (r *rewirer) declaredSyntax(o *manifest.Object, names ...string) syntax.Name {
	for _, name := range names {
		if declared := r.Components[o.Component].Syntax[name]; declared != "" {
			return syntax.Name(declared)
		}
	}
	return ""
}

// readByName reports whether something that Lanyard cannot rewire may read the key.
func (r *rewirer) readByName(h *holder, key string) bool {
	for _, component := range r.Components {
		if h.Kind == podspec.Secret && (slices.Contains(component.ReadByName, h.Name) || slices.Contains(component.ReadByName, h.Name+"/"+key)) {
			return true
		}
	}
	inSight := len(h.files[key]) > 0
	for _, link := range h.links {
		if link.Keys != nil && !slices.Contains(link.Keys, key) {
			continue
		}
		if _, ok := h.relinked(link); !ok {
			return true
		}
		inSight = true
	}
	return !inSight
}

// relinked returns the credential's own Secret, if a link can name it instead: its keys must fit.
func (h *holder) relinked(link podspec.Link) (to location, ok bool) {
	for _, key := range link.Keys {
		value := h.value(key)
		if value == nil || h.Kind != podspec.Secret || !isWhole(value.Segments) {
			return to, false
		}
		source := value.Segments[0]
		if source.Field == "" || source.Key != key && link.Via != podspec.Selector || to.secret != "" && to.secret != source.Secret {
			return to, false
		}
		to = location{source.Secret, source.Key}
	}
	return to, to.secret != ""
}

func (r *rewirer) relink(link podspec.Link) {
	h := r.holders[link.Holder]
	if h == nil {
		return
	}
	if to, ok := h.relinked(link); ok {
		link.Node[link.NameField] = to.secret
		if link.Via == podspec.Selector {
			link.Node["key"] = to.key
			delete(link.Node, "optional")
		}
	}
}

// derive hands the whole Secret to sync, so that it has one writer and is created with its type.
func (r *rewirer) derive(h *holder, keys map[string][]recipe.Segment) {
	o := h.objects[len(h.objects)-1]
	for key, value := range h.data {
		if text, isText := value.(string); isText {
			keys[key] = []recipe.Segment{recipe.Literal(text)}
		}
	}
	annotations := o.Strings("annotations")
	maps.DeleteFunc(annotations, func(key, _ string) bool {
		return strings.HasPrefix(key, "helm.sh/") || strings.HasPrefix(key, "argocd.argoproj.io/hook")
	})
	h.derived = true
	r.recipes[h.Name] = &recipe.Recipe{
		Target: recipe.Target{Name: h.Name, Type: h.secretType(), Labels: o.Strings("labels"), Annotations: annotations},
		Keys:   keys,
	}
}

// mustWaitFor reports whether a key will be missing until sync has run, so that a reference to it cannot be optional.
func (h *holder) mustWaitFor(key string) bool {
	_, has := h.data[key]
	return h.derived && has
}
