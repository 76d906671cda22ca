package render_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/lanyard-dev/lanyard/render"
)

func named(kind, name, annotations string) string {
	return "\n---\n{apiVersion: v1, kind: " + kind + ", metadata: {name: " + name + ", annotations: {" + annotations + "}}}\n"
}

func archived(t *testing.T, files map[string]string) string {
	var archive bytes.Buffer
	compressor := gzip.NewWriter(&archive)
	writer := tar.NewWriter(compressor)
	for name, content := range files {
		noError(t, writer.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: int64(len(content))}))
		_, err := writer.Write([]byte(content))
		noError(t, err)
	}
	noError(t, writer.Close())
	noError(t, compressor.Close())
	return archive.String()
}

// unvisited returns the address of a server that fails the test if it gets a request.
func unvisited(t *testing.T) string {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("%s was requested", r.URL) }))
	t.Cleanup(server.Close)
	return server.URL
}

func TestAChartInAnArchiveRendersAsItsFolderDoes(t *testing.T) {
	p := referenced(podWith("args: [{{ .Values.token }}]"))
	want := p.render(t).text()
	p.components = "- {name: app, helm: {chart: ./app.tgz, values: {token: '${{ config.token }}'}}}"
	p.files = map[string]string{"app.tgz": archived(t, map[string]string{"chart/Chart.yaml": chartMetadata, "chart/templates/all.yaml": p.template})}
	same(t, p.render(t).text(), want)
}

func TestValuesAreMergedInOrderWithTheOperatorsLast(t *testing.T) {
	r := project{
		template: thing("{{- toYaml .Values | nindent 2 }}\nrelease: {{ .Release.Name }}.{{ .Release.Namespace }}"),
		files:    map[string]string{"chart/values.yaml": "{a: chart, b: chart, gone: chart}", "more.yaml": "{b: '${{ app.name }}', c: file}"},
		components: `
- name: app
  releaseName: other
  helm:
    chart: chart
    valuesFiles: [more.yaml]
    values: {c: values, d: values, gone: null}
    optionalValues: [{when: "true", values: {d: optional, e: optional}}, {when: "false", values: {a: never}}]`,
		extra: "components: {app: {values: {e: operator}}}",
	}.render(t)
	r.has("{a: chart, b: demo, c: values, d: optional, e: operator, release: other.apps}", "Thing/app", "spec")
}

func TestSubchartsGetCredentialsAndObeyTheirConditions(t *testing.T) {
	p := referenced("# The parent has no objects.")
	p.values = "global: {token: '${{ config.token }}'}\nunused: {enabled: false}"
	p.files = map[string]string{
		"chart/Chart.yaml":                       "{apiVersion: v2, name: chart, version: 1.0.0, dependencies: [{name: db, version: 1.0.0}, {name: unused, version: 1.0.0, condition: unused.enabled}]}",
		"chart/charts/unused/Chart.yaml":         "{apiVersion: v2, name: unused, version: 1.0.0}",
		"chart/charts/unused/templates/all.yaml": named("Service", "unused", ""),
		"chart/charts/db-1.0.0.tgz": archived(t, map[string]string{
			"db/Chart.yaml": "{apiVersion: v2, name: db, version: 1.0.0}", "db/templates/all.yaml": podWith("args: [{{ .Values.global.token }}]"),
		}),
	}
	r := p.render(t)
	same(t, r.names(), []string{"Pod/app"})
	same(t, r.containers(secrets{"mine": {"k": awkward}})["Pod/app/main"].Argv, []string{awkward})
	delete(p.files, "chart/charts/db-1.0.0.tgz")
	p.refused(t, "its dependency db is not in charts/")
}

func TestCRDsComeFirstAndOnlyInstallAndUpgradeHooksAreKept(t *testing.T) {
	p := project{
		template: named("Pod", "after", "helm.sh/hook: post-upgrade") + named("Service", "plain", "") + named("Pod", "before", "helm.sh/hook: 'pre-install,pre-delete'") +
			named("Pod", "test", "helm.sh/hook: test") + named("Pod", "goodbye", "helm.sh/hook: pre-delete") + named("ConfigMap", "plain", ""),
		files: map[string]string{"chart/crds/a.yaml": "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: a, annotations: {a: '{{ b }}'}}}"},
	}
	r := p.render(t)
	same(t, r.names(), []string{"CustomResourceDefinition/a", "Pod/before", "ConfigMap/plain", "Service/plain", "Pod/after"})
	r.has("{name: a, annotations: {a: '{{ b }}'}}", "CustomResourceDefinition/a", "metadata")
	p.options.AllHooks = true
	mentions(t, p.render(t).text(), "goodbye")
}

