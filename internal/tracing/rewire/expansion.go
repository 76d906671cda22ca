package rewire

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
	"github.com/lanyard-dev/lanyard/internal/tracing/syntax"
	"github.com/lanyard-dev/lanyard/internal/tracing/trace"
)

// A text is an env value or an argument, in which the kubelet expands $(NAME).
// It escapes nothing, so a credential that it puts into a URL needs encoding
// like any other.
type text struct {
	// segments have the credentials of variables in place of their $(NAME).
	segments []recipe.Segment
	// traced says that the text itself held a stand-in.
	traced bool
	// lost says that it names a variable which is no longer there to expand.
	lost bool
}

// expansion takes the place of a Secret's name in a segment that is a $(NAME)
// with no credential. Having no field, it is never encoded.
const expansion = "(expansion)"

func isExpansion(s recipe.Segment) bool { return s.Secret == expansion }

var expansionSyntax = regexp.MustCompile(`\$\$|\$\(([^)]*)\)`)

// read reports false for a value that holds nothing to deliver.
func (c *container) read(value any) (t text, ok bool) {
	pieces := []recipe.Segment{recipe.Literal(manifest.Get[string](value))}
	if traced, isTraced := value.(*trace.Value); isTraced && deliverable(traced) {
		pieces, t.traced = traced.Segments, true
	}
	for _, piece := range pieces {
		if piece.IsLiteral() {
			c.expand(piece.LiteralText(), &t)
		} else {
			t.segments = append(t.segments, piece)
		}
	}
	t.segments = recipe.Merge(t.segments)
	return t, t.traced || len(recipe.Fields(t.segments)) > 0
}

func (c *container) expand(literal string, t *text) {
	done := 0
	for _, match := range expansionSyntax.FindAllStringSubmatchIndex(literal, -1) {
		if match[2] < 0 {
			continue
		}
		v, defined := c.known[literal[match[2]:match[3]]]
		if !defined {
			continue
		}
		t.segments, done = append(t.segments, recipe.Literal(literal[done:match[0]])), match[1]
		if t.lost = t.lost || v.lost; v.segments == nil {
			t.segments = append(t.segments, recipe.Segment{Secret: expansion, Key: literal[match[0]:match[1]]})
		}
		t.segments = append(t.segments, replaceInLiterals(v.segments, "$", "$$")...)
	}
	t.segments = append(t.segments, recipe.Literal(literal[done:]))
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

// place also reports whether the text has to be written anew.
func (t text) place(hint syntax.Hint) (placed []recipe.Segment, changed bool) {
	// A shell would run even a value that is the whole of its script.
	if placed = t.segments; !isWhole(placed) || hint.Syntax == syntax.Shell {
		placed = syntax.Place(t.segments, hint)
	}
	return placed, t.traced || t.lost || !reflect.DeepEqual(placed, t.segments)
}

// expressible is false where a $(NAME) has ended up inside a derived value, in which the kubelet would not expand it.
func expressible(placed []recipe.Segment) bool {
	return !slices.ContainsFunc(placed, func(s recipe.Segment) bool { return slices.ContainsFunc(recipe.Sources(s.Segments), isExpansion) })
}

func (t text) refused() *trace.Value {
	return &trace.Value{Fault: &problem.Problem{
		Field:   strings.Join(recipe.Fields(t.segments), ", "),
		Message: "the value shares a quoted string with a $(VARIABLE), and cannot be encoded apart from it",
		Remedy:  "write the variable's value into the string, or pass the credential in a variable of its own",
	}}
}

// write returns the text with a helper variable for each credential.
// special may spell the reference to one itself.
func (c *container) write(placed []recipe.Segment, special func(recipe.Segment) (string, bool)) string {
	var out string
	for _, s := range placed {
		if s.IsLiteral() || isExpansion(s) {
			out += s.LiteralText() + s.Key
			continue
		}
		// A lone $ would escape the reference that follows it.
		if (len(out)-len(strings.TrimRight(out, "$")))%2 == 1 {
			out += "$"
		}
		if special != nil {
			if reference, ok := special(s); ok {
				out += reference
				continue
			}
		}
		out += "$(" + c.helper(s) + ")"
	}
	return out
}

// helper adds a variable that holds the segment's value, and returns its name.
func (c *container) helper(s recipe.Segment) string {
	name := helperName(s)
	if !slices.ContainsFunc(c.helpers, func(entry manifest.Map) bool { return entry["name"] == name }) {
		c.helpers = append(c.helpers, readFrom(name, c.deliver([]recipe.Segment{s}, c.subject(), name)))
	}
	return name
}

var notInVariable = regexp.MustCompile(`[^A-Z0-9]+`)

func helperName(s recipe.Segment) string {
	label := "VALUE"
	if fields := recipe.Fields([]recipe.Segment{s}); len(fields) > 0 {
		label = notInVariable.ReplaceAllString(strings.ToUpper(strings.TrimPrefix(fields[0], "config.")), "_")
	}
	identity, _ := json.Marshal(s) // A segment is strings and lists of them.
	sum := sha256.Sum256(identity)
	return fmt.Sprintf("%s%.100s_%X", HelperPrefix, strings.Trim(label, "_"), sum[:4])
}
