package guess

import (
	"encoding/base64"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/lanyard-dev/lanyard/internal/base/lazy"
)

// A Look is what a value says about itself. A later one is more suspect.
type Look int

const (
	// Placeholder holds no credential as a whole. It is a switch, a template, a variable or a file's path.
	Placeholder Look = iota
	// Published is made to be shown, as a certificate or a public key is.
	Published
	// Address is a URL with nothing random in its path. Its login and its query are for [Parts] to find.
	Address
	// Text has several words or settings, each of which may be a credential.
	Text
	// Ordinary is a word, a number or a host. A weak password looks the same.
	Ordinary
	// Invented mixes letters with digits or signs, as people do in a password.
	Invented
	// Random was made by a machine. It may be a token, or only an ID.
	Random
	// Unmistakable is a private key, a password's hash, a provider's token or a webhook's URL.
	Unmistakable
)

const (
	// knownToken matches the forms that providers give their tokens, and those of password hashes.
	knownToken = `(?:gh[pousr]_|github_pat_|glpat-|glrt-|glsa_|glc_|xox[abeprs]-|xapp-|[sr]k_(?:live|test)_|whsec_|sk-(?:ant|proj)-|` +
		`hv[sb]\.|dop_v1_|dckr_pat_|AIza|GOCSPX-|AGE-SECRET-KEY-|tskey-|NRAK-)[\w-]{12,}|` +
		`AKIA[A-Z0-9]{16}|SG\.[\w-]{16,}\.[\w-]{16,}|eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]*|` +
		`(?:\$(?:2[abxy]?|apr1|[156]|argon2id?|scrypt|pbkdf2[\w-]*)\$|\{S?SHA\d*\}|SCRAM-SHA-256\$)[\w./+=$,:-]{16,}`
	// shortestInPath is the length from which a step of a URL's path may be a token.
	shortestInPath = 10
	// urlCharacters end where the text around a URL starts again.
	urlCharacters = `[^\s"'<>\\]`
)

var (
	placeholder = lazy.Regexp(`^(?:(?i:true|false|yes|no|on|off|null|nil|none|enabled|disabled|auto|required|optional)|` +
		`\$\w*\{[^{}]+\}(?::\d+)?|\$\([^()]+\)|\$[A-Z]+|\$[A-Z0-9]+_[A-Z0-9_]+|\$[a-z][\w-]*(?:[.:][A-Za-z][\w-]*){2,}|%\(\w+\)s|` +
		`\$[a-z]+(?:-[a-z]+)+|` +
		`(?:\d+ (?:second|minute|hour|day|week|month|year)s?(?: and )?)+|(?:vault:|ref\+\w+://|os\.environ/|env:|file:|arn:)\S+|<[\w :/#.-]+>|` +
		`/(?:etc|var|run|opt|mnt|tmp|usr|home|data|secrets?|vault)/\S+|\.?/\S+\.[a-z]+|)$|(?s)\{\{.*\}\}`)
	privateKey = lazy.Regexp(`PRIVATE KEY( BLOCK)?-----`)
	// publishedText matches a certificate, a public key and a digest.
	publishedText = lazy.Regexp(`(?s)-----BEGIN (?:[A-Z0-9]+ )*(?:CERTIFICATE|PUBLIC KEY)[A-Z ]*-----.*?-----END [A-Z0-9 ]+-----|` +
		`(?:ssh-(?:rsa|ed25519|dss)|ecdsa-sha2-\w+) AAAA[\w+/=]+(?: \S+@\S+)?|\b(?i:sha)\d+[:-][\w+/=]{32,}`)
	wholeToken = lazy.Regexp(`^(?:[\w.@-]+:)?(?:` + knownToken + `)$|^(?:Bearer|Basic) [\w.~+/-]*[A-Z0-9][\w.~+/-]{6,}=*$`)

	// wholeURL has the host and the path as its groups.
	wholeURL     = lazy.Regexp(`^[A-Za-z][\w+.:-]*://(?:\S*@)?([^\s/?#]*)([^\s?#]*)\S*$`)
	knownWebhook = lazy.Regexp(`^(hooks\.slack\.com/\w+/\w+/|discord(app)?\.com/api/webhooks/\d+/|` +
		`[\w.-]*\.office\.com/webhook\w*/|api\.telegram\.org/bot\d+:|hooks\.zapier\.com/hooks/)[^{$]+$`)
	// hostOfIdentifiers has tenants or commits in its paths.
	hostOfIdentifiers = lazy.Regexp(`(microsoftonline\.com|windows\.net|github\.com|githubusercontent\.com|eks\.[\w-]+\.amazonaws\.com)$`)

	severalSettings = lazy.Regexp(`\s|^-*[\w.-]+=[^=]|^[{\[]"`)
	nameAndVersion  = lazy.Regexp(`^[a-z][a-z0-9/_-]*:v?\d+\.[\w.-]+$`)
	// hostOrImage also matches an email address.
	hostOrImage = lazy.Regexp(`^([\w.+-]+@)?[a-z0-9*-]+(\.[a-z0-9-]+)*\.[a-z]{2,}(:\d+)?(/[a-z0-9._/-]+(:[\w.-]+)?)?$`)
)

// OfValue judges a value as a whole.
func OfValue(value string) Look {
	value = strings.TrimSpace(value)
	switch {
	case privateKey().MatchString(value), wholeToken().MatchString(value):
		return Unmistakable
	case placeholder().MatchString(value):
		return Placeholder
	case isPublished(value):
		return Published
	case wholeURL().MatchString(value):
		return ofURL(value)
	case severalSettings().MatchString(value):
		return Text
	case hostOrImage().MatchString(value), nameAndVersion().MatchString(value):
		return Ordinary
	}
	return ofWord(value)
}

func isPublished(value string) bool {
	rest := strings.TrimSpace(publishedText().ReplaceAllString(value, ""))
	isImageByDigest := rest != value && strings.HasSuffix(rest, "@") && !strings.ContainsAny(rest, " \n=")
	return rest == "" || isImageByDigest
}

func ofURL(url string) Look {
	match := wholeURL().FindStringSubmatch(url)
	host, path := match[1], match[2]
	oddest := Address
	for step := range strings.SplitSeq(path, "/") {
		if len(step) >= shortestInPath {
			oddest = max(oddest, min(OfValue(step), Random))
		}
	}
	switch {
	case knownWebhook().MatchString(host + path):
		return Unmistakable
	case oddest < Invented, hostOfIdentifiers().MatchString(host):
		return Address
	case strings.Contains(host+path, "hook"):
		return Unmistakable
	}
	return oddest
}

// ofWord judges a value that has no spaces and no known structure.
func ofWord(word string) Look {
	if decoded, isEncoded := FromBase64(word); isEncoded {
		look := OfValue(decoded)
		if look == Published {
			return Published
		}
		// Base64 looks random whatever it holds. That someone has encoded a plain text is only a hint.
		return max(look, Invented)
	}
	switch {
	case isRandom(word):
		return Random
	case isInvented(word):
		return Invented
	}
	return Ordinary
}

// FromBase64 returns the text that a value encodes, if it encodes one.
func FromBase64(value string) (string, bool) {
	decoded, err := base64.StdEncoding.DecodeString(value)
	isBinary := func(r rune) bool { return !unicode.IsPrint(r) && !unicode.IsSpace(r) }
	if err != nil || len(decoded) < 6 || !utf8.Valid(decoded) || strings.ContainsFunc(string(decoded), isBinary) {
		return "", false
	}
	return string(decoded), true
}
