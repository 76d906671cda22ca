package console

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/lanyard-dev/lanyard"
	"github.com/lanyard-dev/lanyard/config"
)

type applicationReply struct {
	Installation   lanyard.Target `json:"installation"`
	Title          string         `json:"title"`
	Version        string         `json:"version"`
	Help           string         `json:"help,omitempty" jsonschema_description:"Sanitised HTML."`
	Fields         []field        `json:"fields"`
	ReleaseNotes   string         `json:"releaseNotes,omitempty" jsonschema_description:"Sanitised HTML."`
	HasIcon        bool           `json:"hasIcon,omitempty"`
	AllowsRollback bool           `json:"allowsRollback"`
}

// A field is a config.Field as a form needs it. Its constraints stay on the server, which alone judges a value.
type field struct {
	Name       string      `json:"name,omitempty"`
	Type       config.Type `json:"type,omitempty" jsonschema_description:"A group has none."`
	Title      string      `json:"title,omitempty"`
	Help       string      `json:"help,omitempty" jsonschema_description:"Sanitised HTML."`
	Required   bool        `json:"required,omitempty"`
	HasDefault bool        `json:"hasDefault,omitempty"`
	Hidden     bool        `json:"hidden,omitempty"`
	Widget     string      `json:"widget,omitempty"`
	Example    string      `json:"example,omitempty"`
	Choices    []choice    `json:"choices,omitempty"`
	Fields     []field     `json:"fields,omitempty"`
	Item       *field      `json:"item,omitempty"`
	Key        string      `json:"key,omitempty"`
	Parts      []string    `json:"parts,omitempty"`
	Immutable  bool        `json:"immutable,omitempty"`

	Sources       []config.SourceKind `json:"sources,omitempty"`
	DefaultSource config.SourceKind   `json:"defaultSource,omitempty"`
}

type choice struct {
	Value string `json:"value"`
	Title string `json:"title"`
}

func (c *Console) application(r *request, _ none) (applicationReply, error) {
	draft, err := c.draft(r)
	if err != nil {
		return applicationReply{}, err
	}
	app := draft.Application()
	_, hasIcon := iconIn(draft.Icon())
	return applicationReply{
		Installation:   c.Target,
		Title:          cmp.Or(app.Title, app.Name),
		Version:        app.Version,
		Help:           c.markdown().html(app.Description),
		Fields:         c.describeAll(app.Config),
		ReleaseNotes:   c.markdown().html(app.ReleaseNotes),
		HasIcon:        hasIcon,
		AllowsRollback: app.Upgrade.AllowsRollback(),
	}, nil
}

func (c *Console) describeAll(fields config.Fields) []field {
	described := make([]field, len(fields))
	for i, f := range fields {
		described[i] = c.describe(f)
	}
	return described
}

func (c *Console) describe(f *config.Field) field {
	described := field{
		Name:       f.Name,
		Type:       f.Type,
		Title:      cmp.Or(f.Title, titleOf(f.Name)),
		Help:       c.markdown().html(f.Description),
		Required:   f.Required && f.Default == nil,
		HasDefault: f.Default != nil,
		Hidden:     f.Hidden,
		Widget:     f.Widget,
		Choices:    choicesOf(f),
		Fields:     c.describeAll(f.Fields),
		Key:        f.Key,
		Parts:      f.PartNames(),
		Immutable:  f.Immutable,
	}
	switch {
	case f.Type == config.TypeArray || f.Type == config.TypeMap:
		described.Item = new(c.describe(f.Item()))
	case f.IsCredential():
		// fromEnv and fromFile would read the machine that serves the console.
		described.Sources = slices.DeleteFunc(f.AllowedSources(), func(kind config.SourceKind) bool {
			return kind.IsInline() && kind != config.SourceValue
		})
		for _, kind := range f.AllowedSources() {
			if f.Default.Get(string(kind)) != nil {
				described.DefaultSource = kind
			}
		}
	case len(f.Examples) > 0:
		described.Example = f.Examples[0].Text()
	}
	return described
}

func choicesOf(f *config.Field) []choice {
	var choices []choice
	for i, value := range f.Enum {
		// The titles are a list in the order of enum, or a map by value.
		key := value.Text()
		if len(f.EnumTitles.Items()) > 0 {
			key = strconv.Itoa(i)
		}
		title := cmp.Or(f.EnumTitles.Get(key).Text(), value.Text())
		choices = append(choices, choice{Value: value.Text(), Title: title})
	}
	return choices
}

// titleOf makes a title of a name: clientId gives "Client ID".
func titleOf(name string) string {
	var spaced []rune
	previous := ' '
	for _, letter := range strings.ReplaceAll(name, "_", " ") {
		if unicode.IsUpper(letter) && unicode.IsLower(previous) {
			spaced = append(spaced, ' ')
		}
		spaced = append(spaced, letter)
		previous = letter
	}
	words := strings.Fields(strings.ToLower(string(spaced)))
	acronyms := strings.Fields("api ca cpu dns http https id ip ldap oidc smtp ssh sso tls uri url")
	for i, word := range words {
		if slices.Contains(acronyms, word) {
			words[i] = strings.ToUpper(word)
		} else if i == 0 {
			words[i] = strings.ToUpper(word[:1]) + word[1:]
		}
	}
	return strings.Join(words, " ")
}
