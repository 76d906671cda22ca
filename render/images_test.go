package render_test

import "testing"

func mirrored(manifests, settings string) project {
	return project{
		manifests: manifests + podWith("") + "\n---\n{apiVersion: v1, kind: Pod, metadata: {name: w}, spec: {containers: [{image: images.test/acme/worker:2.5}]}}",
		extra:     "images: {registry: mirror.test/demo, " + settings + "}",
	}
}

func TestARepositoryWhoseTagIsGivenApartIsMovedOrNamed(t *testing.T) {
	r := mirrored(thing(`
whole: {repository: images.test/acme/worker, tag: "2.5"}
parts: {registry: images.test, repository: acme/worker}
other: {repository: images.test/acme/other}`), "").render(t)
	r.has(`{whole: {repository: mirror.test/demo/images.test/acme/worker, tag: "2.5"},
		parts: {registry: images.test, repository: acme/worker}, other: {repository: images.test/acme/other}}`, "Thing/app", "spec")
	same(t, len(r.Warnings), 1)
	mentions(t, r.Warnings.Error(), "spec.parts.repository", "a part of an image's name")
}

// Registries hold images under these names. If this test fails, the change is wrong.
func TestFlatNamesHaveOneStepAndNeverChange(t *testing.T) {
	r := mirrored("", "flat: true").render(t)
	r.has("mirror.test/demo/worker-21b22eace29edd3e877b9353de4e2b90:2.5", "Pod/w", "spec", "containers", 0, "image")
}
