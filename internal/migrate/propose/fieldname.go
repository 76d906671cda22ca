package propose

import (
	"slices"
	"strconv"
	"strings"

	"github.com/lanyard-dev/lanyard/internal/base/guess"
	"github.com/lanyard-dev/lanyard/internal/base/lazy"
)

const (
	// enoughWords is the length from which a name says what it is without the keys above it.
	enoughWords = 3
	// mostWords is the length to which a long variable's name is cut.
	mostWords = 4
	// shortestStem is the length from which a word and its start, such as postgresql and postgres, count as one.
	shortestStem = 5
)

// These match one word.
var (
	// fillerWord says how a chart arranges its values, and nothing of what one is for.
	fillerWord = lazy.Regexp(`^(config|configs|configuration|conf|cfg|map|settings|options|params|parameters|properties|` +
		`values|env|envs|environment|var|vars|variables|args|arguments|flags|command|` +
		`spec|data|string|secure|items|objects|manifests|deploy|render|file|files|script|scripts|contents|content|overrides|` +
		`secret|secrets|credential|credentials|creds|auth|authentication|basic|` +
		`url|uri|host|hosts|address|connection|source|headers|merge|yaml|yml|json|ini|toml|xml|sh|js|\d+)$`)
	// tieBreaker is worth having only where it tells two fields apart.
	tieBreaker = lazy.Regexp(`^(global|common|default|extra|additional|custom|external|internal)$`)
	// kindWord says what kind of credential a value is, and not whose.
	kindWord = lazy.Regexp(`^(pass|password|passwd|passphrase|pw|pwd|secret|token|key|api|access|private|client|id|auth|bearer|url)$`)
	// reservedWord cannot follow a dot in an expression.
	reservedWord = lazy.Regexp(`^(true|false|null|in|as|break|const|continue|else|for|function|if|import|let|loop|` +
		`package|namespace|return|var|void|while)$`)
	plural = lazy.Regexp(`^(password|token|key|secret|user|client|datasource|datastore|connector|receiver)s$`)
)

// nameFields names each candidate as a person would: by its own name, and as few of the keys above it as tell it from the others.
func nameFields(candidates []*candidate, chartName string) {
	choices := map[*candidate][]string{}
	for _, c := range candidates {
		choices[c] = namesFor(c, guess.Words(chartName))
	}
	for hasMoved := true; hasMoved; {
		hasMoved = false
		for _, rivals := range byFirstChoice(candidates, choices) {
			hasMoved = moveApart(rivals, choices) || hasMoved
		}
	}
	taken := map[string]bool{}
	for _, c := range candidates {
		c.field = choices[c][0]
		for n := 2; taken[c.field]; n++ {
			c.field = choices[c][0] + strconv.Itoa(n)
		}
		taken[c.field] = true
	}
}

func byFirstChoice(candidates []*candidate, choices map[*candidate][]string) map[string][]*candidate {
	groups := map[string][]*candidate{}
	for _, c := range candidates {
		groups[choices[c][0]] = append(groups[choices[c][0]], c)
	}
	return groups
}

// moveApart gives longer names to candidates that want the same one, where that tells them apart. It reports whether it did.
func moveApart(rivals []*candidate, choices map[*candidate][]string) (hasMoved bool) {
	// A field that the user has set is the one that they will look for, so it keeps the short name if it is the only such.
	given := slices.DeleteFunc(slices.Clone(rivals), func(c *candidate) bool { return !c.given })
	differs := func(c *candidate) bool { return !slices.Equal(choices[c], choices[rivals[0]]) }
	if !slices.ContainsFunc(rivals, differs) {
		return false
	}
	canMove := func(c *candidate) bool { return len(choices[c]) > 1 }
	othersCanMove := slices.ContainsFunc(rivals, func(c *candidate) bool { return !c.given && canMove(c) })
	for _, c := range rivals {
		keepsName := c.given && len(given) == 1 && othersCanMove
		if canMove(c) && !keepsName {
			choices[c] = choices[c][1:]
			hasMoved = true
		}
	}
	return hasMoved
}

