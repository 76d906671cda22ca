package externalize_test

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/lanyard-dev/lanyard/internal/input/yamldoc"
	"github.com/lanyard-dev/lanyard/internal/migrate/externalize"
)

func replace(t *testing.T, text string) (string, error) {
	t.Helper()
	root, err := yamldoc.Parse("install.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	edited, err := externalize.Replace([]byte(text), []externalize.Replacement{
		{At: root.At("config", "pw"), Field: "config.pw", Value: map[string]any{"secretRef": map[string]any{"name": "db"}}},
	})
	return string(edited), err
}

func TestOnlyTheValueChanges(t *testing.T) {
	const reference = "{secretRef: {name: db}}"
	for name, c := range map[string]struct{ before, value, after string }{
		"plain":           {"# top\nconfig:\n  é: 0123   # odd\n  pw:   ", "hunter2", "  # rotate yearly\n\n  z: 1\n"},
		"quoted":          {"config:\n  pw: ", `"a # b, c}"`, "\n"},
		"in flow":         {"config: {é: 1, pw: ", "'x,y'", ", z: 2}\n"},
		"a flow map":      {"config: {pw: ", "{value: x}", "}"},
		"a block":         {"config:\n  pw: ", "|\n    line\n    # part of the value", "\n  z: 1\n"},
		"a block map":     {"config:\n  pw:\n    ", "cert: a\n    key: b", "\n  # next\n  z: 1\n"},
		"folded plain":    {"config:\n  pw: ", "two\n    lines", "\n"},
		"CRLF with a BOM": {"\ufeffconfig:\r\n  pw: ", "hunter2", "\r\n  z: 1\r\n"},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := replace(t, c.before+c.value+c.after)
			if want := c.before + reference + c.after; got != want || err != nil {
				t.Errorf("got %q, %v\nwant %q", got, err, want)
			}
		})
	}
}

func TestCommentsJSONAndUTF16Stay(t *testing.T) {
	utf16 := func(text string) string {
		encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		return encoded
	}
	for given, want := range map[string]string{
		"config:\n  pw:\n    cert: a # from IT\n    key: b\n": "config:\n  pw:\n    {secretRef: {name: db}} # from IT\n",
		`{"config": {"pw": "x", "z": 1}}`:                     `{"config": {"pw": {"secretRef":{"name":"db"}}, "z": 1}}`,
		utf16("config:\r\n  pw: x\r\n"):                       utf16("config:\r\n  pw: {secretRef: {name: db}}\r\n"),
	} {
		if got, err := replace(t, given); got != want || err != nil {
			t.Errorf("got %q, %v\nwant %q", got, err, want)
		}
	}
}

func TestASharedValueIsRefused(t *testing.T) {
	_, err := replace(t, "config:\n  pw: &pw hunter2\n  other: *pw\n")
	if err == nil || !strings.Contains(err.Error(), "config.pw: cannot be edited in place") || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got %v", err)
	}
}
