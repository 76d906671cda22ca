package render

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/lanyard-dev/lanyard/internal/base/recipe"
	"github.com/lanyard-dev/lanyard/internal/input/bind"
	"github.com/lanyard-dev/lanyard/internal/input/expr"
	"github.com/lanyard-dev/lanyard/internal/tracing/marker"
)

// A round is the config as expressions see it with one set of markers.
type round struct {
	table     *marker.Table
	variables map[string]any
	parts     map[string]bind.Part
	markers   map[bind.Part]string
}

func newRounds(bound *bind.Config) [2]*round {
	first := marker.NewTable(marker.First)
	second := marker.NewTable(marker.Second)
	return [2]*round{
		newRound(bound, first, func(part bind.Part) string { return addMarker(first, part) }),
		newRound(bound, second, func(part bind.Part) string { return addMarker(second, part) }),
	}
}

func (r *run) tables() [2]*marker.Table {
	return [2]*marker.Table{r.rounds[marker.First].table, r.rounds[marker.Second].table}
}

// varying returns the first round with one field's markers taken from the second.
func (r *run) varying(field string) *round {
	return newRound(r.config, r.rounds[marker.First].table, func(part bind.Part) string {
		if part.Path == field {
			return r.rounds[marker.Second].markers[part]
		}
		return r.rounds[marker.First].markers[part]
	})
}

func newRound(bound *bind.Config, table *marker.Table, markerOf func(bind.Part) string) *round {
	r := &round{table: table, parts: map[string]bind.Part{}, markers: map[bind.Part]string{}}
	r.variables = bound.Variables(func(part bind.Part) string {
		text := markerOf(part)
		r.parts[text] = part
		r.markers[part] = text
		return text
	})
	return r
}

func addMarker(table *marker.Table, part bind.Part) string {
	meaning := recipe.Segment{Field: part.Path, Secret: marker.Account}
	if part.Account == "" {
		meaning = part.Segment()
	}
	return table.Add(part.Path+"\x00"+part.Name, meaning)
}

// A host is the expr.Host of one render of one component.
type host struct {
	*round
	config *bind.Config
	// withAccounts lets credentials that are service accounts through as markers. Otherwise they are absent.
	withAccounts bool

	mutex sync.Mutex
	// markedTexts are the texts with markers that expressions have passed to the component.
	markedTexts []string
	// sawAccount says that an expression has yielded a credential that is a service account.
	sawAccount bool
}

func (h *host) Describe(text string) (expr.Part, bool) {
	part, ok := h.parts[text]
	if !ok {
		return expr.Part{}, false
	}
	described := part.Describe()
	if part.Account != "" {
		// A service account has no Secret. With the marker for a name, the survey finds the pods that would have read one.
		described.Secret = text
		described.Key = text
	}
	return described, true
}

func (h *host) Encode(text string, encoding recipe.Encoding) string {
	return h.table.Encode(text, encoding)
}

func (h *host) Admit(before, text string, reads []expr.Read) (string, error) {
	if i := slices.IndexFunc(reads, func(read expr.Read) bool { return h.config.IsRisky([]expr.Read{read}) }); i >= 0 {
		text = h.markRiskyText(before, text, reads[i].Path)
	}
	sources := recipe.Sources(h.table.Split(text))
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if i := slices.IndexFunc(sources, func(s recipe.Segment) bool { return s.Secret == marker.Account }); i >= 0 {
		h.sawAccount = true
		if !h.withAccounts {
			return "", &expr.AbsentError{Field: sources[i].Field}
		}
	}
	if h.table.Holds(text) && !slices.Contains(h.markedTexts, text) {
		h.markedTexts = append(h.markedTexts, text)
	}
	return text, nil
}

// longWord matches whatever could be a marker, plain or encoded.
var longWord = regexp.MustCompile(`[\w+/=$.]{32,}`)

// markRiskyText replaces an operator's text by a marker where a template could run it, or could let it add YAML.
// The markers that the text already has stay as they are. before is what precedes the text in its string.
func (h *host) markRiskyText(before, text, field string) string {
	var marked strings.Builder
	write := func(literal string) {
		mayJoinBraces := strings.HasSuffix(literal, "{") || strings.HasSuffix(before, "{") && strings.HasPrefix(literal, "{")
		if mayJoinBraces || strings.Contains(literal, "{{") || strings.ContainsAny(literal, bind.LineBreaks) {
			literal = h.table.Add("text\x00"+field+"\x00"+literal, recipe.Segment{Field: field, Secret: marker.Text, Key: literal})
		}
		marked.WriteString(literal)
	}
	done := 0
	for _, span := range longWord.FindAllStringIndex(text, -1) {
		if word := text[span[0]:span[1]]; h.table.Holds(word) {
			write(text[done:span[0]])
			marked.WriteString(word)
			done = span[1]
		}
	}
	write(text[done:])
	return marked.String()
}

// verbatimScope evaluates expressions whose results no template will see, as in a patch or a connection.
func (r *run) verbatimScope() expr.Scope {
	scope := r.newPass(r.rounds[marker.First], false).scope
	scope.Host = verbatimHost{Host: scope.Host}
	return scope
}

// A verbatimHost lets an operator's text through as it is.
type verbatimHost struct{ expr.Host }

func (h verbatimHost) Admit(before, text string, _ []expr.Read) (string, error) {
	return h.Host.Admit(before, text, nil)
}
