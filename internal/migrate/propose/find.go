package propose

import (
	"cmp"
	"slices"
	"strings"

	"github.com/lanyard-dev/lanyard/internal/base/guess"
	"github.com/lanyard-dev/lanyard/internal/base/lazy"
)

// unsetCandidates finds the credentials that the user has not set. Only their names and the schema can show them.
func unsetCandidates(leaves []leaf) []*candidate {
	var found []*candidate
	for _, l := range leaves {
		isCertain := l.isMarked || l.naming == guess.Certain
		// A default within a list cannot be overridden by itself.
		if l.given || l.isNumber || l.isInList() || !isCertain && l.naming != guess.Possible {
			continue
		}
		e := l.evidence(nil)
		isOtherKind := l.value != "" && e.look <= guess.Published
		if isOtherKind || e.isUnder(referencePlace()) || e.isUnder(metadataPlace()) {
			continue
		}
		c := l.candidate
		c.suspicion = likely
		if isCertain {
			c.suspicion = certain
		}
		found = append(found, &c)
	}
	return found
}

// givenCandidates finds what may be a credential among the user's values. rendered is nil if the chart does not render.
func givenCandidates(leaves []leaf, rendered *landings) []*candidate {
	// Where a password is a word such as postgres, its landing says nothing about other values with that text.
	passwords := map[string]bool{}
	for _, l := range leaves {
		if l.naming == guess.Certain {
			passwords[l.value] = true
		}
	}
	var found []*candidate
	for _, l := range leaves {
		switch {
		case !l.given:
		case passwords[l.value] && l.naming < guess.Possible:
			found = append(found, l.candidates(nil)...)
		default:
			found = append(found, l.candidates(rendered)...)
		}
	}
	return withoutRepeats(found)
}

func (l leaf) evidence(rendered *landings) evidence {
	e := evidence{
		value:        l.value,
		names:        l.names,
		naming:       l.naming,
		look:         guess.OfValue(l.value),
		landing:      rendered.of(l.value),
		isDefault:    l.isDefault,
		isBesideName: l.isBesideName,
	}
	if l.isMarked {
		e.naming = guess.Certain
	}
	return e
}

// candidates returns the leaf as a whole, or else the parts of its text that may be credentials.
func (l leaf) candidates(rendered *landings) []*candidate {
	e := l.evidence(rendered)
	whole := l.candidate
	whole.verdict = e.weigh()
	parts := l.parts(rendered)
	hasCredentials := surest(parts) >= likely
	isOneWord := e.look >= guess.Ordinary
	switch {
	case whole.suspicion == certain:
		// A password stays whole, whatever seems to be a setting within it.
	case hasCredentials && e.naming == guess.Possible && e.look != guess.Placeholder:
		// A credentials file or a DSN is kept in a Secret as a whole.
		whole.verdict = verdict{certain, byName}
	case l.encodesCredentials():
		whole.verdict = verdict{certain, byLook}
	case isOneWord && whole.suspicion == likely && surest(parts) < certain:
		// A login such as admin:… only reads like a setting.
	case hasCredentials, len(parts) > 0 && !isOneWord && whole.suspicion < likely:
		return parts
	case whole.suspicion == innocent:
		return nil
	}
	return []*candidate{&whole}
}

// encodesCredentials is true of a file in base64 that has a credential in it, such as a kubeconfig.
func (l leaf) encodesCredentials() bool {
	decoded, isEncoded := guess.FromBase64(l.value)
	l.value = decoded
	return isEncoded && surest(l.parts(nil)) == certain
}

// parts returns the stretches of the leaf's text that may be credentials, in order. None overlaps another.
func (l leaf) parts(rendered *landings) []*candidate {
	var suspects []*candidate
	for _, part := range guess.Parts(l.value) {
		if c := l.partAt(part, rendered); c.suspicion > innocent {
			suspects = append(suspects, c)
		}
	}
	// Of two readings of a stretch the surer one counts, and then the longer, so that no end of a credential is left.
	slices.SortStableFunc(suspects, func(a, b *candidate) int {
		return cmp.Or(cmp.Compare(b.suspicion, a.suspicion), cmp.Compare(len(b.value), len(a.value)))
	})
	var parts []*candidate
	for _, c := range suspects {
		overlaps := func(other *candidate) bool { return c.part.Start < other.part.End && other.part.Start < c.part.End }
		if !slices.ContainsFunc(parts, overlaps) {
			parts = append(parts, c)
		}
	}
	slices.SortFunc(parts, func(a, b *candidate) int { return cmp.Compare(a.part.Start, b.part.Start) })
	return parts
}

// isComputed matches a stretch of a template or of a shell's substitution.
var isComputed = lazy.Regexp(`\{\{|\}\}|^\$[({]`)

func (l leaf) partAt(part guess.Part, rendered *landings) *candidate {
	c := &candidate{
		steps: l.steps,
		label: part.Name,
		names: l.namesOf(part),
		part:  &part,
		value: l.value[part.Start:part.End],
		given: true,
	}
	if l.hasLines() {
		c.line = 1 + strings.Count(l.value[:part.Start], "\n")
	} else if part.IsInURL {
		c.label = cmp.Or(l.label, part.Name)
	}
	e := evidence{value: c.value, names: c.names, naming: part.Naming, look: guess.OfValue(c.value), isDefault: l.isDefault}
	// A key with a plain word, as in a toleration, is common in pasted YAML.
	isMapKey := part.Name == "key" && !e.isOpaque()
	isPartOfID := part.Name == "" && l.naming == guess.Identifier && !l.hasLines()
	isSeveralSettings := e.look == guess.Text && part.Naming < guess.Certain
	if isComputed().MatchString(c.value) || isSeveralSettings || isMapKey || isPartOfID {
		return c
	}
	e.landing = rendered.of(c.value)
	// The whole text goes where the chart puts it, under the names that it has, so that says little of a plain word in it.
	if !e.isOpaque() {
		e.landing.isInSecretFile = false
		e.landing.naming = guess.Neutral
	}
	c.verdict = e.weigh()
	if part.Name == "" && e.look != guess.Unmistakable {
		// With no syntax around it, the word may be only a piece of a credential.
		c.suspicion = min(c.suspicion, doubtful)
	}
	return c
}

func (l leaf) hasLines() bool { return strings.Contains(strings.TrimSpace(l.value), "\n") }

// namesOf returns the names of a part. The keys of a value that is one URL say more than its scheme or its user does.
func (l leaf) namesOf(part guess.Part) []string {
	if part.IsInURL && !l.hasLines() {
		return slices.Concat([]string{part.Owner}, l.names, []string{part.Name})
	}
	return slices.Concat(l.names, []string{strings.TrimSpace(part.Owner + " " + part.Name)})
}
