package chance

import (
	"encoding/base64"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/lanyard-dev/lanyard/internal/base/recipe"
)

// shortestMatch is the fewest characters of a draw that are unlikely to turn up in other text.
const shortestMatch = 4

// An Explainer finds the draws that a value is made of.
type Explainer struct {
	// drawn is the log of the render that made the values, and pinned that of one in which chance gave other results.
	drawn, pinned *Log
	// candidates has, for each count of steps that has been needed, what those steps can make of the draws.
	candidates [][]candidate
}

// A candidate is a draw after some steps.
type candidate struct {
	segment recipe.Segment
	text    string
}

// NewExplainer takes the logs of two renders of one chart. If those have not drawn alike, it explains nothing.
func NewExplainer(drawn, pinned *Log) *Explainer {
	e := &Explainer{drawn: drawn, pinned: pinned, candidates: make([][]candidate, 1)}
	if !slices.EqualFunc(drawn.draws, pinned.draws, func(a, b recipe.Draw) bool { return a.Kind == b.Kind }) {
		return e
	}
	for i, result := range drawn.results {
		for _, part := range []string{recipe.WholePart, recipe.CertificatePart, recipe.KeyPart} {
			if result[part] != "" {
				e.candidates[0] = append(e.candidates[0], candidate{segment: recipe.DrawSegment(i+1, part), text: result[part]})
			}
		}
	}
	return e
}

// Explain returns the segments that make a value of the draws, or nil.
//
// pinned is the text around the same place in the pinned render. An explanation must hold there too: otherwise a part that
// the chart has made in some unknown way would pass for fixed text. If pinned is empty, no fixed text is accepted.
func (e *Explainer) Explain(value, pinned string) []recipe.Segment {
	const mostSteps = 2
	for steps := range mostSteps + 1 {
		for _, segments := range e.guesses(value, steps) {
			if len(recipe.Sources(segments)) > 0 && e.holds(segments, pinned) {
				return segments
			}
		}
	}
	return e.explainByCharacter(value, pinned)
}

// explainByCharacter serves a chart that builds a text with one draw for each character. That shows in the pinned render,
// where all of those draws give the same. It enters the whole text as one more draw.
func (e *Explainer) explainByCharacter(value, pinned string) []recipe.Segment {
	const shortest = 16
	if len(value) < shortest || len(e.drawn.draws) < len(value) || len(e.drawn.draws) == mostDraws || len(e.candidates[0]) == 0 {
		return nil
	}
	for _, character := range pinned {
		if run := strings.Repeat(string(character), len(value)); character != ' ' && strings.Contains(pinned, run) {
			e.drawn.Add(textLike(value), value)
			e.pinned.Add(textLike(value), run)
			segment := recipe.DrawSegment(len(e.drawn.draws), recipe.WholePart)
			e.candidates = [][]candidate{append(e.candidates[0], candidate{segment: segment, text: value})}
			return []recipe.Segment{segment}
		}
	}
	return nil
}

func (e *Explainer) holds(segments []recipe.Segment, pinned string) bool {
	if pinned == "" {
		return !HasFixedText(segments)
	}
	text, err := recipe.EvaluateDraws(segments, e.pinned.results)
	return err == nil && hasAsWord(pinned, string(text))
}

// hasAsWord is false where a part only occurs within a longer word, as a number does that the chart has padded.
func hasAsWord(text, part string) bool {
	isWordAt := func(i int) bool {
		return i >= 0 && i < len(text) && text[i] < utf8.RuneSelf && (unicode.IsLetter(rune(text[i])) || unicode.IsDigit(rune(text[i])))
	}
	for start := 0; start+len(part) <= len(text); start++ {
		end := start + len(part)
		if text[start:end] == part && (!isWordAt(start) || !isWordAt(start-1)) && (!isWordAt(end-1) || !isWordAt(end)) {
			return true
		}
	}
	return false
}

// HasFixedText reports whether the segments have anything but draws and white space.
func HasFixedText(segments []recipe.Segment) bool {
	return slices.ContainsFunc(segments, func(s recipe.Segment) bool {
		return strings.TrimSpace(s.LiteralText()) != "" || HasFixedText(s.Segments)
	})
}

// guesses returns ways to make the value, the plainest first.
func (e *Explainer) guesses(value string, steps int) (guesses [][]recipe.Segment) {
	candidates := slices.Concat(e.after(steps), e.indentedAs(value))
	for _, c := range candidates {
		if c.text == value {
			guesses = append(guesses, []recipe.Segment{c.segment})
		}
	}
	if decoded, err := base64.StdEncoding.Strict().DecodeString(value); err == nil && len(decoded) > 0 {
		for _, inner := range e.guesses(string(decoded), steps) {
			guesses = append(guesses, []recipe.Segment{recipe.Group(inner, recipe.Base64)})
		}
	}
	starting := byFirstByte(candidates)
	return append(guesses, split(value, starting, shortestMatch), split(value, starting, 1))
}

