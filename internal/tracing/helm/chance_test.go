package helm

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/lanyard-dev/lanyard/internal/tracing/marker"
)

// helmsOwnFunctions reads the names off the source of Helm's engine, which exports no list of them.
func helmsOwnFunctions(t *testing.T) []string {
	t.Helper()
	folder, err := exec.CommandContext(t.Context(), "go", "list", "-f", "{{.Dir}}", "helm.sh/helm/v3/pkg/engine").Output()
	if err != nil {
		t.Fatal(err)
	}
	var functions []string
	add := func(e ast.Expr) {
		if literal, ok := e.(*ast.BasicLit); ok && literal.Kind == token.STRING {
			name, _ := strconv.Unquote(literal.Value)
			functions = append(functions, name)
		}
	}
	for _, name := range []string{"funcs.go", "engine.go"} {
		file, err := parser.ParseFile(token.NewFileSet(), filepath.Join(strings.TrimSpace(string(folder)), name), nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		for node := range ast.Preorder(file) {
			switch node := node.(type) {
			case *ast.CompositeLit:
				if kind, ok := node.Type.(*ast.SelectorExpr); ok && kind.Sel.Name == "FuncMap" {
					for _, element := range node.Elts {
						add(element.(*ast.KeyValueExpr).Key)
					}
				}
			case *ast.IndexExpr:
				if name, ok := node.X.(*ast.Ident); ok && name.Name == "funcMap" {
					add(node.Index)
				}
			}
		}
	}
	if !slices.Contains(functions, "toYaml") || !slices.Contains(functions, "getHostByName") {
		t.Fatalf("Helm declares its functions in another way now: found only %v", functions)
	}
	return functions
}

func TestEveryTemplateFunctionIsPinnedOrKnownToRepeat(t *testing.T) {
	const list = "testdata/repeatable-functions.txt"
	text, err := os.ReadFile(list)
	if err != nil {
		t.Fatal(err)
	}
	var repeatable []string
	for line := range strings.Lines(string(text)) {
		names, _, _ := strings.Cut(line, "#")
		repeatable = append(repeatable, strings.Fields(names)...)
	}
	offered := slices.Concat(slices.Collect(maps.Keys(sprigFunctions())), helmsOwnFunctions(t))
	for _, function := range offered {
		isPinned := chanceMethod(function) != "" || isRewritten(function)
		if isPinned == slices.Contains(repeatable, function) {
			t.Errorf("%s must be in just one place: in chance.go if it depends on chance or the clock, and otherwise in %s", function, list)
		}
		if _, isTried := callsOfChance()[function]; isPinned && !isTried {
			t.Errorf("add a call of %s to callsOfChance", function)
		}
	}
}

// callsOfChance has a call of each pinned function. The ranges are as small as they can be.
func callsOfChance() map[string]string {
	const (
		key     = `(genPrivateKey "ecdsa")`
		ca      = `(genCAWithKey "a" 1 ` + key + `)`
		letters = `(dict "a" "a" "b" "b" "c" "c" "d" "d" "e" "e" "f" "f" "g" "g" "h" "h" "i" "i")`
	)
	return map[string]string{
		"randAlpha": "randAlpha 1", "randAlphaNum": "randAlphaNum 1", "randAscii": "randAscii 1", "randNumeric": "randNumeric 1",
		"randBytes": "randBytes 1", "randInt": "randInt 0 2", "uuidv4": "uuidv4", "shuffle": `shuffle "ab"`,
		"now": "now.Year", "date": `date "2006" "x"`, "dateInZone": `dateInZone "01" nil "UTC"`, "date_in_zone": `date_in_zone "02" nil "UTC"`,
		"htmlDate": `htmlDate ""`, "htmlDateInZone": `htmlDateInZone "" "UTC"`, "ago": "ago 0",
		"durationRound":            `durationRound (toDate "2006" "2020")`,
		"encryptAES":               `encryptAES "key" "text"`,
		"genPrivateKey":            key,
		"genCAWithKey":             ca + ".Cert",
		"genSelfSignedCertWithKey": `(genSelfSignedCertWithKey "a" nil nil 1 ` + key + `).Cert`,
		"genSignedCertWithKey":     `(genSignedCertWithKey "a" nil (list "b") 1 ` + ca + " " + key + `).Cert`,
		"genCA":                    `(genCA "a" 1).Key`,
		"genSelfSignedCert":        `(genSelfSignedCert "a" nil nil 1).Cert`,
		"genSignedCert":            `(genSignedCert "a" nil nil 1 ` + ca + `).Cert`,
		// These are the same in every render.
		"bcrypt": `bcrypt "a"`, "htpasswd": `htpasswd "a" "b"`, "keys": "keys " + letters, "values": "values " + letters,
	}
}

func TestPinnedRendersAgreeWithEachOtherAndWithNoOtherRender(t *testing.T) {
	for function, call := range callsOfChance() {
		for _, template := range []string{"{{ " + call + " }}", "{{ tpl `{{ " + call + " }}` . }}"} {
			c := chartOf(t, "a: "+template)
			render := func(pins *Pins) string {
				r := release()
				r.Rewrites = Rewrites{Markers: marker.NewTable(marker.First), Pins: pins}
				documents, err := c.Render(t.Context(), r)
				if err != nil {
					t.Fatalf("%s: %v", template, err)
				}
				return fmt.Sprint(documents)
			}
			pins := NewPins(time.Now())
			pinned := render(pins)
			if again := render(pins); again != pinned {
				t.Errorf("%s: pinned renders give %s and %s", template, pinned, again)
			}
			draws := 50
			if isRecalled(function) {
				draws = 1
			}
			isSteady := slices.Contains([]string{"bcrypt", "htpasswd", "keys", "values"}, function)
			for range draws {
				if drawn := render(nil); (drawn == pinned) != isSteady {
					t.Fatalf("%s: a pinned render gives %s, and another %s", template, pinned, drawn)
				}
			}
		}
	}
}
