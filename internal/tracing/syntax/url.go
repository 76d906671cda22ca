package syntax

import (
	"regexp"
	"strings"

	"github.com/lanyard-dev/lanyard/internal/base/recipe"
)

// URL is one URL with a scheme.
const URL Name = "url"

func urlSyntax() definition {
	return definition{
		name:        URL,
		looksLike:   looksLikeURL,
		read:        placer.readURL,
		followsFlag: true,
	}
}

var (
	wholeURL = regexp.MustCompile(`^(?:[A-Za-z][\w+.-]*:)+//\S*$`)
	// urlHead captures the user-info in a URL's scheme and authority.
	urlHead = regexp.MustCompile(`^\s*(?:[A-Za-z][\w+.-]*:)+//(?:([^/?#]*)@)?[^/?#]*`)
)

// looksLikeURL excludes JDBC's `;name=value` lists, which drivers do not percent-decode.
func looksLikeURL(_ markers, text string) bool {
	text = strings.TrimSpace(text)
	return wholeURL.MatchString(text) && (!strings.HasPrefix(text, "jdbc:") || !strings.Contains(text, ";"))
}

// readURL encodes all but the scheme, host and port, where escapes are not understood.
func (p placer) readURL(text string) []edit {
	var head, userInfo span
	if at := urlHead.FindStringSubmatchIndex(text); at != nil {
		head = span{at[0], at[1]}
		userInfo = span{at[2], at[3]}
	}
	var edits []edit
	for _, h := range p.credentials(text) {
		switch {
		case head.contains(h.span) && !userInfo.contains(h.span):
			continue
		case endsIn(h.segment, recipe.URL):
			edits = append(edits, h.encoded())
		default:
			edits = append(edits, h.encoded(recipe.URL))
		}
	}
	return edits
}
