package store

import (
	"encoding/base64"
	"encoding/json"
	"strings"
	"unicode/utf8"

	"github.com/lanyard-dev/lanyard/config"
)

// binarySuffix follows the key of a value that JSON cannot hold. No key of a Secret has a colon, so it cannot be mistaken.
// It is a stored format.
const binarySuffix = ":base64"

// A document is values as Vault and Azure hold them: one JSON object. It is never printed.
type document map[string]json.RawMessage

func quote(text string) json.RawMessage {
	var quoted strings.Builder
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // Any string can be encoded.
	return json.RawMessage(strings.TrimSpace(quoted.String()))
}

func documentOf(r *record) document {
	d := document{}
	for key, value := range r.values {
		switch text := value.Reveal(); {
		case r.notText[key]:
			d[key] = json.RawMessage(text)
		case utf8.ValidString(text):
			d[key] = quote(text)
		default:
			d[key+binarySuffix] = quote(base64.StdEncoding.EncodeToString([]byte(text)))
		}
	}
	return d
}

// fill sets a record's values. A number, a boolean, a list or an object becomes its JSON text.
func (d document) fill(r *record) {
	r.values = Values{}
	r.notText = map[string]bool{}
	for key, raw := range d {
		var text string
		if raw[0] != '"' || json.Unmarshal(raw, &text) != nil {
			r.values[key] = config.NewSensitive(string(raw))
			r.notText[key] = true
			continue
		}
		plainKey, isMarkedBinary := strings.CutSuffix(key, binarySuffix)
		if isMarkedBinary && d[plainKey] == nil {
			if decoded, err := base64.StdEncoding.DecodeString(text); err == nil && !utf8.Valid(decoded) {
				r.values[plainKey] = config.NewSensitive(string(decoded))
				continue
			}
		}
		r.values[key] = config.NewSensitive(text)
	}
}

func (d document) String() string { return "[redacted]" }

func (d document) text() string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(d) // Each member was quoted here, or was parsed before.
	return strings.TrimSpace(text.String())
}
