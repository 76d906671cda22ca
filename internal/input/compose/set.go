package compose

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/input/yamldoc"
)

// setFlag stands for a file in the position of what it has set.
const setFlag = "--set"

// An Assignment is one --set. Its value may be a credential by mistake, so no message shows it.
type Assignment struct {
	steps []string
	value config.Sensitive
}

var (
	assignmentPattern = regexp.MustCompile(`(?s)^(\w[\w-]*(?:\.[\w/-]+|\[[^\]]+\])*)=(.*)$`)
	stepPattern       = regexp.MustCompile(`\[[^\]]+\]|[^.\[]+`)
	nextAssignment    = regexp.MustCompile(`,\s*(?:config\.)?(\w+)[\w.\[\]-]*=`)
)

// ParseAssignments reads texts of the form FIELD=VALUE.
func ParseAssignments(texts []string) ([]Assignment, error) {
	var assignments []Assignment
	for _, text := range texts {
		parts := assignmentPattern.FindStringSubmatch(text)
		if parts == nil {
			return nil, refusal("", "expected FIELD=VALUE", "write it like --set database.size=10Gi, or --set 'labels[app.kubernetes.io/team]=web'")
		}
		a := Assignment{value: config.NewSensitive(parts[2])}
		for _, step := range stepPattern.FindAllString(strings.TrimPrefix(parts[1], "config."), -1) {
			a.steps = append(a.steps, strings.Trim(step, "[]"))
		}
		assignments = append(assignments, a)
	}
	return assignments, nil
}

func refusal(field, message, remedy string) error {
	return problem.New(problem.Position{File: setFlag}, field, message, remedy)
}

// Concerns reports whether the assignment starts with the name of one of the fields, or with a former path of one.
func (a Assignment) Concerns(fields config.Fields) bool {
	return fields.Get(a.steps[0]) != nil || slices.ContainsFunc(renamesOf(fields, nil), func(r rename) bool { return a.startsWith(r.from) })
}

func (a Assignment) startsWith(steps []string) bool {
	return len(steps) <= len(a.steps) && slices.Equal(steps, a.steps[:len(steps)])
}

// ApplyRemoved is Apply for a field that the Application has removed, if the assignment is for one. Binding then warns of the setting.
func (a Assignment) ApplyRemoved(settings *config.Node, removedFields map[string]string) (_ *config.Node, isRemoved bool) {
	for path := range removedFields {
		if steps := strings.Split(path, "."); a.startsWith(steps) {
			return withAt(settings, steps, yamldoc.FromText("", problem.Position{File: setFlag})), true
		}
	}
	return settings, false
}

// Apply returns the settings with the assignment made.
func (a Assignment) Apply(settings *config.Node, fields config.Fields) (*config.Node, error) {
	if next := nextAssignment.FindStringSubmatch(a.value.Reveal()); next != nil && fields.Get(next[1]) != nil {
		return nil, refusal(a.path(len(a.steps)), "its value goes on like a second assignment",
			"give --set once for each field; if the comma is a part of the value, put that in the file")
	}
	renames := renamesOf(fields, nil)
	for _, r := range renames {
		if a.startsWith(r.to) {
			settings = r.apply(settings)
		}
	}
	changed, err := a.within(settings, &config.Field{Fields: fields}, 0)
	if i := slices.IndexFunc(renames, func(r rename) bool { return a.startsWith(r.from) }); err != nil && i >= 0 {
		return a.applyRenamed(settings, fields, renames[i])
	}
	return changed, err
}

// applyRenamed makes an assignment to a former path. It leaves the setting under that path, so that binding warns of it.
func (a Assignment) applyRenamed(settings *config.Node, fields config.Fields, r rename) (*config.Node, error) {
	a.steps = slices.Concat(r.to, a.steps[len(r.from):])
	changed, err := a.within(r.apply(settings), &config.Field{Fields: fields}, 0)
	if err != nil {
		return nil, err
	}
	return rename{from: r.to, to: r.from}.apply(changed), nil
}

// path names the field that so many steps lead to.
func (a Assignment) path(depth int) string { return "config." + pathText(a.steps[:depth]) }

// within returns the new setting of the field that so many steps lead to. It is nil if the setting is removed.
func (a Assignment) within(setting *config.Node, f *config.Field, depth int) (*config.Node, error) {
	isTarget := depth == len(a.steps)
	switch {
	case f.IsCredential() || isTarget && f.HoldsCredential():
		return nil, refusal(a.path(depth), "holds a credential, and a command line is kept in shell histories and shown to other users",
			"set it in the file: with secretRef, or with fromEnv or fromFile to keep the value out of that too")
	case isTarget:
		return a.valueFor(f)
	case f.Type == config.TypeArray:
		return a.withinItem(setting, f, depth)
	}
	key := a.steps[depth]
	inner := fieldIn(f, key)
	if inner == nil {
		remedy := "--set is for the fields of the config; put anything else in a file that extends this one"
		if len(f.Fields) > 0 {
			remedy = problem.Suggest(key, f.Fields.Names()) + "\n" + remedy
		}
		return nil, refusal(a.path(depth+1), "there is no such field", remedy)
	}
	changed, err := a.within(setting.Get(key), inner, depth+1)
	if setting.Kind() == yamldoc.Null {
		setting = yamldoc.FromEntries(nil, problem.Position{File: setFlag})
	}
	if changed == nil {
		return yamldoc.Without(setting, key), err
	}
	return yamldoc.With(setting, key, changed), err
}

// withinItem changes an item that the files have, by its key or else its index.
func (a Assignment) withinItem(list *config.Node, f *config.Field, depth int) (*config.Node, error) {
	var names []string
	for i, item := range list.Items() {
		names = append(names, strconv.Itoa(i))
		if f.Key != "" {
			names[i] = item.Get(f.Key).Text()
		}
	}
	index := slices.Index(names, a.steps[depth])
	if index < 0 {
		return nil, refusal(a.path(depth), fmt.Sprintf("the files give it no item %q", a.steps[depth]), "set the whole list, as in [a, b]")
	}
	changed, err := a.within(list.Items()[index], f.Item(), depth+1)
	return yamldoc.WithEach(list, func(key string, item *config.Node) *config.Node {
		if key == strconv.Itoa(index) {
			return changed
		}
		return item
	}), err
}

// valueFor takes a single value as it is typed, and reads anything else as YAML.
func (a Assignment) valueFor(f *config.Field) (*config.Node, error) {
	text := a.value.Reveal()
	switch {
	case text == "null":
		return nil, nil
	case f.Type != config.TypeArray && f.Type != config.TypeMap && f.Type != config.TypeGroup:
		return yamldoc.FromText(text, problem.Position{File: setFlag}), nil
	}
	value, err := yamldoc.Parse(setFlag, []byte(text))
	expected, example := yamldoc.Map, "{a: 1, b: 2}"
	if f.Type == config.TypeArray {
		expected, example = yamldoc.List, "[a, b]"
	}
	if err != nil || value.Kind() != expected {
		return nil, refusal(a.path(len(a.steps)), "expected "+expected.String(), "write it like '"+example+"'")
	}
	return value, nil
}
