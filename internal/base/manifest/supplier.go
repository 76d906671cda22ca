package manifest

import (
	"cmp"
	"strings"
)

// Supplies reports whether a Certificate or an ExternalSecret cannot be served without an object:
// whether that is its CRD, or the issuer, store or generator that it names.
func Supplies(object, request Map) bool {
	kind := Get[string](object, "kind")
	name := Get[string](object, "metadata", "name")
	for _, from := range Maps(request, "spec", "dataFrom") {
		if generator := Get[Map](from, "sourceRef", "generatorRef"); generator["kind"] == kind && generator["name"] == name {
			return true
		}
	}
	if kind == "CustomResourceDefinition" {
		group, _, _ := strings.Cut(Get[string](request, "apiVersion"), "/")
		return name == strings.ToLower(Get[string](request, "kind"))+"s."+group
	}
	named := cmp.Or(Get[string](request, "spec", "issuerRef", "name"), Get[string](request, "spec", "secretStoreRef", "name"))
	return name == named && (strings.HasSuffix(kind, "Issuer") || strings.HasSuffix(kind, "SecretStore"))
}
