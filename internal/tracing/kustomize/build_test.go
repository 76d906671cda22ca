package kustomize

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/limit"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
)

const configMap = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n"

func build(ctx context.Context, texts map[string]string) ([]manifest.Document, error) {
	files := fstest.MapFS{}
	for name, text := range texts {
		files[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return Build(ctx, files, ".", files.ReadFile)
}

// stillBuilds checks that a failure has left the library unlocked and usable.
func stillBuilds(t *testing.T) {
	t.Helper()
	documents, err := build(t.Context(), map[string]string{"kustomization.yaml": "{resources: [a.yaml], namePrefix: x-}", "a.yaml": configMap})
	if err != nil || !strings.Contains(documents[0].Text, "name: x-a") {
		t.Errorf("the next build: got %v, %v", documents, err)
	}
}

// doublingBases has each base name the one below it twice, so that a build would read 2^30 of them.
func doublingBases() map[string]string {
	files := map[string]string{"kustomization.yaml": "resources: [b0]", "b30/kustomization.yaml": "resources: []"}
	for level := range 30 {
		files[fmt.Sprintf("b%d/kustomization.yaml", level)] = fmt.Sprintf("resources: [../b%d, ../b%[1]d/]", level+1)
	}
	return files
}

func doublingPatch() string {
	var operations strings.Builder
	for i := range 40 {
		fmt.Fprintf(&operations, "- {op: copy, from: /metadata, path: /metadata/a%d}\n", i)
	}
	return operations.String()
}

func TestABuildThatWouldRunAwayIsRefused(t *testing.T) {
	t.Setenv(limit.StepsVariable, "50000")
	const cycle = configMap + "a: &a {b: *a}\n"
	withResource := func(name, text string) map[string]string {
		return map[string]string{"kustomization.yaml": "resources: [" + name + "]", name: text}
	}
	withField := func(field string) map[string]string {
		return map[string]string{"kustomization.yaml": "resources: [a.yaml]\n" + field, "a.yaml": configMap}
	}
	withPatch := func(patch string) map[string]string {
		return withField(fmt.Sprintf("patches: [{target: {name: a}, patch: %q}]", patch))
	}
	transformer := fmt.Sprintf("{apiVersion: builtin, kind: PatchTransformer, metadata: {name: t}, patch: %q}", cycle)
	for name, c := range map[string]struct {
		files map[string]string
		want  string
	}{
		"bases that double":                {doublingBases(), "more than 50000 steps"},
		"too many objects":                 {withResource("a.yaml", strings.Repeat(configMap+"---\n", 1000)), "more than 50000 steps"},
		"a patch that doubles":             {withPatch(doublingPatch()), "MiB of memory"},
		"a cycle in a resource":            {withResource("a.yaml", cycle), "a.yaml:4:11: this alias is within the value"},
		"a cycle in a file of any name":    {withResource("a.txt", cycle), "a.txt:4:11: this alias is within the value"},
		"a cycle in a patch":               {withPatch(cycle), "patch: the aliases in this text"},
		"a cycle in an old kind of patch":  {withField(fmt.Sprintf("patchesStrategicMerge: [%q]", cycle)), "the aliases in this text"},
		"a cycle in a transformer's patch": {withField(fmt.Sprintf("transformers: [%q]", transformer)), "the aliases in this text"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := build(t.Context(), c.files)
			if !problem.Is(err, limit.ErrExceeded) || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v, want %q", err, c.want)
			}
			stillBuilds(t)
		})
	}
}

func TestAPatchThatDoublesAnObjectIsRefused(t *testing.T) {
	objects, err := manifest.Document{Text: configMap}.Parse()
	if err != nil {
		t.Fatal(err)
	}
	_, _, err = Patch(t.Context(), objects, operationsInText(doublingPatch()), &config.PatchTarget{Name: "a"})
	if !errors.Is(err, limit.ErrExceeded) {
		t.Errorf("got %v", err)
	}
}

func TestAPanicInKustomizeBecomesAnError(t *testing.T) {
	_, err := build(t.Context(), map[string]string{
		"kustomization.yaml": "{resources: [a.yaml], namePrefix: x-}",
		"a.yaml":             `{apiVersion: v1, kind: ConfigMap, metadata: {name: "a,b"}}`,
	})
	if err == nil || !strings.Contains(err.Error(), "kustomize cannot handle this input") {
		t.Errorf("got %v", err)
	}
	stillBuilds(t)
}

func TestABuildEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := build(ctx, doublingBases()); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestOnlyAFileThatMustBeYAMLGivesASyntaxError(t *testing.T) {
	const malformed = "a: [b\n"
	_, err := build(t.Context(), map[string]string{"kustomization.yaml": "resources: [a.yaml]", "a.yaml": malformed})
	if syntax, ok := errors.AsType[*SyntaxError](err); !ok || syntax.File != "a.yaml" {
		t.Errorf("a resource: got %v", err)
	}

	_, err = build(t.Context(), map[string]string{
		"kustomization.yaml": "configMapGenerator: [{name: a, files: [a.yaml, missing.txt]}]",
		"a.yaml":             malformed,
	})
	if _, ok := errors.AsType[*SyntaxError](err); ok || err == nil {
		t.Errorf("a generator's input: got %v", err)
	}
}
