package yamldoc

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/lanyard-dev/lanyard/internal/base/problem"
)

func mustParse(t *testing.T, text string) *Node {
	t.Helper()
	node, err := Parse("f", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return node
}

func TestAScalarKeepsItsTextAndHasTheValueThatHelmGivesIt(t *testing.T) {
	for _, test := range []struct {
		typed, text string
		value       any
	}{
		{`yes`, "yes", true},
		{`"yes"`, "yes", "yes"},
		{`0123`, "0123", int64(83)},
		{`1.10`, "1.10", 1.1},
		{`!!str 12`, "12", "12"},
		{`!!int "12"`, "12", int64(12)},
		{`2024-01-02`, "2024-01-02", "2024-01-02"},
		{`two words`, "two words", "two words"},
		{`~`, "", nil},
	} {
		node := mustParse(t, "a: "+test.typed).Get("a")
		if node.Text() != test.text || node.Value() != test.value {
			t.Errorf("%s: got %q and %#v, want %q and %#v", test.typed, node.Text(), node.Value(), test.text, test.value)
		}
	}
}

func TestAFileReadsTheSameHoweverItWasSaved(t *testing.T) {
	for name, test := range map[string]struct{ text, want string }{
		"a byte order mark":        {"\ufeffa: b", `{"a":"b"}`},
		"CRLF":                     {"a: |\r\n  b\r\n  c\r\n", `{"a":"b\nc\n"}`},
		"UTF-16 with a mark":       {"\xff\xfea\x00:\x00 \x00b\x00", `{"a":"b"}`},
		"UTF-16 without":           {"\x00a\x00:\x00 \x00b", `{"a":"b"}`},
		"JSON with tabs":           {"{\n\t\"a\":\t\"b\"}", `{"a":"b"}`},
		"JSON's own escapes":       {`{"a": "\/\ud83d\ude00\\/"}`, `{"a":"/😀\\/"}`},
		"empty documents":          {"---\n---\na: b\n---\n", `{"a":"b"}`},
		"nothing":                  {"# a comment", `null`},
		"own keys beat merged":     {"<<: {a: 1, b: 1}\na: 2", `{"a":2,"b":1}`},
		"the first merge wins":     {"<<: [{a: 1}, {a: 2, b: 2}]", `{"a":1,"b":2}`},
		"an alias repeats a value": {"a: &x [1]\nb: *x", `{"a":[1],"b":[1]}`},
	} {
		t.Run(name, func(t *testing.T) {
			if got, err := json.Marshal(mustParse(t, test.text)); err != nil || string(got) != test.want {
				t.Errorf("got %s, %v; want %s", got, err, test.want)
			}
		})
	}
}

func TestAMistakeIsExplainedWithoutEchoingAValue(t *testing.T) {
	for name, test := range map[string]struct{ text, want string }{
		"a password that is a tag":     {"pw: !hunter2", "f:1:5: pw: a value that starts with ! is read as a YAML tag"},
		"a password that is an anchor": {"pw: &hunter2", "f:1:5: pw: a value that starts with & is read as a YAML anchor"},
		"a password that is an alias":  {"pw: *hunter2", "f:1:5: pw: a value that starts with * is read as an alias"},
		"a password that is a map":     {"pw: {{hunter2}}", "pw: a value that starts with { or [ is read as a map or a list"},
		"a duplicate key":              {"a: 1\na: hunter2", "f:2:1: a: the key is a duplicate of the one on line 1"},
		"a tab":                        {"a:\n\tb: hunter2", "indent with spaces, not tabs"},
		"an unquoted expression":       {"a: ${{ x ? y : z }}", "f:1:4: a: " + unquotedExpression},
		"two documents":                {"a: 1\n---\nb: 2", "f:3:1: a second document starts here"},
		"a merge of a scalar":          {"<<: hunter2", "<< merges maps only"},
		"Latin-1":                      {"a: 1\nb: caf\xe9", "f:2:7: this character is not UTF-8"},
		"half a UTF-16 character":      {"\xff\xfea\x00:", "the file is not valid UTF-16"},
		"deep nesting":                 {strings.Repeat("[", maxDepth+2) + strings.Repeat("]", maxDepth+2), "nests deeper than 100"},
	} {
		_, err := Parse("f", []byte(test.text))
		if got := fmt.Sprint(err); !strings.Contains(got, test.want) || strings.Contains(got, "hunter2") {
			t.Errorf("%s: got %q, want %q and no value", name, got, test.want)
		}
	}
}

func TestALineThatIsIndentedWronglyIsTheOneThatIsNamed(t *testing.T) {
	for text, want := range map[string]string{
		"a:\n  b:\n    c: {x: 1}\n      d: 2\n  e: 3\n":           "f.yaml:4:7: d:",
		"a:\n  b: 1\n  c:\n    x: \"1\n     2\"\n   d: 2\ne: 3\n": "f.yaml:6:4: d:",
		"a:\n  - b\n  - c\n  d: 1":                                "f.yaml:4:3: d:",
	} {
		if _, err := Parse("f.yaml", []byte(text)); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestAPathLeadsToItsNodeOrTheNearestOne(t *testing.T) {
	root := mustParse(t, "a:\n  list:\n    - x\n    - y\n")
	for path, want := range map[string]string{"a.list.1": "f:4:7", "a.list.2": "f:3:5", "a.other.deeper": "f:2:3", "other": "f:1:1"} {
		if got := root.At(strings.Split(path, ".")...).String(); got != want {
			t.Errorf("%s: got %s, want %s", path, got, want)
		}
	}
}

func TestANodeNeverPrintsItsContent(t *testing.T) {
	node := mustParse(t, "pw: hunter2")
	for _, verb := range []string{"%v", "%+v", "%#v", "%s"} {
		if got := fmt.Sprintf(verb, []any{node, *node, node.Entries()}); strings.Contains(got, "hunter2") {
			t.Errorf("%s prints %s", verb, got)
		}
	}
}

func TestAnyValueSurvivesFromValueAndJSON(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	scalars := []any{nil, true, int64(-7), 1.5, "", "yes", "0123", "a: b", "\t\u0085\u2028", `\/"`, "😀"}
	var generate func(depth int) any
	generate = func(depth int) any {
		switch kind := random.IntN(3); {
		case depth > 0 && kind == 0:
			return []any{generate(depth - 1), generate(depth - 1)}
		case depth > 0 && kind == 1:
			return map[string]any{"a": generate(depth - 1), "no": generate(depth - 1)}
		}
		return scalars[random.IntN(len(scalars))]
	}
	for range 500 {
		want := generate(4)
		text, err := json.Marshal(FromValue(want, problem.Position{}))
		if err != nil {
			t.Fatal(err)
		}
		if got := mustParse(t, string(text)).Value(); !reflect.DeepEqual(got, want) {
			t.Fatalf("%#v comes back as %#v", want, got)
		}
	}
}
