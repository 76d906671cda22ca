package helm

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"text/template/parse"
	"time"
)

// Rewrites replace calls in a chart's templates whose results tracing could not
// otherwise tell apart. Helm 3's engine has no hook for functions, so the text
// of the calls is changed, on the lines where they stand.
type Rewrites struct {
	// BcryptFormat is a printf format that replaces bcrypt, also within htpasswd.
	BcryptFormat string
	// Pinned moves `now`, so that two renders within one second disagree on it. It also
	// fixes random text and the IV of encryptAES, so that they cannot hide that a credential is at work.
	Pinned bool
}

// clockShift is 400 days and 13:30:30, which changes every unit of a date.
const clockShift = 9613*time.Hour + 30*time.Minute + 30*time.Second

// A replacement stands in the place of a function's name, and pipes the call's result through more.
type replacement struct{ name, pipe string }

// replacements returns them by function. The shifted clock stands still, so that all renders that use it agree.
func (r Rewrites) replacements(loaded time.Time) map[string]replacement {
	all := map[string]replacement{
		"bcrypt":   {name: "printf " + strconv.Quote(r.BcryptFormat)},
		"htpasswd": {name: "printf " + strconv.Quote("%s:"+r.BcryptFormat)},
		// keys returns them in an order that changes from run to run.
		"keys": {"keys", "sortAlpha"},
	}
	if !r.Pinned {
		return all
	}
	// As many digits as were asked for, then a word that YAML cannot take for a number.
	const digits = `printf "%0[1]*[1]d"`
	word := replacement{digits, `replace "0" "z"`}
	maps.Copy(all, map[string]replacement{
		"now":       {name: fmt.Sprintf("(toDate %q %q)", time.RFC3339, loaded.Add(clockShift).Format(time.RFC3339))},
		"randAlpha": word, "randAlphaNum": word, "randAscii": word,
		"randNumeric": {digits, `replace "0" "7"`},
		"randBytes":   {digits, "b64enc"},
		"shuffle":     {name: "print"},
		"encryptAES":  {"print", "sha256sum"},
	})
	return all
}

func rewritten(template []byte, replacements map[string]replacement) []byte {
	text := string(template)
	if !mayCall(text, replacements) {
		return template
	}
	// Every edit lies at or after its call, so working backwards keeps the offsets good.
	for _, call := range slices.Backward(calls(text)) {
		with, ok := replacements[call.Ident]
		// What a template decrypts again must be real.
		if !ok || call.Ident == "encryptAES" && strings.Contains(text, "decryptAES") {
			continue
		}
		start, end := int(call.Pos), int(call.Pos)+len(call.Ident)
		if with.pipe != "" {
			last := endOfCommand(text, end)
			text = text[:last] + " | " + with.pipe + " " + text[last:]
		}
		text = text[:start] + with.name + text[end:]
	}
	return []byte(text)
}

// mayCall spares most templates a second parse. It looks for a name that is a word of its own.
func mayCall(text string, replacements map[string]replacement) bool {
	for name := range replacements {
		for from := 0; strings.Contains(text[from:], name); {
			start := from + strings.Index(text[from:], name)
			from = start + len(name)
			if strings.LastIndexAny(text[:start], " \t\r\n({|=") == start-1 && strings.IndexAny(text[from:], " \t\r\n)|}") == 0 {
				return true
			}
		}
	}
	return false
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