func TestAChartsSchemaIsEnforcedButNotOnMarkersNorFromOutside(t *testing.T) {
	p := referenced(podWith("args: [{{ .Values.token }}]"))
	p.files = map[string]string{"chart/values.schema.json": `{"properties": {
		"token": {"type": "string", "maxLength": 4}, "replicas": {"type": "integer"}, "far": {"$ref": "` + unvisited(t) + `/schema.json"}}}`}
	p.extra = "components: {app: {values: {far: 1, replicas: 2}}}"
	mentions(t, p.render(t).Warnings.Error(), "refers to other files or hosts")
	p.extra = "components: {app: {values: {replicas: many}}}"
	p.refused(t, "values.replicas", "expected integer")
}

func TestAChartsOwnFailureIsPassedOn(t *testing.T) {
	referenced(`{{ fail (print "bad token " .Values.token) }}`).refused(t, "app.yaml:", "components[app]", "bad token", "config.token")
}

func TestChartsAndExpressionsSeeTheGivenCluster(t *testing.T) {
	r := project{
		values:   "minor: ${{ cluster.minor }}",
		template: thing(`v: {{ .Capabilities.KubeVersion.Version }} {{ .Values.minor }} {{ .Capabilities.APIVersions.Has "a.io/v1" }}`),
		options:  render.Options{Cluster: render.Cluster{KubeVersion: "1.30.2", APIVersions: []string{"a.io/v1"}}},
	}.render(t)
	r.has("v: v1.30.2 30 true", "Thing/app", "spec")
}

func TestComponentsFollowTheirDependenciesThroughDisabledOnes(t *testing.T) {
	r := project{
		components: `
- {name: web, dependsOn: [cache], manifests: {path: web}}
- {name: cache, when: "false", dependsOn: [db], manifests: {path: web}}
- {name: db, manifests: {path: app}}`,
		manifests: named("Service", "db", ""), files: map[string]string{"web/a.yaml": named("ConfigMap", "web", "")},
	}.render(t)
	same(t, r.names(), []string{"Service/db", "ConfigMap/web"})
	install := render.Release{Revision: 1}
	same(t, r.Components, []render.Component{{Name: "db", Release: install}, {Name: "web", DependsOn: []string{"db"}, Release: install}})
}

func TestAnObjectWhoseConditionIsFalseIsLeftOut(t *testing.T) {
	r := project{
		fields:    "a: {type: string}",
		manifests: named("Service", "kept", "lanyard.dev/when: '!has(config.a)'") + named("Service", "'x-${{ config.a }}'", "lanyard.dev/when: has(config.a)"),
	}.render(t)
	same(t, r.names(), []string{"Service/kept"})
	r.has("null", "Service/kept", "metadata", "annotations")
}

func TestStringDataBecomesData(t *testing.T) {
	r := project{manifests: "{apiVersion: v1, kind: Secret, metadata: {name: s}, data: {a: YQ==, b: YQ==}, stringData: {b: b}}"}.render(t)
	same(t, r.secretData("s"), map[string]string{"a": "a", "b": "b"})
	r.has("null", "Secret/s", "stringData")
}

func kustomized(kustomization string, files map[string]string) project {
	p := referenced("")
	p.components, p.manifests, p.files = "- {name: app, kustomize: {path: app}}", podWith("envFrom: [{secretRef: {name: s}}]"), files
	p.files["app/kustomization.yaml"] = kustomization
	return p
}

