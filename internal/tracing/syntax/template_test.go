package syntax_test

import (
	"strings"
	"testing"

	"github.com/lanyard-dev/lanyard/internal/base/recipe"
	"github.com/lanyard-dev/lanyard/internal/tracing/syntax"
)

const awkward = `p@s:/"o'r$$d\ #&<é$(HOME)+%`

func credential() recipe.Segment {
	return recipe.Segment{Field: "config.password", Secret: "db", Key: "password"}
}

func chartMade() recipe.Segment { return recipe.Segment{Secret: "drawn", Key: "0"} }

// template puts s at each VALUE in text, and a chart-made value at each MADE.
func template(text string, s recipe.Segment) []recipe.Segment {
	var segments []recipe.Segment
	for i, piece := range strings.Split(text, "VALUE") {
		if i > 0 {
			segments = append(segments, s)
		}
		for j, literal := range strings.Split(piece, "MADE") {
			if j > 0 {
				segments = append(segments, chartMade())
			}
			segments = append(segments, recipe.Literal(literal))
		}
	}
	return recipe.Merge(segments)
}

func named(name string) syntax.Hint { return syntax.Hint{Names: []string{name}} }

func forced(name syntax.Name) syntax.Hint { return syntax.Hint{Syntax: name} }

func evaluate(segments []recipe.Segment, value string) (string, error) {
	result, err := recipe.Evaluate(segments, func(source recipe.Segment) ([]byte, error) {
		if source.Field == "" {
			return []byte(`made\n`), nil
		}
		return []byte(value), nil
	}, nil)
	return string(result), err
}

func place(t *testing.T, text string, hint syntax.Hint) []recipe.Segment {
	t.Helper()
	placed := syntax.Place(template(text, credential()), hint)
	if err := recipe.Validate(placed); err != nil {
		t.Fatalf("placing in %q: %v", text, err)
	}
	return placed
}

// describe is the inverse of template: it shows a segment as <VALUE|encoding|…>.
func describe(segments []recipe.Segment) string {
	var text strings.Builder
	for _, s := range segments {
		content := "VALUE"
		switch {
		case s.IsLiteral():
			content = s.LiteralText()
		case len(s.Segments) > 0:
			content = describe(s.Segments)
		case s.Field == "":
			content = "MADE"
		}
		for _, e := range s.Encodings {
			content += "|" + string(e)
		}
		if len(s.Encodings) > 0 {
			content = "<" + content + ">"
		}
		text.WriteString(content)
	}
	return text.String()
}
