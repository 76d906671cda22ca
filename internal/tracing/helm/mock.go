package helm

import (
	"bytes"
	"fmt"

	"helm.sh/helm/v3/pkg/chart"

	"github.com/lanyard-dev/lanyard/internal/tracing/marker"
)

func makesKey(function string) bool {
	return function == "genPrivateKey" || function == "genCA" || function == "genSelfSignedCert" || function == "genSignedCert"
}

// isMockable is false for a key of another kind than RSA, which does not look like the mock.
func isMockable(function string, arguments []byte) bool {
	return function != "genPrivateKey" || string(bytes.TrimSpace(arguments)) == `"rsa"`
}

// mockKeys replaces the calls that make keys and certificates. A call's arguments go to mockGuard, and are then dropped.
//
// A real PEM block has more lines than a pinned mock, so a mock that is not pinned has more too.
// Tracing then finds the same places in it as in a real block, whatever a chart does to it.
func mockKeys(isPinned bool) map[string]replacement {
	body := `(printf "%s\n%s" (randAlpha 64) (randAlpha 20))`
	if isPinned {
		body = `"pinned"`
	}
	block := func(kind string) string {
		return fmt.Sprintf(`(printf "-----BEGIN %s-----\n%%s\n-----END %[1]s-----\n" %s)`, kind, body)
	}
	key := block("RSA PRIVATE KEY")
	pair := replacement{
		name: "list",
		pipe: fmt.Sprintf(`include "lanyard.dev/mock" | or (dict "Cert" %s "Key" %s)`, block("CERTIFICATE"), key),
	}
	return map[string]replacement{
		"genPrivateKey":     {name: "list", pipe: "or " + key},
		"genCA":             pair,
		"genSelfSignedCert": pair,
		"genSignedCert":     pair,
	}
}

// mockGuard fails on arguments that only the real function can deal with: a
// credential, which would be in the certificate, and a float, which Helm refuses.
func mockGuard() *chart.File {
	const guard = `{{define "lanyard.dev/mock"}}{{range .}}` +
		`{{if or (kindIs "float64" .) (regexMatch %q (toString .))}}{{fail "no mock"}}{{end}}` +
		`{{end}}{{end}}`
	return &chart.File{Name: "templates/_lanyard.dev-mock.tpl", Data: fmt.Appendf(nil, guard, marker.Pattern())}
}
