package preflight

import (
	"bytes"
	"fmt"

	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/render"
)

// checkAuthority looks at a certificate's CA. Applications hand that to their clients, so a key in it would be published.
func checkAuthority(c render.Credential, text []byte) (found problem.Findings) {
	report := func(message, remedy string) {
		found.Problems.Add(c.Position, c.Field, fmt.Sprintf("the CA certificate in Secret %q %s", c.Secret, message), remedy)
	}
	switch {
	case len(text) == 0:
	case bytes.Contains(text, []byte("PRIVATE KEY-----")):
		report("holds a private key", "give only the certificate of the authority that issued this one")
	case ParseCertificate(text) == nil:
		report("is not a PEM certificate", "give the PEM text of the authority's certificate, or leave it out")
	}
	return found
}
