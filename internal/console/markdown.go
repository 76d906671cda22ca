package console

import (
	"bytes"
	"html"
	"reflect"
	"slices"

	"github.com/microcosm-cc/bluemonday"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/util"
)

// markdown turns a vendor's help text into safe HTML. That is the only HTML which the pages do not write themselves.
type markdown struct {
	renderer  goldmark.Markdown
	sanitiser *bluemonday.Policy
}

// newMarkdown allows no images, which would be requests from an air gap, and no attribute but a link's address.
func newMarkdown() *markdown {
	policy := bluemonday.NewPolicy()
	policy.AllowElements("p", "br", "em", "strong", "code", "pre", "ul", "ol", "li", "blockquote")
	policy.AllowAttrs("href").OnElements("a")
	policy.AllowURLSchemes("http", "https", "mailto")
	policy.RequireParseableURLs(true).RequireNoReferrerOnLinks(true).AddTargetBlankToFullyQualifiedLinks(true)
	return &markdown{renderer: goldmark.New(goldmark.WithParser(parserWithoutHTML())), sanitiser: policy}
}

func (m *markdown) html(text string) string {
	var rendered bytes.Buffer
	if err := m.renderer.Convert([]byte(text), &rendered); err != nil {
		return html.EscapeString(text)
	}
	return m.sanitiser.Sanitize(rendered.String())
}

// parserWithoutHTML treats HTML as text. The default parser would take the <host> in "https://<host>" for a tag, and drop it.
func parserWithoutHTML() parser.Parser {
	without := func(all []util.PrioritizedValue, unwanted any) []util.PrioritizedValue {
		return slices.DeleteFunc(all, func(p util.PrioritizedValue) bool { return reflect.TypeOf(p.Value) == reflect.TypeOf(unwanted) })
	}
	return parser.NewParser(
		parser.WithBlockParsers(without(parser.DefaultBlockParsers(), parser.NewHTMLBlockParser())...),
		parser.WithInlineParsers(without(parser.DefaultInlineParsers(), parser.NewRawHTMLParser())...),
		parser.WithParagraphTransformers(parser.DefaultParagraphTransformers()...),
	)
}
