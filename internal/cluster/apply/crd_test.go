package apply

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/lanyard-dev/lanyard/internal/base/manifest"
)

func crd(t *testing.T, versions ...string) *unstructured.Unstructured {
	return parse(t, "{spec: {versions: ["+strings.Join(versions, ", ")+"]}}")
}

func storedV1(schema string) string {
	return "{name: v1, served: true, storage: true, schema: {openAPIV3Schema: " + schema + "}}"
}

func TestASchemaIsOnlyWidened(t *testing.T) {
	const (
		size   = "{type: object, properties: {size: {type: string}}}"
		colour = "{type: object, properties: {colour: {type: string}}}"
		both   = "{type: object, properties: {size: {type: string}, colour: {type: string}}}"
		open   = "{type: object, x-kubernetes-preserve-unknown-fields: true}"
	)
	list := func(items string) string { return "{type: array, items: " + items + "}" }
	cases := map[string]struct {
		live, rendered, want string
		isLeftAlone          bool
	}{
		"the same":              {size, size, size, false},
		"a new field":           {size, both, both, false},
		"a field less":          {both, size, both, true},
		"another field":         {size, colour, both, false},
		"within a list":         {list(size), list(colour), list(both), false},
		"another type":          {size, "{type: string}", size, true},
		"no more free fields":   {open, "{type: object}", open, true},
		"an enum value less":    {"{type: string, enum: [a, b]}", "{type: string, enum: [a, c]}", "{type: string, enum: [a, c, b]}", false},
		"an enum where is none": {"{type: string}", "{type: string, enum: [a]}", "{type: string}", true},
	}
	for name, c := range cases {
		live, rendered := crd(t, storedV1(c.live)), crd(t, storedV1(c.rendered))
		if got := widen(rendered, live).spec; !reflect.DeepEqual(got, crd(t, storedV1(c.want)).Object["spec"]) {
			t.Errorf("%s: got %v", name, got)
		}
		if reason := whyLeftAlone(rendered, live, false); (reason != "") != c.isLeftAlone {
			t.Errorf("%s: the reason to leave it alone is %q", name, reason)
		}
	}
}

func TestAServedVersionStaysAndStorageNeverGoesBack(t *testing.T) {
	live := crd(t, "{name: v1beta1, served: true, storage: false}", "{name: v1, served: true, storage: true}", "{name: v1alpha1, served: false}")
	rendered := crd(t, "{name: v1beta1, served: true, storage: true}")
	want := crd(t, "{name: v1beta1, served: true, storage: false}", "{name: v1, served: true, storage: true}")
	if got := widen(rendered, live).spec; !reflect.DeepEqual(got, want.Object["spec"]) {
		t.Errorf("got %v", got)
	}
}

func TestSomeoneElsesCRDIsNotWrittenIfNothingIsAdded(t *testing.T) {
	same := crd(t, storedV1("{type: object}"))
	if reason := whyLeftAlone(same, same, true); !strings.Contains(reason, "someone else") {
		t.Errorf("got %q", reason)
	}
}

func TestNoFieldOfEitherSchemaIsEverLost(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	var draw func(depth int) string
	draw = func(depth int) string {
		var properties []string
		for _, name := range []string{"a", "b", "c"} {
			if depth > 0 && random.IntN(2) == 0 {
				properties = append(properties, name+": "+draw(depth-1))
			}
		}
		return "{type: object, properties: {" + strings.Join(properties, ", ") + "}}"
	}
	fieldsOf := func(spec any) (paths []string) {
		manifest.Walk(manifest.Get[manifest.Map](spec), nil, func(_ manifest.Map, path manifest.Path) bool {
			paths = append(paths, path.String())
			return true
		})
		return paths
	}
	for range 300 {
		live, rendered := crd(t, storedV1(draw(3))), crd(t, storedV1(draw(3)))
		got := fieldsOf(widen(rendered, live).spec)
		for _, path := range slices.Concat(fieldsOf(live.Object["spec"]), fieldsOf(rendered.Object["spec"])) {
			if !slices.Contains(got, path) {
				t.Fatalf("%s is lost of %v and %v", path, live, rendered)
			}
		}
	}
}
