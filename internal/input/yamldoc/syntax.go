package yamldoc

import (
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/lanyard-dev/lanyard/internal/base/problem"
)

const (
	unquotedExpression = "YAML reads part of this expression as its own syntax"
	quoteExpression    = "quote this value: '${{ … }}'"
)

var (
	parserMessage = regexp.MustCompile(`^yaml: (?:line (\d+): )?(.*)`)
	unknownAnchor = regexp.MustCompile(`^unknown anchor '(.*)' referenced`)
	lineKey       = regexp.MustCompile(`^[\s-]*([\w.-]+):\s`)
)

// syntaxError explains the parser's error without echoing the file, which may hold a credential.
func syntaxError(file, text string, err error) error {
	lines := strings.Split(text, "\n")
	line, message := 1, "it cannot be parsed"
	if match := parserMessage.FindStringSubmatch(err.Error()); match != nil {
		number, _ := strconv.Atoi(match[1])
		line, message = min(max(number, 1), len(lines)), match[2]
	}
	if anchor := unknownAnchor.FindStringSubmatch(message); anchor != nil {
		at := locate(file, lines, 1, "*"+anchor[1], anyLine)
		return problem.New(at, keyOn(lines, at), "a value that starts with * is read as an alias, and no anchor has its name", "quote this value, or define the anchor above it")
	}
	if at := locate(file, lines, line, "${{", breaksOnExpression); at.Line != 0 && parsesWithoutExpressions(lines) {
		return problem.New(at, keyOn(lines, at), unquotedExpression, quoteExpression)
	}
	if at := locate(file, lines[:min(line+1, len(lines))], 1, "\u00a0", anyLine); at.Line != 0 && parses(strings.ReplaceAll(text, "\u00a0", " ")) {
		return problem.New(at, "", "this is not valid YAML: a no-break space stands for a space", "replace no-break spaces with plain ones")
	}
	indent := len(lines[line-1]) - len(strings.TrimLeft(lines[line-1], " "))
	at := problem.Position{File: file, Line: line, Column: indent + 1}
	return problem.New(at, keyOn(lines, at), "this is not valid YAML: "+message, syntaxRemedy(lines[line-1:]))
}

func syntaxRemedy(lines []string) string {
	for _, line := range lines[:min(len(lines), 2)] {
		switch {
		case strings.HasPrefix(strings.TrimLeft(line, " "), "\t"):
			return "indent with spaces, not tabs"
		case strings.HasPrefix(line, "```"):
			return "remove the ``` lines, which belong to Markdown"
		case strings.ContainsAny(line, "\u00a0“”‘’"):
			return "replace no-break spaces and curly quotes with plain ones"
		}
	}
	return "check the indentation here and just below; quote this value if it holds \": \" or starts with punctuation"
}

// locate finds the first line, from the given one on, that holds the token and satisfies accept.
func locate(file string, lines []string, from int, token string, accept func(line string) bool) problem.Position {
	for i := from - 1; i < len(lines); i++ {
		if before, _, found := strings.Cut(lines[i], token); found && accept(lines[i]) {
			return problem.Position{File: file, Line: i + 1, Column: utf8.RuneCountInString(before) + 1}
		}
	}
	return problem.Position{File: file}
}

func anyLine(string) bool { return true }

func keyOn(lines []string, at problem.Position) string {
	if at.Line > 0 {
		if match := lineKey.FindStringSubmatch(lines[at.Line-1]); match != nil {
			return match[1]
		}
	}
	return ""
}

var expression = regexp.MustCompile(`\$\{\{.*?\}\}`)

func breaksOnExpression(line string) bool {
	line = strings.TrimSpace(line)
	return !parses(line) || !parses("["+line+"]") && strings.HasSuffix(line, ",")
}

func parsesWithoutExpressions(lines []string) bool {
	return parses(expression.ReplaceAllString(strings.Join(lines, "\n"), "x"))
}

func parses(text string) bool {
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		if err := decoder.Decode(&yaml.Node{}); err != nil {
			return !strings.HasPrefix(err.Error(), "yaml:")
		}
	}
}
