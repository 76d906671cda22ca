package render_test

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/lanyard-dev/lanyard/render"
)

// showing returns a template of a ConfigMap whose key "seen" has the text.
func showing(text string) string {
	return "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: seen}\ndata:\n  seen: |-\n    " + text
}

// clusterOf answers lookups from these objects.
func clusterOf(t *testing.T, objects ...string) render.Cluster {
	return render.Cluster{Lookup: func(_ context.Context, _, kind, namespace, name string) (found []unstructured.Unstructured, _ error) {
		for _, text := range objects {
			var o unstructured.Unstructured
			noError(t, yaml.Unmarshal([]byte(text), &o))
			if o.GetKind() == kind && (name == "" || name == o.GetName()) && (namespace == "" || namespace == o.GetNamespace()) {
				found = append(found, o)
			}
		}
		return found, nil
	}}
}

func liveSecret(namespace, name string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: Secret, data: {token: %s, empty: ""}, metadata: {name: %s, namespace: %s,
  annotations: {kubectl.kubernetes.io/last-applied-configuration: %s}}}`, base64.StdEncoding.EncodeToString([]byte(canary)), name, namespace, canary)
}

func TestARenderIsAnInstallUnlessToldAndWarnsIfThatMatters(t *testing.T) {
	p := project{template: showing("{{ .Release.IsUpgrade }} {{ .Release.Revision }}")}
	install := p.render(t)
	install.has("false 1", "ConfigMap/seen", "data", "seen")
	mentions(t, fmt.Sprint(install.Warnings), "--is-upgrade")

	p.options.IsUpgrade = true
	upgrade := p.render(t)
	upgrade.has("true 2", "ConfigMap/seen", "data", "seen")
	indifferent := project{template: showing("{{ if and false .Release.IsUpgrade }}never{{ end }}")}.render(t)
	if warnings := append(upgrade.Warnings, indifferent.Warnings...); len(warnings) > 0 {
		t.Errorf("got %v", warnings)
	}
}

func TestAComponentsRevisionGoesUpOnlyWithItsInput(t *testing.T) {
	for name, p := range map[string]project{
		"a chart":   {template: showing("constant"), values: "unused: ${{ config.a }}"},
		"manifests": {manifests: showing("${{ config.a }}")},
	} {
		p.fields = "a: {type: string}"
		p.options.Installed = map[string]render.Release{}
		var revisions []int
		for _, settings := range []string{"a: one", "a: one", "a: two", "a: two", "a: one"} {
			p.settings = settings
			release := p.render(t).Components[0].Release
			p.options.Installed["app"] = release
			revisions = append(revisions, release.Revision)
		}
		if got := fmt.Sprint(revisions); got != "[1 1 2 2 3]" {
			t.Errorf("%s: got the revisions %s", name, got)
		}
	}
}

func TestAnUpgradeWithoutAClusterShowsAChartItsOwnSecret(t *testing.T) {
	p := project{template: `{{ $own := lookup "v1" "Secret" .Release.Namespace "own" }}
{{ if and .Release.IsUpgrade (not $own) }}{{ fail "no password" }}{{ end }}
{apiVersion: v1, kind: Secret, metadata: {name: own}, data: {password: {{ ($own.data).password | default (randAlphaNum 12 | b64enc) }} } }`}
	install := p.render(t).text()
	p.options.IsUpgrade = true
	if upgrade := p.render(t).text(); upgrade != install {
		t.Errorf("the install is\n%s\nand the upgrade\n%s", install, upgrade)
	}
}

func TestWhatALookupFinds(t *testing.T) {
	cluster := clusterOf(t, liveSecret("apps", "theirs"), liveSecret("other", "far"),
		`{apiVersion: v1, kind: Service, metadata: {name: dns, namespace: other}, spec: {clusterIP: 10.0.0.10}}`,
		`{apiVersion: v1, kind: Service, metadata: {name: own, namespace: apps, labels: {lanyard.dev/installation: demo}}}`,
		`{apiVersion: v1, kind: Secret, metadata: {name: state, namespace: apps, labels: {lanyard.dev/role: state}}}`)
	for template, want := range map[string]string{
		`(lookup "v1" "Service" "other" "dns").spec.clusterIP`:           "10.0.0.10",
		`keys (lookup "v1" "Secret" "apps" "theirs").data`:               "[empty token]",
		`(lookup "v1" "Secret" "apps" "theirs").data.empty | len`:        "0",
		`(lookup "v1" "Secret" "apps" "theirs").metadata.annotations`:    "map[]",
		`keys (lookup "v1" "Secret" "other" "far").data`:                 "[empty token]",
		`len (lookup "v1" "Secret" "" "").items`:                         "2",
		`len (lookup "v1" "Node" "" "").items`:                           "0",
		`lookup "v1" "Secret" "apps" "absent"`:                           "map[]",
		`lookup "v1" "Secret" "apps" "state"`:                            "map[]",
		`lookup "v1" "Service" "apps" "own"`:                             "map[]",
		`tpl "{{ len (lookup \"v1\" \"Service\" \"\" \"\").items }}" . `: "1",
	} {
		r := project{template: showing("{{ " + template + " }}"), options: render.Options{Cluster: cluster}}.render(t)
		if got := r.at("ConfigMap/seen", "data", "seen"); got != want {
			t.Errorf("%s: got %v, want %s", template, got, want)
		}
	}
}

func TestALookedUpValueIsRefusedWhereItCannotBeAReference(t *testing.T) {
	options := render.Options{Cluster: clusterOf(t, liveSecret("apps", "theirs"), liveSecret("other", "far"))}
	project{options: options, template: showing(`{{ (lookup "v1" "Secret" "apps" "theirs").data.token | b64dec }}`)}.
		refused(t, "lookup[theirs/token]", "ConfigMap/seen")
	project{options: options, template: `{{ fail ((lookup "v1" "Secret" "apps" "theirs").data.token | b64dec) }}`}.
		refused(t, "<lookup[theirs/token]>")
	project{options: options, template: `{apiVersion: v1, kind: Secret, metadata: {name: a}, data: {{ (lookup "v1" "Secret" "other" "far").data | toJson }} }`}.
		refused(t, "lookup[other/far/token]", "another namespace")
}

func TestALookupThatFailsStopsTheRenderUnlessItIsOnlyForbidden(t *testing.T) {
	failsWith := func(err error) project {
		lookup := func(context.Context, string, string, string, string) ([]unstructured.Unstructured, error) {
			return nil, err
		}
		return project{template: showing(`{{ lookup "v1" "Node" "" "a" }}`), options: render.Options{Cluster: render.Cluster{Lookup: lookup}}}
	}
	failsWith(errors.New("connection refused")).refused(t, "connection refused")
	forbidden := apierrors.NewForbidden(schema.GroupResource{Resource: "nodes"}, "a", errors.New("no right"))
	mentions(t, fmt.Sprint(failsWith(forbidden).render(t).Warnings), "lookup finds nothing", "nodes")
}

func TestAChartIsToldTheVersionsSuffixAndItsRangeIgnoresIt(t *testing.T) {
	for _, wanted := range []string{">=1.30.0", ">=1.30.0-0"} {
		project{
			template: showing("{{ .Capabilities.KubeVersion.Version }} {{ .Capabilities.KubeVersion.Minor }}"),
			files:    map[string]string{"chart/Chart.yaml": "{apiVersion: v2, name: chart, version: 1.0.0, kubeVersion: '" + wanted + "'}"},
			options:  render.Options{Cluster: render.Cluster{KubeVersion: "v1.31.2-eks-7f9249a"}},
		}.render(t).has("v1.31.2-eks-7f9249a 31", "ConfigMap/seen", "data", "seen")
	}
}

func TestAChartIsToldOfTheAPIsThatItsOwnAndEarlierCRDsBring(t *testing.T) {
	const crd = `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.GROUP}
