package syntax

import (
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/lanyard-dev/lanyard/internal/base/lazy"
)

// yamlBreaks are the characters at which the parser starts a new line.
const yamlBreaks = "\n\r\u0085\u2028\u2029"

var (
	yamlAnchorAndTag = lazy.Regexp(`^(?:[&!]\S*\s+(?:#.*\s+)*)*`)
	yamlDoubleQuoted = lazy.Regexp(`(?s)^"(?:[^"\\]|\\.)*"`)
	yamlSingleQuoted = lazy.Regexp(`^'(?:[^']|'')*'`)
)

// locateYAML finds a scalar's span; the parser reports only where its node starts.
func locateYAML(text string, node *yaml.Node) span {
	start := yamlOffset(text, node.Line, node.Column)
	start += len(yamlAnchorAndTag().FindString(text[start:]))
	rest := text[start:]
	switch {
	case node.Style&yaml.DoubleQuotedStyle != 0:
		return span{start, start + len(yamlDoubleQuoted().FindString(rest))}
	case node.Style&yaml.SingleQuotedStyle != 0:
		return span{start, start + len(yamlSingleQuoted().FindString(rest))}
	case isYAMLBlock(node):
		return span{start, start + blockLength(rest, blockIndent(rest, node.Value))}
	}
	return span{start, start + plainLength(rest, node.Value)}
}

func isYAMLBlock(node *yaml.Node) bool {
	return node.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0
}

func yamlOffset(text string, line, column int) int {
	atLine, atColumn := 1, 1
	for i, r := range text {
		switch {
		case i == 0 && r == '\uFEFF', strings.HasPrefix(text[i:], "\r\n"):
			continue // The parser counts neither a byte order mark nor the CR of a CRLF.
		case atLine == line && atColumn == column:
			return i
		case strings.ContainsRune(yamlBreaks, r):
			atLine++
			atColumn = 1
		default:
			atColumn++
		}
	}
	return len(text)
}

// plainLength matches content against its source, from which it differs only
// in folded white space. It returns 0 if they do not match.
func plainLength(source, content string) int {
	rest := source
	for _, word := range strings.FieldsFunc(content, isYAMLSpace) {
		afterWord, found := strings.CutPrefix(strings.TrimLeftFunc(rest, isYAMLSpace), word)
		if !found {
			return 0
		}
		rest = afterWord
	}
	return len(source) - len(rest)
}

func isYAMLSpace(r rune) bool { return strings.ContainsRune(" \t"+yamlBreaks, r) }

// blockIndent compares the first line in the source and in the content, so an explicit indicator needs no reading.
func blockIndent(source, content string) int {
	_, body, _ := strings.Cut(source, "\n")
	return firstIndent(body) - firstIndent(content)
}

func firstIndent(text string) int {
	for line := range strings.Lines(text) {
		if strings.Trim(line, " \r\n") != "" {
			return leadingSpaces(line)
		}
	}
	return 0
}

// blockLength runs from the header to the end of the last line with content.
func blockLength(source string, indent int) int {
	length, read := 0, 0
	for line := range strings.Lines(source) {
		isHeader := read == 0
		read += len(line)
		line = strings.TrimRight(line, "\r\n")
		switch {
		case isHeader || len(line) > indent && leadingSpaces(line) >= indent:
			length = read
		case leadingSpaces(line) < len(line):
			return length
		}
	}
	return length
}

func leadingSpaces(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }
