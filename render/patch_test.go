package render_test

import "testing"

func patched(patches string) project {
	p := referenced(podWith("args: [{{ .Values.token }}]") + named("Service", "app", "tier: web"))
	p.extra, p.outside = "patches:\n"+indented(patches, 2), map[string]string{"patch.yaml": "{kind: Pod, metadata: {name: app}, spec: {nodeName: 'yes'}}"}
	return p
}

func TestAPatchMayBeWrittenInAnyOfKustomizesForms(t *testing.T) {
	for name, patches := range map[string]string{
		"a map":       "- patch: {kind: Pod, metadata: {name: app}, spec: {nodeName: 'yes'}}",
		"text":        "- patch: |\n    kind: Pod\n    metadata: {name: app}\n    spec: {nodeName: 'yes'}",
		"a file":      "- path: patch.yaml",
		"a target":    "- {target: {kind: Pod, name: 'a.*'}, patch: {spec: {nodeName: 'yes'}}}",
		"JSON 6902":   "- {target: {kind: Pod}, patch: [{op: add, path: /spec/nodeName, value: 'yes'}]}",
		"expressions": `- {target: {kind: Pod}, patch: {spec: {nodeName: "${{ secretName(config.token) == 'mine' ? 'yes' : 'no' }}"}}}`,
	} {
		t.Run(name, func(t *testing.T) {
			r := patched(patches).render(t)
			r.has("'yes'", "Pod/app", "spec", "nodeName")
			r.has("null", "Service/app", "spec")
		})
	}
}

func TestAPatchCanDeleteAnObject(t *testing.T) {
	same(t, patched("- {target: {annotationSelector: tier=web}, patch: {$patch: delete}}").render(t).names(), []string{"Pod/app"})
}

func TestAPatchThatAddsAVariableKeepsTheCredentialsWired(t *testing.T) {
	r := patched("- {target: {kind: Pod}, patch: {spec: {containers: [{name: main, env: [{name: A, value: b}]}]}}}").render(t)
	main := r.containers(secrets{"mine": {"k": awkward}})["Pod/app/main"]
	same(t, []string{main.Env["A"], main.Argv[0]}, []string{"b", awkward})
}

func TestABadPatchIsExplained(t *testing.T) {
	for patches, want := range map[string]string{
		"- {target: {kind: Pods}, patch: {spec: {}}}":                        "matches no object",
		"- patch: {spec: {}}":                                                "does not say what it is for",
		"- {target: {kind: Pod}}":                                            "exactly one of patch and path",
		"- path: gone.yaml":                                                  "gone.yaml",
		"- {target: {kind: Pod}, patch: [{op: remove, path: /spec/no}]}":     "Pod/app",
		"- {target: {kind: Pod}, patch: {spec: {a: '${{ config.token }}'}}}": "cannot hold a credential",
	} {
		t.Run(patches, func(t *testing.T) { patched(patches).refused(t, "install.yaml:8:5: patches[0]", want) })
	}
}
