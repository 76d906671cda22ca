package bind

import (
	"encoding/json"
	"maps"
	"slices"
	"unicode/utf8"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/input/sourcekind"
)

// A form may replace some parts of a credential. The others are not copied into the draft, since they
// may be rotated before it is deployed. They are read from the credential's Secret each time that the draft is.

const dockerConfigPart = "dockerconfigjson"

// enteredParts has nil for a part that is removed.
type enteredParts map[string]*string

// parts returns nil unless the held value is a text, or texts by part.
func (h Held) parts(f *config.Field) enteredParts {
	var (
		parts enteredParts
		whole string
	)
	body := []byte(h.Body.Reveal())
	isText := json.Unmarshal(body, &whole) == nil
	switch {
	case h.Key != string(config.SourceValue):
		return nil
	case isText && f.Type == config.TypeBasicAuth:
		return enteredParts{"password": &whole}
	case isText && len(f.PartNames()) == 0:
		return enteredParts{sourcekind.WholeValue: &whole}
	case len(f.PartNames()) == 0 || json.Unmarshal(body, &parts) != nil:
		return nil
	}
	return parts
}

// lacking returns the parts that h leaves to an earlier value.
func (h Held) lacking(f *config.Field) []string {
	parts := h.parts(f)
	if parts == nil || parts[dockerConfigPart] != nil && f.Type == config.TypeRegistry {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(f.PartNames()), func(part string) bool {
		_, isGiven := parts[part]
		isOtherForm := f.Type == config.TypeRegistry && part == dockerConfigPart
		return isGiven || isOtherForm || part == "username" && h.Username != ""
	})
}

// over returns an entered value that takes the parts which it lacks from an earlier one.
// A certificate that is whole without its CA keeps the earlier CA only if keepsAll is set.
func (h Held) over(f *config.Field, earlier Held, keepsAll bool) Held {
	parts := h.parts(f)
	lacking := h.lacking(f)
	isWhole := len(lacking) == 0 || !keepsAll && f.Type == config.TypeTLS && slices.Equal(lacking, []string{"ca"})
	switch {
	case parts == nil || len(f.PartNames()) == 0:
		return h
	case isWhole || earlier.Key == "":
	case earlier.Entered:
		for part, text := range earlier.parts(f) {
			if slices.Contains(lacking, part) {
				parts[part] = text
			}
		}
		h.IsPartial = earlier.IsPartial
		h.Rest = earlier.Rest
		h.RestValues = earlier.RestValues
	default:
		h.IsPartial = true
		h.Rest = &earlier
	}
	if !h.IsPartial {
		maps.DeleteFunc(parts, func(_ string, text *string) bool { return text == nil })
	}
	h.Body = config.NewSensitive(jsonText(parts))
	h.lacks = h.lacking(f)
	return h
}

// withUsername returns a held value that has another fixed username, or none.
// The username is in the Secret too, so a deployed value has to be written again.
func (h Held) withUsername(f *config.Field, username string) Held {
	if f.Type != config.TypeBasicAuth || h.Username == username && !h.Entered {
		h.lacks = h.lacking(f)
		return h
	}
	changed := Entered("{}")
	changed.Username = username
	return changed.over(f, h, true)
}

// whole returns the JSON of a partial value with the parts that it keeps.
func (h Held) whole() string {
	parts := enteredParts{}
	_ = json.Unmarshal([]byte(h.Body.Reveal()), &parts) // over wrote it.
	for _, part := range h.lacks {
		kept, has := h.RestValues[part]
		// A fixed username that was cleared must not come back from the Secret.
		isCleared := part == "username" && h.Rest != nil && h.Rest.Username != ""
		// JSON would change bytes that are not text. Such a part is reported as lacking.
		if has && !isCleared && utf8.ValidString(kept.Reveal()) {
			parts[part] = new(kept.Reveal())
		}
	}
	maps.DeleteFunc(parts, func(_ string, text *string) bool { return text == nil })
	return jsonText(parts)
}