spec:
  group: GROUP
  names: {kind: Widget, plural: widgets}
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - name: Age
    name: v1
    schema:
      openAPIV3Schema:
        served: false
    served: true
  - name: v0
    served: false
`
	files := map[string]string{}
	for file, group := range map[string]string{"before/crd.yaml": "before.test", "chart/crds/crd.yaml": "own.test", "after/crd.yaml": "after.test"} {
		files[file] = strings.ReplaceAll(crd, "GROUP", group)
	}
	project{
		template: showing(`{{ range .Capabilities.APIVersions }}{{ if contains ".test" . }}{{ . }},{{ end }}{{ end }}`),
		files:    files,
		components: `- {name: before, manifests: {path: before}}
- {name: app, helm: {chart: chart}}
- {name: after, manifests: {path: after}}`,
		options: render.Options{Cluster: clusterOf(t)},
	}.render(t).has("before.test/v1,before.test/v1/Widget,own.test/v1,own.test/v1/Widget,", "ConfigMap/seen", "data", "seen")
}

func TestTheDocumentsOfAValuesFileAreMergedInOrder(t *testing.T) {
	project{
		template:   showing("{{ .Values.a.kept }} {{ .Values.a.replaced }}"),
		files:      map[string]string{"values.yaml": "---\na: {kept: first, replaced: first}\n---\n# nothing\n---\na: {replaced: last}\n"},
		components: "- {name: app, helm: {chart: chart, valuesFiles: [values.yaml]}}",
	}.render(t).has("first last", "ConfigMap/seen", "data", "seen")
}

func TestNotesHoldNothingThatComesFromACredentialOrFromChance(t *testing.T) {
	for notes, want := range map[string]string{
		"Use {{ .Values.p }} as admin":                       "Use <config.p> as admin",
		"Use {{ .Values.p | b64enc }}":                       "Use <config.p>",
		"Use {{ .Values.p | upper | trunc 5 }} as admin":     "Use [not shown] as admin",
		"Use {{ randAlphaNum 12 }}\nand log in":              "Use [not shown]\nand log in",
		"Trust\n{{ (genCA \"ca\" 1).Cert }}{{ print 1 1 }}.": "Trust\n-----BEGIN CERTIFICATE-----\n[not shown]\n-----END CERTIFICATE-----\n1 1.",
	} {
		r := project{
			fields:   "p: {type: secret}",
			settings: "p: " + canary,
			values:   "p: ${{ config.p }}",
			template: showing("nothing"),
			files:    map[string]string{"chart/templates/NOTES.txt": notes},
		}.render(t)
		if got := r.Components[0].Notes; got != want {
			t.Errorf("%s: got %q", notes, got)
		}
	}
}
