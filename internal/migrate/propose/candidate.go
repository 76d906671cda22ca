package propose

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/lanyard-dev/lanyard/internal/base/manifest"
)

// A candidate is a chart value that may be a credential.
type candidate struct {
	// steps lead to it within the chart's values. They are map keys and list indexes.
	steps []any
	// label is set where no key names the value. It is the name of a variable, a flag or a setting within text.
	label string
	// before and after are set where it is a part of a longer text, and are the words around it.
	before, after string
	// field is the name of the config field that would take its place.
	field string
	// value is the user's if given is set, and otherwise the chart's default.
	value string
	given bool
	// certain says that its name leaves no doubt, so that its value is never written out.
	certain bool

	role role
	// encoded says that the chart wants it in base64.
	encoded bool
	// model is a value that the chart would have made up for it.
	model string
}

// A role is what becomes of a candidate.
type role int

const (
	// plain stays a value of the chart, and gets no field.
	plain role = iota
	// omitted is a user's credential that reaches nothing, or cannot be delivered.
	omitted
	// required is a field that refers to the user's Secret.
	required
	// generated is a field whose value Lanyard generates by default.
	generated
	// optional is a field that the chart gets only when it is set.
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
	if c.label != "" {
		fmt.Fprintf(&path, " (%s)", c.label)
	}
	return strings.TrimPrefix(path.String(), ".")
}

// name is its label, or else its last key, as words.
func (c *candidate) name() string {
	for _, step := range slices.Backward(c.steps) {
		if key, isKey := step.(string); isKey {
			return words(cmp.Or(c.label, key))
		}
	}
	return ""
}

// namesAKey is true of `secretKey: admin-password`, which more likely says where a credential is.
func (c *candidate) namesAKey() bool {
	if !strings.HasSuffix(c.name(), "key") || !joinedWords.MatchString(c.value) {
		return false
	}
	value := words(c.value)
	return certainName.MatchString(value) || possibleName.MatchString(value) || harmlessName.MatchString(value)
}

func (c *candidate) isInList() bool {
	return slices.ContainsFunc(c.steps, func(step any) bool {
		_, isIndex := step.(int)
		return isIndex
	})
}

var (
	wordStart = regexp.MustCompile(`([a-z0-9])([A-Z])`)
	notInWord = regexp.MustCompile(`[^a-z0-9]+`)

	// These match a key as lowercase words, joined by spaces.
	certainName = regexp.MustCompile(`(password|passwd|passphrase|\bpass|\bpwd?|docker ?config ?json|token|` +
		`(client|shared|cookie|session|signing|webhook|jwt|access) secret|` +
		`(secret|private|api|encryption|signing|license) ?key( base)?)s?$`)
	possibleName = regexp.MustCompile(`(secret|\bkey|salt|\bdsn|credential|api url|webhook url|connection string)s?$`)
	secretPlace  = regexp.MustCompile(`secret|credential|secure`)
	harmlessName = regexp.MustCompile(`\b(name|namespace|type|kind|user|username|login|host|hostname|port|region|bucket|endpoint|id|` +
		`path|file|dir|class|mode|provider|policy|repository|registry|tag|cert|crt|ca|public key|image|enabled|url|email)s?$`)
	harmlessPath = regexp.MustCompile(`existing|secret keys\b|key ref|secret ref|value from|env from|image pull secrets|` +
		`annotations|labels|tolerations|affinity|selector|volume|topology`)
	quantityName = regexp.MustCompile(`^(max|min|num)\b`)

	// These match a value.
	urlWithLogin = regexp.MustCompile(`^\w[\w+.-]*://[^/\s:@]*:[^/\s@$]+@`)
	joinedWords  = regexp.MustCompile(`^[A-Za-z]+([-_.][A-Za-z]+)*$`)
	// notAValue is a switch, a template, a variable that the application expands, or a file's path.
	notAValue = regexp.MustCompile(`^((?i:true|false|yes|no|on|off|null)|\$\w*\{[^{}]+\}|\$\(\w+\)|\$[A-Z0-9]+_[A-Z0-9_]+|` +
		`/(etc|var|run|opt|mnt|tmp)/\S+|/\S+\.[a-z]+)$|(?s)\{\{.*\}\}`)
	// These find a credential within text. The groups are what comes before it, its name, and the value.
	settingInText = regexp.MustCompile(`(?i)(([\w.-]*(?:pass\w*|pwd|secret|token|key))["']?[ \t]*(?:=>|[=:])[ \t]*)` +
		`("[^"\n]+"|'[^'\n]+'|[^\s"'|>\[{][^\s"',;&]*)`)
	loginInText = regexp.MustCompile(`(://([^/\s:@]*):)([^/\s@]+@)`)
)

// words spells a key or a path as lowercase words, so that adminPassword and ADMIN_PASSWORD read alike.
func words(text string) string {
	spaced := strings.ToLower(wordStart.ReplaceAllString(text, "$1 $2"))
	return strings.TrimSpace(notInWord.ReplaceAllString(spaced, " "))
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
	f.walk(values, schema, nil, "")
	nameFields(f.candidates)
	return f.candidates
}

