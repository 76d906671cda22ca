package rewire

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/podspec"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
	"github.com/lanyard-dev/lanyard/internal/tracing/trace"
)

// replaceChecksums replaces each checksum by a digest of the configuration that it may have covered.
// A credential counts only by its field's name, so a rotation changes no digest.
func (r *rewirer) replaceChecksums() {
	unread := r.unreadByComponent()
	for _, o := range r.Objects {
		if !manifest.AnyLeaf(o.Content, isChecksum) {
			continue
		}
		digest := r.digest(o, unread[o.Component])
		manifest.Rewrite(o.Content, nil, func(leaf any, path manifest.Path) any {
			checksum, ok := leaf.(*trace.Checksum)
			switch {
			case !ok:
				return leaf
			case path.FromEnd(1) == "labels":
				return digest[:min(checksum.Length, validation.LabelValueMaxLength)]
			}
			return digest
		})
	}
}

func isChecksum(leaf any) bool {
	_, ok := leaf.(*trace.Checksum)
	return ok
}

// unreadByComponent returns the Secrets and ConfigMaps that have a traced value, and a key that no pod reads.
// The application may read those by name, so any checksum of their component may cover them.
func (r *rewirer) unreadByComponent() map[string][]*dataObject {
	unread := map[string][]*dataObject{}
	for _, d := range r.ordered {
		if manifest.AnyLeaf(d.data, isValue) && len(d.readAs) < len(d.data) {
			component := d.objects[0].Component
			unread[component] = append(unread[component], d)
		}
	}
	return unread
}

// digest covers the object's own data, the Secrets and ConfigMaps that its pods read, and the unread ones.
// It is a stored format: a change to it would restart pods.
func (r *rewirer) digest(o *manifest.Object, unread []*dataObject) string {
	covered := append(slices.Clone(unread), r.byID[podspec.DataID{Kind: o.Kind(), Name: o.Name()}])
	for _, pod := range podspec.Pods(o) {
		for _, found := range pod.Reads(r.keysOf) {
			covered = append(covered, r.byID[found.DataID])
		}
	}
	covered = slices.DeleteFunc(covered, func(d *dataObject) bool { return d == nil })
	slices.SortFunc(covered, func(a, b *dataObject) int { return a.position - b.position })
	hash := sha256.New()
	for _, d := range slices.Compact(covered) {
		d.describe(hash)
	}
	return hex.EncodeToString(hash.Sum(nil))
}

func (d *dataObject) describe(w io.Writer) {
	for _, key := range manifest.SortedKeys(d.data) {
		segments := []recipe.Segment{recipe.Literal(manifest.Get[string](d.data, key))}
		if value := d.value(key); value != nil {
			segments = value.Segments
		}
		_, _ = fmt.Fprintf(w, "%s %q %q ", d.Kind, d.Name, key)
		describeSegments(w, segments)
	}
}

func describeSegments(w io.Writer, segments []recipe.Segment) {
	for _, s := range segments {
		_, _ = fmt.Fprintf(w, "(%q %q %q", s.LiteralText(), s.Field, s.Encodings)
		describeSegments(w, s.Segments)
		_, _ = io.WriteString(w, ")")
	}
}
