package config_test

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/lanyard-dev/lanyard/config"
)

const (
	head  = "apiVersion: lanyard.dev/v1\nkind: Installation\nname: a\nnamespace: a\n"
	clean = head + "config:\n  text: |\n    é/😀\n    two\n  db: {user: u, port: 1}\n"
)

func inUTF16(text string, order binary.AppendByteOrder) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		data = order.AppendUint16(data, unit)
	}
	return string(data)
}

func meaningOf(t *testing.T, file string) string {
	t.Helper()
	installation, err := config.ParseInstallation("install.yaml", []byte(file))
	if err != nil {
		t.Fatal(err)
	}
	text, err := json.Marshal([]any{installation, installation.Config.Reveal()})
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestAFileAsPeopleSaveItMeansWhatACleanOneDoes(t *testing.T) {
	crlf := strings.ReplaceAll(clean, "\n", "\r\n")
	for name, file := range map[string]string{
		"BOM":                "\ufeff" + clean,
		"CRLF":               crlf,
		"PowerShell":         inUTF16("\ufeff"+crlf, binary.LittleEndian),
		"UTF-16 with no BOM": inUTF16(clean, binary.BigEndian),
		"separators":         "---\n" + clean + "---\n# The end.\n",
		"comments":           "# A comment.\n" + strings.Replace(clean, "name: a", "name: a # Another.", 1),
		"anchors":            head + "x-db: &db {user: u, port: 2}\nx-text: &text \"é/😀\\ntwo\\n\"\nconfig: {text: *text, db: {port: 1, <<: *db}}",
		"JSON": "{\n\t" + `"$schema": "s.json", "apiVersion": "lanyard.dev\/v1", "kind": "Installation", "name": "a", "namespace": "a",
			"config": {"text": "\u00e9/\ud83d\ude00\ntwo\n", "db": {"user": "u", "port": 1}}}`,
	} {
		if got, want := meaningOf(t, file), meaningOf(t, clean); got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}

func TestAFileThatCannotBeReadNamesTheCause(t *testing.T) {
	for file, want := range map[string]string{
		"":                                     "start the file with apiVersion",
		"kind: Application":                    "1:7: kind: expected an Installation",
		"apiVersion: lanyard.dev/v2":           "upgrade Lanyard",
		head + "---\n" + head:                  "6:1: a second document starts here",
		head + "confg: {}":                     `5:1: confg: unknown key` + "\n" + `  did you mean "config"?`,
		head + "config:\n\ta: b":               "indent with spaces",
		head + "config: caf\xe9":               "5:12: this character is not UTF-8",
		head + "config: &a {b: *a}":            "no alias refers to itself",
		"```yaml\n" + head + "```":             "remove the ``` lines",
		"name:\u00a0a\n\n# A comment.\nb: c\n": "1:6: this is not valid YAML",
		head + "config:\u00a0a\nb: c":          "replace no-break spaces",
	} {
		if _, err := config.ParseInstallation("install.yaml", []byte(file)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got error %v, want %q", file, err, want)
		}
	}
}

func TestASensitiveValueIsShownOnlyByReveal(t *testing.T) {
	value := config.NewSensitive("hunter2")
	holder := struct {
		Exported   config.Sensitive
		unexported config.Sensitive
	}{value, value}
	marshalled, err := json.Marshal(holder)
	text := fmt.Sprintf("%v %+[1]v %#[1]v %[1]s %[1]q %s", holder, marshalled)
	if err != nil || strings.Contains(text, "hunter2") || value.Reveal() != "hunter2" {
		t.Errorf("got %s and error %v", text, err)
	}
}
