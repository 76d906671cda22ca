package podspec_test

import (
	"reflect"
	"testing"

	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/podspec"
	"github.com/lanyard-dev/lanyard/internal/testing/sample"
)

func podWith(t *testing.T, variables string) *manifest.Object {
	return sample.Objects(t, sample.Pod("env: ["+variables+"]"))[0]
}

func variablesOf(pod *manifest.Object) []manifest.Map {
	return manifest.Maps(podspec.Pods(pod)[0].Containers()[0], "env")
}

func TestARepeatedVariableStaysOnlyIfItHasAnEffect(t *testing.T) {
	cases := map[string]struct {
		variables string
		kept      []int
	}{
		"it is replaced":              {"{name: A, value: a}, {name: B}, {name: A, value: b}", []int{1, 2}},
		"it is extended":              {"{name: A, value: a}, {name: A, value: $(A) b}", []int{0, 1}},
		"another reads it":            {"{name: A, valueFrom: {fieldRef: {}}}, {name: B, value: $(A)}, {name: A}", []int{0, 1, 2}},
		"its reader is replaced":      {"{name: A, value: a}, {name: A, value: $(A) b}, {name: A, value: c}", []int{2}},
		"the reference is escaped":    {"{name: A, value: a}, {name: A, value: $$(A)}", []int{1}},
		"the later one is required":   {"{name: A, value: a}, {name: A, valueFrom: {secretKeyRef: {name: s}}}", []int{1}},
		"the later one may be absent": {"{name: A, value: a}, {name: A, valueFrom: {secretKeyRef: {name: s, optional: true}}}", []int{0, 1}},
	}
	for name, c := range cases {
		variables := variablesOf(podWith(t, c.variables))
		var want []manifest.Map
		for _, i := range c.kept {
			want = append(want, variables[i])
		}
		pod := podWith(t, c.variables)
		podspec.DropReplacedVariables(pod)
		if got := variablesOf(pod); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestARepeatThatHasAnEffectGetsAnotherName(t *testing.T) {
	for variables, want := range map[string]string{
		"{name: A, value: a}, {name: B, value: $(A)$$(A)}, {name: A, value: $(A) b}, {name: C, value: $(A)}": `[
			{name: LANYARD_EARLIER_0, value: a}, {name: B, value: $(LANYARD_EARLIER_0)$$(A)},
			{name: A, value: $(LANYARD_EARLIER_0) b}, {name: C, value: $(A)}]`,
		"{name: A, value: a}, {name: A, valueFrom: {secretKeyRef: {optional: true}}}": `[
			{name: A, value: a}, {name: A, valueFrom: {secretKeyRef: {optional: true}}}]`,
	} {
		pod := podWith(t, variables)
		podspec.RenameRepeatedVariables(pod)
		sample.Equal(t, variablesOf(pod), want)
	}
}
