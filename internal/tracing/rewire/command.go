package rewire

import (
	"path"
	"regexp"
	"slices"

	"github.com/lanyard-dev/lanyard/internal/base/lazy"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
	"github.com/lanyard-dev/lanyard/internal/tracing/syntax"
)

func (c *container) rewireCommandLine() {
	command := manifest.Get[[]any](c.spec, "command")
	args := manifest.Get[[]any](c.spec, "args")
	line := slices.Concat(command, args)
	for i := range line {
		line[i] = c.rewireArgument(line[i], syntaxOfArgument(line[:i]))
	}
	copy(command, line)
	copy(args, line[len(command):])
}

var (
	shell       = lazy.Regexp(`^(ba|a|da|k|z)?sh$`)
	interpreter = lazy.Regexp(`^(python[\d.]*|node|perl|ruby|php|pwsh|psql|mysql|mariadb|mongo|mongosh|su)$`)
	scriptFlag  = lazy.Regexp(`^-[aeEfilmuvx]*c[aeEfilmouvx]*$`)
	shellOption = lazy.Regexp(`^([-+][-a-zA-Z]*|pipefail|errexit|nounset|xtrace)$`)
	codeFlag    = lazy.Regexp(`^(-[cer]|--eval|--execute|--command)$`)
)

// syntaxOfArgument tells from the words before an argument whether it is run as code.
func syntaxOfArgument(before []any) syntax.Name {
	words := make([]string, len(before))
	for i, word := range before {
		words[i] = manifest.Get[string](word)
	}
	switch {
	case awaitsScript(wordsAfter(shell(), words)):
		return syntax.Shell
	case awaitsScript(words) && onlyOptions(words):
		// The image's entry point is probably a shell, but which one is not known.
		return syntax.Unknown
	case len(wordsAfter(interpreter(), words)) > 0 && codeFlag().MatchString(words[len(words)-1]):
		return syntax.Unknown
	}
	return ""
}

// wordsAfter returns the words that follow the first use of a program.
func wordsAfter(program *regexp.Regexp, words []string) []string {
	for i, word := range words {
		if program.MatchString(path.Base(word)) {
			return words[i+1:]
		}
	}
	return nil
}

// awaitsScript reports whether a shell's arguments end with -c and its options.
func awaitsScript(words []string) bool {
	for i, word := range words {
		if scriptFlag().MatchString(word) && onlyOptions(words[i+1:]) {
			return true
		}
	}
	return false
}

func onlyOptions(words []string) bool {
	return !slices.ContainsFunc(words, func(word string) bool { return !shellOption().MatchString(word) })
}

func (c *container) rewireArgument(word any, runAs syntax.Name) any {
	t, ok := c.read(word)
	if !ok {
		return word
	}
	encoded, changed := t.encode(syntax.Hint{Syntax: runAs})
	switch {
	case !changed:
		return word
	case hidesExpansion(encoded):
		return t.refused()
	case runAs == syntax.Shell && t.isTraced:
		return c.write(encoded, c.shellReference)
	}
	return c.write(encoded, c.kubeletReference)
}

// shellReference has the shell itself read a helper variable, which it never runs as code.
// Where the script has no place for a variable, the kubelet puts the value in.
func (c *container) shellReference(s recipe.Segment) string {
	before, after, ok := shellQuotes(s)
	if !ok {
		return c.kubeletReference(s)
	}
	// The variable's value needs no escaping for the shell.
	s.Encodings = s.Encodings[:len(s.Encodings)-1]
	if len(s.Encodings) == 0 {
		s.Encodings = nil
	}
	return before + "${" + c.helper(s) + "}" + after
}

// shellQuotes returns the quotes that a shell variable needs in the segment's place, which its last encoding tells.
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
