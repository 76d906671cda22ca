package bundle_test

import (
	"bytes"
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/validate"
	"golang.org/x/text/encoding/unicode"
	"helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v3/pkg/chartutil"

	"github.com/lanyard-dev/lanyard/internal/airgap/bundle"
	"github.com/lanyard-dev/lanyard/internal/testing/testenv"
)

func TestEachKindOfKeySignsAndGivesTheSameFileTwice(t *testing.T) {
	v := newVendor(t)
	ec, r := got(ecdsa.GenerateKey(elliptic.P256(), rand.Reader)), got(rsa.GenerateKey(rand.Reader, 2048))
	for _, v.key = range []keyPair{
		newKeyPair(1), keyPairOf(ec), keyPairOf(r),
		{inPEM("EC PARAMETERS", []byte{6}) + inPEM("EC PRIVATE KEY", got(x509.MarshalECPrivateKey(ec))), keyPairOf(ec).public},
		{inPEM("RSA PRIVATE KEY", x509.MarshalPKCS1PrivateKey(r)), inPEM("RSA PUBLIC KEY", x509.MarshalPKCS1PublicKey(&r.PublicKey))},
	} {
		first, second := v.create(bundle.CreateOptions{}), v.create(bundle.CreateOptions{})
		if !bytes.Equal(got(os.ReadFile(first)), got(os.ReadFile(second))) {
			t.Error("two bundles of one input differ")
		}
		must(t, got(bundle.Open(first, v.key.checking())).Close())
		_, err := bundle.Open(first, newKeyPair(2).checking())
		wantError(t, err, "signature does not match the key")
	}
	_, err := bundle.ParsePublicKey([]byte(v.key.private + v.key.public))
	wantError(t, err, "it is a private key")
	_, err = bundle.ParseSigningKey([]byte(keyPairOf(got(rsa.GenerateKey(rand.Reader, 1024))).private))
	wantError(t, err, "at least 2048 bits")
}

func TestABundleIsAnOCILayout(t *testing.T) {
	path, folder := newVendor(t).create(bundle.CreateOptions{}), t.TempDir()
	must(t, exec.Command("tar", "-xf", path, "-C", folder).Run())
	index := got(layout.ImageIndexFromPath(folder))
	must(t, validate.Image(got(index.Image(got(index.IndexManifest()).Manifests[1].Digest))))
	must(t, exec.Command("tar", "-cf", path, "-C", folder, ".").Run())
	must(t, open(t, path).Verify(t.Context()))
}

func TestPlatformsNarrowAnIndexUnlessItIsNamedByDigest(t *testing.T) {
	v, mirror := newVendor(t), testenv.StartRegistry(t, "")
	var index v1.ImageIndex = empty.Index
	platforms := []v1.Platform{{OS: "linux", Architecture: "amd64"}, {OS: "linux", Architecture: "arm64"}, {OS: "linux", Architecture: "s390x"}}
	for _, platform := range platforms {
		image := newImage()
		config := got(image.ConfigFile())
		config.OS, config.Architecture = platform.OS, platform.Architecture
		index = mutate.AppendManifests(index, mutate.IndexAddendum{Add: got(mutate.ConfigFile(image, config)), Descriptor: v1.Descriptor{Platform: &platform}})
	}
	must(t, remote.WriteIndex(got(name.NewTag(v.Host+"/web:1")), index))
	byDigest := "web:1@" + got(index.Digest()).String()
	v.write("app.yaml", shopHead+shopBody+"images: {extra: [SOURCE/"+byDigest+"]}")
	for kept := 1; kept <= 3; kept++ {
		path := v.create(bundle.CreateOptions{Platforms: platforms[:kept]})
		listed := open(t, path).Summary().Images
		if kept == 1 && listed[0].Digest != got(index.IndexManifest()).Manifests[0].Digest.String() || kept > 1 && len(listed[0].Platforms) != kept {
			t.Errorf("with %d platforms, got %+v", kept, listed[0])
		}
		got(push(t, path, mirror.Host, bundle.PushOptions{}))
		if tagged := got(pull(v.placed(mirror.Host, "web:1"))); tagged.Digest.String() != listed[0].Digest {
			t.Errorf("the tag is at %s, want %s", tagged.Digest, listed[0].Digest)
		}
		must(t, validate.Index(got(got(pull(v.placed(mirror.Host, byDigest))).ImageIndex())))
	}
	_, err := bundle.Create(t.Context(), v.folder, v.folder+"/shop.tar", bundle.CreateOptions{Platforms: []v1.Platform{{OS: "linux", Architecture: "riscv64"}}})
	wantError(t, err, "it is not built for linux/riscv64\n  it has: linux/amd64, linux/arm64, linux/s390x")
}

