package guess

import (
	"slices"
	"strings"

	"github.com/lanyard-dev/lanyard/internal/base/lazy"
)

const (
	// shortestPassword is the length below which a value's look says nothing.
	shortestPassword = 8
	// shortestToken is the length from which a word has no long run of consonants unless it is random.
	shortestToken = 16
)

var (
	hexadecimal      = lazy.Regexp(`^(?i:[0-9a-f]{16,}|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12})$`)
	lettersAndDigits = lazy.Regexp(`[A-Za-z0-9]+`)
	// syllable is a word, an acronym or a number within a name in camel case.
	syllable   = lazy.Regexp(`[A-Z]?[a-z]+|[A-Z]+|[0-9]+`)
	number     = lazy.Regexp(`[0-9]+`)
	consonants = lazy.Regexp(`(?i)[b-df-hj-np-tv-xz]{6}`)

	rareSign          = lazy.Regexp(`[!#$%&*+<>?@^|~;]`)
	regularExpression = lazy.Regexp(`a-z|A-Z|0-9|\\[dsw.]|\.[*+]\)|%Y`)

	// wordWithNumber is the usual way to meet a password rule.
	wordWithNumber = lazy.Regexp(`[A-Za-z]{5,}[0-9]{2,}|[A-Z][a-z]{3,}[-_.]?[0-9]+|[a-z][013457][a-z]{2,}[013457][a-z]`)
	// technicalNumber is a term whose digits no one has made up.
	technicalNumber = lazy.Regexp(`(?i)(sha|aes|rsa)-?(128|192|256|384|512|2048|4096)|(base|int|float|amd|arm)(32|64)|` +
		`(rfc|iso)\d+|v\d(alpha|beta)\d|utf8|x509|ed25519|sha1|md5|k8s|k3s|oauth2|route53|i18n`)
	// signWithinWord leaves out the signs of patterns and schedules, which come with brackets or slashes.
	signWithinWord = lazy.Regexp(`^[\w!@#$%^&*?~+.:-]*\w[!@#$%^&?~][\w!@#$%^&*?~+.:-]*$`)
)

func isRandom(word string) bool {
	if hexadecimal().MatchString(word) || isRandomWithSigns(word) {
		return true
	}
	return slices.ContainsFunc(lettersAndDigits().FindAllString(word, -1), isRandomRun)
}

// isRandomRun tells chance from language by how often the kind of character changes.
// The syllables of a name such as ClusterFirstWithHostNet are twice as long as those of random text.
func isRandomRun(run string) bool {
	if len(run) < shortestPassword {
		return false
	}
	withoutTerms := technicalNumber().ReplaceAllString(run, "")
	syllables := len(syllable().FindAllString(run, -1))
	hasScatteredDigits := len(number().FindAllString(withoutTerms, -1)) >= 3
	hasShortSyllables := syllables >= 5 && len(run) < 3*syllables
	// A long word varies less by chance, so somewhat longer syllables give it away too.
	isLongAndChoppy := len(run) >= shortestToken+4 && len(run) < 4*syllables
	hasOneCase := run == strings.ToLower(run) || run == strings.ToUpper(run)
	isUnpronounceable := hasOneCase && len(run) >= shortestToken && consonants().MatchString(run)
	return hasScatteredDigits || hasShortSyllables || isLongAndChoppy || isUnpronounceable
}

// isRandomWithSigns is for what a password manager makes. Its signs cut it into runs that are each too short to judge.
func isRandomWithSigns(word string) bool {
	hasBothCases := word != strings.ToLower(word) && word != strings.ToUpper(word)
	if len(word) < shortestPassword || !hasBothCases || !rareSign().MatchString(word) || regularExpression().MatchString(word) {
		return false
	}
	syllables := syllable().FindAllString(word, -1)
	return len(syllables) >= 4 && len(strings.Join(syllables, "")) < 3*len(syllables)
}

func isInvented(word string) bool {
	if len(word) < shortestPassword {
		return false
	}
	hasLetter := strings.ToLower(word) != strings.ToUpper(word)
	hasDigitOrCapital := number().MatchString(word) || strings.ToLower(word) != word
	if hasLetter && hasDigitOrCapital && signWithinWord().MatchString(word) {
		return true
	}
	return wordWithNumber().MatchString(technicalNumber().ReplaceAllString(word, " "))
}
