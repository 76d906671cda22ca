package propose

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/lanyard-dev/lanyard/internal/manifest"
)

// A candidate is a chart value that may be a credential.
type candidate struct {
	// steps are map keys and list indexes.
	steps []any
	field string
	// value is the user's if given is set, and otherwise the chart's default.
	value string
	given bool
	// certain says that its name leaves no doubt, so that its value is never written out.
	certain bool

	role role
	// encoded says that the chart wants it in base64.
	encoded bool
}

// A role is what becomes of a candidate.
type role int

const (
	plain role = iota
	// omitted is a user's credential that reaches nothing, or cannot be delivered.
	omitted
	required
	generated
	optional
)

func (c *candidate) path() string {
	var path strings.Builder
	for _, step := range c.steps {
		if index, ok := step.(int); ok {
			fmt.Fprintf(&path, "[%d]", index)
		} else {
			fmt.Fprintf(&path, ".%s", step)
		}
	}
	return strings.TrimPrefix(path.String(), ".")
}

var (
	wordStart = regexp.MustCompile(`([a-z0-9])([A-Z])`)
	notInWord = regexp.MustCompile(`[^a-z0-9]+`)

	// These match a key as lowercase words, joined by spaces.
	certainName  = regexp.MustCompile(`(password|passwd|passphrase|\bpass|\bpwd|token|(client|shared|cookie|session|signing|webhook|jwt|access) secret|(secret|private|api|encryption|signing|license) ?key( base)?)s?$`)
	possibleName = regexp.MustCompile(`(secret|\bkey|salt|\bdsn|credential|api url|webhook url|connection string)s?$`)
	secretPlace  = regexp.MustCompile(`secret|credential|secure`)
	harmlessName = regexp.MustCompile(`\b(name|namespace|type|kind|user|username|login|host|hostname|port|region|bucket|endpoint|id|path|file|dir|class|mode|provider|policy|repository|registry|tag|cert|crt|ca|public key|image|enabled|url|email)s?$`)
	harmlessPath = regexp.MustCompile(`existing|secret keys\b|key ref|secret ref|value from|env from|image pull secrets|annotations|labels|tolerations|affinity|selector|volume|topology`)
	urlWithLogin = regexp.MustCompile(`^\w[\w+.-]*://[^/\s:@]*:[^/\s@$]+@`)
)

func words(text string) string {
	return strings.TrimSpace(notInWord.ReplaceAllString(strings.ToLower(wordStart.ReplaceAllString(text, "$1 $2")), " "))
}

// A finder walks a chart's values, with the defaults filled in.
type finder struct {
	given      map[string]any
	candidates []*candidate
}

func findCandidates(values, given map[string]any, schemaText []byte) []*candidate {
	var schema any
	_ = json.Unmarshal(schemaText, &schema) // Most charts have none, and rendering reports a broken one.
	f := &finder{given: given}
	f.walk(values, schema, nil)
	nameFields(f.candidates)
	return f.candidates
}

func (f *finder) walk(value, schema any, steps []any) {
	switch value := value.(type) {
	case map[string]any:
		for _, key := range manifest.SortedKeys(value) {
			// Helm copies the globals into each subchart.
			if key != "global" || len(steps) == 0 || lookUp(f.given, append(slices.Clip(steps), key)) != nil {
				f.walk(value[key], manifest.Get[any](schema, "properties", key), append(slices.Clip(steps), key))
			}
		}
	case []any:
		for i, item := range value {
			f.walk(item, manifest.Get[any](schema, "items"), append(slices.Clip(steps), i))
		}
	case bool:
	default:
		f.consider(&candidate{steps: steps}, value, schema)
	}
}

func (f *finder) consider(c *candidate, value, schema any) {
	if value != nil {
		c.value = fmt.Sprint(value)
	}
	c.given = c.value != "" && lookUp(f.given, c.steps) != nil
	var key string
	inList := false
	for _, step := range c.steps {
		name, isKey := step.(string)
		if inList = inList || !isKey; isKey {
			key = words(name)
		}
	}
	path := words(c.path())
	marked := manifest.Get[bool](schema, "writeOnly") || manifest.Get[string](schema, "format") == "password"
	c.certain = marked || certainName.MatchString(key) || urlWithLogin.MatchString(c.value)
	_, isText := value.(string)
	inSecretPlace := c.given && isText && secretPlace.MatchString(path) && !harmlessName.MatchString(key)
	// A default within a list cannot be overridden by itself.
	if (c.certain || possibleName.MatchString(key) || inSecretPlace) && !harmlessPath.MatchString(path) && !strings.Contains(c.value, "{{") && (c.given || !inList && (isText || value == nil)) {
		f.candidates = append(f.candidates, c)
	}
}

func lookUp(value any, steps []any) any {
	for _, step := range steps {
		list, _ := value.([]any)
		if index, isIndex := step.(int); !isIndex {
			value = manifest.Get[any](value, step.(string))
		} else if value = nil; index < len(list) {
			value = list[index]
		}
	}
	return value
}

// nameFields joins each path's words in camel case.
func nameFields(candidates []*candidate) {
	taken := map[string]bool{}
	for _, c := range candidates {
		for i, word := range strings.Fields(words(c.path())) {
			if i > 0 {
				word = strings.ToUpper(word[:1]) + word[1:]
			}
			c.field += word
		}
		for c.field == "" || c.field[0] <= '9' || taken[c.field] {
			c.field = "_" + c.field
		}
		taken[c.field] = true
	}
}
