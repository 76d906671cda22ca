// Package problem describes bad input: where it is, what is wrong and what to do.
package problem

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// A Position is a place in a file. Line and Column count from 1, and are 0 when unknown.
type Position struct {
	File   string `json:"file,omitempty"`
	Line   int    `json:"line,omitempty"`
	Column int    `json:"column,omitempty"`
}

func (p Position) String() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column)
}

// A Problem is one fault or warning. It never holds a credential.
type Problem struct {
	Position
	Field   string `json:"field,omitempty"`
	Message string `json:"message"`
	Remedy  string `json:"remedy,omitempty"`

	kind Kind
}

func (p Problem) String() string {
	parts := slices.DeleteFunc([]string{p.Position.String(), p.Field, p.Message}, func(s string) bool { return s == "" })
	text := strings.Join(parts, ": ")
	if p.Remedy != "" {
		text += "\n" + p.Remedy
	}
	return strings.ReplaceAll(text, "\n", "\n  ")
}

// Shorten leaves out the middle of each line that is too long to read.
func Shorten(text string) string {
	const half = 400
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		if len(line) > 2*half {
			lines[i] = strings.ToValidUTF8(line[:half]+" … "+line[len(line)-half:], "")
		}
	}
	return strings.Join(lines, "\n")
}

// A List gathers problems, so that a user learns of all of them at once.
type List []Problem

// New returns an error that holds one problem.
func New(at Position, field, message, remedy string) error {
	return List{{Position: at, Field: field, Message: message, Remedy: remedy}}
}

// Add appends a problem, unless the list has it already.
func (l *List) Add(at Position, field, message, remedy string) {
	l.Append(Problem{Position: at, Field: field, Message: message, Remedy: remedy})
}

// maxListed keeps a file that is wrong throughout from taking long to refuse.
const maxListed = 1000

// Append appends the problems that the list does not have yet, up to maxListed.
func (l *List) Append(problems ...Problem) {
	for _, p := range problems {
		if len(*l) < maxListed && !slices.Contains(*l, p) {
			*l = append(*l, p)
		}
	}
}

// AddError appends the problems in err. An error of another type is placed at the given position and field.
// The problems keep err's [Kind].
func (l *List) AddError(at Position, field string, err error) {
	if err == nil {
		return
	}
	list, isList := errors.AsType[List](err)
	if !isList {
		list = List{{Position: at, Field: field, Message: err.Error()}}
	}
	kind, _ := errors.AsType[Kind](err)
	for _, p := range list {
		l.Append(WithKind(p, cmp.Or(p.kind, kind)))
	}
}

// Sorted returns the problems in the order of their files and lines.
func (l List) Sorted() List {
	sorted := slices.Clone(l)
	slices.SortStableFunc(sorted, func(a, b Problem) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column))
	})
	return sorted
}

// Err returns the sorted list as an error, or nil when it is empty.
func (l List) Err() error {
	if len(l) == 0 {
		return nil
	}
	return l.Sorted()
}

func (l List) Error() string {
	lines := make([]string, len(l))
	for i, p := range l {
		lines[i] = p.String()
	}
	return strings.Join(lines, "\n")
}
