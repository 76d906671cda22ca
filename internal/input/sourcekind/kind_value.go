package sourcekind

import "github.com/lanyard-dev/lanyard/config"

const valueDescription = "An inline value."

// valueKind is a value that is written in the Installation.
func valueKind() kind {
	return inlineKind(config.SourceValue, valueDescription, func(_ *reader, text string) (string, error) { return text, nil })
}
