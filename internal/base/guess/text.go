package guess

import (
	"regexp"
	"slices"
	"strings"

	"github.com/lanyard-dev/lanyard/internal/base/lazy"
)

// A Part is a stretch of a text that could be a credential by itself.
type Part struct {
	// Start and End are offsets in the text.
	Start, End int
	// Name is what the text calls the part. It is empty for a word that stands out only by its look.
	Name string
	// Owner says whose credential it is, where the text shows that: a user, or the scheme of a URL.
	Owner string
	// Naming is that of Name, or Certain where the syntax has a place for a credential, as a URL does.
	Naming Naming
	// IsInURL says that the part may be percent-encoded.
	IsInURL bool
}

// Parts finds the settings of a file, a script, a command line or a URL, and the words that look like credentials.
// It needs no syntax to be named, so one stretch may be read in two ways, and parts may overlap.
func Parts(text string) []Part {
	text = publishedText().ReplaceAllStringFunc(text, func(published string) string { return strings.Repeat("\n", len(published)) })
	// The readings that give the most telling name come first.
	parts := slices.Concat(inURLs(text), settings(text), inIdioms(text))
	// What seems to be a name may be a credential, such as a token that ends in =. Callers print names.
	parts = slices.DeleteFunc(parts, func(p Part) bool { return p.Naming == Neutral && OfValue(p.Name) >= Invented })
	return append(parts, loneWords(text, parts)...)
}

// movedBy turns offsets within a piece of a text into offsets within the text.
func movedBy(offset int, parts []Part) []Part {
	for i := range parts {
		parts[i].Start += offset
		parts[i].End += offset
	}
	return parts
}

// An idiom is a way to write a credential that is not NAME=VALUE.
type idiom struct {
	// pattern has a group called value. A group called name says what the value is, and one called owner says whose it is.
	pattern *regexp.Regexp
	// name is for a pattern with no group of that name, which matches nothing but credentials.
	name string
}

// anyValue is a word, or a text in quotes.
const anyValue = `(?:"(?P<value>(?:[^"\\\n]|\\.)+)"|'(?P<value>(?:[^'\n]|'')+)'|(?P<value>[^\s"'-][^\s"']*))`

func idioms() []idiom {
	return []idiom{
		{pattern: flagAndValue()},
		{pattern: nameAndValueAlone()},
		{pattern: nameAndValueLast()},
		{pattern: namedEntry()},
		{pattern: nestedValue()},
		{pattern: element()},
		{pattern: call()},
		{pattern: sqlPassword(), name: "password"},
		{pattern: netrcPassword(), name: "password"},
		{pattern: commandPassword(), name: "password"},
		{pattern: loginLine(), name: "password"},
		{pattern: loginWithoutScheme(), name: "password"},
		{pattern: oracleLogin(), name: "password"},
		{pattern: authorization(), name: "token"},
		{pattern: providerToken(), name: "token"},
	}
}

