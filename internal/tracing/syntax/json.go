package syntax

import (
	"encoding/json"
	"strings"

	"github.com/lanyard-dev/lanyard/internal/base/lazy"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
)

// JSON is one JSON document.
const JSON Name = "json"

func jsonSyntax() definition {
	return definition{
		name:              JSON,
		files:             []string{"*.json"},
		looksLike:         looksLikeJSON,
		read:              placer.readJSON,
		escapesPlainText:  true,
		confinesPlainText: true,
		followsFlag:       true,
	}
}

// jsonString is exact in valid JSON, where a quote is never anything but part of a string.
var jsonString = lazy.Regexp(`"(?:[^"\\]|\\.)*"`)

func looksLikeJSON(_ markers, text string) bool {
	return strings.IndexAny(strings.TrimSpace(text), "{[") == 0 && json.Valid([]byte(text))
}

func (p placer) readJSON(text string) []edit {
	if !json.Valid([]byte(text)) {
		return nil
	}
	var edits []edit
	var key string
	for _, match := range jsonString().FindAllStringIndex(text, -1) {
		at := span{match[0], match[1]}
		var content string
		if json.Unmarshal([]byte(at.of(text)), &content) != nil {
			return nil
		}
		s := p.scalar(text, at, content, hintFromKey(key, content))
		edits = append(edits, p.inDoubleQuotes(s, recipe.JSON)...)
		key = ""
		if strings.HasPrefix(strings.TrimSpace(text[at.end:]), ":") {
			key = content
		}
	}
	return edits
}
