package syntax

import (
	"encoding/xml"
	"errors"
	"io"
	"strings"

	"github.com/lanyard-dev/lanyard/internal/base/recipe"
)

// XML is a well-formed XML text.
const XML Name = "xml"

func xmlSyntax() definition {
	return definition{
		name:       XML,
		files:      []string{"*.xml"},
		looksLike:  looksLikeXML,
		read:       placer.readXML,
		keepsStyle: true,
	}
}

// An xmlString is an attribute's value or a run of text, within the token at span.
type xmlString struct {
	span
	content string
}

func looksLikeXML(_ markers, text string) bool {
	text = strings.TrimSpace(text)
	return strings.HasPrefix(text, "<") && strings.HasSuffix(text, ">") && len(parseXML(text)) > 0
}

func (p placer) readXML(text string) []edit {
	var edits []edit
	for _, found := range parseXML(text) {
		escape := recipe.XML
		if strings.HasPrefix(found.of(text), "<![CDATA[") {
			escape = recipe.XMLCDATA
		}
		edits = append(edits, p.scalar(text, found.span, found.content, Hint{}).inPlace(escape)...)
	}
	return edits
}

// parseXML returns nil if text is not well formed.
func parseXML(text string) []xmlString {
	decoder := xml.NewDecoder(strings.NewReader(text))
	// Transcoding would shift the offsets, and markers are ASCII in any case.
	decoder.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil }
	var found []xmlString
	for {
		start := decoder.InputOffset()
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return found
		} else if err != nil {
			return nil
		}
		at := span{int(start), int(decoder.InputOffset())}
		switch token := token.(type) {
		case xml.CharData:
			found = append(found, xmlString{at, string(token)})
		case xml.StartElement:
			for _, attribute := range token.Attr {
				found = append(found, xmlString{at, attribute.Value})
			}
		}
	}
}