// byFirstByte keeps only the first candidate with each text, as no later one could match better.
// A chart that draws character by character has thousands of candidates, but few texts.
func byFirstByte(candidates []candidate) map[byte][]candidate {
	starting := map[byte][]candidate{}
	seen := map[string]bool{"": true}
	for _, c := range candidates {
		if !seen[c.text] {
			seen[c.text] = true
			starting[c.text[0]] = append(starting[c.text[0]], c)
		}
	}
	return starting
}

// after returns what up to that many steps can make of the draws.
func (e *Explainer) after(steps int) []candidate {
	for len(e.candidates) <= steps {
		var next []candidate
		for _, c := range e.candidates[len(e.candidates)-1] {
			for _, step := range stepsFor(c.text) {
				if changed, ok := c.with(step); ok {
					next = append(next, changed)
				}
			}
		}
		e.candidates = append(e.candidates, next)
	}
	return slices.Concat(e.candidates[:steps+1]...)
}

// with is false if the step fails or changes nothing.
func (c candidate) with(step recipe.Encoding) (candidate, bool) {
	text, err := step.Apply([]byte(c.text))
	return candidate{segment: c.segment.With(step), text: string(text)}, err == nil && string(text) != c.text
}

func isPEM(text string) bool { return strings.HasPrefix(text, "-----BEGIN ") }

func stepsFor(text string) []recipe.Encoding {
	if isPEM(text) {
		return []recipe.Encoding{recipe.Chomp, recipe.JSON, recipe.Base64, recipe.SHA1, recipe.SHA256}
	}
	return []recipe.Encoding{
		recipe.Lower, recipe.Upper, recipe.Base64, recipe.FromBase64, recipe.Base32, recipe.URLSafe, recipe.NoDashes,
		recipe.SHA1, recipe.SHA256, recipe.SHA512,
	}
}

var indentedLine = regexp.MustCompile(`\n( *)`)

// indentedAs returns the PEM blocks as they would stand in a file: without the last line break, and indented like the value.
func (e *Explainer) indentedAs(value string) (candidates []candidate) {
	line := indentedLine.FindStringSubmatch(value)
	for _, c := range e.candidates[0] {
		if line == nil || !isPEM(c.text) {
			continue
		}
		c, _ = c.with(recipe.Chomp)
		if line[1] != "" {
			c, _ = c.with(recipe.Indent(len(line[1])))
		}
		candidates = append(candidates, c)
	}
	return candidates
}

// split cuts a value into the longest candidates that it has, and the text between them.
// A candidate counts if it is whole and has that many characters, or if enough of its start is there.
func split(value string, starting map[byte][]candidate, shortest int) []recipe.Segment {
	var segments []recipe.Segment
	for value != "" {
		found := recipe.Literal(value[:1])
		length := 0
		for _, c := range starting[value[0]] {
			switch shared := sharedStart(value, c.text); {
			case shared == len(c.text) && shared >= shortest && (shared > length || shared == length && isCut(found)):
				found = c.segment
				length = shared
			case shared > length && (shared >= shortestMatch || shared == len(value) && shared >= shortest) && !isPEM(c.text):
				found = c.segment.With(recipe.First(shared))
				length = shared
			}
		}
		segments = append(segments, found)
		value = value[max(length, 1):]
	}
	return recipe.Merge(segments)
}

func isCut(s recipe.Segment) bool {
	return len(s.Encodings) > 0 && strings.HasPrefix(string(s.Encodings[len(s.Encodings)-1]), "first-")
}

func sharedStart(a, b string) (length int) {
	for length < len(a) && length < len(b) && a[length] == b[length] {
		length++
	}
	return length
}

// Texts returns what each draw that the segments read has become.
func (e *Explainer) Texts(segments []recipe.Segment) (texts []string) {
	for _, source := range recipe.Sources(segments) {
		text, _ := recipe.EvaluateDraws([]recipe.Segment{source}, e.drawn.results) // Explain has found it.
		texts = append(texts, string(text))
	}
	return texts
}

// IsClock reports whether an explanation reads nothing but the clock. So does a nil one, if the chart has drawn nothing else.
func (e *Explainer) IsClock(segments []recipe.Segment) bool {
	isChance := func(draw recipe.Draw) bool { return draw.Kind != recipe.DrawTime }
	if segments == nil {
		return len(e.drawn.draws) > 0 && !slices.ContainsFunc(e.drawn.draws, isChance)
	}
	return !slices.ContainsFunc(recipe.Sources(segments), func(source recipe.Segment) bool {
		number, _ := recipe.DrawOf(source)
		return isChance(e.drawn.draws[number-1])
	})
}
