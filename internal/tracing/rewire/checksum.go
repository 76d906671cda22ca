package rewire

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"slices"

	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/podspec"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
	"github.com/lanyard-dev/lanyard/internal/tracing/trace"
)

// stampChecksums replaces each checksum by a digest of the configuration that
// it may have covered, in which a credential counts only by its field's name.
func (r *rewirer) stampChecksums() {
	unread := map[string][]*holder{}
	for _, h := range r.ordered {
		if component := h.objects[0].Component; manifest.AnyLeaf(h.data, isValue) && len(h.files) < len(h.data) {
			unread[component] = append(unread[component], h)
		}
	}
	for _, o := range r.Objects {
		if !manifest.AnyLeaf(o.Content, func(leaf any) bool { _, ok := leaf.(*trace.Checksum); return ok }) {
			continue
		}
		digest := r.digest(o, unread[o.Component])
		manifest.Rewrite(o.Content, nil, func(leaf any, path manifest.Path) any {
			checksum, ok := leaf.(*trace.Checksum)
			switch {
			case !ok:
				return leaf
			case path.FromEnd(1) == "labels":
				return digest[:min(checksum.Length, 63)]
			}
			return digest
		})
	}
}

// digest covers the holders that the object's pods read, and those of its component that no pod reads.
func (r *rewirer) digest(o *manifest.Object, unread []*holder) string {
	covered := append(slices.Clone(unread), r.holders[podspec.Holder{Kind: o.Kind(), Name: o.Name()}])
	for _, pod := range podspec.Pods(o) {
		for _, found := range pod.Reads(r.keysOf) {
			covered = append(covered, r.holders[found.Holder])
		}
	}
	covered = slices.DeleteFunc(covered, func(h *holder) bool { return h == nil })
	slices.SortFunc(covered, func(a, b *holder) int { return a.position - b.position })
	hash := sha256.New()
	for _, h := range slices.Compact(covered) {
		h.describe(hash)
	}
	return hex.EncodeToString(hash.Sum(nil))
}

func (h *holder) describe(w io.Writer) {
	for _, key := range manifest.SortedKeys(h.data) {
		segments := []recipe.Segment{recipe.Literal(manifest.Get[string](h.data, key))}
		if value := h.value(key); value != nil {
			segments = value.Segments
		}
		_, _ = fmt.Fprintf(w, "%s %q %q ", h.Kind, h.Name, key)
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
