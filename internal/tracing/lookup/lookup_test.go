package lookup

import (
	"encoding/base64"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
)

// clusterWith returns a cluster that has the objects, and whose markers are a field's name in angle brackets.
func clusterWith(t *testing.T, stream string) Cluster {
	t.Helper()
	var objects []*manifest.Object
	for _, document := range manifest.SplitDocuments("live", stream) {
		parsed, err := document.Parse()
		if err != nil {
			t.Fatal(err)
		}
		objects = append(objects, parsed...)
	}
	return Cluster{
		Installation: "shop",
		Namespace:    "here",
		Release:      "db",
		Mark:         func(s recipe.Segment) string { return "<" + s.Field + ">" },
		HoldsMarker:  func(text string) bool { return strings.Contains(text, "<") },
		Live: func(q Query) ([]manifest.Map, error) {
			var found []manifest.Map
			for _, o := range objects {
				if !q.Finds(o, "here") {
					continue
				}
				served, err := o.Wire()
				if err != nil {
					return nil, err
				}
				found = append(found, served)
			}
			return found, nil
		},
	}
}

func secretWith(metadata, data string) string {
	return "{apiVersion: v1, kind: Secret, metadata: {name: s, " + metadata + "}, stringData: {" + data + "}}"
}

func secretIn(namespace string) Query {
	return Query{APIVersion: "v1", Kind: "Secret", Namespace: namespace, Name: "s"}
}

// dataFound returns the decoded keys of the Secret that a query finds, or nil if it finds none.
func dataFound(t *testing.T, v *View, q Query) map[string]string {
	t.Helper()
	found, err := v.Find(q)
	if err != nil || len(found) > 1 {
		t.Fatalf("found %d objects, with the error %v", len(found), err)
	}
	if len(found) == 0 {
		return nil
	}
	data := map[string]string{}
	for key, encoded := range manifest.Get[manifest.Map](found[0], "data") {
		value, err := base64.StdEncoding.DecodeString(manifest.Get[string](encoded))
		if err != nil {
			t.Fatal(err)
		}
		data[key] = string(value)
	}
	return data
}

const ofHelm = "namespace: here, annotations: {meta.helm.sh/release-name: db, meta.helm.sh/release-namespace: here}"

func TestWhatAnInstallFinds(t *testing.T) {
	t.Parallel()
	markedBy := func(owner string) string {
		return "namespace: here, annotations: {" + names.OwnerAnnotation + ": '" + owner + "'}"
	}
	marked := map[string]string{"pw": "<lookup[s/pw]>", "empty": ""}
	for name, c := range map[string]struct {
		metadata, namespace string
		want                map[string]string
	}{
		"someone else's":         {"namespace: here", "here", marked},
		"another installation's": {markedBy("here/shop2:1"), "here", marked},
		"in another namespace":   {"namespace: there", "there", map[string]string{"pw": "<lookup[there/s/pw]>", "empty": ""}},
		"its own":                {markedBy("here/shop:1"), "here", nil},
		"its Helm release's":     {ofHelm, "here", nil},
		"a record":               {"namespace: here, labels: {" + names.RoleLabel + ": " + string(names.Ledger) + "}", "here", nil},
	} {
		view := clusterWith(t, secretWith(c.metadata, "pw: real, empty: ''")).ForInstall()
		if got := dataFound(t, view, secretIn(c.namespace)); !maps.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestKubectlsCopyOfASecretIsNotShown(t *testing.T) {
	t.Parallel()
	metadata := "namespace: here, annotations: {kubectl.kubernetes.io/last-applied-configuration: real, team: blue}"
	found, err := clusterWith(t, secretWith(metadata, "pw: real")).ForInstall().Find(secretIn("here"))
	if err != nil || len(found) != 1 {
		t.Fatalf("found %d objects, with the error %v", len(found), err)
	}
	shown := manifest.SortedKeys(manifest.Get[manifest.Map](found[0], "metadata", "annotations"))
	if !slices.Equal(shown, []string{"team"}) {
		t.Errorf("the annotations are %v", shown)
	}
}

func TestOnlyAPromisedSecretIsFoundBeforeItExists(t *testing.T) {
	t.Parallel()
	for isPromised, want := range map[bool]map[string]string{true: {"pw": "<password>"}, false: nil} {
		cluster := clusterWith(t, "")
		cluster.Credentials = map[string]CredentialSecret{"s": {Fields: map[string]string{"pw": "password"}, IsPromised: isPromised}}
		if got := dataFound(t, cluster.ForInstall(), secretIn("here")); !maps.Equal(got, want) {
			t.Errorf("promised is %t: got %v, want %v", isPromised, got, want)
		}
	}
}

func TestAnUpgradeFindsThePresentCredentialAndAMarkerForADroppedKey(t *testing.T) {
	t.Parallel()
	install := manifest.SplitDocuments("chart", secretWith("namespace: here", "pw: <password>, added: text"))
	view := clusterWith(t, secretWith(ofHelm, "pw: stale, dropped: real")).ForInstall().ForUpgrade(install, false)
	want := map[string]string{"pw": "<password>", "dropped": "<Secret/s[dropped]>"}
	if got := dataFound(t, view, secretIn("here")); !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestASecretThatIsRenderedOnlyWhenAbsentStaysRendered(t *testing.T) {
	t.Parallel()
	install := manifest.SplitDocuments("chart", secretWith("namespace: here", "pw: <password>"))
	view := clusterWith(t, secretWith(ofHelm, "pw: real")).ForInstall().ForUpgrade(install, false)
	if got := view.WithMadeOnce(nil); len(got) != 0 {
		t.Errorf("a Secret that the chart just drops is kept: %v", got)
	}
	dataFound(t, view, secretIn("here"))
	if got := view.WithMadeOnce(nil); !slices.Equal(got, install) {
		t.Errorf("got %v, want %v", got, install)
	}
}
