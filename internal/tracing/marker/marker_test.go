package marker_test

import (
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/lanyard-dev/lanyard/internal/base/recipe"
	"github.com/lanyard-dev/lanyard/internal/testing/sample"
	"github.com/lanyard-dev/lanyard/internal/tracing/marker"
)

// withPassword returns a table, and its marker for the key pw of the Secret db.
func withPassword(round marker.Round) (*marker.Table, string) {
	table := marker.NewTable(round)
	return table, table.Add("password", recipe.Segment{Field: "config.password", Secret: "db", Key: "pw"})
}

func inBase64(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

func TestTheRoundsMarkersAreStableAndShareNoCharacter(t *testing.T) {
	_, first := withPassword(marker.First)
	_, again := withPassword(marker.First)
	_, second := withPassword(marker.Second)
	shape := regexp.MustCompile(`^[A-Za-z0-9]{32}$`)
	if first != again || strings.ContainsAny(first, second) || !shape.MatchString(first) || !shape.MatchString(second) {
		t.Errorf("the first round has %s and then %s, and the second has %s", first, again, second)
	}
}

func TestSplitFindsAMarkerInEachFormThatAChartGivesIt(t *testing.T) {
	table, password := withPassword(marker.First)
	_, ofOtherRound := withPassword(marker.Second)
	for name, c := range map[string]struct{ text, want string }{
		"alone":            {password, "<db/pw>"},
		"within a word":    {"x" + password + "y", "x<db/pw>y"},
		"twice":            {password + password, "<db/pw><db/pw>"},
		"after its prefix": {password[:14] + password, password[:14] + "<db/pw>"},
		"in base64":        {"auth: " + inBase64("app:"+password) + "\n", "auth: <(app:<db/pw>)|base64>\n"},
		"in base64 twice":  {inBase64(inBase64(password)), "<db/pw|base64|base64>"},
		"as a SHA-256":     {fmt.Sprintf("sha=%x;", sha256.Sum256([]byte(password))), "sha=<db/pw|sha256>;"},
		"as a SHA-512":     {fmt.Sprintf("%x", sha512.Sum512([]byte(password))), "<db/pw|sha512>"},
		"in bcrypt":        {"app:" + fmt.Sprintf(table.BcryptFormat(), password), "app:<db/pw|bcrypt>"},
	} {
		if got := sample.Describe(marker.Tidy(table.Split(c.text))); got != c.want || !table.Holds(c.text) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
	for name, text := range map[string]string{
		"nothing":                  "",
		"a marker that is cut":     password[:31],
		"a marker in uppercase":    strings.ToUpper(password),
		"the other round's marker": ofOtherRound,
		"other text in base64":     inBase64(strings.Repeat("plain ", 10)),
		"the hash of other text":   fmt.Sprintf("%x", sha256.Sum256([]byte("salt"+password))),
	} {
		if got := table.Split(text); len(got) != 1 || got[0].LiteralText() != text || table.Holds(text) {
			t.Errorf("%s: got %q, want it left as it is", name, sample.Describe(got))
		}
	}
}

func TestSplitPutsALiteralOnEachSideOfAMarker(t *testing.T) {
	table, password := withPassword(marker.First)
	var isLiteral []bool
	for _, segment := range table.Split(password + password) {
		isLiteral = append(isLiteral, segment.IsLiteral())
	}
	sample.Equal(t, isLiteral, "[true, false, true, false, true]")
}

func TestWhatEncodeReturnsIsFoundAgain(t *testing.T) {
	table, password := withPassword(marker.First)
	for _, c := range []struct {
		text     string
		encoding recipe.Encoding
		want     string
	}{
		{"salt" + password, recipe.SHA256, "<(salt<db/pw>)|sha256>"},
		{"app:" + password, recipe.Base64, "<(app:<db/pw>)|base64>"},
		{password, recipe.Bcrypt, "<db/pw|bcrypt>"},
		{"a b" + password, recipe.URL, "a%20b<db/pw|url>"},
		{table.Encode(password, recipe.URL), recipe.URL, "<db/pw|url>"},
		{"plain", recipe.Base64, "cGxhaW4="},
	} {
		if got := sample.Describe(marker.Tidy(table.Split(table.Encode(c.text, c.encoding)))); got != c.want {
			t.Errorf("%s: got %q, want %q", c.encoding, got, c.want)
		}
	}
}

func TestScrubNamesTheFieldInPlaceOfItsMarker(t *testing.T) {
	table, password := withPassword(marker.First)
	got := table.Scrub(fmt.Sprintf("%q is not %s", password, inBase64(password)))
	if want := `"<config.password>" is not <config.password>`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestMarkersLeavesOutThoseThatAreEncodedOrCut(t *testing.T) {
	table, password := withPassword(marker.First)
	sample.Equal(t, table.Markers(inBase64(password)+" "+password+" "+password[:20]), "["+password+"]")
}
