package lanyard_test

import (
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/lanyard-dev/lanyard/internal/testing/promise"
)

const modulePath = "github.com/lanyard-dev/lanyard"

func TestPromisedGoAPI(t *testing.T) {
	t.Parallel()
	packages := publicPackages(t)
	api := &goAPI{names: map[*types.TypeName]string{}}
	for _, pkg := range packages {
		api.noteAliases(pkg)
	}
	for _, pkg := range packages {
		for _, object := range exportsOf(pkg) {
			api.declare(object)
		}
	}
	promise.Keep(t, "testdata/promised/go-api.txt", api.entries)
}

// goList runs `go list`, which may download nothing, and returns the lines that it prints.
func goList(t *testing.T, args ...string) []string {
	cmd := exec.CommandContext(t.Context(), "go", append([]string{"list"}, args...)...)
	cmd.Env, cmd.Stderr = append(os.Environ(), "GOPROXY=off"), t.Output()
	out, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	return strings.FieldsFunc(string(out), func(r rune) bool { return r == '\n' })
}

// publicPackages reads the compiler's export data, which building the tests has left in the cache.
func publicPackages(t *testing.T) (packages []*types.Package) {
	paths := slices.DeleteFunc(goList(t, "-find", "-f", `{{if and .GoFiles (ne .Name "main")}}{{.ImportPath}}{{end}}`, "./..."), isInternal)
	files := goList(t, append([]string{"-export", "-f", "{{.Export}}"}, paths...)...)
	reader := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) {
		return os.Open(files[slices.Index(paths, path)])
	})
	for _, path := range paths {
		pkg, err := reader.Import(path)
		if err != nil {
			t.Fatal(err)
		}
		packages = append(packages, pkg)
	}
	return packages
}

func isInternal(path string) bool { return strings.Contains(path+"/", "/internal/") }

func isOurs(pkg *types.Package) bool {
	return pkg != nil && strings.HasPrefix(pkg.Path()+"/", modulePath+"/")
}

func exportsOf(pkg *types.Package) (objects []types.Object) {
	for _, name := range pkg.Scope().Names() {
		if token.IsExported(name) {
			objects = append(objects, pkg.Scope().Lookup(name))
		}
	}
	return objects
}

// A goAPI has a line for all that a program can reach, internal types included. It leaves out
// what may change freely: the names of parameters, and those of internal types that have an alias.
type goAPI struct {
	entries   []string
	names     map[*types.TypeName]string
	described []*types.TypeName
}

func (a *goAPI) add(format string, args ...any) {
	a.entries = append(a.entries, fmt.Sprintf(format, args...))
}

func (a *goAPI) noteAliases(pkg *types.Package) {
	for _, object := range exportsOf(pkg) {
		named, ok := types.Unalias(object.Type()).(*types.Named)
		if _, isType := object.(*types.TypeName); isType && ok && isInternal(named.Obj().Pkg().Path()) {
			a.names[named.Obj()] = qualified(object)
		}
	}
}

func qualified(object types.Object) string {
	switch {
	case object.Pkg() == nil:
		return object.Name()
	case isOurs(object.Pkg()):
		return object.Pkg().Name() + "." + object.Name()
	}
	return object.Pkg().Path() + "." + object.Name()
}

func (a *goAPI) declare(object types.Object) {
	switch name, spelled := qualified(object), a.spell(object.Type()); object := object.(type) {
	case *types.Const:
		a.add("%s const %s = %s", name, spelled, object.Val().ExactString())
	case *types.Var:
		a.add("%s var %s", name, spelled)
	case *types.Func:
		a.add("%s %s", name, spelled)
	case *types.TypeName:
		if name != spelled {
			a.add("%s = %s", name, spelled)
		}
	}
}

// describe lists a type's fields and methods, the first time that it is met.
func (a *goAPI) describe(name string, named *types.Named) {
	if !isOurs(named.Obj().Pkg()) || slices.Contains(a.described, named.Obj()) {
		return
	}
	a.described = append(a.described, named.Obj())
	a.describeShape(name, a.typeParameters(named.TypeParams()), named.Underlying())
	onValues := types.NewMethodSet(named)
	for method := range types.NewMethodSet(types.NewPointer(named)).Methods() {
		if m := method.Obj(); m.Exported() && isOurs(m.Pkg()) {
			receiver := map[bool]string{true: "pointer", false: "value"}[onValues.Lookup(m.Pkg(), m.Name()) == nil]
			a.add("%s.%s %s method %s", name, m.Name(), receiver, a.spell(m.Type()))
		}
	}
}

func (a *goAPI) describeShape(name, parameters string, shape types.Type) {
	fields, isStruct := shape.(*types.Struct)
	if !isStruct {
		a.add("%s type%s %s", name, parameters, a.spell(shape))
		return
	}
	a.add("%s type%s struct", name, parameters)
	for i := range fields.NumFields() {
		field := fields.Field(i)
		if !field.Exported() {
			continue
		}
		kind := map[bool]string{true: "embeds", false: "field"}[field.Embedded()]
		if key, _, _ := strings.Cut(reflect.StructTag(fields.Tag(i)).Get("json"), ","); key != "" && key != "-" {
			a.add("%s.%s json %q", name, field.Name(), key)
		}
		if nested, ok := field.Type().(*types.Struct); ok {
			a.describeShape(name+"."+field.Name(), "", nested)
		} else {
			a.add("%s.%s %s %s", name, field.Name(), kind, a.spell(field.Type()))
		}
	}
}

func (a *goAPI) spell(t types.Type) string {
	switch t := types.Unalias(t).(type) {
	case *types.Named:
		return a.spellNamed(t)
	case *types.Pointer:
		return "*" + a.spell(t.Elem())
	case *types.Slice:
		return "[]" + a.spell(t.Elem())
	case *types.Map:
		return "map[" + a.spell(t.Key()) + "]" + a.spell(t.Elem())
	case *types.Signature:
		return strings.TrimSuffix(fmt.Sprintf("func%s(%s) (%s)", a.typeParameters(t.TypeParams()), a.tuple(t.Params(), t.Variadic()), a.tuple(t.Results(), false)), " ()")
	default:
		return strings.ReplaceAll(types.TypeString(t, nil), "interface{}", "any")
	}
}

func (a *goAPI) spellNamed(t *types.Named) string {
	name, aliased := a.names[t.Obj()]
	if !aliased {
		name = qualified(t.Obj())
	}
	a.describe(name, t.Origin())
	for argument := range t.TypeArgs().Types() {
		name += "[" + a.spell(argument) + "]"
	}
	return name
}

func (a *goAPI) typeParameters(list *types.TypeParamList) (text string) {
	for parameter := range list.TypeParams() {
		text += "[" + parameter.String() + " " + a.spell(parameter.Constraint()) + "]"
	}
	return text
}

func (a *goAPI) tuple(t *types.Tuple, variadic bool) string {
	var members []string
	for member := range t.Variables() {
		members = append(members, a.spell(member.Type()))
	}
	if last := len(members) - 1; variadic {
		members[last] = "..." + strings.TrimPrefix(members[last], "[]")
	}
	return strings.Join(members, ", ")
}
