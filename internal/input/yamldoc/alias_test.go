package yamldoc

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/lanyard-dev/lanyard/internal/base/limit"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
)

func TestCheckAliasesRefusesOnlyAliasesThatRunAway(t *testing.T) {
	laughs := "a0: &a0 [x, x, x]\n"
	for level := 1; level < 20; level++ {
		laughs += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d, *a%[2]d]\n", level, level-1)
	}
	deep := "deep: " + strings.Repeat("[", 2*maxDepth) + strings.Repeat("]", 2*maxDepth) + "\n"
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("a: &a [*a]")
	if err != nil {
		t.Fatal(err)
	}
	const (
		cycle   = "this alias is within the value that it refers to"
		tooMany = "aliases expand to more than"
	)
	for name, c := range map[string]struct{ text, want string }{
		"an ordinary alias":        {"a: &x [1]\nb: [*x, *x]", ""},
		"a fault of another kind":  {"a: &x [1]\na: *x\nb: [", ""},
		"deep nesting":             {deep + "a: &x 1\nb: *x", ""},
		"an alias in its own list": {"a: &a [*a]", "f:1:8: " + cycle},
		"a merge of its own map":   {"a: &a {<<: *a}", cycle},
		"in a later document":      {"a: b\n---\na: &a [*a]", "f:3:8: " + cycle},
		"in UTF-16":                {wide, cycle},
		"many values":              {laughs, tooMany},
		"after deep nesting":       {deep + laughs, tooMany},
		"much text":                {"a: &a " + strings.Repeat("x", 50_000) + "\nb: [" + strings.Repeat("*a, ", 1000) + "]", tooMany},
	} {
		err := CheckAliases("f", []byte(c.text))
		switch {
		case c.want == "" && err != nil:
			t.Errorf("%s: %v", name, err)
		case c.want != "" && (!problem.Is(err, limit.ErrExceeded) || !strings.Contains(err.Error(), c.want)):
			t.Errorf("%s: got %v, want %q", name, err, c.want)
		}
	}
}
