package expr

import "strings"

// Opening starts an expression within text.
const Opening = "${{"

// A span is literal text, or the source of one expression.
type span struct {
	text       string
	expression bool
}

// isOneExpression reports whether a text is one expression, with nothing around it.
func isOneExpression(spans []span) bool { return len(spans) == 1 && spans[0].expression }

// scan splits text at its expressions. $${{ is a literal ${{.
func scan(text string) ([]span, error) {
	var spans []span
	literal := ""
	for {
		before, rest, found := strings.Cut(text, Opening)
		if escaped, ok := strings.CutSuffix(before, "$"); found && ok {
			literal += escaped + Opening
			text = rest
			continue
		}
		literal += before
		if literal != "" {
			spans = append(spans, span{text: literal})
		}
		if !found {
			return spans, nil
		}
		end := closing(rest)
		if end < 0 {
			return nil, &compileError{message: "an expression is not closed", remedy: "end it with }}, or write $${{ for a literal ${{"}
		}
		spans = append(spans, span{text: strings.TrimSpace(rest[:end]), expression: true})
		literal = ""
		text = rest[end+len("}}"):]
	}
}

// closing finds the }} that ends an expression, passing over CEL's strings and maps.
func closing(source string) int {
	depth := 0
	for i := 0; i < len(source); i++ {
		switch c := source[i]; {
		case c == '"' || c == '\'':
			i = endOfString(source, i)
		case c == '{':
			depth++
		case c == '}' && depth > 0:
			depth--
		case strings.HasPrefix(source[i:], "}}"):
			return i
		}
	}
	return -1
}

// endOfString returns the index of the last byte of the string that starts at start.
func endOfString(source string, start int) int {
	quote := source[start : start+1]
	if strings.HasPrefix(source[start:], quote+quote+quote) {
		quote += quote + quote
	}
	raw := start > 0 && (source[start-1] == 'r' || source[start-1] == 'R')
	for i := start + len(quote); i < len(source); i++ {
		if source[i] == '\\' && !raw {
			i++
		} else if strings.HasPrefix(source[i:], quote) {
			return i + len(quote) - 1
		}
	}
	return len(source)
}
