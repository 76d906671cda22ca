package recipe

import (
	"fmt"
	"strings"
)

// escapeXML writes only ASCII, so the document's declared encoding does not matter.
func escapeXML(value string) (string, error) {
	if strings.ContainsFunc(value, illegalInXML) {
		return "", cannotHold("an XML file", "control characters other than tabs and line breaks")
	}
	return escapeRunes(value, func(r rune) string {
		if r < ' ' || r > '~' || strings.ContainsRune(`&<>"']`, r) {
			return fmt.Sprintf("&#%d;", r)
		}
		return string(r)
	})
}

// escapeCDATA steps out of the section, which has no escapes, for a value that needs any.
func escapeCDATA(value string) (string, error) {
	escaped, err := escapeXML(value)
	if escaped == value {
		return value, err
	}
	return "]]>" + escaped + "<![CDATA[", err
}

func illegalInXML(r rune) bool {
	return r < ' ' && r != '\t' && r != '\n' && r != '\r' || r == 0xFFFE || r == 0xFFFF
}
