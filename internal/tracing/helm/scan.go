package helm

import (
	"strconv"
	"strings"
)

// An action is one {{ … }} of a template. All offsets are into the template's text.
type action struct {
	// start is at the {{, and end is just past the }}.
	start, end int
	// pipelineEnd is at the closing -}} or }}.
	pipelineEnd int
	// trimsBefore and trimsAfter say that the action is written {{- and -}}.
	trimsBefore, trimsAfter bool
	// keyword is if, range, end and so on, and is empty for a plain pipeline.
	keyword   string
	isComment bool
	// assigns says that the action sets a variable, and so prints nothing.
	assigns bool
	// commands has the first word of each command of the pipeline, or "" where that is no name.
	commands []string
	// steps counts the commands, also those within parentheses.
	steps int64
	calls []call
}

func (a *action) lastCommand() string { return a.commands[len(a.commands)-1] }

// A call is the name of a function that is rewritten or metered, within an action.
type call struct {
	name  string
	start int
	// end is where the call's arguments end.
	end int
	// command is the call's index in the action's commands, or -1 if it is within one.
	command int
	// isArgument says that the name is an argument of another command, and so takes no arguments itself.
	isArgument bool
}

// scanActions calls visit for each action of a template, in order. It reads only as much of the syntax as rewriting
// needs, which is far quicker than a second parse. It returns false if an action is not closed.
// visit must not keep the lists of an action.
func scanActions(template string, visit func(action)) bool {
	var a action
	for at := 0; ; {
		opening := strings.Index(template[at:], "{{")
		if opening < 0 {
			return true
		}
		// The lists are used again, since a chart has tens of thousands of actions.
		a = action{start: at + opening, commands: append(a.commands[:0], ""), calls: a.calls[:0]}
		if !a.scan(template) {
			return false
		}
		visit(a)
		at = a.end
	}
}

// scan reads the action whose {{ is at a.start, and reports whether it is closed.
func (a *action) scan(template string) bool {
	i := a.start + len("{{")
	if i+1 < len(template) && template[i] == '-' && isSpace(template[i+1]) {
		a.trimsBefore = true
		i += len("- ")
	}
	a.isComment = strings.HasPrefix(template[i:], "/*")

	depth := 0 // of parentheses
	startsCommand := true
	for i < len(template) {
		rest := template[i:]
		length := 1
		switch c := rest[0]; {
		case isSpace(c):
		case isClosing(rest):
			a.pipelineEnd = i
			a.trimsAfter = c == '-'
			a.end = i + strings.Index(rest, "}}") + len("}}")
			return true
		case c == '(':
			depth++
			startsCommand = true
		case c == '|':
			startsCommand = true
			if depth == 0 {
				a.commands = append(a.commands, "")
			}
		case c == '=':
			a.assigns = a.assigns || depth == 0
			startsCommand = true
		case isInName(c):
			name := leadingName(rest)
			length = len(name)
			a.addName(template, call{name: name, start: i, command: -1, isArgument: !startsCommand}, depth)
			// A pipeline follows a keyword.
			startsCommand = isKeyword(name)
		default:
			if c == ')' {
				depth--
			}
			length = tokenLength(rest)
			startsCommand = a.namesTemplate() && startsCommand && depth == 0
		}
		i += length
	}
	return false
}

// namesTemplate reports whether the action's pipeline comes after the name of a template.
func (a *action) namesTemplate() bool { return a.keyword == "template" || a.keyword == "block" }

func (a *action) addName(template string, c call, depth int) {
	if isKeyword(c.name) {
		if a.keyword == "" {
			a.keyword = c.name
		}
		return
	}
	if !c.isArgument {
		a.steps++
	}
	if depth == 0 && !c.isArgument {
		c.command = len(a.commands) - 1
		a.commands[c.command] = c.name
	}
	if c.name == "include" || meteringOf(c.name).method != "" || isRewritten(c.name) {
		c.end = endOfCommand(template, c.start+len(c.name))
		a.calls = append(a.calls, c)
	}
}

func isKeyword(name string) bool {
	switch name {
	case "if", "else", "with", "range", "break", "continue", "define", "block", "template", "end":
		return true
	}
	return false
}

func isSpace(c byte) bool { return c == ' ' || c == '\t' || c == '\r' || c == '\n' }

func isClosing(text string) bool {
	return text[0] == '}' && strings.HasPrefix(text, "}}") || text[0] == '-' && strings.HasPrefix(text, "-}}")
}

// isInName includes . and $, so that neither a field nor a variable is taken for a function.
func isInName(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '.' || c == '_' || c == '$' || c >= 0x80
}

// leadingName returns the function, field or variable with which text starts.
func leadingName(text string) string {
	isFunction := text[0] != '.' && text[0] != '$'
	end := 1
	for end < len(text) && isInName(text[end]) {
		// A dot after a function's name starts a field of its result, as in now.Year.
		if isFunction && text[end] == '.' {
			break
		}
		end++
	}
	return text[:end]
}

// tokenLength returns the length of the string or comment with which text starts, and otherwise 1.
func tokenLength(text string) int {
	switch text[0] {
	case '"', '\'':
		return quotedLength(text)
	case '`':
		quoted, _ := strconv.QuotedPrefix(text)
		return max(len(quoted), 1)
	case '/':
		if comment, ok := strings.CutPrefix(text, "/*"); ok {
			before, _, _ := strings.Cut(comment, "*/")
			return min(len("/**/")+len(before), len(text))
		}
	}
	return 1
}

// quotedLength returns the length of the string or character with which text starts, up to the end of the text.
func quotedLength(text string) int {
	for i := 1; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case text[0]:
			return i + 1
		}
	}
	return len(text)
}

// endOfCommand returns where the arguments that start at from end.
func endOfCommand(template string, from int) int {
	depth := 0
	for i := from; i < len(template); i += tokenLength(template[i:]) {
		c := template[i]
		if isClosing(template[i:]) || depth == 0 && (c == ')' || c == '|') {
			return i
		}
		switch c {
		case '(':
			depth++
		case ')':
			depth--
		}
	}
	return len(template)
}
