package fileschema

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/invopop/jsonschema"
	validator "github.com/santhosh-tekuri/jsonschema/v5"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/input/yamldoc"
)

// CheckApplication holds an Application to the schema of ForApplication. Its error is config.Problems.
func CheckApplication(app *config.Application) error {
	return check(fileSchema(app), app, inFile(app.At))
}

// CheckInstallation holds all of an Installation but its config to its schema. Its error is config.Problems.
func CheckInstallation(installation *config.Installation) error {
	return check(fileSchema(installation), installation, inFile(installation.At))
}

// A Locator is given the keys and indexes that lead to a bad value, and returns the value's position and name.
type Locator func(path []string) (config.Position, string)

// A Checker holds plain values, with defaults filled in and credentials left out, to their fields' constraints.
type Checker func(values map[string]any, locate Locator) error

// ValueChecker returns the Checker of the fields. It compiles their constraints once, at its first call.
func ValueChecker(fields config.Fields) Checker {
	anything := func(*config.Field) *jsonschema.Schema { return &jsonschema.Schema{} }
	compiled := sync.OnceValues(func() (*validator.Schema, error) {
		return compile(builder{credential: anything}.group(fields))
	})
	return func(values map[string]any, locate Locator) error {
		s, err := compiled()
		if err != nil {
			return err
		}
		instance, err := asJSON(values)
		if err != nil {
			return err
		}
		return validate(s, instance, locate)
	}
}

// inFile locates the values of a parsed file.
func inFile(at func(...string) config.Position) Locator {
	return func(path []string) (config.Position, string) {
		name := ""
		for _, step := range path {
			if _, err := strconv.Atoi(step); err == nil {
				name += "[" + step + "]"
			} else {
				name = yamldoc.Join(name, step)
			}
		}
		return at(path...), name
	}
}

func check(s *jsonschema.Schema, value any, locate Locator) error {
	instance, err := asJSON(value)
	if err != nil {
		return err
	}
	dropUnusedProperties(s, instance)
	compiled, err := compile(s)
	if err != nil {
		return err
	}
	return validate(compiled, instance, locate)
}

// dropUnusedProperties takes out of the schema the keys that the instance does not have, which changes no verdict.
// A file uses few of the keys that it could, and compiling them all takes as long as rendering a chart.
func dropUnusedProperties(root *jsonschema.Schema, instance any) {
	used := map[string]bool{}
	manifest.Walk(instance, nil, func(m manifest.Map, _ manifest.Path) bool {
		for key := range m {
			used[key] = true
		}
		return true
	})
	for _, s := range append(slices.Collect(maps.Values(root.Definitions)), root) {
		for _, key := range slices.Collect(s.Properties.KeysFromOldest()) {
			if !used[key] {
				s.Properties.Delete(key)
			}
		}
	}
}

func compile(s *jsonschema.Schema) (*validator.Schema, error) {
	schemaText, err := json.Marshal(s)
	if err != nil {
		return nil, err
	}
	compiler := validator.NewCompiler()
	compiler.Draft = validator.Draft2020
	compiler.AssertFormat = true
	if err := compiler.AddResource("lanyard:schema", bytes.NewReader(schemaText)); err != nil {
		return nil, err
	}
	return compiler.Compile("lanyard:schema")
}

func validate(compiled *validator.Schema, instance any, locate Locator) error {
	var failure *validator.ValidationError
	if err := compiled.Validate(instance); !errors.As(err, &failure) {
		return err
	}
	var problems problem.List
	report(failure, instance, locate, &problems)
	return problems.Err()
}

func asJSON(value any) (instance any, err error) {
	data, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	err = decoder.Decode(&instance)
	return instance, err
}

// report adds a problem for each of the failure's innermost causes.
func report(failure *validator.ValidationError, instance any, locate Locator, problems *problem.List) {
	for _, cause := range failure.Causes {
		report(cause, instance, locate, problems)
	}
	if len(failure.Causes) > 0 {
		return
	}
	path := pointerSteps(failure.InstanceLocation)
	at, field := locate(path)
	keyword := failure.KeywordLocation[strings.LastIndex(failure.KeywordLocation, "/")+1:]
	message, remedy := explain(keyword, failure.Message, valueAt(instance, path))
	problems.Add(at, field, message, remedy)
}

func pointerSteps(pointer string) []string {
	steps := strings.Split(pointer, "/")[1:]
	for i, step := range steps {
		if unescaped, err := url.PathUnescape(step); err == nil {
			step = unescaped
		}
		steps[i] = strings.NewReplacer("~1", "/", "~0", "~").Replace(step)
	}
	return steps
}

func valueAt(value any, path []string) any {
	for _, step := range path {
		switch parent := value.(type) {
		case map[string]any:
			value = parent[step]
		case []any:
			index, _ := strconv.Atoi(step)
			value = parent[index]
		}
	}
	return value
}

// explain rewords the validator's message where it does not say what to do.
func explain(keyword, message string, value any) (what, remedy string) {
	switch keyword {
	case "required":
		return strings.Replace(message, "missing properties: ", "missing ", 1), "add it"
	case "enum":
		if choices := choicesIn(message); len(choices) > 0 {
			return explainChoice(value, choices)
		}
	case "pattern":
		if strings.Contains(message, "^[a-z0-9]([-a-z0-9]*[a-z0-9])?$") {
			return fmt.Sprintf("%q is not a valid name", value), "use lowercase letters, digits and -, starting and ending with a letter or digit"
		}
	}
	return message, "change the value to meet its " + keyword
}

var quotedChoice = regexp.MustCompile(`"((?:[^"\\]|\\.)*)"`)

// choicesIn reads an enum's choices from the validator's message, the only place in its error that has them.
func choicesIn(message string) []string {
	var choices []string
	for _, match := range quotedChoice.FindAllStringSubmatch(message, -1) {
		choices = append(choices, match[1])
	}
	return choices
}

func explainChoice(value any, choices []string) (what, remedy string) {
	if text, isText := value.(string); isText {
		return fmt.Sprintf("%q is not one of the choices", text), problem.Suggest(text, choices)
	}
	return fmt.Sprintf("%v is not one of the choices", value), "use one of: " + strings.Join(choices, ", ")
}
