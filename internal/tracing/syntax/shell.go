package syntax

import (
	"path"
	"slices"
	"strings"

	sh "mvdan.cc/sh/v3/syntax"

	"github.com/lanyard-dev/lanyard/internal/base/lazy"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
)

// Shell is a script for sh or bash.
const Shell Name = "shell"

func shellSyntax() definition {
	return definition{
		name:       Shell,
		files:      []string{"*.sh", "*.bash"},
		looksLike:  looksLikeShell,
		read:       placer.readShell,
		keepsStyle: true,
	}
}

var (
	shellShebang = lazy.Regexp(`^#!.*[/ ](ba|da|a|k|z)?sh\b`)
	shellName    = lazy.Regexp(`^(ba|da|a|k|z)?sh$`)
	commandFlag  = lazy.Regexp(`^-[a-z]*c[a-z]*$`)
	// evaluator matches commands that parse their arguments again.
	evaluator = lazy.Regexp(`^(eval|trap|alias|let|ssh|su|runuser|watch)$`)
	// launcher matches commands whose first argument is a command or a format.
	launcher = lazy.Regexp(`^(exec|command|env|sudo|nohup|xargs|source|\.|printf)$`)
)

func looksLikeShell(_ markers, text string) bool {
	return shellShebang().MatchString(strings.TrimSpace(text))
}

// readShell edits the words that the shell hands on as data: arguments,
// assignments and here-documents. Any other place may be run, and gets a guard.
func (p placer) readShell(text string) []edit {
	script, err := sh.NewParser().Parse(strings.NewReader(text), "")
	if err != nil {
		return nil
	}
	var edits []edit
	sh.Walk(script, func(node sh.Node) bool {
		if reparses(node) {
			return false
		}
		for _, w := range dataWords(node) {
			edits = append(edits, p.editShellWord(text, w)...)
		}
		return true
	})
	for _, h := range p.unclaimed(text, edits) {
		if !hasOwnAlphabet(h.segment) {
			edits = append(edits, p.guardInCode(text, h))
		}
	}
	return edits
}

// guardInCode does not count on quotes, since a shell takes them off before the text is read again.
func (p placer) guardInCode(text string, h hole) edit {
	guards := p.guardsByPlace(text, h)
	switch {
	case startsCommand(text[:h.start]):
		return h.encoded(recipe.Safe)
	case slices.Contains(guards, recipe.Quoted):
		return h.encoded(recipe.Word)
	}
	return h.encoded(guards...)
}

// startsCommand reports whether what follows the text may be the name of a command.
func startsCommand(before string) bool {
	before = strings.TrimRight(before, " \t\"'")
	lastWord := before[strings.LastIndexAny(before, " \t\n;|&(`")+1:]
	return lastWord == "" || launcher().MatchString(lastWord) || evaluator().MatchString(lastWord) || commandFlag().MatchString(lastWord)
}

// reparses reports whether what is inside node is read a second time, so that one layer of quoting is too few.
func reparses(node sh.Node) bool {
	switch node := node.(type) {
	case *sh.CmdSubst:
		return node.Backquotes
	case *sh.ArithmExp, *sh.ArithmCmd:
		return true
	case *sh.BinaryCmd:
		return (node.Op == sh.Pipe || node.Op == sh.PipeAll) && mayRunInput(node.Y)
	case *sh.CallExpr:
		return runsArguments(commandWords(node))
	}
	return false
}

func runsArguments(words []string) bool {
	shell := slices.IndexFunc(words, shellName().MatchString)
	return slices.ContainsFunc(words, evaluator().MatchString) ||
		shell >= 0 && slices.ContainsFunc(words[shell:], commandFlag().MatchString)
}

func mayRunInput(statement *sh.Stmt) bool {
	call, isCall := statement.Cmd.(*sh.CallExpr)
	return isCall && slices.ContainsFunc(commandWords(call), func(word string) bool {
		return shellName().MatchString(word) || evaluator().MatchString(word)
	})
}

// commandWords returns the words of a call without their quotes and directories.
func commandWords(call *sh.CallExpr) []string {
	words := make([]string, len(call.Args))
	for i, arg := range call.Args {
		_, words[i] = path.Split(decodeWord(arg).content)
	}
	return words
}

func dataWords(node sh.Node) []shellWord {
	switch node := node.(type) {
	case *sh.CallExpr:
		return arguments(node)
	case *sh.Assign:
		if node.Value != nil {
			return []shellWord{decodeWord(node.Value)}
		}
	case *sh.ArrayElem:
		if node.Value != nil {
			return []shellWord{decodeWord(node.Value)}
		}
	case *sh.Stmt:
		if !mayRunInput(node) {
			return inputs(node)
		}
	}
	return nil
}

func arguments(call *sh.CallExpr) []shellWord {
	var words []shellWord
	names := commandWords(call)
	for i := 1; i < len(call.Args); i++ {
		if !launcher().MatchString(names[i-1]) {
			words = append(words, decodeWord(call.Args[i]))
		}
	}
	return words
}

func inputs(statement *sh.Stmt) []shellWord {
	var words []shellWord
	for _, redirect := range statement.Redirs {
		switch {
		case redirect.Hdoc != nil:
			body := decodeHeredoc(redirect)
			body.hint = Hint{Names: outputFiles(statement)}
			words = append(words, body)
		case redirect.Op == sh.WordHdoc:
			words = append(words, decodeWord(redirect.Word))
		}
	}
	return words
}

// outputFiles returns where `cat` writes; another command's output says nothing about its input.
func outputFiles(statement *sh.Stmt) []string {
	call, isCall := statement.Cmd.(*sh.CallExpr)
	if !isCall || !slices.Equal(commandWords(call), []string{"cat"}) {
		return nil
	}
	var files []string
	for _, redirect := range statement.Redirs {
		if redirect.Op == sh.RdrOut || redirect.Op == sh.AppOut {
			files = append(files, decodeWord(redirect.Word).content)
		}
	}
	return files
}
