package rotation

import (
	"encoding/json"

	corev1 "k8s.io/api/core/v1"

	"github.com/lanyard-dev/lanyard/internal/base/names"
)

// WasGenerated returns a test of whether a credential of some identity would be given a value that the ledger already lists.
func WasGenerated(installation string, ledgerSecret *corev1.Secret) func(identity string) bool {
	var l ledger
	_ = json.Unmarshal(dataOf(ledgerSecret)[ledgerKey], &l) // A pass reports a ledger that is damaged.
	known := map[string]bool{}
	for secret, entry := range l.Made {
		known[secret] = true
		known[entry.Field] = true
	}
	return func(identity string) bool {
		return known[names.Object(installation, names.Generated, identity)] || known["config."+identity]
	}
}
