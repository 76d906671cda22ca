package yamldoc

import (
	"errors"
	"io"
	"regexp"
	"sort"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/lanyard-dev/lanyard/internal/base/problem"
)

const (
	noBreakSpace       = "\u00a0"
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
	line := 1
	message := "it cannot be parsed"
	if match := parserMessage.FindStringSubmatch(err.Error()); match != nil {
		number, _ := strconv.Atoi(match[1])
		line = min(max(number, 1), len(lines))
		message = match[2]
	}
	if anchor := unknownAnchor.FindStringSubmatch(message); anchor != nil {
		at := locate(file, lines, 1, "*"+anchor[1], anyLine)
		return problem.New(at, keyOn(lines, at), "a value that starts with * is read as an alias, and no anchor has its name",
			"quote this value, or define the anchor above it")
	}
	if at := locate(file, lines, line, "${{", breaksOnExpression); at.Line != 0 && parsesWithoutExpressions(lines) {
		return problem.New(at, keyOn(lines, at), unquotedExpression, quoteExpression)
	}
	linesSoFar := lines[:min(line+1, len(lines))]
	if at := locate(file, linesSoFar, 1, noBreakSpace, anyLine); at.Line != 0 && parses(strings.ReplaceAll(text, noBreakSpace, " ")) {
		return problem.New(at, "", "this is not valid YAML: a no-break space stands for a space", "replace no-break spaces with plain ones")
	}
	if strings.HasPrefix(message, "did not find expected key") || strings.HasPrefix(message, "did not find expected '-'") {
		line = lineThatBreaks(lines, line, err)
	}
	indent := len(lines[line-1]) - len(strings.TrimLeft(lines[line-1], " "))
	at := problem.Position{File: file, Line: line, Column: indent + 1}
	return problem.New(at, keyOn(lines, at), "this is not valid YAML: "+message, syntaxRemedy(lines[line-1:]))
}

// lineThatBreaks serves the errors for which the parser names the line where a map or a list starts.
// The fault is on the first line up to which the file gives that same error.
func lineThatBreaks(lines []string, start int, err error) int {
	// Each try parses the file again, which for a huge one would take too long.
	const largest = 1 << 20
	if len(strings.Join(lines, "\n")) > largest {
		return start
	}
	breaks := func(i int) bool {
		found := parseError(strings.Join(lines[:start+i], "\n"))
		return found != nil && found.Error() == err.Error()
	}
	return start + sort.Search(len(lines)-start, breaks)
}

func syntaxRemedy(lines []string) string {
	for _, line := range lines[:min(len(lines), 2)] {
		switch {
		case strings.HasPrefix(strings.TrimLeft(line, " "), "\t"):
			return "indent with spaces, not tabs"
		case strings.HasPrefix(line, "```"):
			return "remove the ``` lines, which belong to Markdown"
		case strings.ContainsAny(line, noBreakSpace+"“”‘’"):
			return "replace no-break spaces and curly quotes with plain ones"
		}
	}
	return "check the indentation here and just below; quote this value if it holds \": \" or starts with punctuation"
}

// locate finds the first line, from line number from on, that holds the token and satisfies accept.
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

// breaksOnExpression reports whether a line fails to parse by itself, or as an item of a list in brackets.
func breaksOnExpression(line string) bool {
	line = strings.TrimSpace(line)
	isListItem := strings.HasSuffix(line, ",")
	return !parses(line) || (isListItem && !parses("["+line+"]"))
}

func parsesWithoutExpressions(lines []string) bool {
	return parses(expression.ReplaceAllString(strings.Join(lines, "\n"), "x"))
}

func parses(text string) bool { return parseError(text) == nil }

func parseError(text string) error {
	decoder := yaml.NewDecoder(strings.NewReader(text))
	for {
		switch err := decoder.Decode(&yaml.Node{}); {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		}
	}
}
