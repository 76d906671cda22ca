package rotation

import (
	"errors"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/lanyard-dev/lanyard/internal/base/problem"
)

// A remedyError is an error that knows what to do about itself.
type remedyError struct {
	error
	remedy string
}

func (r remedyError) Unwrap() error { return r.error }

func withRemedy(err error, remedy string) error { return remedyError{error: err, remedy: remedy} }

func problemOf(fields []string, err error) problem.Problem {
	found := problem.Problem{Field: strings.Join(fields, ", "), Message: err.Error()}
	if kind, hasKind := errors.AsType[problem.Kind](err); hasKind {
		found = problem.WithKind(found, kind)
	}
	var known remedyError
	switch {
	case errors.As(err, &known):
		found.Remedy = known.remedy
	case apierrors.IsForbidden(err):
		found.Remedy = "nothing was changed for it; grant that right, and sync again"
	}
	return found
}
