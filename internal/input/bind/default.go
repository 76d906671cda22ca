package bind

import (
	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/input/expr"
	"github.com/lanyard-dev/lanyard/internal/input/fileschema"
	"github.com/lanyard-dev/lanyard/internal/input/sourcekind"
	"github.com/lanyard-dev/lanyard/internal/input/yamldoc"
)

// checkDefault binds a default that means the same in every Installation, so
// that the vendor learns of a bad one before an operator does.
func (d *declarer) checkDefault(s *slot) {
	f := s.field
	if f.Default.Kind() == yamldoc.Null || expr.HasExpression(f.Default) {
		return
	}
	b := &binder{Input: Input{Installation: &config.Installation{}}, config: &Config{}, places: map[string]place{}}
	where := place{name: s.declared + ".default", pointer: pointerTo("", f.Name), at: f.Default.At()}
	switch {
	case f.IsCredential() && f.Default.Get(string(config.SourceGenerate)) != nil:
		read := sourcekind.Read(sourcekind.Input{Path: where.name, Field: f, Setting: f.Default, Installation: b.Installation})
		d.problems.Append(read.Problems...)
	case isPlainValue(f):
		value := b.value(expr.Scope{}, s, f.Default, where)
		if len(b.problems) == 0 {
			check := fileschema.ValueChecker(config.Fields{f})
			b.problems.AddError(where.at, where.name, check(map[string]any{f.Name: value}, b.locate))
		}
		d.problems.Append(b.problems...)
	}
}

// isPlainValue is false where items have fields, whose conditions and defaults may
// read the config, and for a type that does not exist, which the schema reports.
func isPlainValue(f *config.Field) bool {
	switch f.Type {
	case config.TypeString, config.TypeInteger, config.TypeNumber, config.TypeBoolean:
		return true
	case config.TypeArray, config.TypeMap:
		return isPlainValue(f.Item())
	}
	return false
}
