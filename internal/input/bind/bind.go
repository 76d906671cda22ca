// Package bind gives an Application's fields their values from an
// Installation: it applies conditions, defaults and renames, and reduces each
// credential to a Secret name and a key for each part.
package bind

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/lanyard-dev/lanyard/config"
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
}

// A Config is a bound config.
type Config struct {
	// Credentials are those that are set and whose conditions hold, by path.
	Credentials []*Credential
	Warnings    problem.List
	Snapshot    Snapshot

	variables map[string]any
	parts     map[placeholder]Part
	// risky holds the paths of operator's text that could act as a template or as YAML.
	risky           []string
	credentialFiles [][]byte
}

// CredentialFiles returns the contents of the files that fromFile sources name.
func (c *Config) CredentialFiles() [][]byte { return c.credentialFiles }

// Bind returns the config, or a problem.List.
func (d *Declaration) Bind(in Input) (*Config, error) {
	b := &binder{
		Input:     in,
		config:    &Config{variables: maps.Clone(in.Variables), parts: map[placeholder]Part{}, Snapshot: Snapshot{Sources: map[string]string{}}},
		claimed:   map[*config.Node]bool{},
		locations: map[string]place{},
	}
	values := map[string]any{}
	b.config.variables["config"] = values
	root := place{name: "config", at: in.Installation.At("config"), given: true}
	b.scope(d.root, expr.Scope{Host: host{b.config}, Variables: b.config.variables}, in.Installation.Config.Reveal(), root, values)
	for _, finish := range b.deferred {
		finish()
	}
	b.problems.AddError(root.at, root.name, d.checkValues(values, b.locate))
	slices.SortFunc(b.config.Credentials, func(x, y *Credential) int { return strings.Compare(x.Path, y.Path) })
	b.config.Snapshot.Settings, _ = b.givenSettings(values, "").(map[string]any)
	return b.config, b.problems.Err()
}

type binder struct {
	Input
	config   *Config
	problems problem.List
	// claimed marks the settings that some field has read.
	claimed   map[*config.Node]bool
	locations map[string]place
	// deferred is work that needs the whole config.
	deferred []func()
}

// A place is where one value lives.
type place struct {
	// name is for people: config.sso[github].id.
	name string
	// former are the names that it has had, oldest first.
	former []string
	// pointer has an index where name has an item's key.
	pointer string
	at      problem.Position
	// given is false within a default, and byOperator too unless that reads an operator's text.
	given, byOperator bool
	credential        bool
}

func (p place) child(suffix, step string, at problem.Position) place {
	child := place{name: p.name + suffix, pointer: p.pointer + "\x00" + step, at: at, given: p.given, byOperator: p.byOperator}
	for _, former := range p.former {
		child.former = append(child.former, former+suffix)
	}
	return child
}

func (b *binder) locate(path []string) (config.Position, string) {
	found := b.locations["\x00"+strings.Join(path, "\x00")]
	return found.at, found.name
}