func (f *finder) walk(value, schema any, steps []any, label string) {
	switch value := value.(type) {
	case map[string]any:
		for _, key := range manifest.SortedKeys(value) {
			next := append(slices.Clip(steps), key)
			// Helm copies the globals into each subchart.
			isCopy := key == "global" && len(steps) > 0 && manifest.At(f.given, next) == nil
			if !isCopy {
				f.walk(value[key], manifest.Get[any](schema, "properties", key), next, variableName(value, key))
			}
		}
	case []any:
		for i, item := range value {
			f.walk(item, manifest.Get[any](schema, "items"), append(slices.Clip(steps), i), flagBefore(value, i))
		}
	case bool:
	default:
		c := &candidate{steps: steps, label: label}
		if value != nil {
			c.value = fmt.Sprint(value)
		}
		c.given = c.value != "" && manifest.At(f.given, steps) != nil
		c.certain = c.isCertain(schema)
		if c.isLikely(value) {
			f.candidates = append(f.candidates, c)
		} else if c.given {
			f.searchText(c)
		}
	}
}

// variableName returns the name that goes with the value in an entry of a list such as extraEnv.
func variableName(entry map[string]any, key string) string {
	if key != "value" {
		return ""
	}
	return cmp.Or(manifest.Get[string](entry, "name"), manifest.Get[string](entry, "key"))
}

// flagBefore returns the flag whose argument is list[i], or "".
func flagBefore(list []any, i int) string {
	if i == 0 || strings.HasPrefix(manifest.Get[string](list[i]), "-") {
		return ""
	}
	if flag := manifest.Get[string](list[i-1]); strings.HasPrefix(flag, "-") && !strings.ContainsAny(flag, "= ") {
		return flag
	}
	return ""
}

// isCertain reports whether the schema, the name or the user's value shows the candidate to be a credential.
func (c *candidate) isCertain(schema any) bool {
	isMarked := manifest.Get[bool](schema, "writeOnly") || manifest.Get[string](schema, "format") == "password"
	showsCredential := urlWithLogin.MatchString(c.value) || strings.Contains(c.value, "PRIVATE KEY-----")
	return isMarked || certainName.MatchString(c.name()) || c.given && showsCredential
}

// isLikely reports whether the candidate is worth a trial.
func (c *candidate) isLikely(value any) bool {
	name := c.name()
	path := words(c.path())
	if harmlessPath.MatchString(path) || quantityName.MatchString(name) || notAValue.MatchString(c.value) {
		return false
	}
	_, isText := value.(string)
	// A default within a list cannot be overridden by itself.
	isReplaceable := c.given || !c.isInList() && (isText || value == nil)
	inSecretPlace := c.given && isText && secretPlace.MatchString(path) && !harmlessName.MatchString(name)
	return isReplaceable && (c.certain || possibleName.MatchString(name) || inSecretPlace)
}

// searchText finds the credentials in an argument, or in a file that the user has pasted into a value.
func (f *finder) searchText(text *candidate) {
	for _, match := range settingInText.FindAllStringSubmatch(text.value, -1) {
		lead, label, quoted := match[1], match[2], match[3]
		value := strings.Trim(quoted, `"'`)
		openingQuote, closingQuote, _ := strings.Cut(quoted, value)
		if name := words(label); value != "" && certainName.MatchString(name) && !quantityName.MatchString(name) {
			f.addPart(&candidate{steps: text.steps, label: label, before: lead + openingQuote, value: value, after: closingQuote})
		}
	}
	for _, match := range loginInText.FindAllStringSubmatch(text.value, -1) {
		lead, user, password := match[1], match[2], strings.TrimSuffix(match[3], "@")
		f.addPart(&candidate{steps: text.steps, label: strings.TrimSpace(user + " password"), before: lead, value: password, after: "@"})
	}
}

// addPart adds a credential that was found within the user's text, unless it is harmless or has been added.
func (f *finder) addPart(part *candidate) {
	isHarmless := notAValue.MatchString(part.value) || strings.Contains(part.value, "{{") || harmlessPath.MatchString(words(part.path()))
	isKnown := slices.ContainsFunc(f.candidates, func(other *candidate) bool {
		return other.path() == part.path() && other.before+other.value == part.before+part.value
	})
	if isHarmless || isKnown {
		return
	}
	part.given = true
	part.certain = true
	f.candidates = append(f.candidates, part)
}

var listPosition = regexp.MustCompile(`\[\d+\](\.value)? `)

// nameFields gives each candidate a field name of its own: the words of its path, in camel case.
func nameFields(candidates []*candidate) {
	taken := map[string]bool{}
	for _, c := range candidates {
		path := c.path()
		if c.label != "" {
			path = listPosition.ReplaceAllString(path, " ")
		}
		for i, word := range strings.Fields(words(path)) {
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
