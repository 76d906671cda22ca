package sourcekind

import "github.com/lanyard-dev/lanyard/config"

// serviceAccountRefKind is an existing service account, which pods run as in place of reading a value.
func serviceAccountRefKind() kind {
	return kind{
		name:   config.SourceServiceAccountRef,
		writer: byOperator,
		schema: schemaOf[config.ServiceAccountRef]("An existing service account for the pods to run as."),
		read:   readServiceAccountRef,
	}
}

func readServiceAccountRef(r *reader) {
	var ref config.ServiceAccountRef
	if !r.decode(&ref) {
		return
	}
	r.checkName("name", ref.Name)
	r.checkChoice("provider", ref.Provider, "aws", "gcp", "azure")
	r.Account = ref.Name
	r.AzureIdentity = ref.Provider == "azure"
}
