package bind

import (
	"strconv"
	"strings"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/input/expr"
	"github.com/lanyard-dev/lanyard/internal/input/yamldoc"
)

// An Evaluation is what a form shows of a config, which may be unfinished.
type Evaluation struct {
	*Config
	Problems problem.List
	// Inactive are the paths of the fields and groups whose conditions do not hold.
	Inactive []string
	// Defaults are the values of the plain fields that are not set, by path.
	Defaults map[string]any
}

// Evaluate binds as a render does, and goes on in spite of problems.
func (d *Declaration) Evaluate(in Input) *Evaluation {
	bound, err := d.Bind(in)
	e := &Evaluation{Config: bound, Inactive: []string{}, Defaults: map[string]any{}}
	e.Problems.AddError(problem.Position{}, "config", err)
	values, _ := bound.variables["config"].(map[string]any)
	e.scope(d.root, bound.plainScope(d.Env), in.Installation.Config.Reveal(), values, "config")
	return e
}

// Credential returns the credential at path, or nil.
func (c *Config) Credential(path string) *Credential {
	for _, found := range c.Credentials {
		if found.Path == path {
			return found
		}
	}
	return nil
}

func (e *Evaluation) scope(s *scope, in expr.Scope, settings *config.Node, values map[string]any, root string) {
	in.Env = s.env
	inactive := map[*slot]bool{}
	for _, current := range s.slots {
		path := root + "." + current.path
		// A condition that fails has been reported by Bind.
		holds, _ := in.Holds(current.field.When, problem.Position{}, "")
		if !holds || inactive[current.parent] {
			inactive[current] = true
			e.Inactive = append(e.Inactive, path)
			continue
		}
		if current.field.Type == config.TypeGroup {
			continue
		}
		steps := strings.Split(current.path, ".")
		setting := nodeAt(settings, steps)
		value := valueAt(values, steps)
		if setting.Kind() == yamldoc.Null && value != nil && !current.field.HoldsCredential() {
			e.Defaults[path] = value
		} else {
			e.value(current, in, setting, value, path)
		}
	}
}

func valueAt(value any, steps []string) any {
	for _, step := range steps {
		group, _ := value.(map[string]any)
		value = group[step]
	}
	return value
}

func (e *Evaluation) value(s *slot, in expr.Scope, setting *config.Node, value any, path string) {
	switch s.field.Type {
	case config.TypeGroup:
		members, _ := value.(map[string]any)
		e.scope(s.members, in.With("item", members), setting, members, path)
	case config.TypeArray:
		e.list(s, in, setting, value, path)
	case config.TypeMap:
		for _, entry := range setting.Entries() {
			e.value(itemOf(s), in, entry.Value, valueAt(value, []string{entry.Key}), path+"["+entry.Key+"]")
		}
	case config.TypeTLS:
		// Bind evaluates no DNS names for a config with problems, but a form checks a certificate as soon as it is entered.
		if c := e.Credential(path); c != nil && c.DNSNames == nil {
			(&binder{}).evaluateDNSNames(in, c)
		}
	}
}

// list pairs an array's items with their values. Bind has left out the value of an item that is empty or has no key of its own.
func (e *Evaluation) list(s *slot, in expr.Scope, setting *config.Node, value any, path string) {
	values, _ := value.([]any)
	for i, name := range itemNames(s.field, setting) {
		item := setting.Items()[i]
		unnamed := s.field.Key != "" && name == strconv.Itoa(i) && item.Get(s.field.Key).Text() != name
		var bound any
		if !unnamed && item.Kind() != yamldoc.Null && len(values) > 0 {
			bound = values[0]
			values = values[1:]
		}
		e.value(itemOf(s), in, item, bound, path+"["+name+"]")
	}
}
