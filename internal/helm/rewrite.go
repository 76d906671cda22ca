package helm

import (
	"bytes"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/template/parse"
)

// Rewrites replace calls in a chart's templates whose results tracing could not
// otherwise tell apart. Helm 3's engine has no hook for functions, so the text
// of the calls is changed, on the lines where they stand.
type Rewrites struct {
	// BcryptFormat is a printf format that replaces bcrypt, also within htpasswd.
	BcryptFormat string
	// ShiftClock moves `now`, so that two renders within one second disagree on it.
	ShiftClock bool
}

// clockShift is 400 days and 13:30:30, which changes every unit of a date.
const clockShift = "+9613h30m30s"

var rewrittenCall = regexp.MustCompile(`(\{\{-?|[(|=]|\bwith|\bif|\brange)\s*(keys|bcrypt|htpasswd)\b|[\s({]now[\s)|}]`)

func (r Rewrites) apply(template []byte) []byte {
	mentions := func(word string) bool { return bytes.Contains(template, []byte(word)) }
	if !slices.ContainsFunc([]string{"keys", "bcrypt", "htpasswd", "now"}, mentions) || !rewrittenCall.Match(template) {
		return template
	}
	text := string(template)
	// Every edit lies at or after its call, so working backwards keeps the offsets good.
	for _, call := range slices.Backward(calls(text)) {
		start, end := int(call.Pos), int(call.Pos)+len(call.Ident)
		switch {
		case call.Ident == "now" && r.ShiftClock:
			text = text[:start] + `(now | dateModify "` + clockShift + `")` + text[end:]
		case call.Ident == "bcrypt":
			text = text[:start] + "printf " + strconv.Quote(r.BcryptFormat) + text[end:]
		case call.Ident == "htpasswd":
			text = text[:start] + "printf " + strconv.Quote("%s:"+r.BcryptFormat) + text[end:]
		case call.Ident == "keys":
			// keys returns them in an order that changes from run to run.
			end = endOfCommand(text, end)
			text = text[:end] + " | sortAlpha " + text[end:]
		}
	}
	return []byte(text)
}

// calls returns the names of functions in a template, in order. Helm reports one that does not parse.
func calls(text string) []*parse.IdentifierNode {
	trees, root := map[string]*parse.Tree{}, parse.New("")
	root.Mode = parse.SkipFuncCheck
	if _, err := root.Parse(text, "", "", trees); err != nil {
		return nil
	}
	var found []*parse.IdentifierNode
	var visit func(parse.Node)
	visit = func(node parse.Node) {
		if call, ok := node.(*parse.IdentifierNode); ok {
			found = append(found, call)
		}
		for _, child := range children(node) {
			visit(child)
		}
	}
	for _, tree := range trees {
		visit(tree.Root)
	}
	slices.SortFunc(found, func(a, b *parse.IdentifierNode) int { return int(a.Pos - b.Pos) })
	return found
}

func children(node parse.Node) (nodes []parse.Node) {
	switch n := node.(type) {
	case *parse.ListNode:
		if n != nil {
			return n.Nodes
		}
	case *parse.PipeNode:
		if n != nil {
			for _, command := range n.Cmds {
				nodes = append(nodes, command.Args...)
			}
		}
	case *parse.ActionNode:
		return []parse.Node{n.Pipe}
	case *parse.TemplateNode:
		return []parse.Node{n.Pipe}
	case *parse.ChainNode:
		return []parse.Node{n.Node}
	case *parse.IfNode:
		return []parse.Node{n.Pipe, n.List, n.ElseList}
	case *parse.RangeNode:
		return []parse.Node{n.Pipe, n.List, n.ElseList}
	case *parse.WithNode:
		return []parse.Node{n.Pipe, n.List, n.ElseList}
	}
	return nodes
}

// endOfCommand returns where the arguments that start at from end.
func endOfCommand(text string, from int) int {
	for i, depth := from, 0; i < len(text); i++ {
		switch rest := text[i:]; {
		case strings.ContainsRune("\"`'", rune(rest[0])):
			quoted, _ := strconv.QuotedPrefix(rest)
			i += max(len(quoted)-1, 0)
		case rest[0] == '(':
			depth++
		case rest[0] == ')' && depth > 0:
			depth--
		case depth == 0 && (rest[0] == ')' || rest[0] == '|' || strings.HasPrefix(rest, "}}") || strings.HasPrefix(rest, "-}}")):
			return i
		}
	}
	return len(text)
}
