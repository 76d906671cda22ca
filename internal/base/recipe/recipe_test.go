package recipe_test

import (
	"bytes"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
)

func FuzzFromSecret(f *testing.F) {
	url := []recipe.Segment{recipe.Literal("redis://:"), {Secret: "s", Key: "k", Encodings: []recipe.Encoding{recipe.URL}}, recipe.Literal("@h")}
	for _, keys := range []map[string][]recipe.Segment{{"a": url}, {"a": {recipe.Group(url, recipe.YAMLPlain, recipe.Base64)}, "b": {recipe.Literal("\xff")}}} {
		secret, err := (&recipe.Recipe{Target: recipe.Target{Name: "target"}, Keys: keys}).Secret("i", "n")
		if err != nil {
			f.Fatal(err)
		}
		f.Add(secret.Data[recipe.DataKey])
	}
	f.Add([]byte(`{"version": 1, "target": {"name": "target"}, "generate": {"length": -1}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		read, err := recipe.FromSecret(&corev1.Secret{
			ObjectMeta: metav1.ObjectMeta{Name: recipe.SecretName("i", "target"), Labels: names.Labels("i", names.Recipe)},
			Data:       map[string][]byte{recipe.DataKey: data},
		})
		if err != nil {
			return
		}
		for _, segments := range read.Keys {
			const value = "hunter2 '\"\n"
			if _, err := recipe.Evaluate(segments, func(recipe.Segment) ([]byte, error) { return []byte(value), nil }, nil); err != nil &&
				bytes.Contains([]byte(err.Error()), []byte("hunter2")) && !bytes.Contains(data, []byte("hunter2")) {
				t.Errorf("the error shows the value: %v", err)
			}
		}
		first, err := read.Secret("i", "n")
		if err != nil {
			t.Fatalf("it was read, and cannot be written: %v", err)
		}
		again, readErr := recipe.FromSecret(first)
		if readErr != nil {
			t.Fatalf("it was written, and cannot be read: %v", readErr)
		}
		if second, err := again.Secret("i", "n"); err != nil || !bytes.Equal(first.Data[recipe.DataKey], second.Data[recipe.DataKey]) {
			t.Errorf("it changes on being read and written: %v", err)
		}
	})
}
