package bundle_test

import (
	"encoding/base64"
	"regexp"
	"slices"
	"strings"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/lanyard-dev/lanyard/internal/airgap/bundle"
	"github.com/lanyard-dev/lanyard/render"
)

// scatter puts an image into each place where one can hide, and returns their names.
func (v *vendor) scatter() []string {
	v.write("app.yaml", shopHead+`requires: {kubeVersion: ">=1.25 <1.31"}
config:
  code: {type: string, required: true, pattern: "^[A-Z]{2}-[0-9]+$", minLength: 6}
  admin: {type: string, required: true, format: email}
  size: {type: integer, required: true, exclusiveMinimum: 10, multipleOf: 5}
  users: {type: array, required: true, minItems: 2, key: id, items: {fields: {id: {type: string}, token: {type: secret, required: true}}}}
  db: {fields: {password: {type: secret, required: true, sources: [value, secretRef]}}}
  licence: {type: secret, required: true, sources: [fromFile, value]}
  metrics: {type: boolean, default: false}
  legacy: {type: boolean, default: false}
components:
  - {name: web, manifests: {path: web}}
  - {name: chart, helm: {chart: chart, values: {metrics: "${{ config.metrics }}", password: "${{ config.db.password }}"}}}
  - {name: legacy, when: config.legacy, kustomize: {path: legacy/overlay}}
images:
  extra: [SOURCE/extra:1]
  renderWith: [all-on.yaml]
  paths: [{kind: Cluster, path: "spec.pools[*].imageName"}]
`)
	v.write("all-on.yaml", "metrics: true\n")
	v.write("legacy/overlay/kustomization.yaml", "resources: [../base]\n")
	v.write("legacy/base/kustomization.yaml", "configMapGenerator: [{name: legacy, files: [motd=motd.txt]}]\n")
	v.write("legacy/base/motd.txt", "from the base")
	v.write("chart/Chart.yaml", "{apiVersion: v2, name: chart, version: 1.0.0}")
	v.write("chart/templates/all.yaml", `apiVersion: batch/v1
kind: Job
metadata: {name: hook, annotations: {helm.sh/hook: pre-upgrade}}
spec:
  template:
    spec:
      initContainers: [{name: init, image: SOURCE/init:1}]
      containers:
        - name: hook
          image: SOURCE/hook:1
          args: [--helper=SOURCE/extra:1, --longer=SOURCE/extra:10, "redis:6379"]
          env: [{name: HELPER, value: SOURCE/extra:1}, {name: SIDECAR_IMAGE, value: "envoy:2"}]
          volumeMounts: [{name: mixed, mountPath: /etc/mixed}]
      volumes:
        - {name: model, image: {reference: SOURCE/model:1}}
        - {name: mixed, configMap: {name: mixed}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: farewell, annotations: {helm.sh/hook: pre-delete}}
spec: {template: {spec: {containers: [{name: farewell, image: SOURCE/farewell:1}]}}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: plain}
data: {plain.yaml: "runner: SOURCE/extra:1\n"}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: mixed}
data: {mixed.yaml: "worker: SOURCE/extra:1\npassword: '{{ .Values.password }}'\n"}
---
apiVersion: db.test/v1
kind: Cluster
metadata: {name: db}
spec: {pools: [{name: first, imageName: SOURCE/db:1}], backupImage: quay.io/db/backup:3}
{{- if .Values.metrics }}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: metrics}
spec: {jobTemplate: {spec: {template: {spec: {containers: [{name: metrics, image: SOURCE/metrics:1}]}}}}}
{{- end }}
`)
	return []string{"db:1", "extra:1", "farewell:1", "hook:1", "init:1", "metrics:1", "model:1", "web:1"}
}

func TestImagesAreFoundWhereverTheyAre(t *testing.T) {
	v := newVendor(t)
	want := v.scatter()
	list, err := bundle.ListImages(t.Context(), got(bundle.Load(t.Context(), v.folder, bundle.LoadOptions{})).Input, render.Cluster{})
	must(t, err)
	var found []string
	for _, image := range list.Images {
		found = append(found, strings.TrimPrefix(image.Name, v.Host+"/"))
	}
	if !slices.Equal(found, want) || len(list.Warnings) != 4 {
		t.Errorf("found %v, want %v, and four warnings:\n%v", found, want, list.Warnings)
	}
	wantText(t, list.Warnings.Error(), "extra:10 looks like an image", "env[SIDECAR_IMAGE].value: envoy:2 looks", "Cluster/db spec.backupImage", "components[legacy]: is off in every render")
}

