// Package promise holds tests to the lists, under testdata/promised, of what users may rely on.
package promise

import (
	"os"
	"slices"
	"strings"
	"testing"
)

// hack/record sets recordVariable to one of these.
const (
	recordVariable = "LANYARD_RECORD"
	additions      = "additions"
	losses         = "losses"
)

// Recording reports whether hack/record is running the test, which is then to write its file.
func Recording() bool { return slices.Contains([]string{additions, losses}, os.Getenv(recordVariable)) }

// Keep fails the test if a line of the file is not among the entries. A new entry is no failure.
func Keep(t testing.TB, file string, entries []string) {
	t.Helper()
	recorded, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	promised := strings.FieldsFunc(string(recorded), func(r rune) bool { return r == '\n' || r == '\r' })
	entries = slices.Compact(slices.Sorted(slices.Values(entries)))
	lost := without(promised, entries)
	if len(lost) > 0 && os.Getenv(recordVariable) != losses {
		t.Fatalf("%s promises what is gone or has changed:%s\nThese are new:%s\n"+
			"Keep the old beside the new, and run hack/record to add the new. "+
			"Only for what was never released: hack/record --accept-losses",
			file, indented(lost), indented(without(entries, promised)))
	}
	if Recording() {
		if err := os.WriteFile(file, []byte(strings.Join(entries, "\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if added := without(entries, promised); len(added) > 0 {
		t.Logf("%s lacks these, so nothing guards them until you run hack/record:%s", file, indented(added))
	}
}

func without(all, others []string) []string {
	return slices.DeleteFunc(slices.Clone(all), func(entry string) bool { return slices.Contains(others, entry) })
}

func indented(lines []string) (text string) {
	for _, line := range lines {
		text += "\n  " + line
	}
	return text
}
