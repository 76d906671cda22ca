package rewire

import (
	"slices"

	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
	"github.com/lanyard-dev/lanyard/internal/tracing/syntax"
	"github.com/lanyard-dev/lanyard/internal/tracing/trace"
)

// rewireProbesAndHooks rewires only their shell scripts, as the kubelet expands no variable from a Secret in them.
func (c *container) rewireProbesAndHooks() {
	for _, probe := range []string{"livenessProbe", "readinessProbe", "startupProbe"} {
		line := manifest.Get[[]any](c.spec, probe, "exec", "command")
		for i := range line {
			line[i] = c.withLiteralVariables(line[i])
		}
		c.rewireScripts(line)
	}
	for _, hook := range []string{"postStart", "preStop"} {
		c.rewireScripts(manifest.Get[[]any](c.spec, "lifecycle", hook, "exec", "command"))
	}
}

// withLiteralVariables puts into a probe's word the credentials that the kubelet would have expanded there.
// The kubelet expands only variables that have a literal value, and after rewiring these read a Secret.
func (c *container) withLiteralVariables(word any) any {
	literal := &container{variables: map[string]variable{}}
	for name, v := range c.variables {
		if v.isLiteral && len(recipe.Fields(v.segments)) > 0 {
			literal.variables[name] = v
		}
	}
	if t, ok := literal.read(word); ok {
		return &trace.Value{Segments: t.segments}
	}
	return word
}

// rewireScripts rewires each script of a command line in which the shell itself can read every credential.
func (c *container) rewireScripts(line []any) {
	for i, word := range line {
		value, isTraced := word.(*trace.Value)
		if !isTraced || !deliverable(value) || syntaxOfArgument(line[:i]) != syntax.Shell {
			continue
		}
		encoded := syntax.Place(value.Segments, syntax.Hint{Syntax: syntax.Shell})
		if !slices.ContainsFunc(encoded, needsKubelet) {
			line[i] = c.write(encoded, c.shellReference)
		}
	}
}

// needsKubelet reports whether a segment of a script is a value that no shell variable can replace.
func needsKubelet(s recipe.Segment) bool {
	_, _, fitsVariable := shellQuotes(s)
	return !s.IsLiteral() && !fitsVariable
}