func TestASecretGeneratorsCredentialsAreMounted(t *testing.T) {
	for name, generator := range map[string]string{"literals": "['TOKEN=${{ config.token }}']", "envs": "[a.env]", "files": "[TOKEN=token.txt]"} {
		t.Run(name, func(t *testing.T) {
			r := kustomized("{namePrefix: x-, resources: [all.yaml, ../base], secretGenerator: [{name: s, "+name+": "+generator+"}]}", map[string]string{
				"app/a.env": "TOKEN=${{ config.token }}\n", "app/token.txt": "${{ config.token }}",
				"base/kustomization.yaml": "resources: [a.yaml]", "base/a.yaml": named("Service", "'${{ app.name }}'", ""),
			}).render(t)
			same(t, r.containers(secrets{"mine": {"k": awkward}})["Pod/x-app/main"].Env, map[string]string{"TOKEN": awkward})
			same(t, r.Derived, nil)
			r.has("apps", "Service/x-demo", "metadata", "namespace")
		})
	}
}

func TestAFileOfVariablesMayComeFromWindows(t *testing.T) {
	utf16 := "\xff\xfe" + strings.Join(strings.Split("A=${{ app.name }}\r\nB=b\r\n", ""), "\x00") + "\x00"
	r := kustomized("{resources: [all.yaml], secretGenerator: [{name: s, envs: [a.env]}]}", map[string]string{"app/a.env": utf16}).render(t)
	same(t, r.containers(nil)["Pod/app/main"].Env, map[string]string{"A": "demo", "B": "b"})
}

func TestAFaultInAComponentsFileIsPlaced(t *testing.T) {
	tabbed := named("Service", "a", "") + "---\nkind: Pod\nspec:\n\ta: b"
	for want, p := range map[string]project{
		"app/all.yaml:7:1":             {manifests: tabbed},
		"app/b.yaml:7:1":               kustomized("resources: [b.yaml]", map[string]string{"app/b.yaml": tabbed}),
		"app/a.env:2:1":                kustomized("resources: [all.yaml]", map[string]string{"app/a.env": "A=a\nB=${{ config.tokn }}"}),
		"kustomize cannot handle this": kustomized("{namePrefix: 'a,b', nameSuffix: c, resources: [all.yaml]}", map[string]string{}),
	} {
		t.Run(want, func(t *testing.T) { p.refused(t, want) })
	}
}

func TestANumberInAConfigMapHasNoExponent(t *testing.T) {
	r := project{manifests: "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: m}\ndata:\n  a: ${{ 12345678.5 }}"}.render(t)
	r.has(`a: "12345678.5"`, "ConfigMap/m", "data")
}

func TestKustomizeLoadsNothingFromOutside(t *testing.T) {
	const remote = "remote files are not loaded"
	address := unvisited(t)
	for kustomization, want := range map[string]string{
		"resources: [URL/a.yaml]":                             remote,
		"Resources: ['git::URL/a.git']":                       remote,
		"components: [URL/a]":                                 remote,
		"resources: [../base]":                                remote,
		"patches: [{path: URL/a.yaml}]":                       remote,
		"openapi: {path: URL/a.json}":                         remote,
		"secretGenerator: [{name: s, files: [a=URL/a]}]":      remote,
		"transformers: [builtin.yaml]":                        remote,
		"resources: [\"${{ 'ht' + 'REST' }}/a.yaml\"]":        remote,
		"helmCharts: [{name: a, repo: URL}]":                  "Helm plugin is not loaded",
		"generators: [exec.yaml]":                             "plugins are not loaded",
		"resources: [../../outside]":                          "outside the Application's folder",
		"configMapGenerator: [{name: m, files: [/a/b.conf]}]": "outside the Application's folder",
	} {
		t.Run(kustomization, func(t *testing.T) {
			kustomized(strings.NewReplacer("URL", address, "REST", address[2:]).Replace(kustomization), map[string]string{
				"base/kustomization.yaml": "resources: [" + address + "/a.yaml]",
				"app/builtin.yaml":        "{apiVersion: builtin, kind: PatchTransformer, metadata: {name: a}, path: " + address + "/a.yaml}",
				"app/exec.yaml":           "{apiVersion: a/v1, kind: A, metadata: {name: a, annotations: {config.kubernetes.io/function: 'exec: {path: ./absent}'}}}",
			}).refused(t, want)
		})
	}
}

func TestATemplateKeepsAllItsDocumentsWithAnyLineEnd(t *testing.T) {
	const template = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: b}\n"
	for _, end := range []string{"\r\n", "\r"} {
		if names := (project{template: strings.ReplaceAll(template, "\n", end)}).render(t).names(); len(names) != 2 {
			t.Errorf("with %q: got %v", end, names)
		}
	}
}
