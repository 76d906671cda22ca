package guess

import (
	"slices"
	"strings"

	"github.com/lanyard-dev/lanyard/internal/base/lazy"
)

var (
	wordStart  = lazy.Regexp(`([a-z0-9])([A-Z])`)
	acronymEnd = lazy.Regexp(`([A-Z]{2})([A-Z][a-z]{2})`)
	notInWord  = lazy.Regexp(`[^a-z0-9]+`)

	// runTogether is a word that ends in another, as bindpw does. The groups are the two words.
	runTogether = lazy.Regexp(`^(.{2,}?)((?:password|passwd|passphrase|pass|pwd|pw|secret|token|key|credential|` +
		`salt|access|private|api|webhook|url|name|file|path)s?)\d*$`)
	// endsByChance is a word that only seems to be run together, or that is better left whole.
	endsByChance = lazy.Regexp(`^(bypass|compass|surpass|monkey|donkey|turkey|hockey|hotkey|basalt|htpasswd|profile|username|hostname)s?$`)
	numbered     = lazy.Regexp(`^(password|passwd|pass|secret|token|key)\d+$`)

	// formWord says in what form a value is given, and not what it is.
	formWord = lazy.Regexp(`^(value|val|plain|plaintext|text|raw|inline|literal|data|content|contents|hash|hashed|` +
		`encoded|b64|base64|base|hex|pem|json|override|\d+)$`)
)

// Words spells a name as lowercase words, so that adminPassword, ADMIN_PASSWORD and adminpassword read alike.
func Words(name string) []string {
	spaced := wordStart().ReplaceAllString(name, "$1 $2")
	spaced = acronymEnd().ReplaceAllString(spaced, "$1 $2")
	var words []string
	for _, word := range notInWord().Split(strings.ToLower(spaced), -1) {
		if word != "" {
			words = append(words, takeApart(word)...)
		}
	}
	return words
}

func takeApart(word string) []string {
	if match := numbered().FindStringSubmatch(word); match != nil {
		return []string{match[1], word[len(match[1]):]}
	}
	match := runTogether().FindStringSubmatch(word)
	if match == nil || endsByChance().MatchString(word) {
		return []string{word}
	}
	return append(takeApart(match[1]), match[2])
}

// WithoutForm drops the last words of a name where they only give the value's form, as in passwordHash and tokenValue.
// Nothing is left of a name such as value, so the key above it has to say what it is.
func WithoutForm(words []string) []string {
	for len(words) > 0 && formWord().MatchString(words[len(words)-1]) {
		words = words[:len(words)-1]
	}
	return slices.Clip(words)
}
