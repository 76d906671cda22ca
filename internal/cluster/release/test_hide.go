package release

import (
	"bytes"
	"context"
	"slices"

	"github.com/lanyard-dev/lanyard/internal/base/recipe"
	"github.com/lanyard-dev/lanyard/internal/base/redact"
	"github.com/lanyard-dev/lanyard/internal/cluster/desired"
)

// logFilter returns a function that takes the values, as they are now, out of a log. It goes further than
// the journal does for messages, since a test may print its whole environment and the files that it mounts.
func (p *testPlan) logFilter(ctx context.Context) func(string) string {
	credentials := p.tested.Result.Credentials
	p.hideValues(ctx, &p.journal.redactor, credentials)
	p.hideReferenced(ctx, &p.journal.redactor, credentials, p.state.References)

	read := p.sourceReader(ctx, p.tested)
	for _, r := range p.tested.Recipes {
		for _, segments := range r.Keys {
			for _, source := range withOuterEncodings(segments, nil) {
				if isPublic(credentials, source.Secret, source.Key) || readsPublicPart(source) || slices.Contains(source.Encodings, recipe.Bcrypt) {
					continue
				}
				// A file's syntax may escape a value in a way that the redactor does not know.
				if written, err := recipe.Evaluate([]recipe.Segment{source}, read, nil); err == nil {
					desired.HideValue(&p.journal.redactor, written)
				}
			}
		}
	}

	// The journal passes over short values, which would blot out the words of its messages.
	var short redact.Redactor
	hide := func(value []byte) {
		desired.HideValue(&p.journal.redactor, value)
		if len(bytes.TrimSpace(value)) < longestUnknownPiece {
			short.AddHoweverShort(value)
		}
	}
	for _, c := range credentials {
		for part, key := range c.Keys {
			if value, err := read(recipe.Segment{Secret: c.Secret, Key: key}); err == nil && !desired.IsPublicPart(part) {
				hide(value)
			}
		}
	}
	for _, made := range p.tested.ChartMade {
		for _, value := range made {
			hide([]byte(value.Reveal()))
		}
	}
	return func(log string) string { return short.Text(p.journal.redactor.Text(log)) }
}

// withOuterEncodings returns the sources among the segments, each with the encodings of the groups around it too.
func withOuterEncodings(segments []recipe.Segment, outer []recipe.Encoding) []recipe.Segment {
	var sources []recipe.Segment
	for _, s := range segments {
		switch {
		case len(s.Segments) > 0:
			sources = append(sources, withOuterEncodings(s.Segments, slices.Concat(s.Encodings, outer))...)
		case !s.IsLiteral():
			sources = append(sources, s.With(outer...))
		}
	}
	return sources
}
