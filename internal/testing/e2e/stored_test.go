package e2e_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/lanyard-dev/lanyard"
	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
	"github.com/lanyard-dev/lanyard/render"
)

// storedV1 was written by the first release, and users have its like. Where a test of it fails, change the code.
const storedV1 = repository + "testdata/formats/v1/"

func (s *site) parseObjects(text string) (objects []*unstructured.Unstructured) {
	for document := range strings.SplitSeq(text, "\n---\n") {
		object := &unstructured.Unstructured{}
		s.must(yaml.Unmarshal([]byte(document), object))
		objects = append(objects, object)
	}
	return objects
}

// lacks returns the paths at which got differs from want, beyond having more keys.
func lacks(path string, got, want any) (paths []string) {
	switch want := want.(type) {
	case map[string]any:
		members, _ := got.(map[string]any)
		for _, key := range slices.Sorted(maps.Keys(want)) {
			paths = append(paths, lacks(path+"."+key, members[key], want[key])...)
		}
		return paths
	case []any:
		if items, _ := got.([]any); len(items) == len(want) {
			for i := range want {
				paths = append(paths, lacks(fmt.Sprintf("%s[%d]", path, i), items[i], want[i])...)
			}
			return paths
		}
	}
	if fmt.Sprintf("%#v", got) != fmt.Sprintf("%#v", want) {
		paths = append(paths, fmt.Sprintf("\n%s is %v, and was %v", path, got, want))
	}
	return paths
}

func TestStoredFilesRenderAsTheyDid(t *testing.T) {
	s := &site{t: t}
	t.Setenv("STORED_FORMAT_TOKEN", "made-up-env")
	installation, err := lanyard.Load(storedV1 + "files/install.yaml")
	s.must(err)
	result, err := installation.Render(t.Context(), render.Options{Cluster: render.Cluster{KubeVersion: "1.34.0"}})
	s.must(err)
	var text strings.Builder
	s.must(result.WriteYAML(&text))
	rendered := map[string]any{}
	for _, o := range s.parseObjects(strings.TrimPrefix(text.String(), "---\n")) {
		rendered[o.GetKind()+"/"+o.GetName()] = o.Object
	}
	for _, o := range s.parseObjects(s.read(storedV1 + "rendered.yaml")) {
		name := o.GetKind() + "/" + o.GetName()
		s.equal("what has changed", lacks(name, rendered[name], o.Object), "[]")
	}
}

func TestStoredFilesLoseNoKey(t *testing.T) {
	t.Parallel()
	s := &site{t: t}
	files, err := filepath.Glob(storedV1 + "files/*.yaml")
	s.must(err)
	var opened []string
	for _, file := range files {
		var written map[string]any
		s.must(yaml.Unmarshal([]byte(s.read(file)), &written))
		if written["apiVersion"] == config.APIVersion {
			opened = append(opened, filepath.Base(file))
			delete(written, "x-anchors")
			s.equal("what was not read", lacks(file, s.reread(file, written["kind"]), written), "[]")
		}
	}
	s.equal("the files", opened, "[app.yaml imported.yaml install.yaml signed.yaml]")
}

// reread returns what Lanyard makes of a file, as JSON would have it.
func (s *site) reread(file string, kind any) (read map[string]any) {
	var parts []any
	if kind == "Application" {
		app, err := config.ParseApplication(file, []byte(s.read(file)))
		s.must(err)
		parts = []any{app}
	} else {
		installation, err := config.ParseInstallation(file, []byte(s.read(file)))
		s.must(err)
		parts = []any{installation, map[string]any{"config": installation.Config.Reveal()}}
	}
	for _, part := range parts {
		text, err := json.Marshal(part)
		s.must(err)
		s.must(json.Unmarshal(text, &read))
	}
	return read
}

func TestStoredEncodingsMeanWhatTheyDid(t *testing.T) {
	t.Parallel()
	s := &site{t: t}
	var encodings map[recipe.Encoding]map[string]string
	s.must(json.Unmarshal([]byte(s.read(storedV1+"encodings.json")), &encodings))
	s.equal("how many there are", len(encodings), 37)
	for encoding, pairs := range encodings {
		for value, want := range pairs {
			got, err := encoding.Apply([]byte(value))
			s.equal(fmt.Sprintf("%s of %q", encoding, value), []any{string(got), err}, []any{want, nil})
		}
	}
}
