package main

import (
	"strings"
	"unicode"

	"github.com/lanyard-dev/lanyard"
)

func printNotes(p *printer, notes []lanyard.Notes) {
	for _, n := range notes {
		p.line("\nnotes of component %s:\n%s", n.Component, plainText(n.Text))
	}
}

// plainText keeps someone else's text from steering the terminal, or the columns of a table.
func plainText(text string) string {
	return strings.Map(func(r rune) rune {
		if r == '\t' {
			return ' '
		}
		if unicode.IsControl(r) && r != '\n' {
			return -1
		}
		return r
	}, text)
}

func printIndented(p *printer, indent, text string) {
	for line := range strings.Lines(plainText(text)) {
		p.line("%s", strings.TrimRight(indent+line, " \n"))
	}
}