var (
	flagAndValue      = lazy.Regexp(`(?:^|[\s"'])--?(?P<name>[A-Za-z][\w.-]+)(?:[ \t]+|["'], *)` + anyValue)
	nameAndValueAlone = lazy.Regexp(`(?m)^[ \t]*(?:set[ \t]+\$?|proxy_set_header[ \t]+)?(?P<name>[A-Za-z][\w.-]*)[ \t]+` +
		`(?:"(?P<value>[^"\n]+)"|'(?P<value>[^'\n]+)'|(?P<value>[^\s"'={]\S*?));?[ \t]*(?:[ \t]#.*)?\r?$`)
	// nameAndValueLast ends a longer line. Its name has a - or a _, so that the end of a sentence does not match.
	nameAndValueLast = lazy.Regexp(`(?m)\w[ \t]+(?P<name>[A-Za-z]\w*[-_][\w-]+)[ \t]+(?P<value>[^\s"'={:-]\S*?);?\r?$`)
	namedEntry       = lazy.Regexp(`\b(?:name|key)"?[:=] *["']?(?P<name>[\w.-]+)["']?,?\s+"?value"?[:=] *` + anyValue)
	nestedValue      = lazy.Regexp(`(?P<name>[\w.-]+):(?: *[|>]-?\s+|\s+value: *)` + anyValue)
	element          = lazy.Regexp(`(?:<name>(?P<name>[\w.-]+)</name>\s*<value>|<(?P<name>[\w.:-]+)(?: [^<>]*)?>)\s*(?P<value>[^<>\s][^<>\n]*?)\s*</`)
	call             = lazy.Regexp(`\(\s*["'](?P<name>[\w.-]+)["']\s*,\s*(?:"(?P<value>[^"\n]+)"|'(?P<value>[^'\n]+)')`)

	sqlPassword = lazy.Regexp(`(?i)(?:\b(?:user|role)\s+(?:if not exists\s+)?["'\x60]?(?P<owner>\w+)[^;]*?)?` +
		`\b(?:identified(?:\s+with\s+\w+)?\s+by|password)[\s(]+(?:'(?P<value>(?:[^'\n]|'')+)'|"(?P<value>[^"\n]+)")`)
	netrcPassword   = lazy.Regexp(`\b(?:machine|login)\s+\S+\s+password\s+` + anyValue)
	commandPassword = lazy.Regexp(`(?:\b(?:mysql|mariadb)\w* (?:[^\n|;]* )?-p|\bredis-cli (?:[^\n|;]* )?-a +|` +
		`\b(?:sshpass|login|mongo\w*) (?:[^\n|;]* )?-p +|\bldap\w+ (?:[^\n|;]* )?-w +|\brabbitmqctl add_user \S+ +)` + anyValue +
		`|\bcurl (?:[^|;]*? )?(?:-u|--user) +["']?[^\s:"']+:(?P<value>[^\s"']+)`)
	// loginLine is a line of PostgreSQL's .pgpass, or a user in an ACL of Redis.
	loginLine          = lazy.Regexp(`(?m)^[\w.*-]+:(?:\d+|\*):[\w*-]+:(?P<owner>[\w*-]+):(?P<value>\S+)$|^ *user (?P<owner>\S+) .*?>(?P<value>\S+)`)
	loginWithoutScheme = lazy.Regexp(`(?:(?:^|[\s"'=])(?P<owner>[\w.-]+)|\}\}):(?P<value>[^\s/"'][^\s"']*)@(?:(?:tcp|unix)?\(|[\w.-]+(?::\d+|/\w))`)
	oracleLogin        = lazy.Regexp(`jdbc:oracle:\w+:(?P<owner>\w+)/(?P<value>[^\s@]+)@`)
	authorization      = lazy.Regexp(`(?:(?i:authorization)\W{1,5}[A-Za-z]+|\bBearer) (?P<value>[\w.~+/:-]{6,}=*)`)
	providerToken      = lazy.Regexp(`(?:^|[^\w])(?P<value>` + knownToken + `)`)
)

func inIdioms(text string) []Part {
	var parts []Part
	for _, idiom := range idioms() {
		for _, match := range idiom.pattern.FindAllStringSubmatchIndex(text, -1) {
			// The start of jdbc:oracle:thin:… reads like a user and a password.
			if part := idiom.part(text, match); part.Owner != "jdbc" {
				parts = append(parts, part)
			}
		}
	}
	return parts
}

func (i idiom) part(text string, match []int) Part {
	part := Part{Name: i.name, Naming: Certain}
	for group, role := range i.pattern.SubexpNames() {
		start, end := match[2*group], match[2*group+1]
		if start < 0 {
			continue
		}
		switch role {
		case "value":
			part.Start, part.End = start, end
		case "name":
			part.Name = text[start:end]
			part.Naming = OfName(part.Name)
		case "owner":
			part.Owner = asOwner(text[start:end])
		}
	}
	return part
}

// asOwner returns a user's name, unless it may be a credential too.
func asOwner(user string) string {
	if OfValue(user) != Ordinary {
		return ""
	}
	return user
}

var loneWord = lazy.Regexp(`[^\s"'\x60,;:=<>()\[\]{}\\|]+=*`)

// loneWords finds the words that look like credentials, and that lie within no part with a name.
func loneWords(text string, named []Part) []Part {
	var parts []Part
	for _, match := range loneWord().FindAllStringIndex(text, -1) {
		start, end := match[0], match[1]
		word := text[start:end]
		if len(word) < shortestPassword || !standsOut(word) {
			continue
		}
		isNamed := slices.ContainsFunc(named, func(p Part) bool {
			return p.Start <= start && end <= p.End && OfValue(text[p.Start:p.End]) != Text
		})
		if !isNamed {
			parts = append(parts, Part{Start: start, End: end, Naming: Neutral})
		}
	}
	return parts
}

func standsOut(word string) bool {
	// What follows the scheme of a URL has been judged with the URL.
	return !strings.HasPrefix(word, "//") && OfValue(word) >= Invented
}
