package apply

import (
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/names"
)

func TestEachRuleServesItsCase(t *testing.T) {
	cases := map[string]struct {
		answer error
		// rendered is at path. displaces is a key that must go, and keeps is the rendering as it is sent.
		rendered, path, displaces, keeps string
	}{
		"a variable that a later one replaces": {
			rendered: "{containers: [{name: a, image: a, env: [{name: A, value: a}, {name: A, value: b}]}]}",
			keeps:    "{containers: [{name: a, image: a, env: [{name: A, value: b}]}]}",
		},
		"a key that a list repeats":                  {answer: errors.New(`.ports: duplicate entries for key [containerPort=80,protocol="TCP"]`)},
		"an unknown field":                           {answer: errors.New(".spec.colour: field not declared in schema")},
		"a value or list item of another shape":      {answer: errors.New("failed to create typed patch object: element 0: may not have a null element")},
		"a move to another API version":              {answer: errors.New("failed to prune fields: failed add back owned items")},
		"an empty key, or a field that is left over": {answer: apierrors.NewInvalid(schema.GroupKind{}, "a", nil)},
		"a strategy that does not roll":              {rendered: "{type: OnDelete}", path: "spec updateStrategy", displaces: "rollingUpdate"},
		"another source of a volume":                 {rendered: "{name: a, emptyDir: {}}", path: "spec volumes [a]", displaces: "hostPath"},
		"another source of a variable":               {rendered: "{name: A, valueFrom: {}}", path: "spec env [A]", displaces: "value"},
		"another kind of reference":                  {rendered: "{secretKeyRef: {}}", path: "spec valueFrom", displaces: "fieldRef"},
		"another handler of a probe or hook":         {rendered: "{httpGet: {}}", path: "spec livenessProbe", displaces: "exec"},
		"another bound of a disruption budget":       {rendered: "{minAvailable: 1}", path: "spec", displaces: "maxUnavailable"},
	}
	for _, r := range rules() {
		c, isTested := cases[r.name]
		var serves bool
		switch {
		case !isTested:
		case r.refusal != nil:
			serves = r.refusal(c.answer) && !r.refusal(apierrors.NewForbidden(schema.GroupResource{}, "a", errors.New("denied")))
		case r.displaced != nil:
			rendered := parse(t, c.rendered).Object
			serves = slices.Contains(r.displaced(rendered, strings.Fields(c.path)), c.displaces) && r.displaced(rendered, manifest.Path{"data"}) == nil
		default:
			o := &manifest.Object{Content: manifest.Map{"spec": parse(t, c.rendered).Object}}
			r.prepare(o)
			serves = reflect.DeepEqual(o.Content["spec"], parse(t, c.keeps).Object)
		}
		if !serves {
			t.Errorf("the rule for %s does not serve its case, or has none", r.name)
		}
	}
}

func TestMergeRemovesOnlyWhatLanyardAloneHadSet(t *testing.T) {
	const item = `{".": {}, "f:name": {}}`
	cases := map[string]struct{ live, own, others, rendered, want string }{
		"fields":          {"{a: 1, b: 2, c: 3, d: 4}", `{"f:a": {}, "f:b": {}}`, `{"f:b": {}, "f:c": {}}`, "{e: 5}", "{b: 2, c: 3, d: 4, e: 5}"},
		"a shared map":    {"{m: {a: 1, b: 2}}", `{"f:m": {"f:a": {}}}`, `{"f:m": {"f:b": {}}}`, "{}", "{m: {b: 2}}"},
		"an atomic map":   {"{m: {a: 1}}", `{"f:m": {}}`, `{}`, "{m: {b: 2}}", "{m: {b: 2}}"},
		"an atomic list":  {"{l: [1, 2]}", `{}`, `{"f:l": {}}`, "{l: [3]}", "{l: [3]}"},
		"an empty key":    {"{a: 1, b: ''}", `{"f:a": {}, "f:b": {}}`, `{}`, "{a: null, b: null}", "{b: ''}"},
		"a set of values": {"{l: [a, b]}", `{"f:l": {"v:\"a\"": {}}}`, `{"f:l": {"v:\"b\"": {}}}`, "{l: [c]}", "{l: [b, c]}"},
		"items with keys": {
			"{l: [{name: a, default: 1}, {name: theirs}, {name: old}]}",
			`{"f:l": {"k:{\"name\":\"a\"}": ` + item + `, "k:{\"name\":\"old\"}": ` + item + `}}`,
			`{"f:l": {"k:{\"name\":\"theirs\"}": ` + item + `}}`,
			"{l: [{name: a}, {name: new}]}",
			"{l: [{name: a, default: 1}, {name: theirs}, {name: new}]}",
		},
		"a key that is left to its default": {
			"{l: [{port: 80, protocol: TCP, nodePort: 30000}]}",
			`{"f:l": {"k:{\"port\":80,\"protocol\":\"TCP\"}": {".": {}, "f:port": {}}}}`, `{}`,
			"{l: [{port: 80}]}",
			"{l: [{port: 80, protocol: TCP, nodePort: 30000}]}",
		},
	}
	for name, c := range cases {
		managed := liveObject(ID{},
			managedBy(names.FieldManager, metav1.ManagedFieldsOperationApply, c.own),
			managedBy("other", metav1.ManagedFieldsOperationUpdate, c.others))
		got := mergeMaps(parse(t, c.rendered).Object, parse(t, c.live).Object, ownershipOf(managed), nil)
		if !reflect.DeepEqual(got, parse(t, c.want).Object) {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
