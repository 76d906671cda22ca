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
	return check(fileSchema(app), app, within(app.At))
}

// CheckInstallation holds all of an Installation but its config to its schema. Its error is config.Problems.
func CheckInstallation(installation *config.Installation) error {
	return check(fileSchema(installation), installation, within(installation.At))
}

// ValueChecker returns a function that holds plain values, with defaults filled in and credentials
// left out, to their fields' constraints, which it compiles once. locate is given the keys and
// indexes that lead to a bad value, and returns its position and its name.
func ValueChecker(fields config.Fields) func(values map[string]any, locate func(path []string) (config.Position, string)) error {
	anything := func(*config.Field) *jsonschema.Schema { return &jsonschema.Schema{} }
	compiled := sync.OnceValues(func() (*validator.Schema, error) { return compile(builder{credential: anything}.group(fields)) })
	return func(values map[string]any, locate func([]string) (config.Position, string)) error {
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

type locator func(path []string) (config.Position, string)

func within(at func(...string) config.Position) locator {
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

func check(s *jsonschema.Schema, value any, locate locator) error {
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

// dropUnusedProperties changes no verdict on the instance. A file uses few of the
// keys that it could, and compiling them all takes as long as rendering a chart.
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
	compiler.Draft, compiler.AssertFormat = validator.Draft2020, true
	if err := compiler.AddResource("lanyard:schema", bytes.NewReader(schemaText)); err != nil {
		return nil, err
	}
	return compiler.Compile("lanyard:schema")
}

func validate(compiled *validator.Schema, instance any, locate locator) error {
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
	return instance, decoder.Decode(&instance)
}

func report(failure *validator.ValidationError, instance any, locate locator, problems *problem.List) {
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

var quotedChoice = regexp.MustCompile(`"((?:[^"\\]|\\.)*)"`)

// explain rewords the validator's message where it does not say what to do.
func explain(keyword, message string, value any) (what, remedy string) {
	switch keyword {
	case "required":
		return strings.Replace(message, "missing properties: ", "missing ", 1), "add it"
	case "enum":
		var choices []string
		for _, match := range quotedChoice.FindAllStringSubmatch(message, -1) {
			choices = append(choices, match[1])
		}
		if text := fmt.Sprint(value); len(choices) > 0 {
			if _, isText := value.(string); !isText {
				return text + " is not one of the choices", "use one of: " + strings.Join(choices, ", ")
			}
			return fmt.Sprintf("%q is not one of the choices", text), problem.Suggest(text, choices)
		}
	case "pattern":
		if strings.Contains(message, "^[a-z0-9]([-a-z0-9]*[a-z0-9])?$") {
			return fmt.Sprintf("%q is not a valid name", value), "use lowercase letters, digits and -, starting and ending with a letter or digit"
		}
	}
	return message, "change the value to meet its " + keyword
}
