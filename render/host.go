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

// A round is the config as expressions see it with one set of stand-ins.
type round struct {
	table     *marker.Table
	variables map[string]any
	parts     map[string]bind.Part
	markers   map[bind.Part]string
}

func newRounds(bound *bind.Config) [2]*round {
	first, second := marker.NewTable(marker.First), marker.NewTable(marker.Second)
	return [2]*round{
		newRound(bound, first, func(part bind.Part) string { return markerOf(part, first) }),
		newRound(bound, second, func(part bind.Part) string { return markerOf(part, second) }),
	}
}

// varying returns the first round with one field's stand-ins taken from the second.
func (r *run) varying(field string) *round {
	return newRound(r.config, r.rounds[marker.First].table, func(part bind.Part) string {
		if part.Path == field {
			return r.rounds[marker.Second].markers[part]
		}
		return r.rounds[marker.First].markers[part]
	})
}

func newRound(bound *bind.Config, table *marker.Table, marker func(bind.Part) string) *round {
	r := &round{table: table, parts: map[string]bind.Part{}, markers: map[bind.Part]string{}}
	r.variables = bound.Variables(func(part bind.Part) string {
		text := marker(part)
		r.parts[text], r.markers[part] = part, text
		return text
	})
	return r
}

func markerOf(part bind.Part, table *marker.Table) string {
	meaning := recipe.Segment{Field: part.Path, Secret: marker.Account}
	if part.Account == "" {
		meaning = part.Segment()
	}
	return table.Add(part.Path+"\x00"+part.Name, meaning)
}

// A host serves the expressions of one render of one component.
type host struct {
	*round
	config *bind.Config
	// withAccounts lets account-backed credentials through as markers. Otherwise they are absent.
	withAccounts bool

	mutex sync.Mutex
	// given are the texts with stand-ins that the component was given.
	given      []string
	sawAccount bool
}

func (h *host) Describe(standIn string) (expr.Part, bool) {
	part, ok := h.parts[standIn]
	if !ok {
		return expr.Part{}, false
	}
	described := part.Describe()
	if part.Account != "" {
		// A pod that would have named the Secret would have read the credential.
		described.Secret, described.Key = standIn, standIn
	}
	return described, true
}

func (h *host) Encode(text string, encoding recipe.Encoding) string {
	return h.table.Encode(text, encoding)
}

func (h *host) Admit(before, text string, reads []expr.Read) (string, error) {
	if h.config.IsRisky(reads) {
		text = h.carry(before, text, reads)
	}
	sources := recipe.Sources(h.table.Split(text))
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if i := slices.IndexFunc(sources, func(s recipe.Segment) bool { return s.Secret == marker.Account }); i >= 0 {
		if h.sawAccount = true; !h.withAccounts {
			return "", &expr.AbsentError{Field: sources[i].Field}
		}
	}
	if h.table.Holds(text) && !slices.Contains(h.given, text) {
		h.given = append(h.given, text)
	}
	return text, nil
}

var standInLike = regexp.MustCompile(`[\w+/=$.]{32,}`)

// carry replaces an operator's text by a marker where a template could run it, or could let it add YAML.
func (h *host) carry(before, text string, reads []expr.Read) string {
	field := reads[max(slices.IndexFunc(reads, func(r expr.Read) bool { return h.config.IsRisky([]expr.Read{r}) }), 0)].Path
	var carried strings.Builder
	piece := func(literal string) {
		joinsBraces := strings.HasSuffix(literal, "{") || strings.HasSuffix(before, "{") && strings.HasPrefix(literal, "{")
		if joinsBraces || strings.Contains(literal, "{{") || strings.ContainsAny(literal, bind.LineBreaks) {
			literal = h.table.Add("text\x00"+field+"\x00"+literal, recipe.Segment{Field: field, Secret: marker.Text, Key: literal})
		}
		carried.WriteString(literal)
	}
	done := 0
	for _, span := range standInLike.FindAllStringIndex(text, -1) {
		if word := text[span[0]:span[1]]; h.table.Holds(word) {
			piece(text[done:span[0]])
			carried.WriteString(word)
			done = span[1]
		}
	}
	piece(text[done:])
	return carried.String()
}
