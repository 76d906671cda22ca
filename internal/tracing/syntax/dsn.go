package syntax

import (
	"regexp"
	"strings"

	"github.com/lanyard-dev/lanyard/internal/base/recipe"
)

var (
	// goMySQL captures the password in user:password@tcp(host)/database.
	goMySQL = regexp.MustCompile(`^[\w.-]*:(\w+)@(?:tcp[46]?|unix)?\([^()\s]*\)/[^/\s]*\n?$`)
	// libpqPair captures the value of one keyword, in quotes or not.
	libpqPair = regexp.MustCompile(`(?:^|\s)[a-z_]+=('[^'\\]*'|[^\s'\\]+)`)
	libpqOnly = regexp.MustCompile(`(^|\s)(dbname|sslmode|hostaddr)=`)
)

// readGoMySQL pastes the password. The driver cuts at the last / and the last @ before it, and unescapes nothing.
func (p placer) readGoMySQL(text string) []edit {
	at := goMySQL.FindStringSubmatchIndex(text)
	return shifted(p.paste(text[at[2]:at[3]]), at[2])
}

// looksLikeLibpq asks for one line of pairs, with a keyword that other such lists do not have.
func looksLikeLibpq(text string) bool {
	return !isMultiline(text) && libpqOnly.MatchString(text) && strings.TrimSpace(libpqPair.ReplaceAllString(text, "")) == ""
}

func (p placer) readLibpq(text string) []edit {
	var edits []edit
	for _, at := range libpqPair.FindAllStringSubmatchIndex(text, -1) {
		value := span{at[2], at[3]}
		if value.of(text)[0] == '\'' {
			edits = append(edits, p.unquoted(text, value, 1).inPlace(recipe.LibpqSingle)...)
		} else {
			edits = append(edits, p.rewritten(p.unquoted(text, value, 0), recipe.Libpq)...)
		}
	}
	return edits
}
