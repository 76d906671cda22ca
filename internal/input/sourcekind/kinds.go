// Package sourcekind is the table of the places that a credential can come from.
//
// Each kind has one file, which says how its setting is described to editors, how it is read
// and checked, and which objects make its Secret or its service account exist. To add a kind,
// declare its name in package config, write its file here, and add it to the table below.
package sourcekind

import (
	"github.com/invopop/jsonschema"

	"github.com/lanyard-dev/lanyard/config"
)

// table has an entry for each config.SourceKind.
func table() []kind {
	return []kind{
		secretRefKind(),
		externalSecretKind(),
		certificateKind(),
		storeRefKind(),
		serviceAccountRefKind(),
		workloadIdentityKind(),
		generateKind(),
		fromEnvKind(),
		fromFileKind(),
		valueKind(),
	}
}

// A kind is all that Lanyard knows of one kind of source.
type kind struct {
	name   config.SourceKind
	writer writer
	// schema describes the value under the kind's key, for a field.
	schema func(*config.Field) *jsonschema.Schema
	// read checks that value, and fills in the Credential.
	read func(*reader)
	// provide returns what Lanyard renders for the credential. It is nil if there is nothing.
	provide func(*Credential, *config.Installation) Provision
	// checkDNSNames, if set, checks the field's DNS names once they have been evaluated.
	checkDNSNames func(*Credential) error
	// checkInstallation, if set, checks the credential against the Installation's other settings.
	checkInstallation func(*Credential, *config.Installation) error
}

// A writer is who writes a credential's Secret or service account.
type writer int

const (
	// byOperator is an object that Lanyard only refers to.
	byOperator writer = iota + 1
	// byApply is an object in the rendered output.
	byApply
	// bySync is a Secret that sync makes from a recipe.
	bySync
	// byController is a Secret that another project's controller makes from a rendered object.
	byController
)

// lookUp returns the zero kind for a name that is not in the table.
func lookUp(name config.SourceKind) kind {
	for _, k := range table() {
		if k.name == name {
			return k
		}
	}
	return kind{}
}

// Exists reports whether a key is the name of a kind of source.
func Exists(key string) bool { return lookUp(config.SourceKind(key)).name != "" }

// IsWrittenByController reports whether a controller, such as cert-manager, writes the kind's Secret.
// Such a Secret appears only some time after an apply.
func IsWrittenByController(name config.SourceKind) bool { return lookUp(name).writer == byController }

// IsOnlyReferenced reports whether the kind names a Secret or a service account that Lanyard must never write.
func IsOnlyReferenced(name config.SourceKind) bool { return lookUp(name).writer == byOperator }
