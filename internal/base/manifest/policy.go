package manifest

import "strings"

// PolicyAnnotation holds an object's resource policy.
const PolicyAnnotation = "helm.sh/resource-policy"

// A ResourcePolicy is what an object's helm.sh/resource-policy annotation protects it from.
type ResourcePolicy struct {
	// OutlivesUninstall holds for any value: Helm's uninstall deletes no object that has the annotation.
	OutlivesUninstall bool
	// OutlivesUpgrade holds for "keep". The object stays when a later version no longer has it.
	OutlivesUpgrade bool
}

// PolicyOf reads an object's resource policy.
func PolicyOf(content Map) ResourcePolicy {
	value, isSet := Get[Map](content, "metadata", "annotations")[PolicyAnnotation]
	return ResourcePolicy{
		OutlivesUninstall: isSet,
		OutlivesUpgrade:   strings.EqualFold(strings.TrimSpace(Get[string](value)), "keep"),
	}
}
