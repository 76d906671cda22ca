// Package limit bounds what one input may cost. docs/limits.md lists the limits.
//
// A [Budget] counts the work of one render, so the same input passes or fails on every machine and
// under any load. [Run] is the backstop for work that cannot be counted: it watches the time, and
// turns a panic into an error.
package limit

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"

	"github.com/lanyard-dev/lanyard/internal/base/problem"
)

// The environment variables that change the limits, for an unusual chart or a very slow machine.
const (
	StepsVariable     = "LANYARD_LIMIT_STEPS"
	MebibytesVariable = "LANYARD_LIMIT_MIB"
	SecondsVariable   = "LANYARD_LIMIT_SECONDS"
)

const (
	defaultSteps     = 5_000_000
	defaultMebibytes = 384
	defaultSeconds   = 120
)

// ErrExceeded is the kind of every error that reports work past a limit. [problem.Is] finds it in a list of problems too.
const ErrExceeded problem.Kind = "a limit was exceeded"

type exceededError struct{ message string }

func (e *exceededError) Error() string { return e.message }
func (e *exceededError) Unwrap() error { return ErrExceeded }

// Exceeded returns an error of the kind [ErrExceeded], for a limit that the caller keeps itself.
func Exceeded(format string, arguments ...any) error {
	return &exceededError{message: fmt.Sprintf(format, arguments...)}
}

// exceededSetting is the error for a limit that an environment variable can raise.
func exceededSetting(amount float64, unit, variable string) error {
	return Exceeded("it takes more than %s %s\nlook for a loop, a recursion or YAML aliases that run away; if it does need more, set %s",
		formatAmount(amount), unit, variable)
}

func formatAmount(amount float64) string { return strconv.FormatFloat(amount, 'f', -1, 64) }

// Abandoned reports whether work was cut short, by a limit or by its context. Trying it again would not help.
func Abandoned(err error) bool {
	return problem.Is(err, ErrExceeded) || errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded)
}

// settings are the limits that the environment can change.
type settings struct{ steps, mebibytes, seconds float64 }

func readSettings() (settings, error) {
	steps, stepsErr := readSetting(StepsVariable, defaultSteps)
	mebibytes, mebibytesErr := readSetting(MebibytesVariable, defaultMebibytes)
	seconds, secondsErr := readSetting(SecondsVariable, defaultSeconds)
	return settings{steps: steps, mebibytes: mebibytes, seconds: seconds}, errors.Join(stepsErr, mebibytesErr, secondsErr)
}

func readSetting(variable string, fallback float64) (float64, error) {
	text := os.Getenv(variable)
	if text == "" {
		return fallback, nil
	}
	if value, err := strconv.ParseFloat(text, 64); err == nil && value > 0 {
		return value, nil
	}
	return 0, fmt.Errorf("%s is %q, which is not a positive number\nset it to one, such as %s, or unset it",
		variable, text, formatAmount(4*fallback))
}
