package syntax

import (
	"strings"

	"github.com/lanyard-dev/lanyard/internal/base/lazy"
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
	wholeURL = lazy.Regexp(`^(?:[A-Za-z][\w+.-]*:)+//\S*$`)
	// urlHead captures the user-info in a URL's scheme and authority.
	urlHead = lazy.Regexp(`^\s*(?:[A-Za-z][\w+.-]*:)+//(?:([^/?#]*)@)?[^/?#]*`)
)

// looksLikeURL excludes JDBC's `;name=value` lists, which drivers do not percent-decode.
func looksLikeURL(_ markers, text string) bool {
	text = strings.TrimSpace(text)
	return wholeURL().MatchString(text) && (!strings.HasPrefix(text, "jdbc:") || !strings.Contains(text, ";"))
}

// readURL encodes all but the scheme, host and port, where escapes are not understood.
func (p placer) readURL(text string) []edit {
	var edits []edit
	for _, h := range p.credentials(text) {
		switch {
		case isAllButScheme(text, h):
			edits = append(edits, h.encoded(recipe.SingleLine))
		case isInHost(text, h):
			continue
		case endsIn(h.segment, recipe.URL):
			edits = append(edits, h.encoded())
		default:
			edits = append(edits, h.encoded(recipe.URL))
		}
	}
	return edits
}

// isAllButScheme is true of a value that is a whole connection string, in front of which a chart has put the scheme.
func isAllButScheme(text string, h hole) bool {
	return strings.Index(text, "://")+len("://") == h.start && strings.TrimSpace(text[h.end:]) == ""
}

// isInHost reports whether a value is in a URL's scheme, host or port.
func isInHost(text string, h hole) bool {
	at := urlHead().FindStringSubmatchIndex(text)
	if at == nil {
		return false
	}
	head, userInfo := span{at[0], at[1]}, span{at[2], at[3]}
	return head.contains(h.span) && !userInfo.contains(h.span)
}
