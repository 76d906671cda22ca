package problem

import (
	"errors"
	"slices"
)

// A Kind is a class of errors that callers act on. A package declares it as a constant, and wraps it in its errors.
//
// A Problem keeps the Kind of the error that it was made from, but not the error, whose text might hold a credential.
type Kind string

func (k Kind) Error() string { return string(k) }

// Is reports whether err is of the given kind, or holds a problem that is.
func Is(err error, kind Kind) bool {
	list, _ := errors.AsType[List](err)
	return errors.Is(err, kind) || slices.ContainsFunc(list, func(p Problem) bool { return p.kind == kind })
}

// WithKind returns a copy of the problem that is of the given kind.
func WithKind(p Problem, kind Kind) Problem {
	p.kind = kind
	return p
}
