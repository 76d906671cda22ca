package console

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/google/go-containerregistry/pkg/authn"
	corev1 "k8s.io/api/core/v1"

	"github.com/lanyard-dev/lanyard/internal/airgap/bundle"
	"github.com/lanyard-dev/lanyard/internal/base/images"
	"github.com/lanyard-dev/lanyard/internal/base/oci"
	"github.com/lanyard-dev/lanyard/internal/testing/testenv"
)

const versionObject = "{apiVersion: v1, kind: ConfigMap, metadata: {name: web}, data: {version: '${{ app.version }}'}}"

// publish puts a signed bundle with one object into the folder.
func publish(t *testing.T, folder string, key *bundle.SigningKey, version, sections, manifest string) string {
	path := filepath.Join(folder, "shop-"+version+".tar")
	source := writeFiles(t, map[string]string{
		"app.yaml": "apiVersion: lanyard.dev/v1\nkind: Application\nname: shop\nicon: icon.svg\nversion: " + version +
			"\ncomponents: [{name: web, manifests: {path: web}}]\n" + sections,
		"web/web.yaml": manifest,
		"icon.svg":     `<svg xmlns="http://www.w3.org/2000/svg" width="7" height="7" onload="top.injected = true"/>`,
	})
	_, err := bundle.Create(t.Context(), source, path, bundle.CreateOptions{Key: key})
	must(t, err)
	return path
}

func TestAVendorsUpdatesAreOfferedAlongTheirPath(t *testing.T) {
	t.Parallel()
	kube := testenv.APIServer(t)
	r := newRig(t, kube, kube.Namespace(t))
	key, public := newSigningKey(t)
	shelf := t.TempDir()
	first := r.file(publish(t, shelf, key, "1.0.0", "config: {zone: {type: string}}", versionObject),
		fmt.Sprintf("verify: {key: %q}\nconfig: {zone: a}", public))
	publish(t, shelf, key, "2.0.0", `releaseNotes: "**Faster** <img src=x onerror=alert(1)>"
upgrade: {rollback: false}
removedFields: {zone: choose a region}
config: {region: {type: string, default: north}}
checks: [{name: region, require: config.region != "north", message: North is full.}]`, versionObject)
	third := publish(t, shelf, key, "3.0.0", `upgrade: {from: ">=2.0.0"}`, versionObject)
	r.applyFile(first)
	r.serve(Options{File: first})

	b := r.open("versions")
	b.waitUntil("the icon", "() => document.querySelector('#monogram img')?.naturalWidth === 7 && !window.injected")
	b.see(`[data-update="3.0.0"]`, "2.0.0 → 3.0.0")
	b.see(`[data-update="2.0.0"]`, "Faster <img src=x")
	b.inspect("updates")
	b.do(chromedp.SetUploadFiles(chromedp.CSS("main input[type=file]"), []string{third}))
	b.see("#preflight", "Install 2.0.0 first")
	b.press("#preflight", "Upgrade path")
	b.press(`[data-update="2.0.0"]`, "Review")
	b.see("#preflight", "The check “region”: North is full.")
	same(t, "the page shows the check's CEL", strings.Contains(b.text("#preflight"), "!="), false)
	b.see(".help strong", "Faster")
	b.see(".note.warn", "zone has been removed")
	b.see("main", "You cannot roll back from version 2.0.0")
	b.press("nav", "Config")
	b.enter(at("region"), "Region", "south")
	b.deploy(2)
	b.press("nav", "Versions")
	b.press(`[data-revision="1"]`, "Roll back")
	b.see("dialog[open]", "allows no rollback")

	b.expectOutage()
	r.stop()
	r.serve(Options{File: first})
	r.change(object{"region": "west"})
	b.visit(r.url + "/#/dashboard")
	b.see("main", "is older than what is deployed")
	download := func(label string) string {
		b.focus("main", label)
		address, err := evaluate[string](b, "() => document.activeElement.getAttribute('href')")
		must(t, err)
		return r.expect(http.StatusOK, "GET", strings.TrimPrefix(address, "api/v1"), nil)
	}
	contains(t, download("Download config (revision 2)"), "# This is what is deployed: revision 2", "./shop-2.0.0.tar", "region: south")
	contains(t, download("Download the draft"), "# This is the draft", "region: west")
}