const scatteredConfig = `config:
  code: AB-123
  admin: a@shop.test
  size: 15
  users: [{id: a, token: x}, {id: b, token: y}]
  db: {password: {secretRef: {name: db, key: password}}}
  licence: a-licence
  legacy: true
`

func (v *vendor) renderScattered(application, rest string) (string, error) {
	installation, err := v.load("shop", application, scatteredConfig+rest)
	must(v.t, err)
	result, err := installation.Render(v.t.Context(), render.Options{Cluster: render.Cluster{KubeVersion: "1.30.0"}, AllHooks: true})
	if err != nil {
		return "", err
	}
	var text strings.Builder
	must(v.t, result.WriteYAML(&text))
	// Recipes are Secrets.
	return regexp.MustCompile(`eyJ[\w+/=]+`).ReplaceAllStringFunc(text.String(), func(encoded string) string {
		return string(got(base64.StdEncoding.DecodeString(encoded)))
	}), nil
}

func TestEveryReferenceIsRewrittenAndPinned(t *testing.T) {
	v := newVendor(t)
	pinned := map[string]string{}
	for _, name := range v.scatter() {
		image := newImage()
		v.Push(t, name, image)
		pinned[name] = v.placed("mirror.test/shop", name) + "@" + got(image.Digest()).String()
	}
	path := v.create(bundle.CreateOptions{Built: map[string]v1.Image{"localhost/lanyard:1": newImage()}})
	if fromFolder, fromBundle := got(v.renderScattered(v.folder, "")), got(v.renderScattered(path, "")); fromFolder != fromBundle {
		t.Errorf("the bundle renders\n%s\nand its folder\n%s", fromBundle, fromFolder)
	}

	const mirror = "images: {registry: mirror.test/shop, pullSecret: mirror}\n"
	text := got(v.renderScattered(path, mirror+"agent: {enabled: true, image: localhost/lanyard:1}\nconsole: {enabled: true, image: other.test/lanyard:1}"))
	wantText(t, text, "imageName: "+pinned["db:1"], "image: "+pinned["farewell:1"], "image: "+pinned["hook:1"], "image: "+pinned["init:1"],
		"reference: "+pinned["model:1"], "image: "+pinned["web:1"], "--helper="+pinned["extra:1"], "value: "+pinned["extra:1"],
		"runner: "+pinned["extra:1"], "worker: "+pinned["extra:1"], "--longer="+v.Host+"/extra:10", "redis:6379", "from the base",
		"image: mirror.test/shop/localhost/lanyard:1@sha256:", "image: other.test/lanyard:1\n")
	if pods := strings.Count(text, "- name: mirror\n"); pods != 5 {
		t.Errorf("%d pods have the pull Secret, want 5", pods)
	}
	wantText(t, got(v.renderScattered(v.folder, mirror)), "image: "+v.placed("mirror.test/shop", "web:1")+"\n")

	patch := mirror + "patches: [{target: {kind: Deployment}, patch: [{op: replace, path: /spec/template/spec/containers/0/image, value: IMAGE}]}]"
	_, err := v.renderScattered(path, strings.Replace(patch, "IMAGE", "nginx", 1))
	wantError(t, err, "containers[web].image: the image docker.io/library/nginx:latest is not in the bundle")
	wantText(t, got(v.renderScattered(path, strings.Replace(patch, "IMAGE", "mirror.test/shop/own", 1))), "image: mirror.test/shop/own\n")
}

func TestRenderWithTakesEachForm(t *testing.T) {
	v := newVendor(t)
	v.write("web/web.yaml", strings.Replace(shopPod, "web:1", "web:${{ config.tag }}", 1))
	v.write("app.yaml", shopHead+shopBody+"config: {tag: {type: string, required: true}, token: {type: secret}}\nimages: {renderWith: [a.yaml, b.yaml, c.yaml]}")
	v.write("a.yaml", "tag: a")
	v.write("b.yaml", "config: {tag: b, token: {fromEnv: UNSET}}")
	v.write("c.yaml", installHead+"config: {tag: c}")
	list, err := got(v.load("shop", v.folder, "config: {tag: d}\nimages: {registry: mirror.test}")).Images(t.Context(), render.Cluster{})
	must(t, err)
	if len(list.Images) != 4 || list.Images[3].Relocated != v.placed("mirror.test", "web:d") {
		t.Errorf("got %+v, want the tags a to d", list.Images)
	}
	wantText(t, list.Warnings.Error(), "named by a required setting")

	v.write("a.yaml", "tagg: a")
	_, err = bundle.Create(t.Context(), v.folder, v.folder+"/shop.tar", bundle.CreateOptions{})
	wantError(t, err, "a.yaml:1:1")
}
