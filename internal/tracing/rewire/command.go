package rewire

import (
	"path"
	"regexp"
	"slices"

	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
	"github.com/lanyard-dev/lanyard/internal/tracing/syntax"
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
	scriptFlag  = regexp.MustCompile(`^-[aeEfilmuvx]*c[aeEfilmouvx]*$`)
	shellOption = regexp.MustCompile(`^([-+][-a-zA-Z]*|pipefail|errexit|nounset|xtrace)$`)
	codeFlag    = regexp.MustCompile(`^(-[cer]|--eval|--execute|--command)$`)
)

// syntaxOfArgument tells from the words before an argument whether it is run as code.
func syntaxOfArgument(before []any) syntax.Name {
	words := make([]string, len(before))
	for i, word := range before {
		words[i] = manifest.Get[string](word)
	}
	// after returns the words that follow the first use of a program.
	after := func(program *regexp.Regexp) []string {
		if i := slices.IndexFunc(words, func(word string) bool { return program.MatchString(path.Base(word)) }); i >= 0 {
			return words[i+1:]
		}
		return nil
	}
	switch {
	case awaitsScript(after(shell)):
		return syntax.Shell
	case awaitsScript(words) && onlyOptions(words):
		// The image's entry point is probably a shell, but which one is not known.
		return syntax.Unknown
	case len(after(interpreter)) > 0 && codeFlag.MatchString(words[len(words)-1]):
		return syntax.Unknown
	}
	return ""
}

// awaitsScript reports whether a shell's arguments end with -c and its options.
func awaitsScript(words []string) bool {
	for i, word := range words {
		if scriptFlag.MatchString(word) && onlyOptions(words[i+1:]) {
			return true
		}
	}
	return false
}

func onlyOptions(words []string) bool {
	return !slices.ContainsFunc(words, func(word string) bool { return !shellOption.MatchString(word) })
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
