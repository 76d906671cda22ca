package rewire

import (
	"path"
	"regexp"
	"slices"

	"github.com/lanyard-dev/lanyard/internal/manifest"
	"github.com/lanyard-dev/lanyard/internal/recipe"
	"github.com/lanyard-dev/lanyard/internal/syntax"
	"github.com/lanyard-dev/lanyard/internal/trace"
)

func (c *container) commandLine() {
	command, args := manifest.Get[[]any](c.spec, "command"), manifest.Get[[]any](c.spec, "args")
	line := slices.Concat(command, args)
	for i := range line {
		line[i] = c.argument(line[i], syntaxOfArgument(line[:i]))
	}
	copy(command, line)
	copy(args, line[len(command):])
}

var (
	shell       = regexp.MustCompile(`^(ba|a|da|k|z)?sh$`)
	interpreter = regexp.MustCompile(`^(python[\d.]*|node|perl|ruby|php|pwsh|psql|mysql|mariadb|mongo|mongosh|su)$`)
	scriptFlag  = regexp.MustCompile(`^-[a-zA-Z]*c[a-zA-Z]*$`)
	codeFlag    = regexp.MustCompile(`^(-[cer]|--eval|--execute|--command)$`)
)

// syntaxOfArgument tells from the words before an argument whether it is run as code.
func syntaxOfArgument(before []any) syntax.Name {
	words := make([]string, len(before))
	for i, word := range before {
		words[i] = manifest.Get[string](word)
	}
	runs := func(program *regexp.Regexp) bool {
		return slices.ContainsFunc(words, func(word string) bool { return program.MatchString(path.Base(word)) })
	}
	flag := slices.IndexFunc(words, scriptFlag.MatchString)
	switch {
	case flag >= 0 && runs(shell) && onlyOptions(words[flag+1:]):
		return syntax.Shell
	case flag == 0 && len(words) == 1:
		// The image's entry point is probably a shell, but which one is not known.
		return syntax.Unknown
	case len(words) > 0 && codeFlag.MatchString(words[len(words)-1]) && runs(interpreter):
		return syntax.Unknown
	}
	return ""
}

func onlyOptions(words []string) bool {
	return !slices.ContainsFunc(words, func(word string) bool { return word != "pipefail" && (word == "" || word[0] != '-') })
}

func (c *container) argument(word any, runAs syntax.Name) any {
	t, ok := c.read(word)
	if !ok {
		return word
	}
	placed, changed := t.place(syntax.Hint{Syntax: runAs})
	switch {
	case !changed:
		return word
	case !expressible(placed):
		return t.refused()
	case runAs == syntax.Shell && t.traced:
		return c.write(placed, c.shellReference)
	}
	return c.write(placed, nil)
}

// shellReference has the shell itself read a variable, which it never runs as code.
func (c *container) shellReference(s recipe.Segment) (string, bool) {
	before, after, ok := shellQuotes(s)
	if !ok {
		return "", false
	}
	s.Encodings = s.Encodings[:len(s.Encodings)-1]
	if len(s.Encodings) == 0 {
		s.Encodings = nil
	}
	return before + "${" + c.helper(s) + "}" + after, true
}

// shellQuotes returns what must surround a variable where the segment stands.
func shellQuotes(s recipe.Segment) (before, after string, ok bool) {
	if len(s.Encodings) == 0 {
		return "", "", false
	}
	switch s.Encodings[len(s.Encodings)-1] {
	case recipe.ShellWord:
		return `"`, `"`, true
	case recipe.ShellSingle:
		return `'"`, `"'`, true
	case recipe.ShellDouble, recipe.ShellHeredoc:
		return "", "", true
	}
	return "", "", false
}

// hooksAndProbes serves their shell scripts only: the kubelet does not expand a Secret's variable in them.
func (c *container) hooksAndProbes() {
	for _, at := range [][]string{{"livenessProbe"}, {"readinessProbe"}, {"startupProbe"}, {"lifecycle", "postStart"}, {"lifecycle", "preStop"}} {
		line := manifest.Get[[]any](c.spec, append(at, "exec", "command")...)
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
}
