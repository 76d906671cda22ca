package manifest_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/testing/sample"
)

func TestAStreamGivesItsObjects(t *testing.T) {
	a, b := sample.ConfigMap("a", ""), sample.ConfigMap("b", "")
	for name, c := range map[string]struct{ stream, want string }{
		"two documents":         {a + "\n---\n" + b, "[ConfigMap/a ConfigMap/b]"},
		"Windows line ends":     {a + "\r\n---\r\n" + b, "[ConfigMap/a ConfigMap/b]"},
		"lone carriage returns": {a + "\r---\r" + b, "[ConfigMap/a ConfigMap/b]"},
		"empty documents":       {"---\n# nothing\n---\n" + a + "\n---\n", "[ConfigMap/a]"},
		"a List":                {"{apiVersion: v1, kind: List, items: [" + a + ", " + b + "]}", "[ConfigMap/a ConfigMap/b]"},
		"a kind named List":     {"{apiVersion: a.test/v1, kind: AllowList, metadata: {name: c}}", "[AllowList/c]"},
		"no name":               {"{apiVersion: batch/v1, kind: Job}", "[Job in all.yaml]"},
	} {
		if got := fmt.Sprint(sample.Objects(t, c.stream)); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestABadDocumentIsRefusedWithItsFile(t *testing.T) {
	for text, want := range map[string]string{
		"[a, b]":                    "is not an object",
		"{apiVersion: v1}":          "has no apiVersion or no kind",
		"{kind: List, items: [{}]}": "has no apiVersion or no kind",
		"{apiVersion: v1, kind: Secret, metadata: {name: a}, data: {key: '!'}}": "Secret/a: data.key is not base64",
		"a: " + strings.Repeat("[", 300) + strings.Repeat("]", 300):             "nests deeper than",
	} {
		_, err := manifest.Document{Source: "bad.yaml", Text: text}.Parse()
		sample.Fails(t, err, "bad.yaml: ", want)
	}
}

func TestDataIsHeldDecodedAndSentEncoded(t *testing.T) {
	for name, c := range map[string]struct{ fields, held, sent string }{
		"stringData wins over data": {
			fields: "kind: Secret, data: {a: b25l, b: b25l}, stringData: {b: two, c: 3}",
			held:   "{a: one, b: two, c: '3'}",
			sent:   "{kind: Secret, data: {a: b25l, b: dHdv, c: Mw==}}",
		},
		"a ConfigMap's values are text": {
			fields: "kind: ConfigMap, data: {a: 1.5e+30, b: true, c: null}, binaryData: {d: b25l}",
			held:   "{a: '1500000000000000000000000000000', b: 'true', c: '', d: one}",
			sent:   "{kind: ConfigMap, data: {a: '1500000000000000000000000000000', b: 'true', c: ''}, binaryData: {d: b25l}}",
		},
	} {
		t.Run(name, func(t *testing.T) {
			o := sample.Objects(t, "{apiVersion: v1, "+c.fields+"}")[0]
			sent, err := o.Wire()
			sample.Must(t, err)
			delete(sent, "apiVersion")
			delete(sent, "metadata")
			sample.Equal(t, sent, c.sent)
			sample.Equal(t, o.Data(), c.held)
		})
	}
}

func TestPrintingASecretShowsNoData(t *testing.T) {
	secret := sample.Objects(t, sample.Secret("db", "pw: canary"))[0]
	if got := fmt.Sprintf("%v %+v %#v", secret, secret, secret); got != "Secret/db Secret/db Secret/db" {
		t.Errorf("got %s", got)
	}
}

const widgetCRD = `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: widgets.a.test
spec:
  group: a.test
  versions:
  - name: v1
    schema: {openAPIV3Schema: {type: object}}
  scope: Cluster
  names: {kind: Widget}
`

func TestACRDKeepsItsSchemas(t *testing.T) {
	const versions = "[{name: v1, schema: {openAPIV3Schema: {type: object}}}]"
	crd := sample.Objects(t, widgetCRD)[0]
	sent, err := crd.Wire()
	sample.Must(t, err)
	sample.Equal(t, manifest.Get[any](sent, "spec", "versions"), versions)
	sample.Must(t, crd.ParseFully())
	sample.Equal(t, manifest.Get[any](crd.Content, "spec", "versions"), versions)
}

func TestOnlyNamespacedObjectsAreGivenTheNamespace(t *testing.T) {
	for object, want := range map[string]string{
		"apiVersion: v1, kind: Service":                               sample.Namespace,
		"apiVersion: v1, kind: Service, metadata: {namespace: other}": "other",
		"apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole": "",
		"apiVersion: a.test/v1, kind: Widget":                         "",
		"apiVersion: b.test/v1, kind: Widget":                         sample.Namespace,
		"apiVersion: b.test/v1, kind: Node":                           sample.Namespace,
	} {
		if got := sample.Objects(t, "{"+object+"}", widgetCRD)[0].Namespace(); got != want {
			t.Errorf("%s: got %q, want %q", object, got, want)
		}
	}
}

func TestAHookRunsOnlyOnItsOperations(t *testing.T) {
	for annotation, want := range map[string]struct{ isHook, runsOnInstall bool }{
		"":                           {false, true},
		"crd-install":                {false, true},
		"pre-delete, Post-Install ,": {true, true},
		"pre-upgrade":                {true, false},
		"test":                       {true, false},
	} {
		o := sample.Objects(t, "{apiVersion: batch/v1, kind: Job, metadata: {annotations: {helm.sh/hook: '"+annotation+"'}}}")[0]
		if o.IsHook() != want.isHook || o.RunsOn("install") != want.runsOnInstall {
			t.Errorf("%q: got %v and %v, want %+v", annotation, o.IsHook(), o.RunsOn("install"), want)
		}
	}
}

func TestAPathNamesAnItemByItsNameOrElseItsIndex(t *testing.T) {
	var paths []string
	spec := sample.Objects(t, sample.Pod("args: [a, b]"))[0].Content["spec"]
	manifest.Rewrite(spec, nil, func(leaf any, path manifest.Path) any {
		paths = append(paths, path.String())
		return leaf
	})
	sample.Equal(t, paths, `["containers[app].args[0]", "containers[app].args[1]", "containers[app].name"]`)
}
