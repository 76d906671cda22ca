package syntax

import (
	"strings"

	"github.com/lanyard-dev/lanyard/internal/base/lazy"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
)

// Libpq is PostgreSQL's keyword=value connection string.
const Libpq Name = "libpq"

func libpqSyntax() definition {
	return definition{
		name:        Libpq,
		looksLike:   looksLikeLibpq,
		read:        placer.readLibpq,
		keepsStyle:  true,
		followsFlag: true,
	}
}

var (
	// libpqPair captures the value of one keyword, in quotes or not.
	libpqPair = lazy.Regexp(`(?:^|\s)[a-z_]+=('[^'\\]*'|[^\s'\\]+)`)
	libpqOnly = lazy.Regexp(`(^|\s)(dbname|sslmode|hostaddr)=`)
)

// looksLikeLibpq asks for one line of pairs, with a keyword that other such lists do not have.
func looksLikeLibpq(_ markers, text string) bool {
	return !isMultiline(text) && libpqOnly().MatchString(text) && strings.TrimSpace(libpqPair().ReplaceAllString(text, "")) == ""
}

func (p placer) readLibpq(text string) []edit {
	var edits []edit
	for _, at := range libpqPair().FindAllStringSubmatchIndex(text, -1) {
		value := span{at[2], at[3]}
		if value.of(text)[0] == '\'' {
			edits = append(edits, p.unquoted(text, value, 1).inPlace(recipe.LibpqSingle)...)
		} else {
			edits = append(edits, p.rewritten(p.unquoted(text, value, 0), recipe.Libpq)...)
		}
	}
	return edits
}
