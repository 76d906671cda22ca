package syntax

import (
	"strconv"
	"strings"

	"github.com/lanyard-dev/lanyard/internal/base/lazy"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
)

// Properties is a Java properties file.
const Properties Name = "properties"

func propertiesSyntax() definition {
	return definition{
		name:       Properties,
		files:      []string{"*.properties"},
		read:       placer.readProperties,
		keepsStyle: true,
	}
}

var (
	// propertyLine matches a comment, or a logical line and captures its value.
	propertyLine = lazy.Regexp(`(?m)^[ \t\f]*(?:[#!].*|` +
		`(?:[^\s=:\\]|\\\r?\n[ \t\f]*|\\.)+[ \t\f]*[=:]?[ \t\f]*((?:[^\\\r\n]|\\\r?\n|\\.)*))`)
	propertyEscape = lazy.Regexp(`\\(?:\r?\n[ \t\f]*|u[0-9A-Fa-f]{4}|.)`)
)

func (p placer) readProperties(text string) []edit {
	var edits []edit
	for _, match := range propertyLine().FindAllStringSubmatchIndex(text, -1) {
		if value := (span{match[2], match[3]}); value.start >= 0 {
			content := propertyEscape().ReplaceAllStringFunc(value.of(text), unescapeProperty)
			edits = append(edits, p.scalar(text, value, content, Hint{}).inPlace(recipe.Properties)...)
		}
	}
	return edits
}

func unescapeProperty(escape string) string {
	if strings.Contains(escape, "\n") {
		return ""
	}
	if strings.ContainsAny(escape[1:2], "tnrfu") {
		if unescaped, err := strconv.Unquote(`"` + escape + `"`); err == nil {
			return unescaped
		}
	}
	return escape[1:]
}
