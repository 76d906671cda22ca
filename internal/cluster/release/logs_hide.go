package release

import (
	"bytes"
	"cmp"
	"context"
	"slices"

	"github.com/lanyard-dev/lanyard/internal/base/recipe"
	"github.com/lanyard-dev/lanyard/internal/base/redact"
	"github.com/lanyard-dev/lanyard/internal/cluster/apply"
	"github.com/lanyard-dev/lanyard/internal/cluster/desired"
	"github.com/lanyard-dev/lanyard/render"
)

// secretsInLogs are where the values are that a pod may print.
type secretsInLogs struct {
	// installed needs only its credentials, its recipes and its chart-made values.
	installed  *desired.State
	referenced []apply.ID
	// alsoHide, if set, knows further values, which messages may show.
	alsoHide *redact.Redactor
}

// logFilter returns a function that takes the values, as they are now, out of a log. It goes further than
// the journal does for messages, since a pod may print its whole environment and the files that it mounts.
func (op operation) logFilter(ctx context.Context, known secretsInLogs) func(string) string {
	credentials := known.installed.Result.Credentials
	op.hideValues(ctx, &op.journal.redactor, credentials)
	op.hideReferenced(ctx, &op.journal.redactor, credentials, known.referenced)

	read := op.sourceReader(ctx, known.installed)
	hideEncoded(&op.journal.redactor, known.installed.Recipes, credentials, read)

	// The journal passes over short values, which would blot out the words of its messages.
	var short redact.Redactor
	hide := func(value []byte) {
		desired.HideValue(&op.journal.redactor, value)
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
	for _, r := range known.installed.Recipes {
		for _, source := range keptForJob(r) {
			if value, err := read(source); err == nil && !isPublic(credentials, source.Secret, source.Key) {
				hide(value)
			}
		}
	}
	for _, made := range known.installed.ChartMade {
		for _, value := range made {
			hide([]byte(value.Reveal()))
		}
	}
	further := cmp.Or(known.alsoHide, &redact.Redactor{})
	return func(log string) string { return redact.WithAll(log, &op.journal.redactor, further, &short) }
}

// hideEncoded hides each value as the recipes write it. A file's syntax may escape a value in a way that the redactor does not know.
func hideEncoded(redactor *redact.Redactor, recipes []*recipe.Recipe, credentials []render.Credential, read sourceReader) {
	for _, r := range recipes {
		for _, segments := range r.Keys {
			for _, source := range withOuterEncodings(segments, nil) {
				if isPublic(credentials, source.Secret, source.Key) || readsPublicPart(source) || slices.Contains(source.Encodings, recipe.Bcrypt) {
					continue
				}
				if written, err := recipe.Evaluate([]recipe.Segment{source}, read, nil); err == nil {
					desired.HideValue(redactor, written)
				}
			}
		}
	}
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

// keptForJob returns the keys that a rotation Job is given. There are none for any other recipe.
func keptForJob(r *recipe.Recipe) (sources []recipe.Segment) {
	if !r.HasJob() {
		return nil
	}
	for part := range r.InUse.Keys {
		for _, side := range []recipe.Side{recipe.Previous, recipe.Next} {
			sources = append(sources, recipe.Segment{Secret: r.Target.Name, Key: side.Key(part)})
		}
	}
	return sources
}
