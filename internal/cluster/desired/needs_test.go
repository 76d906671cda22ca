package desired

import (
	"fmt"
	"slices"
	"testing"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/cluster/apply"
	"github.com/lanyard-dev/lanyard/render"
)

func stateOf(t *testing.T, texts ...string) *State {
	t.Helper()
	state := &State{Namespace: "prod", Result: &render.Result{}}
	for _, text := range texts {
		u := &unstructured.Unstructured{}
		if err := yaml.Unmarshal([]byte(text), &u.Object); err != nil {
			t.Fatal(err)
		}
		state.Objects = append(state.Objects, apply.Object{ID: apply.IDOf(u), Desired: u})
	}
	return state
}

func TestNeedsAreWhatAPodCannotStartWithout(t *testing.T) {
	needs := stateOf(t, `
apiVersion: v1
kind: Pod
metadata: {name: web, namespace: prod}
spec:
  serviceAccountName: runner
  imagePullSecrets: [{name: registry}]
  containers:
    - name: app
      envFrom: [{secretRef: {name: whole}}]
      env:
        - {name: A, valueFrom: {secretKeyRef: {name: login, key: pw}}}
        - {name: B, valueFrom: {secretKeyRef: {name: extra, key: x, optional: true}}}
`).findNeeds()
	var got []string
	for _, secret := range manifest.SortedKeys(needs.Keys) {
		got = append(got, fmt.Sprintf("%s%q", secret, manifest.SortedKeys(needs.Keys[secret])))
	}
	if !slices.Equal(got, []string{`login["pw"]`, `registry[""]`, `whole[""]`}) || !needs.Pulled["registry"] || needs.Accounts["runner"].Name != "web" {
		t.Errorf("got %v of %+v", got, needs)
	}
}

func TestAControllersSecretCountsAsProvided(t *testing.T) {
	provided := stateOf(t,
		"{apiVersion: cert-manager.io/v1, kind: Certificate, metadata: {name: a, namespace: prod}, spec: {secretName: tls}}",
		"{apiVersion: external-secrets.io/v1, kind: ExternalSecret, metadata: {name: token, namespace: prod}}",
		"{apiVersion: v1, kind: Secret, metadata: {name: elsewhere, namespace: other}}",
	).Provided()
	if got := manifest.SortedKeys(provided); !slices.Equal(got, []string{"tls", "token"}) {
		t.Errorf("got %v", got)
	}
}

func TestAnInlineSecretsDigestTellsKeysApartButNotValues(t *testing.T) {
	objects := stateOf(t, "{data: {pw: YQ==}}", "{data: {pw: Yg==}}", "{data: {token: YQ==}}").Objects
	if digestWithoutValues(objects[0]) != digestWithoutValues(objects[1]) {
		t.Error("the digest depends on a value")
	}
	if digestWithoutValues(objects[0]) == digestWithoutValues(objects[2]) {
		t.Error("the digest does not depend on the keys")
	}
}
