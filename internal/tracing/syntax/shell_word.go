package syntax

import (
	"regexp"
	"strings"

	sh "mvdan.cc/sh/v3/syntax"

	"github.com/lanyard-dev/lanyard/internal/base/lazy"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
)

// expansion stands for a variable or a command's output, so that the word around it still parses.
const expansion = "zexpansionz"

var (
	unquotedEscape = lazy.Regexp(`\\(?:\n|(.))`)
	doubleEscape   = lazy.Regexp("\\\\(?:\n|([$`\"\\\\]))")
	heredocEscape  = lazy.Regexp("\\\\(?:\n|([$`\\\\]))")
	leadingTabs    = lazy.Regexp(`(?m)^\t+`)
)

// A shellWord is one string as a command receives it. Its pieces may be quoted in different ways.
type shellWord struct {
	content string
	pieces  []shellPiece
	hint    Hint
}

type shellPiece struct {
	span
	escape recipe.Encoding
}

func decodeWord(word *sh.Word) shellWord {
	var w shellWord
	w.addParts(word.Parts, recipe.ShellWord, unquotedEscape())
	return w
}

func decodeHeredoc(redirect *sh.Redirect) shellWord {
	var w shellWord
	if delimiter := redirect.Word.Lit(); delimiter == "" || strings.Contains(delimiter, `\`) {
		w.add(redirect.Hdoc, redirect.Hdoc.Lit(), recipe.SingleLine)
	} else {
		w.addParts(redirect.Hdoc.Parts, recipe.ShellHeredoc, heredocEscape())
	}
	if redirect.Op == sh.DashHdoc {
		w.content = leadingTabs().ReplaceAllString(w.content, "")
	}
	return w
}

func (w *shellWord) addParts(parts []sh.WordPart, escape recipe.Encoding, escaped *regexp.Regexp) {
	for _, part := range parts {
		switch part := part.(type) {
		case *sh.Lit:
			w.add(part, escaped.ReplaceAllString(part.Value, "$1"), escape)
		case *sh.DblQuoted:
			w.addParts(part.Parts, recipe.ShellDouble, doubleEscape())
		case *sh.SglQuoted:
			if part.Dollar {
				w.content += expansion
			} else {
				w.add(part, part.Value, recipe.ShellSingle)
			}
		default:
			w.content += expansion
		}
	}
}

func (w *shellWord) add(node sh.Node, content string, escape recipe.Encoding) {
	w.content += content
	w.pieces = append(w.pieces, shellPiece{span{int(node.Pos().Offset()), int(node.End().Offset())}, escape})
}

func (p placer) editShellWord(text string, w shellWord) []edit {
	var edits []edit
	for _, inner := range p.analyse(w.content, w.hint) {
		for _, piece := range w.pieces {
			s := scalar{span: piece.span, raw: piece.of(text), content: w.content}
			if outer, found := s.carry(inner, piece.escape); found && !piece.escapesStartOf(text, outer) {
				edits = append(edits, outer)
				break
			}
		}
	}
	return edits
}

// escapesStartOf reports whether a backslash in the script would cancel the first quote or escape of e.
func (piece shellPiece) escapesStartOf(text string, e edit) bool {
	if piece.escape == recipe.ShellSingle || piece.escape == recipe.SingleLine {
		return false
	}
	before := text[piece.start:e.start]
	return (len(before)-len(strings.TrimRight(before, `\`)))%2 == 1
}
