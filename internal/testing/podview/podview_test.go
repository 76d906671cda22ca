package podview_test

import (
	"reflect"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/lanyard-dev/lanyard/internal/testing/podview"
)

func start(t *testing.T, spec string) (podview.Container, error) {
	t.Helper()
	var pod map[string]any
	if err := yaml.Unmarshal([]byte("{kind: Pod, metadata: {name: p}, spec: "+spec+"}"), &pod); err != nil {
		t.Fatal(err)
	}
	cluster := podview.New()
	cluster.Secrets["s"] = map[string]string{"A": "secret", "B": "$(A)"}
	cluster.ConfigMaps["m"] = map[string]string{"A": "plain"}
	if err := cluster.Add(pod); err != nil {
		t.Fatal(err)
	}
	containers, err := cluster.Containers()
	return containers["Pod/p/c"], err
}

func TestAContainerGetsWhatTheKubeletWouldGiveIt(t *testing.T) {
	got, err := start(t, `{
  containers: [{name: c,
    envFrom: [{secretRef: {name: s}}, {configMapRef: {name: m}}, {secretRef: {name: gone, optional: true}}],
    env: [{name: C, value: "$(A) $(B) $(D) $$(A)"}, {name: D, valueFrom: {secretKeyRef: {name: s, key: A}}}],
    args: ["$(D)"],
    volumeMounts: [{name: all, mountPath: /all}, {name: some, mountPath: /one, subPath: x/a}]}],
  volumes: [
    {name: all, projected: {defaultMode: 256, sources: [{secret: {name: s}}, {configMap: {name: m}}]}},
    {name: some, secret: {secretName: s, items: [{key: A, path: x/a}, {key: B, path: b}]}}]}`)
	want := podview.Container{
		Env:   map[string]string{"A": "plain", "B": "$(A)", "C": "plain $(A) $(D) $(A)", "D": "secret"},
		Argv:  []string{"secret"},
		Files: map[string]podview.File{"/all/A": {Content: "plain", Mode: 0o400}, "/all/B": {Content: "$(A)", Mode: 0o400}, "/one": {Content: "secret", Mode: 0o644}},
	}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v and error %v, want %v", got, err, want)
	}
}

func TestAContainerDoesNotStartOnABadReference(t *testing.T) {
	const mounts = `{containers: [{name: c, volumeMounts: [{name: v, mountPath: /v}]}], volumes: [{name: v, `
	for spec, want := range map[string]string{
		`{containers: [{name: c, envFrom: [{secretRef: {name: gone}}]}]}`:                                                                         "Secret/gone is missing",
		`{containers: [{name: c, env: [{name: X, valueFrom: {secretKeyRef: {name: s, key: Z}}}]}]}`:                                               `no key "Z"`,
		mounts + `secret: {secretName: gone}}]}`:                                                                                                  "Secret/gone is missing",
		mounts + `projected: {sources: [{secret: {name: s, items: [{key: A, path: a}]}}, {configMap: {name: m, items: [{key: A, path: a}]}}]}}]}`: "two sources",
	} {
		if _, err := start(t, spec); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got error %v, want %q", spec, err, want)
		}
	}
}
