package bind

import (
	"slices"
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

func (c *Config) plainScope(env *expr.Env) expr.Scope {
	return expr.Scope{Env: env, Host: host{c}, Variables: c.variables}
}

// Credential returns the one at path, or nil.
func (c *Config) Credential(path string) *Credential {
	if i := slices.IndexFunc(c.Credentials, func(found *Credential) bool { return found.Path == path }); i >= 0 {
		return c.Credentials[i]
	}
	return nil
}

func (e *Evaluation) scope(s *scope, in expr.Scope, settings *config.Node, values map[string]any, root string) {
	in.Env = s.env
	inactive := map[*slot]bool{}
	for _, current := range s.slots {
		path, steps := root+"."+current.path, strings.Split(current.path, ".")
		// A condition that fails has been reported by Bind.
		if holds, _ := in.Holds(current.field.When, problem.Position{}, ""); !holds || inactive[current.parent] {
			inactive[current], e.Inactive = true, append(e.Inactive, path)
			continue
		}
		given, value := nodeAt(settings, steps), valueAt(values, steps)
		switch f := current.field; {
		case f.Type == config.TypeGroup:
		case given.Kind() == yamldoc.Null && value != nil && !f.HoldsCredential():
			e.Defaults[path] = value
		default:
			e.value(current, in, given, value, path)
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

func (e *Evaluation) value(s *slot, in expr.Scope, given *config.Node, value any, path string) {
	switch s.field.Type {
	case config.TypeGroup:
		members, _ := value.(map[string]any)
		e.scope(s.members, in.With("item", members), given, members, path)
	case config.TypeArray:
		e.list(s, in, given, value, path)
	case config.TypeMap:
		for _, entry := range given.Entries() {
			e.value(itemOf(s), in, entry.Value, valueAt(value, []string{entry.Key}), path+"["+entry.Key+"]")
		}
	case config.TypeTLS:
		// Bind leaves the names out of a config with problems, and a certificate is to be checked at once.
		if c := e.Credential(path); c != nil && c.DNSNames == nil {
			(&binder{}).evaluateDNSNames(in, c)
		}
	}
}

// list pairs the items with their values, of which Bind has left out those that it could not name.
func (e *Evaluation) list(s *slot, in expr.Scope, given *config.Node, value any, path string) {
	values, _ := value.([]any)
	for i, name := range itemNames(s.field, given) {
		item := given.Items()[i]
		unnamed := s.field.Key != "" && name == strconv.Itoa(i) && item.Get(s.field.Key).Text() != name
		var bound any
		if !unnamed && item.Kind() != yamldoc.Null && len(values) > 0 {
			bound, values = values[0], values[1:]
		}
		e.value(itemOf(s), in, item, bound, path+"["+name+"]")
	}
}

// Replace returns the settings with other sources, by path, for some of the held credentials. A nil source removes one.
func (d *Declaration) Replace(e Editable, sources map[string]map[string]any) map[string]any {
	o := newOpener()
	o.credential = func(_ *config.Field, given *config.Node, where place) any {
		source, replaced := sources[where.name]
		switch {
		case !replaced:
			return given.Value()
		case source == nil:
			return nil
		}
		return source
	}
	replaced, _ := o.open(d, e.Node()) // They have been opened before.
	return replaced.Settings
}
