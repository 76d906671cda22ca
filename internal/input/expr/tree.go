package expr

import (
	"fmt"
	"slices"
	"strings"

	"github.com/google/cel-go/common/types"

	"github.com/lanyard-dev/lanyard/internal/base/limit"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/input/yamldoc"
)

// A Summary is what type-checking learned of the expressions in a tree.
type Summary struct {
	Reads []Read
	// Credential says that some result may hold a credential.
	Credential bool
}

// Check type-checks every expression in a tree. Its error is a problem.List.
func (e *Env) Check(n *yamldoc.Node, field string) (Summary, error) {
	c := treeChecker{env: e}
	c.node(n, field)
	return c.summary, c.problems.Err()
}

type treeChecker struct {
	env      *Env
	summary  Summary
	problems problem.List
}

func (c *treeChecker) node(n *yamldoc.Node, field string) {
	c.text(n.Text(), n.At(), field)
	for i, item := range n.Items() {
		c.node(item, fmt.Sprintf("%s[%d]", field, i))
	}
	for _, entry := range n.Entries() {
		c.text(entry.Key, entry.At, field)
		c.node(entry.Value, yamldoc.Join(field, entry.Key))
	}
}

func (c *treeChecker) text(text string, at problem.Position, field string) {
	spans, err := scan(text)
	if err != nil {
		c.problems.AddError(at, field, located(at, field, err))
	}
	for _, span := range spans {
		if !span.expression {
			continue
		}
		p, err := c.env.compile(span.text)
		if err == nil && len(spans) > 1 && isCollection(p.result.Kind()) {
			err = notText(span.text)
		}
		if err != nil {
			c.problems.AddError(at, field, located(at, field, err))
			continue
		}
		c.summary.Reads = append(c.summary.Reads, p.reads...)
		c.summary.Credential = c.summary.Credential || p.credential
	}
}

func isCollection(kind types.Kind) bool {
	return kind == types.ListKind || kind == types.MapKind || kind == types.StructKind
}

// HasExpression reports whether evaluating the tree could change it.
func HasExpression(n *yamldoc.Node) bool {
	for _, entry := range n.Entries() {
		if strings.Contains(entry.Key, Opening) || HasExpression(entry.Value) {
			return true
		}
	}
	return strings.Contains(n.Text(), Opening) || slices.ContainsFunc(n.Items(), HasExpression)
}

// Tree evaluates every expression in a tree, and returns its value as
// yamldoc.Node.Value does. A scalar that is one whole expression keeps its
// type; where it reads an absent field its key or item is dropped.
func (s Scope) Tree(n *yamldoc.Node, field string) (any, error) {
	w := treeEvaluator{scope: s.budgeted()}
	value, _ := w.node(n, field)
	return value, w.problems.Err()
}

type treeEvaluator struct {
	scope    Scope
	problems problem.List
	// abandoned says that the budget has run out, so that every later expression would only report the same.
	abandoned bool
}

func (w *treeEvaluator) node(n *yamldoc.Node, field string) (value any, present bool) {
	switch {
	case w.abandoned:
		return nil, false
	case n.Kind() == yamldoc.List:
		list := []any{}
		for i, item := range n.Items() {
			value, present := w.node(item, fmt.Sprintf("%s[%d]", field, i))
			// In a map, a null hides the chart's default. Helm replaces a list whole, so only a null that was written out stays.
			if present && (value != nil || item.Kind() == yamldoc.Null) {
				list = append(list, value)
			}
		}
		return list, true
	case n.Kind() == yamldoc.Map:
		values := map[string]any{}
		for _, entry := range n.Entries() {
			key, err := w.scope.Text(entry.Key, entry.At, field)
			w.problems.AddError(entry.At, field, err)
			if value, present := w.node(entry.Value, yamldoc.Join(field, entry.Key)); present {
				values[key] = value
			}
		}
		return values, true
	case strings.Contains(n.Text(), Opening):
		value, present, err := w.scalar(n.Text())
		if err != nil {
			w.problems.AddError(n.At(), field, located(n.At(), field, err))
			w.abandoned = limit.Abandoned(err)
		}
		return value, present
	}
	value = n.Value()
	if integer, ok := value.(int64); ok && w.scope.ForHelm {
		value = float64(integer)
	}
	return value, true
}

func (w *treeEvaluator) scalar(text string) (value any, present bool, err error) {
	spans, err := scan(text)
	if err != nil {
		return nil, false, err
	}
	if !isOneExpression(spans) {
		value, err = w.scope.interpolate(spans)
		return value, true, err
	}
	p, err := w.scope.Env.compile(spans[0].text)
	if err != nil {
		return nil, false, err
	}
	value, err = w.scope.run(p, "")
	if isAbsent(err) {
		// For Helm an absent credential is a null, so that the chart's default password does not come back.
		return nil, p.credential && w.scope.ForHelm, nil
	}
	return value, true, err
}