// scope binds the fields of the config, or of one item, into values.
func (b *binder) scope(s *scope, in expr.Scope, settings *config.Node, root place, values map[string]any) {
	in.Env = s.env
	groups := map[*slot]map[string]any{nil: values}
	for _, current := range s.slots {
		given, where := b.setting(current, settings, root)
		parent := groups[current.parent]
		if parent == nil || !b.holds(in, current, where, given) {
			continue
		}
		if current.field.Type == config.TypeGroup {
			groups[current] = map[string]any{}
			parent[current.field.Name] = groups[current]
		} else if value := b.field(in, current, given, where); value != nil {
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

func (b *binder) holds(in expr.Scope, s *slot, where place, given *config.Node) bool {
	holds, err := in.Holds(s.field.When, s.field.At("when"), where.name+".when")
	b.addUnlessFollowOn(err, where)
	if err == nil && !holds && given != nil && s.field.HoldsCredential() {
		b.config.Warnings.Add(where.at, where.name, "is set, but reaches nothing, as its condition is false: "+s.field.When, "remove it, or change what the condition reads")
	}
	return holds
}

// addUnlessFollowOn leaves out the failure of an expression that read a field which has a problem already.
func (b *binder) addUnlessFollowOn(err error, where place) {
	var absent *expr.AbsentError
	if errors.As(err, &absent) && slices.ContainsFunc(b.problems, func(p problem.Problem) bool { return within(p.Field, absent.Field) }) {
		return
	}
	b.problems.AddError(where.at, where.name, err)
}

func (b *binder) field(in expr.Scope, s *slot, given *config.Node, where place) any {
	f := s.field
	if f.IsCredential() {
		given = b.replacement(where, given)
	}
	if given == nil {
		where.given = false
		given, where.at, where.byOperator = b.defaultOf(in, f, where), firstKnown(f.Default.At(), where.at), b.config.IsRisky(s.reads)
	} else if f.Type == config.TypeBasicAuth && len(given.Entries()) == 1 && given.Get("username") != nil {
		given = withUsername(b.defaultOf(in, f, where), given)
	}
	if given.Kind() != yamldoc.Null {
		return b.value(in, s, given, where)
	}
	if f.IsCredential() {
		b.config.Snapshot.Sources[where.name] = ""
	}
	if f.Required && (f.Default == nil || len(b.problems) == 0) {
		b.problems.Add(where.at, where.name, "is required", requiredRemedy(f))
	}
	return nil
}

func firstKnown(at, fallback problem.Position) problem.Position {
	if at.File == "" {
		return fallback
	}
	return at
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
	if err != nil && len(b.problems) == 0 {
		b.problems.AddError(f.At("default"), where.name, err)
	}
	if err != nil {
		return nil
	}
	return yamldoc.FromValue(value, f.At("default"))
}

// value returns nil where it has recorded a problem.
func (b *binder) value(in expr.Scope, s *slot, n *config.Node, where place) any {
	where.credential = s.field.IsCredential()
	b.locations[where.pointer] = where
	switch s.field.Type {
	case config.TypeString:
		return b.text(n, where)
	case config.TypeInteger:
		return decode[int64](b, n, where)
	case config.TypeNumber:
		return decode[float64](b, n, where)
	case config.TypeBoolean:
		return decode[bool](b, n, where)
	case config.TypeArray:
		return b.array(in, s, n, where)
	case config.TypeMap:
		return b.mapping(in, s, n, where)
	case config.TypeGroup:
		values := map[string]any{}
		b.scope(s.members, in.With("item", values), n, where, values)
		return values
	}
	return b.credential(in, s.field, n, where)
}

func decode[T any](b *binder, n *config.Node, where place) any {
	var (
		value    T
		problems problem.List
	)
	(&yamldoc.Decoder{Problems: &problems}).Decode(n, where.name, &value)
	if b.problems.Append(problems...); len(problems) > 0 {
		return nil
	}
	return value
}

func (b *binder) text(n *config.Node, where place) any {
	b.noteRisk(n.Text(), where)
	return decode[string](b, n, where)
}

func (b *binder) noteRisk(text string, where place) {
	if where.byOperator && strings.ContainsAny(text, "{"+LineBreaks) {
		b.config.risky = append(b.config.risky, where.name)
	}
}

func (b *binder) item(in expr.Scope, s *slot, n *config.Node, where place) any {
	if s.field.Item().IsCredential() {
		n = b.replacement(where, n)
	}
	if n.Kind() == yamldoc.Null {
		b.problems.Add(where.at, where.name, "the item is empty", "give it a value, or remove it")
		return nil
	}
	if s.item == nil {
		return b.value(in, &slot{field: s.field.Item()}, n, where)
	}
	return b.value(in, s.item, n, where)
}

func (b *binder) array(in expr.Scope, s *slot, n *config.Node, where place) any {
	if !b.decoder().Expect(n, where.name, yamldoc.List) {
		return nil
	}
	list, seen := []any{}, map[string]bool{}
	for i, node := range n.Items() {
		name := strconv.Itoa(i)
		if key := s.field.Key; key != "" {
			if name = node.Get(key).Text(); name == "" || seen[name] {
				b.problems.Add(node.At(key), fmt.Sprintf("%s[%d].%s", where.name, i, key), "the key is missing, or is that of an earlier item", "give each item its own "+key)
				continue
			}
			seen[name] = true
		}
		if value := b.item(in, s, node, where.child("["+name+"]", strconv.Itoa(len(list)), node.At())); value != nil {
			list = append(list, value)
		}
	}
	return list
}

func (b *binder) mapping(in expr.Scope, s *slot, n *config.Node, where place) any {
	if !b.decoder().Expect(n, where.name, yamldoc.Map) {
		return nil
	}
	values := map[string]any{}
	for _, entry := range n.Entries() {
		b.noteRisk(entry.Key, where)
		if value := b.item(in, s, entry.Value, where.child("["+entry.Key+"]", entry.Key, entry.Value.At())); value != nil {
			values[entry.Key] = value
		}
	}
	return values
}

func (b *binder) decoder() *yamldoc.Decoder { return &yamldoc.Decoder{Problems: &b.problems} }