func TestABundleHoldsNoInstallationAndNoCredential(t *testing.T) {
	v := newVendor(t)
	v.write("app.yaml", shopHead+"components: [{name: web, helm: {chart: chart}}]")
	v.write("chart/Chart.yaml", "{apiVersion: v2, name: chart, version: 1.0.0}")
	v.write("chart/templates/web.yaml", shopPod)
	v.write("chart/files/other.yaml", "{apiVersion: operator.tigera.io/v1, kind: Installation}")
	v.write("install.yaml", installHead+"config: {a: CANARY, b: {fromFile: {password: chart/files/password}}}")
	v.write("chart/files/password", "CANARY-1")
	v.write("chart/files/copy", "CANARY-1")
	v.write("chart/site.txt", "{\"apiVersion\": \"lanyard.dev/v1\", \"kind\": \"Installation\", \"config\": {\"a\": \"CANARY\"}}")
	v.write("chart/signing.key", v.key.private)
	v.write("chart/windows.key", "\ufeff"+strings.ReplaceAll(v.key.private, "\n", "\r\n"))
	v.write("chart/utf16.key", got(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(v.key.private)))
	v.write("chart/overlay.yaml", "{extends: [root.yaml, ../install.yaml], config: {a: CANARY}}")
	v.write("chart/root.yaml", "config: {a: CANARY}")
	v.write("chart/stack.yaml", "{apiVersion: lanyard.dev/v1, kind: Stack, installations: [{config: {a: CANARY}}]}")
	v.write("chart/files/tsconfig.json", `{"extends": "./other.yaml", "config": {}}`)
	v.write("chart/.git/config", "CANARY")
	v.write("notes.txt", "CANARY")
	path := filepath.Join(t.TempDir(), "shop.tar")
	warnings, err := bundle.Create(t.Context(), v.folder, path, bundle.CreateOptions{})
	must(t, err)
	want := []string{".lanyard/images.json", "app.yaml", "chart/Chart.yaml", "chart/files/other.yaml", "chart/files/tsconfig.json", "chart/templates/web.yaml"}
	if files := open(t, path).Summary().Files; !slices.Equal(files, want) || len(warnings) != 9 || bytes.Contains(got(os.ReadFile(path)), []byte("CANARY")) {
		t.Errorf("it holds %v, want %v, with nine warnings:\n%v", files, want, warnings)
	}

	got(chartutil.Save(got(loader.Load(v.folder+"/chart")), v.folder))
	v.write("kustomize/kustomization.yaml", "secretGenerator: [{name: a, files: [password]}]")
	v.write("kustomize/password", "CANARY-1")
	for component, want := range map[string]string{
		"helm: {chart: chart-1.0.0.tgz}":                                    "files/copy: is a credential that a fromFile names, which would be in the bundle",
		"kustomize: {path: kustomize}":                                      "without it the Application does not render",
		"helm: {chart: a, version: 1.0.0, repo: 'http://me:CANARY@SOURCE'}": "has a login",
	} {
		v.write("app.yaml", shopHead+"components: [{name: web, "+component+"}]")
		_, err := bundle.Create(t.Context(), v.folder, path, bundle.CreateOptions{})
		wantError(t, err, want)
	}
}

func TestChartsOfRepositoriesAreCarriedEvenWhenTheyAreOff(t *testing.T) {
	v, repository := newVendor(t), t.TempDir()
	v.write("chart/Chart.yaml", "{apiVersion: v2, name: chart, version: 1.0.0}")
	v.write("chart/templates/a.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: from-the-repository}}")
	got(chartutil.Save(got(loader.Load(v.folder+"/chart")), repository))
	writeFile(t, repository+"/index.yaml", "{apiVersion: v1, entries: {chart: [{version: 1.0.0, urls: [chart-1.0.0.tgz]}]}}")
	server := httptest.NewServer(http.FileServer(http.Dir(repository)))
	v.write("app.yaml", shopHead+fmt.Sprintf("config: {more: {type: boolean, default: false}}\n"+
		"components: [{name: more, when: config.more, helm: {chart: chart, version: 1.0.0, repo: %q}}]", server.URL))
	t.Setenv("LANYARD_CACHE_DIR", t.TempDir())
	path := v.create(bundle.CreateOptions{})
	server.Close()
	t.Setenv("LANYARD_CACHE_DIR", t.TempDir())
	wantText(t, got(v.render(path, "config: {more: true}")), "from-the-repository")
}

func TestACAFileServesForChartsAsForImages(t *testing.T) {
	v := newVendor(t)
	g := newGate(t, v.Registry)
	v.write("chart/Chart.yaml", "{apiVersion: v2, name: chart, version: 1.0.0}")
	v.write("chart/templates/web.yaml", strings.Replace(shopPod, "SOURCE", g.host, 1))
	packed := got(os.ReadFile(got(chartutil.Save(got(loader.Load(v.folder+"/chart")), t.TempDir()))))
	v.Push(t, "chart:1.0.0", got(mutate.AppendLayers(empty.Image, static.NewLayer(packed, "application/vnd.cncf.helm.chart.content.v1.tar+gzip"))))
	v.write("app.yaml", shopHead+"components: [{name: web, helm: {chart: 'oci://"+g.host+"/chart', version: 1.0.0}}]")
	t.Setenv("LANYARD_CACHE_DIR", t.TempDir())
	if images := open(t, v.create(bundle.CreateOptions{Registry: g.options.Registry})).Images; len(images) != 1 {
		t.Errorf("it holds %v, want the chart's image", images)
	}
}

func TestAFailedCreateLeavesWhatWasThere(t *testing.T) {
	v, folder := newVendor(t), t.TempDir()
	path := writeFile(t, folder+"/shop.tar", "the last one")
	ctx, interrupt := context.WithCancel(t.Context())
	_, err := bundle.Create(ctx, v.folder, path, bundle.CreateOptions{Progress: func(bundle.Progress) {
		// This is what a kill would leave.
		for _, partial := range got(filepath.Glob(folder + "/.*")) {
			_, err := bundle.Open(partial, nil)
			wantError(t, err, "truncated")
			interrupt()
		}
	}})
	if interrupt(); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want an interrupt", err)
	}
	v.write("app.yaml", shopHead+shopBody+"images: {extra: [SOURCE/gone:1, SOURCE/lost:1]}")
	_, err = bundle.Create(t.Context(), v.folder, path, bundle.CreateOptions{})
	wantError(t, err, "gone:1: the registry answered 404 Not Found (MANIFEST_UNKNOWN)")
	wantError(t, err, "lost:1: the registry answered 404")
	if left := got(os.ReadDir(folder)); len(left) != 1 || string(got(os.ReadFile(path))) != "the last one" {
		t.Errorf("the folder holds %v", left)
	}
}
