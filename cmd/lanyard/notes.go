package main

import (
	"strings"
	"unicode"

	"github.com/lanyard-dev/lanyard"
)

func printNotes(p *printer, notes []lanyard.Notes) {
	// A chart's text must not steer the terminal, nor the columns of a table.
	plain := func(r rune) rune {
		if r == '\t' {
			return ' '
		}
		if unicode.IsControl(r) && r != '\n' {
			return -1
		}
		return r
	}
	for _, n := range notes {
		p.line("\nnotes of component %s:\n%s", n.Component, strings.Map(plain, n.Text))
	}
}
