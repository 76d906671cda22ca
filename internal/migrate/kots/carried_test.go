package kots_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"sigs.k8s.io/yaml"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/airgap/bundle"
	"github.com/lanyard-dev/lanyard/internal/base/kube"
	"github.com/lanyard-dev/lanyard/internal/cluster/facts"
	"github.com/lanyard-dev/lanyard/internal/migrate/kots"
	"github.com/lanyard-dev/lanyard/internal/testing/sample"
	"github.com/lanyard-dev/lanyard/render"
)

func filesOf(texts map[string]string) fstest.MapFS {
	files := fstest.MapFS{}
	for name, text := range texts {
		files[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return files
}

func inputOf(t *testing.T, result *kots.Result) render.Input {
	t.Helper()
	files := fstest.MapFS{}
	for name, data := range result.Files {
		files[name] = &fstest.MapFile{Data: data}
	}
	app, err := config.ParseApplication("app.yaml", result.Files["app.yaml"])
	sample.Must(t, err)
	installation, err := config.ParseInstallation("install.yaml", result.Files["install.yaml"])
	sample.Must(t, err)
	return render.Input{Application: app, Installation: installation, Files: files, ReadFile: files.ReadFile}
}

func fullRelease() kots.Input {
	return kots.Input{
		Folder: "release",
		Files: filesOf(map[string]string{
			"app.yaml": `apiVersion: kots.io/v1beta1
kind: Application
metadata: {name: wiki}
spec:
  icon: https://example.com/wiki.png
  releaseNotes: Faster search.
  additionalImages: [example.com/worker:1]
  additionalNamespaces: [jobs, "*"]
  statusInformers: [deployment/web, 'repl{{ if ConfigOptionEquals "cache" "1" }}jobs/sts/cache repl{{ end }}']
  ports: [{serviceName: web}]
  addedNextYear: {a: b}`,
			"config.yaml": `apiVersion: kots.io/v1beta1
kind: Config
spec: {groups: [{name: all, items: [{name: cache, type: bool, default: "1", affix: left}, {name: labels, type: textarea, default: "team: a"}, {name: host, default: wiki.test}]}]}`,
			"chart.yaml": `apiVersion: kots.io/v1beta2
kind: HelmChart
metadata: {name: wiki}
spec:
  chart: {name: wiki, chartVersion: $VERSION}
  namespace: wiki-system
  docs: {a: b}
  builder: {search: true}
  values:
    registry: 'repl{{ ReplicatedImageRegistry (HelmValue ".registry") }}'
    labels: repl{{ ConfigOption "labels" | nindent 6 }}
    seats: 'repl{{ LicenseFieldValue "seats" }}'
    ca: 'repl{{ $ca := genCA "wiki" 30 }}repl{{ $ca.Cert }}'
    cert: 'repl{{ $cert := genSignedCert "wiki" nil (list (ConfigOption "host")) 30 $ca }}repl{{ $cert.Cert }}'
    key: 'repl{{ $cert.Key }}'`,
			"backup.yaml": "{apiVersion: velero.io/v1, kind: Backup, metadata: {name: wiki}}",
		}),
		Charts: filesOf(map[string]string{
			"charts/wiki/Chart.yaml":  "{apiVersion: v2, name: wiki, version: 1.2.3}",
			"charts/wiki/values.yaml": "registry: example.com",
			"charts/wiki/templates/all.yaml": `{apiVersion: v1, kind: Pod, metadata: {name: web, labels: {{ toJson .Values.labels }}, annotations: {seats: "{{ .Values.seats }}"} },
  spec: {containers: [{name: web, image: "{{ .Values.registry }}/web:1"} {{ if .Values.search }}, {name: search, image: "example.com/search:1"} {{ end }}]} }
---
{apiVersion: v1, kind: Secret, metadata: {name: tls}, stringData: {ca: {{ quote .Values.ca }}, cert: {{ quote .Values.cert }}, key: {{ quote .Values.key }} } }`,
		}),
		Licence: []byte("{apiVersion: kots.io/v1beta1, kind: License, spec: {entitlements: {seats: {value: 25}}}}"),
	}
}

func TestWhatAReleaseSaysOfItselfIsCarriedOver(t *testing.T) {
	result := convert(t, fullRelease(), "")
	in := inputOf(t, result)
	app := in.Application
	expect(t, "the icon, the notes and the rollback", fmt.Sprint(app.Icon, " ", app.ReleaseNotes, " ", app.Upgrade.AllowsRollback()),
		"https://example.com/wiki.png Faster search. false")
	expect(t, "the namespace", in.Installation.Namespace, "wiki-system")

	renderer, err := render.New(in)
	sample.Must(t, err)
	informers, err := renderer.StatusInformers(t.Context(), render.Cluster{})
	sample.Must(t, err)
	var watched []string
	for _, informer := range informers {
		watched = append(watched, informer.Namespace+"/"+informer.Kind+"/"+informer.Name)
	}
	expect(t, "the informers", watched, "[wiki-system/Deployment/web jobs/StatefulSet/cache]")

	output, err := renderer.Render(t.Context(), render.Options{})
	sample.Must(t, err)
	var text strings.Builder
	sample.Must(t, output.WriteYAML(&text))
	for _, want := range []string{"kind: Namespace\nmetadata:\n  name: jobs", "team: a", `seats: "25"`, "image: example.com/web:1"} {
		expect(t, "the output has "+want, strings.Contains(text.String(), want), true)
	}
	certificate := output.Credentials[0]
	expect(t, "the certificate", fmt.Sprint(len(output.Credentials), " ", certificate.Source, " ", certificate.DNSNames), "1 generate [wiki.test]")

	list, err := bundle.ListImages(t.Context(), in, render.Cluster{})
	sample.Must(t, err)
	var images []string
	for _, image := range list.Images {
		images = append(images, image.Name)
	}
	expect(t, "the images of a bundle", images, "[example.com/search:1 example.com/web:1 example.com/worker:1]")
}

func TestEachKeyThatIsNotCarriedIsListed(t *testing.T) {
	var listed []string
	for _, dropped := range convert(t, fullRelease(), "cache: {value: '1', filename: a}").NotCarried {
		listed = append(listed, fmt.Sprintf("%s:%d %s", dropped.File, dropped.Line, dropped.Field))
	}
	expect(t, "the list", strings.Join(listed, "\n"), `release/app.yaml:8 spec.additionalNamespaces[]
release/app.yaml:10 spec.ports
release/app.yaml:11 spec.addedNextYear
release/backup.yaml:1 Backup
release/chart.yaml:7 spec.docs
release/config.yaml:3 spec.groups[].items[].affix
values.yaml:4 spec.values.*.filename`)
}

func TestAKnownKeyThatHasNoEffectIsListed(t *testing.T) {
	result, err := kots.Convert(kots.Input{Files: filesOf(map[string]string{
		"app.yaml": `apiVersion: kots.io/v1beta1
kind: Application
spec:
  allowRollback: 'repl{{ true }}'
  additionalImages: example.com/worker:1`,
		"config.yaml": `apiVersion: kots.io/v1beta1
kind: Config
spec: {groups: [{name: all, items: [{name: hint, type: label, when: "false"}, {name: region, write_once: true}]}]}`,
		"extra.yaml": `repl{{ ConfigOption "region" }}`,
		"list.yaml":  "[{apiVersion: v1, kind: ConfigMap}]",
	})})
	sample.Must(t, err)
	var listed []string
	for _, p := range slices.Concat(result.NotCarried, result.Untranslated) {
		listed = append(listed, strings.TrimSpace(p.File+" "+p.Field))
	}
	expect(t, "the list", strings.Join(listed, "\n"), `app.yaml spec.allowRollback
app.yaml spec.additionalImages
config.yaml spec.groups[].items[].when
config.yaml spec.groups[].items[].write_once
list.yaml
extra.yaml`)
}

func TestAnalyzersGiveTheOutcomeThatTroubleshootWould(t *testing.T) {
	known := facts.Facts{APIs: &kube.APIs{KubeVersion: "v1.30.2-eks-1a2b"}, Nodes: &corev1.NodeList{}, StorageClasses: &storagev1.StorageClassList{}}
	sample.Must(t, yaml.Unmarshal([]byte(`items:
- {metadata: {labels: {role: db}}, status: {capacity: {cpu: 2, memory: 8Gi}, nodeInfo: {containerRuntimeVersion: "containerd://2"}}}
- {status: {capacity: {cpu: 1500m, memory: 2Gi}}}`), known.Nodes))
	sample.Must(t, yaml.Unmarshal([]byte("items: [{metadata: {name: fast}}]"), known.StorageClasses))

	for analyzer, want := range map[string]string{
		`clusterVersion: {outcomes: [{fail: {when: "< 1.20.0", message: old}}, {warn: {when: "< 1.31.0", message: aging}}, {pass: {}}]}`:                "warning aging",
		`clusterVersion: {outcomes: [{fail: {when: "< 1.32.0", message: old}}, {warn: {when: "< 1.33.0", message: aging}}]}`:                            " old",
		`clusterVersion: {exclude: true, outcomes: [{fail: {message: never}}]}`:                                                                         "",
		`distribution: {outcomes: [{pass: {when: "== EKS"}}, {warn: {message: other}}]}`:                                                                "",
		`distribution: {outcomes: [{fail: {when: "!= gke", message: no GKE}}]}`:                                                                         " no GKE",
		`containerRuntime: {outcomes: [{pass: {when: "== docker"}}, {fail: {message: no Docker}}]}`:                                                     " no Docker",
		`storageClass: {outcomes: [{pass: {}}, {fail: {message: no default}}]}`:                                                                         " no default",
		`storageClass: {storageClassName: fast, outcomes: [{fail: {message: slow}}]}`:                                                                   "",
		`customResourceDefinition: {customResourceDefinitionName: a.example.com, outcomes: [{fail: {message: no CRD}}]}`:                                " no CRD",
		`nodeResources: {outcomes: [{fail: {when: "sum(cpuCapacity) < 4", message: slow}}]}`:                                                            " slow",
		`nodeResources: {outcomes: [{fail: {when: "min(memoryCapacity) < 2Gi", message: small}}, {warn: {when: "count() < 3", message: few}}]}`:         "warning few",
		`nodeResources: {filters: {memoryCapacity: 4Gi, selector: {matchLabel: {role: db}}}, outcomes: [{pass: {when: "== 1"}}, {fail: {message: x}}]}`: "",
		`nodeResources: {filters: {selector: {matchExpressions: [{key: a}]}}, outcomes: [{fail: {message: x}}]}`:                                        "spec.analyzers[].nodeResources",
		`textAnalyze: {fileName: a}`: "spec.analyzers[].textAnalyze",
	} {
		files := releaseOf("", "x")
		files["preflight.yaml"] = &fstest.MapFile{Data: []byte("{apiVersion: troubleshoot.sh/v1beta2, kind: Preflight, spec: {analyzers: [{" + analyzer + "}]}}")}
		result := convert(t, kots.Input{Files: files}, "")
		renderer, err := render.New(inputOf(t, result))
		sample.Must(t, err)
		checks, err := renderer.Checks(t.Context(), render.Cluster{})
		sample.Must(t, err)
		var outcomes []string
		for _, check := range checks {
			holds, err := check.Holds(known.Variables())
			sample.Must(t, err)
			if !holds {
				outcomes = append(outcomes, fmt.Sprint(check.Declared.Severity, " ", check.Declared.Message))
			}
		}
		for _, dropped := range result.NotCarried {
			outcomes = append(outcomes, dropped.Field)
		}
		expect(t, analyzer, strings.Join(outcomes, "; "), want)
	}
}
