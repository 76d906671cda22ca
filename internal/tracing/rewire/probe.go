package rewire

import (
	"slices"

	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
	"github.com/lanyard-dev/lanyard/internal/tracing/syntax"
	"github.com/lanyard-dev/lanyard/internal/tracing/trace"
)

// hooksAndProbes serves their shell scripts only: the kubelet does not expand a Secret's variable in them.
func (c *container) hooksAndProbes() {
	for _, probe := range []string{"livenessProbe", "readinessProbe", "startupProbe"} {
		line := manifest.Get[[]any](c.spec, probe, "exec", "command")
		for i := range line {
			line[i] = c.withLiteralVariables(line[i])
		}
		c.scripts(line)
	}
	for _, hook := range []string{"postStart", "preStop"} {
		c.scripts(manifest.Get[[]any](c.spec, "lifecycle", hook, "exec", "command"))
	}
}

// withLiteralVariables puts into a probe the credentials that the kubelet would
// have expanded there. It does so only for literal variables, which these no longer are.
func (c *container) withLiteralVariables(word any) any {
	literal := &container{known: map[string]variable{}}
	for name, v := range c.known {
		if v.literal && len(recipe.Fields(v.segments)) > 0 {
			literal.known[name] = v
		}
	}
	if t, ok := literal.read(word); ok {
		return &trace.Value{Segments: t.segments}
	}
	return word
}

func (c *container) scripts(line []any) {
	for i, word := range line {
		value, traced := word.(*trace.Value)
		if !traced || !deliverable(value) || syntaxOfArgument(line[:i]) != syntax.Shell {
			continue
		}
		placed := syntax.Place(value.Segments, syntax.Hint{Syntax: syntax.Shell})
		if !slices.ContainsFunc(placed, func(s recipe.Segment) bool { _, _, ok := shellQuotes(s); return !ok && !s.IsLiteral() }) {
			line[i] = c.write(placed, c.shellReference)
		}
	}
}