// namesFor lists the names that would suit a candidate, the best first.
func namesFor(c *candidate, chartWords []string) []string {
	names := slices.DeleteFunc(slices.Clone(c.names), func(name string) bool { return isTokenAsKey(name) || words(name) == "" })
	if len(names) == 0 {
		return []string{"secret"}
	}
	last := names[len(names)-1]
	own := ownWords(last, chartWords)
	if len(own) == 1 {
		own = append(own, missingKind(own[0], names[:len(names)-1])...)
	}
	isVariable := c.label != "" || strings.ToUpper(last) == last
	saysWhose := slices.ContainsFunc(own, func(word string) bool { return !kindWord().MatchString(word) })
	standsAlone := saysWhose && (isVariable && len(own) > 1 || len(own) >= enoughWords)

	best := own
	longest := own
	var longer []string
	for _, above := range slices.Backward(names[:len(names)-1]) {
		owner := ownerWords(above, longest, chartWords)
		longest = slices.Concat(owner, longest)
		owner = slices.DeleteFunc(owner, tieBreaker().MatchString)
		if !standsAlone && len(owner) > 0 {
			best = slices.Concat(owner, own)
			standsAlone = true
			// The names so far lack the owner, so they would be no better.
			longer = nil
		}
		longer = append(longer, camelCase(longest))
	}
	return slices.Compact(slices.Concat([]string{camelCase(best)}, longer))
}

// missingKind returns what a name of one word lacks to be a credential's, as password does for passwords.root.
func missingKind(word string, namesAbove []string) []string {
	naming := guess.OfName(word)
	above := guess.Words(strings.Join(namesAbove, " "))
	switch {
	case naming > guess.Neutral:
		return nil
	case len(above) > 0 && kindWord().MatchString(singular(above[len(above)-1])):
		return []string{singular(above[len(above)-1])}
	case naming == guess.Neutral:
		return []string{"secret"}
	}
	return nil
}

// ownWords are the words of a value's own name that are worth keeping.
func ownWords(name string, chartWords []string) []string {
	all := guess.Words(name)
	if len(all) > 1 && all[len(all)-1] == "value" {
		all = all[:len(all)-1]
	}
	var own []string
	for _, word := range all {
		// A word that comes twice is kept in its later place, as in SMTP__SMTP_PASSWORD.
		own = slices.DeleteFunc(own, func(earlier string) bool { return earlier == word })
		own = append(own, singular(word))
	}
	if len(own) >= enoughWords && slices.Contains(chartWords, own[0]) {
		own = own[1:]
	}
	return own[max(len(own)-mostWords, 0):]
}

// ownerWords are the words of a key above a value that add something to its name so far.
func ownerWords(key string, name, chartWords []string) []string {
	var owner []string
	for _, word := range guess.Words(key) {
		word = singular(word)
		isAlike := func(other string) bool {
			return word == other || len(other) >= shortestStem && strings.HasPrefix(word, other)
		}
		isKnown := slices.ContainsFunc(slices.Concat(name, owner), isAlike) || slices.Equal(chartWords, []string{word})
		if !isKnown && !fillerWord().MatchString(word) {
			owner = append(owner, word)
		}
	}
	return owner[max(len(owner)-enoughWords, 0):]
}

func singular(word string) string { return plural().ReplaceAllString(word, "$1") }

// camelCase joins words to a name that an expression can use.
func camelCase(words []string) string {
	isUnusable := words[0][0] <= '9' || len(words) == 1 && reservedWord().MatchString(words[0])
	if isUnusable {
		words = slices.Concat([]string{"secret"}, words)
	}
	var name strings.Builder
	name.WriteString(words[0])
	for _, word := range words[1:] {
		name.WriteString(strings.ToUpper(word[:1]) + word[1:])
	}
	return name.String()
}
