package chance

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
	"github.com/lanyard-dev/lanyard/internal/tracing/marker"
)

// Recipe returns how to make the values, given the explanation of each by its key. It has only the draws that they read.
// It is nil unless it can make all, as a value that came later from the chart might not fit the others.
func (e *Explainer) Recipe(explained map[string][]recipe.Segment) *recipe.ChartMade {
	made := &recipe.ChartMade{Keys: map[string][]recipe.Segment{}}
	numbers := map[int]int{}
	var include func(number int) int
	include = func(number int) int {
		if number > 0 && numbers[number] == 0 {
			draw := e.describe(number)
			draw.SignedBy = include(draw.SignedBy)
			draw.WithKey = include(draw.WithKey)
			made.Draws = append(made.Draws, draw)
			numbers[number] = len(made.Draws)
		}
		return numbers[number]
	}
	for _, key := range manifest.SortedKeys(explained) {
		if explained[key] == nil {
			return nil
		}
		made.Keys[key] = renumbered(explained[key], include)
	}
	if made.Validate() != nil || marker.Appears(fmt.Sprint(made)) {
		return nil
	}
	return made
}

func renumbered(segments []recipe.Segment, newNumber func(int) int) []recipe.Segment {
	segments = slices.Clone(segments)
	for i, segment := range segments {
		if number, part := recipe.DrawOf(segment); number > 0 {
			segments[i] = recipe.DrawSegment(newNumber(number), part).With(segment.Encodings...)
		}
		segments[i].Segments = renumbered(segment.Segments, newNumber)
	}
	return segments
}

// describe returns a draw as a recipe has it. A shuffle of what was itself drawn is random text of the same make-up.
func (e *Explainer) describe(number int) recipe.Draw {
	draw := e.drawn.draws[number-1]
	if draw.Kind == recipe.DrawShuffle && draw.Text != e.pinned.draws[number-1].Text {
		return textLike(draw.Text)
	}
	return draw
}

var hexDigits = regexp.MustCompile(`^[0-9a-f]{16,}$`)

// textLike describes text with the sample's length and kinds of character. A chart shuffles to meet a password policy, so each is needed.
func textLike(sample string) recipe.Draw {
	draw := recipe.Draw{Kind: recipe.DrawText, Length: len([]rune(sample))}
	if hexDigits.MatchString(sample) {
		draw.Charset = "hex"
		return draw
	}
	marks := sample
	for _, class := range []struct{ name, members string }{
		{"A-Z", "ABCDEFGHIJKLMNOPQRSTUVWXYZ"},
		{"a-z", "abcdefghijklmnopqrstuvwxyz"},
		{"0-9", "0123456789"},
	} {
		if strings.ContainsAny(sample, class.members) {
			draw.Charset += class.name
			draw.Needs = append(draw.Needs, class.members)
		}
		marks = strings.Join(strings.FieldsFunc(marks, func(c rune) bool { return strings.ContainsRune(class.members, c) }), "")
	}
	if marks == "" {
		return draw
	}
	distinct := string(slices.Compact(slices.Sorted(slices.Values([]rune(marks)))))
	draw.Needs = append(draw.Needs, distinct)
	// Anywhere but at the end, a dash would make a range.
	draw.Charset += strings.ReplaceAll(distinct, "-", "") + strings.Repeat("-", strings.Count(distinct, "-"))
	return draw
}
