package render

import (
	"fmt"
	"strconv"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
	"github.com/lanyard-dev/lanyard/internal/input/expr"
	"github.com/lanyard-dev/lanyard/internal/input/yamldoc"
	"github.com/lanyard-dev/lanyard/internal/tracing/marker"
	"github.com/lanyard-dev/lanyard/internal/tracing/own"
	"github.com/lanyard-dev/lanyard/internal/tracing/syntax"
)

// publishedConnections evaluates the connections that the Installation publishes.
func (r *run) publishedConnections() (own.Connections, error) {
	var problems problem.List
	connections := own.Connections{}
	for _, publication := range r.in.Installation.Publish {
		name := publication.Connection
		if _, done := connections[name]; done {
			continue
		}
		details, err := r.connectionDetails(name)
		problems.AddError(problem.Position{}, "", err)
		connections[name] = details
	}
	return connections, problems.Err()
}

func (r *run) connectionDetails(name string) (map[string][]recipe.Segment, error) {
	var problems problem.List
	app := r.in.Application
	scope := r.verbatimScope()
	details := map[string][]recipe.Segment{}
	for _, key := range manifest.SortedKeys(app.Connections[name]) {
		at := app.At("connections", name, key)
		field := "connections." + name + "." + key
		if len(validation.IsConfigMapKey(key)) > 0 {
			problems.Add(at, field, "is not a valid key", "use at most 253 letters, digits, dots, hyphens and underscores")
		}
		text, present, err := evaluateDetail(scope, app.Connections[name][key], at, field)
		problems.AddError(at, field, err)
		if !present {
			continue
		}
		segments := marker.Tidy(r.rounds[marker.First].table.Split(text))
		if len(segments) > 1 {
			segments = syntax.Place(segments, syntax.Hint{Names: []string{key}})
		}
		details[key] = segments
	}
	if len(details) == 0 && len(problems) == 0 {
		problems.Add(app.At("connections", name), "connections."+name,
			"has no details with this config, so there is nothing to publish", "remove it from publish")
	}
	return details, problems.Err()
}

// evaluateDetail leaves out a detail that is one expression, of a field that is absent.
func evaluateDetail(scope expr.Scope, source string, at problem.Position, field string) (text string, present bool, err error) {
	node := yamldoc.FromValue(source, at)
	if !expr.HasExpression(node) {
		return source, true, nil
	}
	value, err := scope.Tree(node, field)
	switch value := value.(type) {
	case nil:
		return "", false, err
	case float64:
		return strconv.FormatFloat(value, 'f', -1, 64), true, err
	case string, bool, int64:
		return fmt.Sprint(value), true, err
	}
	return "", false, problem.New(at, field, "is not a single value", "name one of its fields or parts, or join() it")
}
