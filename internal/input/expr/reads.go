package expr

import "github.com/google/cel-go/common/ast"

// A Read is a path that an expression looks at, such as config.database.host.
type Read struct {
	Path string
	// PresenceOnly says that it is only the subject of has().
	PresenceOnly bool
}

// readsOf returns whole paths only: config.a.b, and not config.a as well.
func readsOf(e ast.Expr) []Read {
	var reads []Read
	partOfPath := map[int64]bool{}
	ast.PreOrderVisit(e, ast.NewExprVisitor(func(e ast.Expr) {
		path := pathOf(e)
		if e.Kind() == ast.SelectKind {
			partOfPath[e.AsSelect().Operand().ID()] = path != ""
		}
		if path != "" && !partOfPath[e.ID()] {
			presenceOnly := e.Kind() == ast.SelectKind && e.AsSelect().IsTestOnly()
			reads = append(reads, Read{Path: path, PresenceOnly: presenceOnly})
		}
	}))
	return reads
}

func pathOf(e ast.Expr) string {
	switch e.Kind() {
	case ast.IdentKind:
		return e.AsIdent()
	case ast.SelectKind:
		if parent := pathOf(e.AsSelect().Operand()); parent != "" {
			return parent + "." + e.AsSelect().FieldName()
		}
	}
	return ""
}
