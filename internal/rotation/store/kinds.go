package store

import (
	"errors"

	"github.com/lanyard-dev/lanyard/config"
)

// A kind is one kind of store that Lanyard talks to itself.
type kind struct {
	// describes reports whether settings are of this kind.
	describes func(settings config.Store) bool
	// open makes no request.
	open func(settings config.Store, env Environment) (backend, error)
}

// kinds is the table of stores. A new kind needs:
//
//   - an entry here, and a file beside this one with its backend;
//   - its settings in config.Store, and their checks and Location in storespec;
//   - a rig in rig_test.go, so that the conformance tests cover it.
func kinds() []kind {
	return []kind{
		{describes: func(s config.Store) bool { return s.Kubernetes != nil }, open: newNamespace},
		{describes: func(s config.Store) bool { return s.Vault != nil }, open: newVault},
		{describes: func(s config.Store) bool { return s.AzureKeyVault != nil }, open: newAzure},
	}
}

func openBackend(settings config.Store, env Environment) (backend, error) {
	for _, k := range kinds() {
		if k.describes(settings) {
			return k.open(settings, env)
		}
	}
	return nil, errors.New("only External Secrets Operator reaches it\n" +
		"  write to it with publish in the Installation, and read it with the externalSecret source")
}
