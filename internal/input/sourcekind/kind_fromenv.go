package sourcekind

import (
	"errors"
	"fmt"
	"regexp"

	"github.com/lanyard-dev/lanyard/config"
)

// fromEnvKind is a value in one of the operator's environment variables.
func fromEnvKind() kind {
	return inlineKind(config.SourceFromEnv, "The environment variable that holds the value.", valueFromEnv)
}

// plausibleVariable matches the names that a message may echo: people paste values here too.
var plausibleVariable = regexp.MustCompile(`^[A-Z_][A-Z0-9_]*$`)

func valueFromEnv(r *reader, name string) (string, error) {
	if r.in.LookupEnv == nil {
		return "", errors.New("environment variables are not read here")
	}
	if value, _ := r.in.LookupEnv(name); value != "" {
		return value, nil
	}
	if !plausibleVariable.MatchString(name) {
		name = "named here"
	}
	return "", fmt.Errorf("the environment variable %s is unset or empty", name)
}
