package bind

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
	"github.com/lanyard-dev/lanyard/internal/input/yamldoc"
)

func (r *sourceReader) inline() {
	given := r.inlineParts()
	if len(r.faults) > 0 {
		return
	}
	values, size := map[string]string{}, 0
	for _, part := range slices.Sorted(maps.Keys(given)) {
		values[part] = r.inlineValue(part, given[part].Text())
		size += len(values[part])
	}
	if size > corev1.MaxSecretSize {
		r.fault("", "is larger than the 1 MiB that a Secret can hold", "check that this is the right value")
	}
	if r.Field.Type == config.TypeRegistry && len(r.faults) == 0 {
		r.completeRegistry(values)
	}
	if r.Username != "" {
		values["username"] = r.Username
	}
	r.Secret = r.ownName(r.Installation.Name, names.Inline)
	r.useDefaultKeys(slices.Collect(maps.Keys(values)))
	r.Values = map[string]config.Sensitive{}
	for part, value := range values {
		r.Values[r.Keys[part]] = config.NewSensitive(value)
	}
}

// inlineParts returns the scalar that is given for each part.
func (r *sourceReader) inlineParts() map[string]*config.Node {
	given := map[string]*config.Node{}
	for _, entry := range r.body.Entries() {
		given[entry.Key] = entry.Value
	}
	named := slices.Sorted(maps.Keys(given))
	needed := r.neededParts(named)
	if r.body.Kind() != yamldoc.Map && len(needed) == 1 {
		given[needed[0]] = r.body
	}
	if r.checkParts("", named, needed); len(r.faults) > 0 {
		return nil
	}
	for _, part := range needed {
		switch {
		case given[part].Kind() == yamldoc.Scalar:
		case given[part].Kind() != yamldoc.Null:
			r.fault(part, "expected a single value, found "+given[part].Kind().String(), "if it starts with { or [, quote it")
		case len(needed) > 1:
			r.fault("", "lacks the part "+part, "give a map with "+strings.Join(needed, ", "))
		default:
			r.fault("", "is empty", "give it a value; quote one that starts with #")
		}
	}
	return given
}

func (r *sourceReader) inlineValue(part, text string) string {
	value, err := text, error(nil)
	switch r.Kind {
	case config.SourceFromEnv:
		value, err = r.fromEnv(text)
	case config.SourceFromFile:
		value, err = r.fromFile(text)
	}
	if err != nil {
		r.fault(part, err.Error(), "supply it, or use secretRef")
	} else if matched, _ := regexp.MatchString(r.Field.Pattern, value); !matched {
		r.fault(part, "the value does not match the pattern "+r.Field.Pattern, "use one that does")
	} else if value == "" {
		r.config.Warnings.Add(r.body.At(part), r.Path, "has an empty value, which components still take for a credential that is set", "fill it in, or remove the field")
	}
	return value
}

// Names are echoed only when they look like names: people paste values here too.
var (
	plausibleVariable = regexp.MustCompile(`^[A-Z_][A-Z0-9_]*$`)
	plausiblePath     = regexp.MustCompile(`^[\w~:\\/ -]*[./][\w.\\/ -]*$`)
)

func (r *sourceReader) fromEnv(name string) (string, error) {
	if r.LookupEnv == nil {
		return "", errors.New("environment variables are not read here")
	}
	if value, _ := r.LookupEnv(name); value != "" {
		return value, nil
	}
	if !plausibleVariable.MatchString(name) {
		name = "named here"
	}
	return "", fmt.Errorf("the environment variable %s is unset or empty", name)
}

func (r *sourceReader) fromFile(path string) (string, error) {
	if r.ReadFile == nil {
		return "", errors.New("files are not read here")
	}
	data, err := r.ReadFile(path)
	if !plausiblePath.MatchString(path) {
		path = "named here"
	}
	var failed *fs.PathError
	switch {
	case errors.As(err, &failed):
		return "", fmt.Errorf("the file %s cannot be read: %w", path, failed.Err)
	case err != nil:
		return "", fmt.Errorf("the file %s cannot be read: %w", path, err)
	case len(data) == 0:
		return "", fmt.Errorf("the file %s is empty", path)
	}
	r.config.credentialFiles = append(r.config.credentialFiles, data)
	return string(data), nil
}

// completeRegistry stores both forms of an inline login, so that neither needs a recipe.
func (r *sourceReader) completeRegistry(values map[string]string) {
	document, given := values["dockerconfigjson"]
	if !given {
		key := func(part string) recipe.Segment { return recipe.Segment{Field: r.Path, Secret: "inline", Key: part} }
		made, err := recipe.Evaluate(dockerConfig(key("server"), key("username"), key("password")),
			func(s recipe.Segment) ([]byte, error) { return []byte(values[s.Key]), nil }, nil)
		r.faults.AddError(r.At, r.Path, err)
		values["dockerconfigjson"] = string(made)
		return
	}
	if !json.Valid([]byte(document)) {
		r.fault("", "is not a docker config: it does not parse as JSON", "give the JSON itself, not its base64; or give server, username and password")
	}
	for part, extractor := range dockerExtractors() {
		// A config for several registries has no one login, and is still a good pull Secret.
		if value, err := extractor.Apply([]byte(document)); err == nil {
			values[part] = string(value)
		}
	}
}
