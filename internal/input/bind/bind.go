// Package bind gives an Application's fields their values from an
// Installation: it applies conditions, defaults and renames, and reduces each
// credential to a Secret name and a key for each part.
package bind

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/limit"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/input/expr"
	"github.com/lanyard-dev/lanyard/internal/input/sourcekind"
	"github.com/lanyard-dev/lanyard/internal/input/yamldoc"
)

// Input is what binding needs beside the Declaration.
type Input struct {
	Installation *config.Installation
	// Variables are installation, app and cluster.
	Variables map[string]any
	// LookupEnv and ReadFile serve fromEnv and fromFile. Where one is nil, that source is refused.
	LookupEnv func(name string) (string, bool)
	ReadFile  func(path string) ([]byte, error)
	// Sources replace the settings of credential fields, by path. They are in the form of Snapshot.Sources.
	Sources map[string]string
	// RemovedFields are the Application's.
	RemovedFields map[string]string
	// Budget, if set, is charged for all the config's expressions together.
	Budget *limit.Budget
}

// A Config is a bound config.
type Config struct {
	// Credentials are those that are set and whose conditions hold, by path.
	Credentials []*Credential
	Warnings    problem.List
	Snapshot    Snapshot

	variables map[string]any
	parts     map[placeholder]Part
	// risky holds the paths of an operator's texts that could act as a template or as YAML.
	risky []string
	// expandable are those of the texts that hold $$ or $(.
	expandable      []string
	credentialFiles [][]byte
}

// CredentialFiles returns the contents of the files that fromFile sources name.
func (c *Config) CredentialFiles() [][]byte { return c.credentialFiles }

// Bind returns the config, or a problem.List.
func (d *Declaration) Bind(in Input) (*Config, error) {
	bound := &Config{
		Snapshot:  Snapshot{Sources: map[string]string{}},
		variables: maps.Clone(in.Variables),
		parts:     map[placeholder]Part{},
	}
	b := &binder{Input: in, config: bound, claimed: map[*config.Node]bool{}, places: map[string]place{}}
	values := map[string]any{}
	b.config.variables["config"] = values
	root := place{name: "config", at: in.Installation.At("config"), isSet: true}
	expressions := bound.plainScope(d.Env)
	expressions.Budget = in.Budget
	b.scope(d.root, expressions, b.withoutRemoved(in.Installation.Config.Reveal()), root, values)
	for _, finish := range b.deferred {
		finish()
	}
	b.problems.AddError(root.at, root.name, d.checkValues(values, b.locate))
	slices.SortFunc(b.config.Credentials, func(x, y *Credential) int { return strings.Compare(x.Path, y.Path) })
	b.config.Snapshot.Settings, _ = b.operatorsSettings(values, "").(map[string]any)
	b.checkIdentities()
	b.noteInactive(d)
	return b.config, b.problems.Err()
}

type binder struct {
	Input
	config   *Config
	problems problem.List
	// claimed marks the settings that some field has read.
	claimed map[*config.Node]bool
	// places has the place of each value that has been bound, by its pointer.
	places map[string]place
	// deferred is work that needs the whole config.
	deferred []func()
}

// scope binds the fields of the config, or of one item, into values.
func (b *binder) scope(s *scope, in expr.Scope, settings *config.Node, root place, values map[string]any) {
	in.Env = s.env
	groups := map[*slot]map[string]any{nil: values}
	for _, current := range s.slots {
		setting, where := b.setting(current, settings, root)
		parent := groups[current.parent]
		// A group whose condition is false has no values, and neither have its fields.
		if parent == nil || !b.conditionHolds(in, current, where, setting) {
			continue
		}
		if current.field.Type == config.TypeGroup {
			groups[current] = map[string]any{}
			parent[current.field.Name] = groups[current]
		} else if value := b.field(in, current, setting, where); value != nil {
			parent[current.field.Name] = value
		}
	}
	b.reportUnknown(settings, root.name, topFields(s))
}

func topFields(s *scope) config.Fields {
	var fields config.Fields
	for _, current := range s.slots {
		if current.parent == nil {
			fields = append(fields, current.field)
		}
	}
	return fields
}

// conditionHolds evaluates the field's condition, and warns of a credential that is set in vain.
func (b *binder) conditionHolds(in expr.Scope, s *slot, where place, setting *config.Node) bool {
	holds, err := in.Holds(s.field.When, s.field.At("when"), where.name+".when")
	b.addUnlessFollowOn(err, where)
	if err == nil && !holds && setting != nil && s.field.HoldsCredential() {
		b.config.Warnings.Add(where.at, where.name, "is set, but reaches nothing, as its condition is false: "+s.field.When,
			"remove it, or change what the condition reads")
	}
	return holds
}

// addUnlessFollowOn leaves out the failure of an expression that read a field which has a problem already.
func (b *binder) addUnlessFollowOn(err error, where place) {
	var absent *expr.AbsentError
	if errors.As(err, &absent) && b.hasProblemWithin(absent.Field) {
		return
	}
	b.problems.AddError(where.at, where.name, err)
}

func (b *binder) hasProblemWithin(path string) bool {
	return slices.ContainsFunc(b.problems, func(p problem.Problem) bool { return within(p.Field, path) })
}

// field returns the value of a field that is no group, from its setting or else its default. It is nil if there is none.
func (b *binder) field(in expr.Scope, s *slot, setting *config.Node, where place) any {
	f := s.field
	if f.IsCredential() {
		setting, where.keptAs = sourcekind.SplitKeptAs(b.replacement(where, setting))
	}
	if setting == nil {
		setting = b.defaultOf(in, f, where)
		where.at = firstKnown(f.Default.At(), where.at)
		where.isSet = false
		where.isOperatorsText = b.config.IsRisky(s.reads)
	} else if isLoneUsername(f, setting) {
		setting = withUsername(b.defaultOf(in, f, where), setting)
	}
	if setting.Kind() != yamldoc.Null {
		return b.value(in, s, setting, where)
	}
	if f.IsCredential() {
		b.config.Snapshot.Sources[where.name] = sourcekind.WithKeptAs("", where.keptAs)
	}
	// A default may have come to nothing because of a problem that is reported already.
	isFollowOn := f.Default != nil && len(b.problems) > 0
	if f.Required && !isFollowOn {
		b.problems.Add(where.at, where.name, "is required", requiredRemedy(f))
	}
	return nil
}

func requiredRemedy(f *config.Field) string {
	if f.IsCredential() {
		return sourcekind.Suggest(f)
	}
	return "set it to a value of type " + string(f.Type)
}

func (b *binder) defaultOf(in expr.Scope, f *config.Field, where place) *config.Node {
	if !expr.HasExpression(f.Default) {
		return f.Default
	}
	value, err := in.Tree(f.Default, where.name+".default")
	if err != nil {
		// After another problem, this one is likely to follow from it.
		if len(b.problems) == 0 {
			b.problems.AddError(f.At("default"), where.name, err)
		}
		return nil
	}
	return yamldoc.FromValue(value, f.At("default"))
}
