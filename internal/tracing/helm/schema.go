package helm

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"

	validator "github.com/santhosh-tekuri/jsonschema/v5"
	"helm.sh/helm/v3/pkg/chart"

	"github.com/lanyard-dev/lanyard/internal/base/limit"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/parallel"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
)

// ErrSchema is the kind of the errors for values that a chart's schema refuses.
const ErrSchema problem.Kind = "the values do not meet the schema"

// A SchemaCheck holds values to their charts' schemas, and loads nothing from outside them.
type SchemaCheck struct {
	// HoldsMarker reports whether a string holds a marker, whose content says nothing about the real value.
	HoldsMarker func(string) bool
	// Skipped gathers the $refs to other files and hosts, which accept anything.
	Skipped []string
}

// A valuesSchema is a compiled values.schema.json.
type valuesSchema struct {
	*validator.Schema
	skipped []string
}

func (c *Chart) addSchema(text []byte) func() (*valuesSchema, error) {
	if c.schemas[string(text)] == nil {
		c.schemas[string(text)] = sync.OnceValues(func() (*valuesSchema, error) { return compileSchema(text) })
	}
	return c.schemas[string(text)]
}

// start checks the values in the background, and returns a function that waits for the result. A nil SchemaCheck accepts all.
func (s *SchemaCheck) start(loaded *Chart, c *chart.Chart, values map[string]any) (wait func() error) {
	if s == nil || !hasSchema(c) {
		return func() error { return nil }
	}
	// Templates can change the values, so the check gets a copy.
	data, err := json.Marshal(values)
	return parallel.Start(func() error {
		var copied map[string]any
		if err != nil || json.Unmarshal(data, &copied) != nil {
			return fmt.Errorf("the values of chart %s are not JSON", c.Name())
		}
		return s.check(loaded, c, copied)
	})
}

func hasSchema(c *chart.Chart) bool {
	return len(c.Schema) > 0 || slices.ContainsFunc(c.Dependencies(), hasSchema)
}

func (s *SchemaCheck) check(loaded *Chart, c *chart.Chart, values map[string]any) error {
	var faults []string
	if len(c.Schema) > 0 {
		found, err := s.faults(loaded.schemas[string(c.Schema)], values)
		if err != nil {
			return fmt.Errorf("%s/values.schema.json: %w", c.Name(), err)
		}
		faults = slices.Compact(slices.Sorted(slices.Values(found)))
	}
	var errs []error
	if len(faults) > 0 {
		errs = append(errs, fmt.Errorf("%w of chart %s:\n%s", ErrSchema, c.Name(), strings.Join(faults, "\n")))
	}
	for _, sub := range c.Dependencies() {
		if subValues, ok := values[sub.Name()].(map[string]any); ok {
			errs = append(errs, s.check(loaded, sub, subValues))
		}
	}
	return errors.Join(errs...)
}

func (s *SchemaCheck) faults(compiled func() (*valuesSchema, error), values map[string]any) ([]string, error) {
	schema, err := compiled()
	if err != nil {
		return nil, err
	}
	s.Skipped = append(s.Skipped, schema.skipped...)
	var failure *validator.ValidationError
	if err := schema.Validate(values); !errors.As(err, &failure) {
		return nil, err
	}
	return s.describe(failure, values), nil
}

// compileSchema compiles a values.schema.json without its references to other files and hosts.
func compileSchema(text []byte) (_ *valuesSchema, err error) {
	defer limit.Recover(&err)
	var (
		document any
		schema   valuesSchema
	)
	if err := json.Unmarshal(text, &document); err != nil {
		return nil, err
	}
	id := manifest.Get[string](document, "$id")
	manifest.Walk(document, nil, func(m manifest.Map, _ manifest.Path) bool {
		if file, _, _ := strings.Cut(manifest.Get[string](m, "$ref"), "#"); file != "" && file != id {
			schema.skipped = append(schema.skipped, file)
			delete(m, "$ref")
		}
		return true
	})
	text, err = json.Marshal(document)
	if err != nil {
		return nil, err
	}
	compiler := validator.NewCompiler()
	compiler.LoadURL = func(address string) (io.ReadCloser, error) {
		return nil, fmt.Errorf("%s is outside the chart, and is not loaded", address)
	}
	const name = "chart:///values.schema.json"
	if err := compiler.AddResource(name, bytes.NewReader(text)); err != nil {
		return nil, err
	}
	schema.Schema, err = compiler.Compile(name)
	return &schema, err
}

// describe returns a line for each fault, but for those that only a marker causes.
func (s *SchemaCheck) describe(failure *validator.ValidationError, instance any) []string {
	keyword := failure.KeywordLocation[strings.LastIndex(failure.KeywordLocation, "/")+1:]
	value, path := resolve(instance, failure.InstanceLocation)
	if len(failure.Causes) == 0 {
		text, isText := value.(string)
		checksContent := slices.Contains([]string{"pattern", "format", "minLength", "maxLength"}, keyword)
		if isText && checksContent && s.HoldsMarker(text) {
			return nil
		}
		return []string{path + ": " + failure.Message}
	}
	var faults []string
	for _, cause := range failure.Causes {
		found := s.describe(cause, instance)
		if len(found) == 0 && (keyword == "anyOf" || keyword == "oneOf") {
			return nil
		}
		faults = append(faults, found...)
	}
	return faults
}

// resolve follows a JSON pointer, and returns the value with its dotted path.
func resolve(value any, pointer string) (any, string) {
	path := "values"
	for _, step := range strings.Split(pointer, "/")[1:] {
		step, _ = url.PathUnescape(step)
		step = strings.NewReplacer("~1", "/", "~0", "~").Replace(step)
		if list, ok := value.([]any); ok {
			index, _ := strconv.Atoi(step)
			value = list[index]
			path += "[" + step + "]"
		} else {
			value = manifest.Get[any](value, step)
			path += "." + step
		}
	}
	return value, path
}
