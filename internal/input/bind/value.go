package bind

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/input/expr"
	"github.com/lanyard-dev/lanyard/internal/input/sourcekind"
	"github.com/lanyard-dev/lanyard/internal/input/yamldoc"
)

// value reads a setting or a default as the field's type. It returns nil where it has recorded a problem.
func (b *binder) value(in expr.Scope, s *slot, n *config.Node, where place) any {
	where.isCredential = s.field.IsCredential()
	b.places[where.pointer] = where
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
	b.problems.Append(problems...)
	if len(problems) > 0 {
		return nil
	}
	return value
}

func (b *binder) text(n *config.Node, where place) any {
	b.noteRisk(n.Text(), where)
	return decode[string](b, n, where)
}

// noteRisk records an operator's text that a template could run, that could add lines to YAML, or that the kubelet would expand.
func (b *binder) noteRisk(text string, where place) {
	if !where.isOperatorsText {
		return
	}
	isExpandable := strings.Contains(text, "$$") || strings.Contains(text, "$(")
	if isExpandable {
		b.config.expandable = append(b.config.expandable, text)
	}
	if isExpandable || strings.ContainsAny(text, "{"+LineBreaks) {
		b.config.risky = append(b.config.risky, where.name)
	}
}

func (b *binder) item(in expr.Scope, s *slot, n *config.Node, where place) any {
	if s.field.Item().IsCredential() {
		n, where.keptAs = sourcekind.SplitKeptAs(b.replacement(where, n))
	}
	if n.Kind() == yamldoc.Null {
		b.problems.Add(where.at, where.name, "the item is empty", "give it a value, or remove it")
		return nil
	}
	return b.value(in, itemOf(s), n, where)
}

func (b *binder) array(in expr.Scope, s *slot, n *config.Node, where place) any {
	if !b.decoder().Expect(n, where.name, yamldoc.List) {
		return nil
	}
	list := []any{}
	seen := map[string]bool{}
	for i, node := range n.Items() {
		name := strconv.Itoa(i)
		if key := s.field.Key; key != "" {
			name = node.Get(key).Text()
			if name == "" || seen[name] {
				b.problems.Add(node.At(key), fmt.Sprintf("%s[%d].%s", where.name, i, key),
					"the key is missing, or is that of an earlier item", "give each item its own "+key)
				continue
			}
			seen[name] = true
		}
		itemPlace := where.item(node.At(), name, strconv.Itoa(len(list)))
		if value := b.item(in, s, node, itemPlace); value != nil {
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
		itemPlace := where.item(entry.Value.At(), entry.Key, entry.Key)
		if value := b.item(in, s, entry.Value, itemPlace); value != nil {
			values[entry.Key] = value
		}
	}
	return values
}

func (b *binder) decoder() *yamldoc.Decoder { return &yamldoc.Decoder{Problems: &b.problems} }
