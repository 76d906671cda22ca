package render

import (
	"testing"

	"github.com/lanyard-dev/lanyard/internal/base/manifest"
)

func TestAResourcePolicyProtectsAnObjectFromGitOpsTools(t *testing.T) {
	for policy, wantOptions := range map[string]string{
		"keep":   "Prune=false,Delete=false",
		" Keep ": "Prune=false,Delete=false",
		"other":  "Delete=false",
	} {
		o := &manifest.Object{Content: manifest.Map{"apiVersion": "v1", "kind": "ConfigMap"}}
		manifest.Ensure(o.Content, "metadata", "annotations")["helm.sh/resource-policy"] = policy
		for _, tool := range []Tool{ArgoCD, Flux} {
			if err := protectData([]*manifest.Object{o}, tool); err != nil {
				t.Fatal(err)
			}
		}
		if o.Annotation(argoOptions) != wantOptions || o.Annotation(fluxPrune) != "disabled" {
			t.Errorf("%q: got %q and %q", policy, o.Annotation(argoOptions), o.Annotation(fluxPrune))
		}
	}
}