func TestARetiredKeyStaysRetired(t *testing.T) {
	t.Parallel()
	kube := testenv.APIServer(t)
	r := newRig(t, kube, kube.Namespace(t))
	oldKey, oldPublic := newSigningKey(t)
	newKey, newPublic := newSigningKey(t)
	oldFile := r.file(publish(t, t.TempDir(), oldKey, "1.0.0", "", versionObject), fmt.Sprintf("verify: {key: %q}", oldPublic))
	r.applyFile(oldFile)
	r.serve(Options{File: r.file(publish(t, t.TempDir(), newKey, "1.0.0", "", versionObject), fmt.Sprintf("verify: {key: %q}", newPublic))})
	r.deploy()
	r.run("/rollback", object{"revision": 1})

	for _, options := range []Options{{}, {File: oldFile}} {
		r.stop()
		r.serve(options)
		for key, status := range map[*bundle.SigningKey]int{oldKey: http.StatusUnprocessableEntity, newKey: http.StatusOK} {
			content, err := os.ReadFile(publish(t, t.TempDir(), key, "2.0.0", "", versionObject))
			must(t, err)
			r.expect(status, "POST", "/bundle", string(content))
		}
	}
}

func TestAFirstDeployFromAnUploadPullsFromAMirrorThatNeedsALogin(t *testing.T) {
	node := nodeInParallel(t)
	r := newRig(t, node.Cluster, node.Namespace(t))
	source, mirror := node.Registry(t, ""), node.Registry(t, canary)
	image := node.Build(t, testenv.Image{Entrypoint: []string{"sleep", "3600"}, Files: map[string]string{"/origin": r.namespace}})
	pod := `{apiVersion: v1, kind: Pod, metadata: {name: web},
  spec: {terminationGracePeriodSeconds: 1, containers: [{name: web, imagePullPolicy: Always, image: "` + source.Push(t, "web:2", image) + `"}]}}`
	key, public := newSigningKey(t)
	path := publish(t, t.TempDir(), key, "2.0.0", "", pod)
	source.Stop()
	opened, err := bundle.Open(path, nil)
	must(t, err)
	defer opened.Close()
	registry, err := images.ParseRegistry(mirror.Host)
	must(t, err)
	pushed, err := opened.Push(t.Context(), registry, bundle.PushOptions{Registry: oci.Options{Login: &authn.Basic{Username: mirror.User, Password: canary}}})
	must(t, err)
	anonymous, err := http.Get("http://" + mirror.Host + "/v2/")
	must(t, err)
	must(t, anonymous.Body.Close())
	same(t, "the mirror's answer to a stranger", anonymous.StatusCode, http.StatusUnauthorized)

	r.putSecret("mirror", corev1.SecretTypeDockerConfigJson, map[string]string{corev1.DockerConfigJsonKey: mirror.DockerConfigJSON(t)})
	sections := fmt.Sprintf("verify: {key: %q}\nimages: {registry: %q, pullSecret: mirror}", public, mirror.Host)
	r.serve(Options{File: r.file(publish(t, t.TempDir(), key, "1.0.0", "", versionObject), sections)})
	b := r.open("dashboard")
	b.see("main", "Nothing is deployed yet")
	b.do(chromedp.SetUploadFiles(chromedp.CSS("main input[type=file]"), []string{path}))
	b.press(".bar", "Deploy")
	b.see("#operation", "Revision 1 is deployed")
	same(t, "the pod's image", r.kubectl("get", "pod/web", "-o", "jsonpath={.spec.containers[0].image}"), pushed.Images[0])
	origin, err := node.Exec(r.namespace, "pod/web", "cat", "/origin")
	must(t, err)
	contains(t, origin, r.namespace)
}
