package redact_test

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/url"
	"strings"
	"testing"

	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/base/redact"
)

func knowing(values ...string) *redact.Redactor {
	redactor := &redact.Redactor{}
	for _, value := range values {
		redactor.Add([]byte(value))
	}
	return redactor
}

func TestAValueIsHiddenInEachUsualForm(t *testing.T) {
	const value = "it's  a <pass>/word\nwith a second line"
	asJSON, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	forms := map[string]string{
		"as it is":    value,
		"reflowed":    strings.Join(strings.Fields(value), " "),
		"in JSON":     strings.Trim(string(asJSON), `"`),
		"quoted":      strings.Trim(fmt.Sprintf("%q", value), `"`),
		"in a query":  url.QueryEscape(value),
		"in a path":   url.PathEscape(value),
		"in hex":      hex.EncodeToString([]byte(value)),
		"in base64":   base64.RawStdEncoding.EncodeToString([]byte(value)),
		"one line":    "with a second line",
		"cut short":   value[:17],
		"for a shell": strings.ReplaceAll(value, "'", `'\''`),
	}
	for name, form := range forms {
		if got := knowing(value).Text("probe said: " + form + "!"); got != "probe said: [redacted]!" {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestAValueIsHiddenAtAnyOffsetInLongerBase64(t *testing.T) {
	const value = "correct-horse-battery"
	for _, user := range []string{"a:", "ab:", "abc:"} {
		header := base64.StdEncoding.EncodeToString([]byte(user + value))
		shown := strings.ReplaceAll(knowing(value).Text(header), "[redacted]", "")
		// The user's name and at most one group of three bytes on each side may stay.
		if len(shown) > 12 {
			t.Errorf("%s shows %q", header, shown)
		}
	}
}

func TestNoLongPartOfAValueSurvives(t *testing.T) {
	const longPart = 16
	random := rand.New(rand.NewPCG(1, 0))
	for range 500 {
		raw := make([]byte, 8+random.IntN(60))
		for i := range raw {
			raw[i] = byte(random.UintN(256))
		}
		value := hex.EncodeToString(raw)
		start := random.IntN(len(value) - longPart + 1)
		part := value[start : start+longPart+random.IntN(len(value)-longPart-start+1)]
		if got := knowing(value).Text("<" + part + ">"); got != "<[redacted]>" {
			t.Fatalf("of %s, the part %s gives %s", value, part, got)
		}
	}
}

func TestOtherTextAndVeryShortValuesAreLeftAlone(t *testing.T) {
	const text = "container app exited with code 1"
	if got := knowing("app", "", "an unrelated password").Text(text); got != text {
		t.Errorf("got %q", got)
	}
}

func TestARedactedErrorDoesNotLeadBackToTheValue(t *testing.T) {
	redactor := knowing("hunter22")
	cause := errors.New("login hunter22 was refused")
	redacted := redactor.Error(fmt.Errorf("hook: %w", cause))
	if redacted.Error() != "hook: login [redacted] was refused" || errors.Is(redacted, cause) {
		t.Errorf("got %v", redacted)
	}
	if harmless := errors.New("timed out"); !errors.Is(redactor.Error(harmless), harmless) {
		t.Error("an error that shows no value was replaced")
	}
}

func TestRedactedProblemsAreStillProblems(t *testing.T) {
	err := knowing("hunter22").Error(problem.New(problem.Position{}, "config.login", "hunter22 is refused", "change hunter22"))
	problems, isList := errors.AsType[problem.List](err)
	if !isList || problems[0].Field != "config.login" || strings.Contains(err.Error(), "hunter22") {
		t.Errorf("got %#v", err)
	}
}

func TestARedactorCannotBePrinted(t *testing.T) {
	if text := fmt.Sprintf("%v %+v %#v", knowing("hunter22"), knowing("hunter22"), knowing("hunter22")); strings.Contains(text, "hunter22") {
		t.Errorf("got %s", text)
	}
}

func TestAShortValueIsHiddenAtAnyOffsetInLongerBase64(t *testing.T) {
	for _, value := range []string{"x?>", "1234", "abc12", "abc123", "abc1234"} {
		var redactor redact.Redactor
		redactor.AddHoweverShort([]byte(value))
		for user, want := range map[string]string{"admin:": "YWRtaW46", "admins:": "YWRtaW5zO", "root:": "cm9vdD"} {
			for _, encoding := range []*base64.Encoding{base64.RawStdEncoding, base64.RawURLEncoding} {
				header := encoding.EncodeToString([]byte(user + value))
				if got := redactor.Text("Basic " + header + " was sent"); got != "Basic "+want+"[redacted] was sent" {
					t.Errorf("%s%s: got %q", user, value, got)
				}
			}
		}
	}
	if got := knowing("abc123").Text("cm9vdDph\nYmMxMjM="); got != "cm9vdD[redacted]=" {
		t.Errorf("across a line break: got %q", got)
	}
}

func TestAShortValueBlotsOutNoOtherText(t *testing.T) {
	const text = "GET /healthz answered 200 in 13ms; the user's token is YWRtaW46b3RoZXI="
	var redactor redact.Redactor
	for _, value := range []string{"", " ", "%", "q7", "x\ny", "'a'", "1234", "abc12"} {
		redactor.AddHoweverShort([]byte(value))
	}
	if got := redactor.Text(text); got != text {
		t.Errorf("got %q", got)
	}
}

func TestAValueIsHiddenWhereverBase64BreaksItsLine(t *testing.T) {
	const value = "QXZJ-KWVQ-XZJK-WVQ"
	for before := 36; before < 60; before++ {
		encoded := base64.StdEncoding.EncodeToString([]byte(strings.Repeat("0", before) + value + strings.Repeat("0", 30)))
		want := knowing(value).Text(encoded)
		for _, lineBreak := range []string{"\n", "\r\n", "\n    "} {
			got := knowing(value).Text(encoded[:76] + lineBreak + encoded[76:])
			if strings.Replace(got, lineBreak, "", 1) != want {
				t.Errorf("after %d bytes: got %q, want %q", before, got, want)
			}
		}
	}
}

func FuzzAValueIsHiddenWhateverIsAroundIt(f *testing.F) {
	f.Add("p@ss word/+1", "url=x://u:", "@h%2\n")
	f.Add("a value that is long enough to be wrapped when it is in base64 \xff", "%", "'\\")
	f.Add("hunter2", "", " hunt\xffer2")
	f.Fuzz(func(t *testing.T, value, before, after string) {
		const shortestHidden = 6
		value = strings.TrimSpace(value)
		if len(value) < shortestHidden {
			return
		}
		var r redact.Redactor
		r.Add([]byte(value))
		for _, form := range []string{value, url.QueryEscape(value), base64.RawStdEncoding.EncodeToString([]byte(value))} {
			// The value may be a part of the placeholder.
			for piece := range strings.SplitSeq(r.Text(before+form+after), redact.Placeholder) {
				if strings.Contains(piece, form) {
					t.Errorf("%q is left in %q", form, piece)
				}
			}
		}
	})
}
