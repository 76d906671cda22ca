package sourcekind

import (
	"slices"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/input/yamldoc"
)

// namesOwnSecret reports whether a stored source is one that an inline value of this very field could have left.
// A file may have such a source: an export writes one where a secretRef would render other objects.
func (r *reader) namesOwnSecret(stored *config.Node) bool {
	kind := config.SourceKind(stored.Get("kind").Text())
	if !kind.IsInline() || !slices.Contains(r.Field.AllowedSources(), kind) || stored.Get("secret").Text() != r.ownName(names.Inline) {
		return false
	}
	isBeside := func(entry yamldoc.Entry) bool { return entry.Key != StoredKey && entry.Key != "username" }
	if slices.ContainsFunc(r.in.Setting.Entries(), isBeside) {
		return false
	}
	var parts []string
	for _, entry := range stored.Get("keys").Entries() {
		if !slices.Contains(PartsOf(r.Field), entry.Key) || entry.Value.Text() != DefaultKey(r.Field, entry.Key) {
			return false
		}
		parts = append(parts, entry.Key)
	}
	isMissing := func(part string) bool { return !slices.Contains(parts, part) }
	return !slices.ContainsFunc(r.neededParts(parts), isMissing)
}
