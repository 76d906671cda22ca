package kube

import (
	"encoding/json"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestWhoOwnsAField(t *testing.T) {
	object := &metav1.ObjectMeta{}
	err := json.Unmarshal([]byte(`{"managedFields": [
		{"manager": "us", "fieldsV1": {"f:data": {"f:ours": {}, "f:shared": {}}}},
		{"manager": "them", "fieldsV1": {"f:data": {"f:shared": {}, "f:theirs": {}}}}]}`), object)
	if err != nil {
		t.Fatal(err)
	}
	for key, want := range map[string]struct {
		isOurs bool
		other  string
	}{"ours": {true, ""}, "shared": {true, "them"}, "theirs": {false, "them"}, "unknown": {false, ""}} {
		isOurs, other := IsManagedBy(object, "us", "data", key), OtherManager(object, "us", "data", key)
		if isOurs != want.isOurs || other != want.other {
			t.Errorf("%s: got %v and %q", key, isOurs, other)
		}
	}
}
