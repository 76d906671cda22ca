package redact_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/lanyard-dev/lanyard/internal/base/redact"
)

func TestAValueIsHiddenAsRealShellsQuoteIt(t *testing.T) {
	// No shell prints a Q or a Z of its own, so each one in the output is a piece of a value.
	values := []string{
		"QZQ'ZQZ", "QZ'''QZ", "'QZQZQZ'", "Q'Z", "Q''", `Q"Z$Q\Z` + "`Q", `Q"Z`, "Q Z&Q;Z(Q)*", "Q&Z",
		"QZ\tQ'Z\x01Q", "Q\nZ", "QZ\x1bQZ", "QZéQZ", "Qé\tZ", "QZ\xffQZ", "#Q Z~Q", "~QZ,QZ=",
	}
	scripts := map[string][]string{
		"dash": {`set -x; : "$PW" "a $PW b"`, `export -p`, `set`},
		"bash": {`set -x; : "$PW" "a $PW b"`, `export -p`, `declare -p PW`, `printf %q "$PW"`, `echo "${PW@Q}"`},
	}
	for shell, scripts := range scripts {
		t.Run(shell, func(t *testing.T) {
			if _, err := exec.LookPath(shell); err != nil {
				t.Skip(err)
			}
			for _, value := range values {
				var redactor redact.Redactor
				redactor.AddHoweverShort([]byte(value))
				for _, locale := range []string{"C", "C.UTF-8"} {
					cmd := exec.CommandContext(t.Context(), shell, "-c", "("+strings.Join(scripts, "); echo; (")+")")
					cmd.Dir = "/"
					cmd.Env = []string{"PW=" + value, "LC_ALL=" + locale}
					printed, err := cmd.CombinedOutput()
					if got := redactor.Text(string(printed)); err != nil || strings.ContainsAny(got, "QZ") {
						t.Errorf("%q in locale %s: %v\n%s", value, locale, err, got)
					}
				}
			}
		})
	}
}

func TestAValueIsHiddenWhenItIsQuotedTwice(t *testing.T) {
	const trace = `+ curl -d '{"password": "it'"'"'s \"mine\" 42"}' db`
	const want = `+ curl -d '{"password": "[redacted]"}' db`
	if got := knowing(`it's "mine" 42`).Text(trace); got != want {
		t.Errorf("got %s", got)
	}
}
