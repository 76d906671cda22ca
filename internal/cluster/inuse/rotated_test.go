package inuse

import (
	"encoding/json"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/cluster/history"
)

func TestWhichValuesInASecretOutliveAnApply(t *testing.T) {
	secretWith := func(value string) *corev1.Secret {
		return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "login"}, Data: map[string][]byte{"pw": []byte(value)}}
	}
	annotation := func(salt string) map[string]string {
		text, err := json.Marshal(fingerprintsOf(secretWith("from the file"), salt))
		if err != nil {
			t.Fatal(err)
		}
		return map[string]string{names.FingerprintsAnnotation: string(text)}
	}
	inState := func(value string) map[string]map[string]string {
		return map[string]map[string]string{"login": fingerprintsOf(secretWith(value), "salt").Keys}
	}
	cases := map[string]struct {
		rendered, writer string
		annotations      map[string]string
		recorded         map[string]map[string]string
		isKept           bool
	}{
		"rotated, and the file is the same":   {"from the file", "rotator", annotation("salt"), nil, true},
		"rotated, and the file has changed":   {"changed", "rotator", annotation("salt"), nil, false},
		"rotated, and the state is lost":      {"from the file", "rotator", annotation("lost salt"), nil, true},
		"rotated, and the state is old":       {"from the file", "rotator", annotation("salt"), inState("earlier"), true},
		"rotated, and known by the state":     {"from the file", "rotator", nil, inState("from the file"), true},
		"filled in where the chart has none":  {"", "the application", nil, nil, true},
		"Lanyard's own earlier value":         {"changed", names.FieldManager, annotation("lost salt"), nil, false},
		"never applied, and now taken over":   {"from the file", "helm", nil, nil, false},
		"rotated to the value that is wanted": {"in the cluster", "rotator", annotation("lost salt"), nil, false},
	}
	for name, c := range cases {
		existing := secretWith("in the cluster")
		existing.Annotations = c.annotations
		existing.ManagedFields = []metav1.ManagedFieldsEntry{{Manager: c.writer, FieldsV1: metav1.NewFieldsV1(`{"f:data": {"f:pw": {}}}`)}}
		kept := rotatedKeys(secretWith(c.rendered), existing, &history.State{Salt: "salt", Fingerprints: c.recorded})
		if (len(kept) > 0) != c.isKept {
			t.Errorf("%s: the keys that are kept are %v", name, kept)
		}
	}
}
