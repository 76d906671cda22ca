package kots

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/template/parse"
)

// opening is the one spelling of an action's start that is left once a file has been read.
const opening = "repl{{"

// parseTemplate takes the variables to be declared already.
func parseTemplate(source string, variables ...string) (*parse.ListNode, error) {
	var declarations strings.Builder
	for _, variable := range variables {
		declarations.WriteString(opening + variable + " := 0}}")
	}
	tree := parse.New("template")
	tree.Mode = parse.SkipFuncCheck
	if _, err := tree.Parse(declarations.String()+source, opening, "}}", map[string]*parse.Tree{}); err != nil {
		return nil, errors.New("its template does not parse by itself")
	}
	tree.Root.Nodes = tree.Root.Nodes[len(variables):]
	return tree.Root, nil
}

// translate returns CEL that gives the same result as a template.
func (c *converter) translate(source string) (term, error) {
	return c.translateWith(source, map[string]*term{})
}

// translateWith is translate for a template that may read the variables, and adds its own to them.
func (c *converter) translateWith(source string, variables map[string]*term) (term, error) {
	t, err := c.evaluate(source, nil, variables)
	if err == nil && t.usesMap() {
		err = errUsesMap
	}
	return t, err
}

// evaluate is translateWith, but its result may be the JSON of a map. of is the item whose value the template is, or nil.
func (c *converter) evaluate(source string, of *item, variables map[string]*term) (term, error) {
	root, err := parseTemplate(source, slices.Collect(maps.Keys(variables))...)
	if err != nil {
		return term{}, err
	}
	return evaluator{converter: c, item: of, variables: variables, taken: truth(true)}.list(root)
}

// An evaluator runs a template on terms in place of values.
type evaluator struct {
	*converter
	item      *item
	variables map[string]*term
	// taken is the condition on which the present branch runs.
	taken term
}

var errTooLarge = errors.New("its translation would be too large")

func (e evaluator) list(list *parse.ListNode) (term, error) {
	if list == nil {
		return literal(""), nil
	}
	var terms []term
	for _, node := range list.Nodes {
		t, err := e.node(node)
		if err != nil {
			return t, err
		}
		terms = append(terms, t)
	}
	if joined := join(terms...); !joined.isTooLarge() {
		return joined, nil
	}
	return term{}, errTooLarge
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
		if digits().MatchString(n.Text) {
			return *literal(n.Text).bare, nil
		}
	case *parse.VariableNode:
		if t, ok := e.variables[n.Ident[0]]; ok && len(n.Ident) == 1 {
			return *t, nil
		} else if ok && len(n.Ident) == 2 && t.certificate != nil {
			return t.certificate.member(n.Ident[1])
		}
	case *parse.NilNode:
		return term{cel: notCEL, isList: true}, nil
	case *parse.IdentifierNode:
		return e.call(n.Ident, nil)
	}
	first, _, _ := strings.Cut(strings.TrimPrefix(node.String(), "{{"), " ")
	return term{}, fmt.Errorf("%s has no translation", first)
}

func (e evaluator) branch(n *parse.IfNode) (term, error) {
	e.variables = maps.Clone(e.variables)
	test, err := e.pipeline(n.Pipe)
	if err == nil && test.object != nil && test.object.licence != "" {
		test = e.licenceHas(test.object.licence)
	}
	if err == nil {
		test, err = test.asCondition()
	}
	if err != nil {
		return test, err
	}
	yes, err := e.listIf(test, n.List)
	if err != nil {
		return yes, err
	}
	no, err := e.listIf(not(test), n.ElseList)
	return choose(test, yes, no), err
}

// listIf evaluates one branch. It skips a branch that is never taken, which therefore needs no translation.
func (e evaluator) listIf(test term, list *parse.ListNode) (term, error) {
	if test.is("false") {
		return literal(""), nil
	}
	e.taken, _ = logical("and", []term{e.taken, test}) // Both are conditions.
	e.variables = maps.Clone(e.variables)
	return e.list(list)
}

func (e evaluator) pipeline(pipe *parse.PipeNode) (result term, err error) {
	var piped []term
	for _, command := range pipe.Cmds {
		if result, err = e.command(command, piped); err != nil {
			return result, err
		}
		if result.isTooLarge() {
			return result, errTooLarge
		}
		piped = []term{result}
	}
	for _, variable := range pipe.Decl {
		if old := e.variables[variable.Ident[0]]; pipe.IsAssign && old != nil {
			*old = choose(e.taken, result, *old)
		} else {
			e.variables[variable.Ident[0]] = new(result)
		}
	}
	return result, nil
}

func (e evaluator) command(command *parse.CommandNode, piped []term) (term, error) {
	args, err := e.arguments(command)
	if err != nil {
		return term{}, err
	}
	if function, ok := command.Args[0].(*parse.IdentifierNode); ok {
		return e.call(function.Ident, append(args, piped...))
	}
	return e.node(command.Args[0])
}

func (e evaluator) arguments(command *parse.CommandNode) (args []term, err error) {
	for _, node := range command.Args[1:] {
		arg, err := e.node(node)
		if err != nil {
			return nil, err
		}
		args = append(args, arg)
	}
	return args, nil
}
