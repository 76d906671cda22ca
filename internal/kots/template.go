package kots

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"strings"
	"text/template/parse"
)

// opening is the one spelling of an action's start that is left once a file has been read.
const opening = "repl{{"

func parseTemplate(source string) (*parse.ListNode, error) {
	tree := parse.New("template")
	tree.Mode = parse.SkipFuncCheck
	if _, err := tree.Parse(source, opening, "}}", map[string]*parse.Tree{}); err != nil {
		return nil, errors.New("its template does not parse by itself")
	}
	return tree.Root, nil
}

// translate gives what a template would.
func (c *converter) translate(source string) (term, error) {
	root, err := parseTemplate(source)
	if err != nil {
		return term{}, err
	}
	return evaluator{c, map[string]term{}}.list(root)
}

// An evaluator runs a template on terms in place of values.
type evaluator struct {
	*converter
	variables map[string]term
}

func (e evaluator) list(list *parse.ListNode) (term, error) {
	if list == nil {
		return literal(""), nil
	}
	e.variables = maps.Clone(e.variables)
	var terms []term
	for _, node := range list.Nodes {
		t, err := e.node(node)
		if err != nil {
			return t, err
		}
		terms = append(terms, t)
	}
	return join(terms...), nil
}

func (e evaluator) node(node parse.Node) (term, error) {
	switch n := node.(type) {
	case *parse.TextNode:
		return literal(string(n.Text)), nil
	case *parse.ActionNode:
		t, err := e.pipeline(n.Pipe)
		if len(n.Pipe.Decl) > 0 {
			return literal(""), err
		}
		return t, err
	case *parse.IfNode:
		return e.branch(n)
	case *parse.PipeNode:
		return e.pipeline(n)
	case *parse.StringNode:
		return literal(n.Text), nil
	case *parse.BoolNode:
		return truth(n.True), nil
	case *parse.NumberNode:
		if digits.MatchString(n.Text) {
			return *literal(n.Text).bare, nil
		}
	case *parse.VariableNode:
		if t, ok := e.variables[n.Ident[0]]; ok && len(n.Ident) == 1 {
			return t, nil
		}
	case *parse.IdentifierNode:
		return e.call(n.Ident, nil)
	}
	first, _, _ := strings.Cut(strings.TrimPrefix(node.String(), "{{"), " ")
	return term{}, fmt.Errorf("%s has no translation", first)
}

func (e evaluator) branch(n *parse.IfNode) (term, error) {
	test, err := e.pipeline(n.Pipe)
	if err == nil {
		test, err = test.asCondition()
	}
	if err != nil {
		return test, err
	}
	yes, yesErr := e.list(n.List)
	no, noErr := e.list(n.ElseList)
	// A branch that is never taken need not be understood.
	if test.is("true") {
		noErr = nil
	} else if test.is("false") {
		yesErr = nil
	}
	return choose(test, yes, no), cmp.Or(yesErr, noErr)
}

func (e evaluator) pipeline(pipe *parse.PipeNode) (result term, err error) {
	if pipe.IsAssign {
		return result, errors.New("it assigns to a variable a second time")
	}
	for i, command := range pipe.Cmds {
		var args []term
		for _, node := range command.Args[1:] {
			arg, err := e.node(node)
			if err != nil {
				return arg, err
			}
			args = append(args, arg)
		}
		if i > 0 {
			args = append(args, result)
		}
		if function, ok := command.Args[0].(*parse.IdentifierNode); ok {
			result, err = e.call(function.Ident, args)
		} else {
			result, err = e.node(command.Args[0])
		}
		if err != nil {
			return result, err
		}
	}
	for _, variable := range pipe.Decl {
		e.variables[variable.Ident[0]] = result
	}
	return result, nil
}
