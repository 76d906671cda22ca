package adopt

import (
	"slices"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/cluster/apply"
	"github.com/lanyard-dev/lanyard/internal/cluster/desired"
	"github.com/lanyard-dev/lanyard/render"
)

func TestOnlyTheReleaseThatAComponentIsNamedAfterIsAdopted(t *testing.T) {
	app := &config.Application{Components: []config.Component{{Name: "db"}, {Name: "web", ReleaseName: "frontend"}}}
	adopter := Adopter{Owner: apply.Owner{Namespace: "prod", Name: "shop"}, Desired: &desired.State{Input: render.Input{Application: app}}}
	ofRelease := func(namespace, name string) metav1.ObjectMeta {
		return metav1.ObjectMeta{Annotations: map[string]string{apply.HelmReleaseAnnotation: name, helmNamespaceAnnotation: namespace}}
	}
	cases := map[string]struct {
		live metav1.ObjectMeta
		want bool
	}{
		"no one's":                  {metav1.ObjectMeta{}, true},
		"a component's name":        {ofRelease("prod", "db"), true},
		"a component's releaseName": {ofRelease("prod", "frontend"), true},
		"a name that is overridden": {ofRelease("prod", "web"), false},
		"another namespace's":       {ofRelease("staging", "db"), false},
		"another installation's":    {metav1.ObjectMeta{Labels: map[string]string{names.InstallationLabel: "blog"}}, false},
	}
	for name, c := range cases {
		if got := adopter.isAdoptable(&c.live); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestAdoptionDropsOnlyTheKeysThatHelmAloneWrote(t *testing.T) {
	live := &unstructured.Unstructured{Object: manifest.Map{"data": manifest.Map{"rendered": "", "obsolete": "", "filled": ""}}}
	live.SetManagedFields([]metav1.ManagedFieldsEntry{
		{Manager: "helm", FieldsV1: metav1.NewFieldsV1(`{"f:data": {"f:rendered": {}, "f:obsolete": {}}}`)},
		{Manager: "the application", FieldsV1: metav1.NewFieldsV1(`{"f:data": {"f:filled": {}}}`)},
	})
	rendered := apply.Object{Desired: &unstructured.Unstructured{Object: manifest.Map{"data": manifest.Map{"rendered": ""}}}}
	if got := (Adopter{}).DroppedKeys(rendered, live); !slices.Equal(got, []string{"obsolete"}) {
		t.Errorf("got %v", got)
	}
}
