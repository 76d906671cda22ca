package rewire

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/lanyard-dev/lanyard/internal/base/lazy"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
	"github.com/lanyard-dev/lanyard/internal/tracing/syntax"
	"github.com/lanyard-dev/lanyard/internal/tracing/trace"
)

// A text is a variable's value or an argument, in which the kubelet expands $(NAME).
// The kubelet escapes nothing, so a credential that it puts into a URL needs encoding like any other.
type text struct {
	// segments have the credentials of variables in place of their $(NAME).
	segments []recipe.Segment
	// isTraced says that the text itself held a marker.
	isTraced bool
	// namesLostVariable says that it has the $(NAME) of a variable that is no longer there to expand.
	namesLostVariable bool
}

// expansion takes the place of a Secret's name in a segment that is the $(NAME) of a variable with no credential.
// The segment's Key is that $(NAME). It has no field, so it is never encoded.
const expansion = "(expansion)"

func isExpansion(s recipe.Segment) bool { return s.Secret == expansion }

// expansionSyntax matches an escaped dollar sign, or else $(NAME), whose name it captures.
var expansionSyntax = lazy.Regexp(`\$\$|\$\(([^)]*)\)`)

// read reports false for a value that holds nothing to deliver.
func (c *container) read(value any) (t text, ok bool) {
	pieces := []recipe.Segment{recipe.Literal(manifest.Get[string](value))}
	if traced, isTraced := value.(*trace.Value); isTraced && deliverable(traced) {
		pieces = traced.Segments
		t.isTraced = true
	}
	for _, piece := range pieces {
		if piece.IsLiteral() {
			t.appendExpanded(piece.LiteralText(), c.variables)
		} else {
			t.segments = append(t.segments, piece)
		}
	}
	t.segments = recipe.Merge(t.segments)
	return t, t.isTraced || len(recipe.Fields(t.segments)) > 0
}

// appendExpanded appends a literal, with the segments of each defined variable in place of its $(NAME).
func (t *text) appendExpanded(literal string, variables map[string]variable) {
	done := 0
	for _, match := range expansionSyntax().FindAllStringSubmatchIndex(literal, -1) {
		start, end := match[0], match[1]
		if literal[start:end] == "$$" {
			continue
		}
		v, isDefined := variables[literal[match[2]:match[3]]]
		if !isDefined {
			continue
		}
		t.segments = append(t.segments, recipe.Literal(literal[done:start]))
		if v.segments == nil {
			t.segments = append(t.segments, recipe.Segment{Secret: expansion, Key: literal[start:end]})
		} else {
			t.segments = append(t.segments, escaped(v.segments)...)
		}
		t.namesLostVariable = t.namesLostVariable || v.isLost
		done = end
	}
	t.segments = append(t.segments, recipe.Literal(literal[done:]))
}

func escaped(segments []recipe.Segment) []recipe.Segment {
	return replaceInLiterals(segments, "$", "$$")
}

func unescaped(segments []recipe.Segment) []recipe.Segment {
	return replaceInLiterals(segments, "$$", "$")
}

func replaceInLiterals(segments []recipe.Segment, old, replacement string) []recipe.Segment {
	replaced := slices.Clone(segments)
	for i, s := range replaced {
		if s.IsLiteral() {
			replaced[i] = recipe.Literal(strings.ReplaceAll(s.LiteralText(), old, replacement))
		}
	}
	return replaced
}

// encode returns the text with each credential encoded for its place, and reports whether it has to be written anew.
func (t text) encode(hint syntax.Hint) (encoded []recipe.Segment, changed bool) {
	encoded = t.segments
	// A shell would run even a value that is the whole of its script.
	if !isWhole(t.segments) || hint.Syntax == syntax.Shell {
		encoded = syntax.Place(t.segments, hint)
	}
	return encoded, t.isTraced || t.namesLostVariable || !reflect.DeepEqual(encoded, t.segments)
}

// hidesExpansion reports whether a $(NAME) has ended up inside a derived value, where the kubelet would not expand it.
func hidesExpansion(encoded []recipe.Segment) bool {
	return slices.ContainsFunc(encoded, func(s recipe.Segment) bool {
		return slices.ContainsFunc(recipe.Sources(s.Segments), isExpansion)
	})
}

// refused returns what takes the place of a text that hides an expansion.
func (t text) refused() *trace.Value {
	return &trace.Value{Fault: &problem.Problem{
		Field:   strings.Join(recipe.Fields(t.segments), ", "),
		Message: "the value shares a quoted string with a $(VARIABLE), and cannot be encoded apart from it",
		Remedy:  "write the variable's value into the string, or pass the credential in a variable of its own",
	}}
}

// write returns the text with what reference gives for each credential.
func (c *container) write(encoded []recipe.Segment, reference func(recipe.Segment) string) string {
	var out string
	for _, s := range encoded {
		switch {
		case s.IsLiteral():
			out += s.LiteralText()
		case isExpansion(s):
			out += s.Key
		case endsInLoneDollar(out):
			out += "$" + reference(s) // The lone $ would escape the reference.
		default:
			out += reference(s)
		}
	}
	return out
}

func endsInLoneDollar(text string) bool {
	dollars := len(text) - len(strings.TrimRight(text, "$"))
	return dollars%2 == 1
}

// kubeletReference has the kubelet put in the segment's value, from a helper variable.
func (c *container) kubeletReference(s recipe.Segment) string { return "$(" + c.helper(s) + ")" }

// helper adds a variable that holds the segment's value, and returns its name.
func (c *container) helper(s recipe.Segment) string {
	name := helperName(s)
	if !slices.ContainsFunc(c.helpers, func(entry manifest.Map) bool { return entry["name"] == name }) {
		c.helpers = append(c.helpers, readFrom(name, c.deliver([]recipe.Segment{s}, c.subject(), name)))
	}
	return name
}

var notInVariable = lazy.Regexp(`[^A-Z0-9]+`)

// helperName is a stored format: a change to it would restart pods.
func helperName(s recipe.Segment) string {
	label := "VALUE"
	if fields := recipe.Fields([]recipe.Segment{s}); len(fields) > 0 {
		field := strings.TrimPrefix(fields[0], "config.")
		label = notInVariable().ReplaceAllString(strings.ToUpper(field), "_")
	}
	identity, _ := json.Marshal(asFirstNamed(s)) // A segment is strings and lists of them.
	sum := sha256.Sum256(identity)
	return fmt.Sprintf("%s%.100s_%X", HelperPrefix, strings.Trim(label, "_"), sum[:4])
}

// asFirstNamed returns the segment with the encodings that the first release gave its place, so that its variable keeps its name.
func asFirstNamed(s recipe.Segment) recipe.Segment {
	s = s.With()
	s.Encodings = slices.DeleteFunc(s.Encodings, func(e recipe.Encoding) bool { return e == recipe.Chomp })
	for i, encoding := range s.Encodings {
		if encoding == recipe.Word || encoding == recipe.Quoted {
			s.Encodings[i] = recipe.Safe
		}
	}
	for i, member := range s.Segments {
		s.Segments[i] = asFirstNamed(member)
	}
	return s
}
