package render_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/engine"
	"sigs.k8s.io/yaml"

	"github.com/lanyard-dev/lanyard/internal/testing/podview"
)

// A way is one way in which a chart hands a value to a container. In its
// texts, VALUE is the value, KEY a name of its own, and HOLDER a name that other ways may share.
type way struct {
	name                                    string
	inSecret, inConfigMap                   bool
	env, envFrom, arg, command, mount, from string
}

func ways() []way {
	const mount = "{name: KEY, mountPath: /KEY}"
	return []way{
		{name: "secretKeyRef", inSecret: true, env: "{name: KEY, valueFrom: {secretKeyRef: {name: HOLDER, key: KEY}}}"},
		{name: "optional secretKeyRef", inSecret: true, env: "{name: KEY, valueFrom: {secretKeyRef: {name: HOLDER, key: KEY, optional: true}}}"},
		{name: "configMapKeyRef", inConfigMap: true, env: "{name: KEY, valueFrom: {configMapKeyRef: {name: HOLDER, key: KEY}}}"},
		{name: "literal env", env: "{name: KEY, value: VALUE}"},
		{name: "env read by a later one", env: `{name: KEY, value: VALUE}, {name: KEY-copy, value: "$(KEY)"}`},
		{name: "envFrom a Secret", inSecret: true, envFrom: "{secretRef: {name: HOLDER}}"},
		{name: "envFrom a ConfigMap with a prefix", inConfigMap: true, envFrom: "{prefix: P_, configMapRef: {name: HOLDER}}"},
		{name: "envFrom read by env", inSecret: true, envFrom: "{secretRef: {name: HOLDER}}", env: `{name: KEY-copy, value: "$(KEY)"}`},
		{name: "envFrom under env", inSecret: true, envFrom: "{secretRef: {name: HOLDER}}", env: `{name: KEY-old, value: "$(KEY)"}, {name: KEY, value: wins}`},
		{name: "Secret volume", inSecret: true, mount: mount, from: "secret: {secretName: HOLDER, defaultMode: 288}"},
		{name: "Secret volume with items", inSecret: true, mount: mount, from: "secret: {secretName: HOLDER, items: [{key: KEY, path: a/b, mode: 256}]}"},
		{name: "subPath", inSecret: true, mount: "{name: KEY, mountPath: /KEY.txt, subPath: KEY}", from: "secret: {secretName: HOLDER}"},
		{name: "ConfigMap volume", inConfigMap: true, mount: mount, from: "configMap: {name: HOLDER}"},
		{name: "one Secret projected twice", inSecret: true, mount: mount, from: "projected: {sources: [{secret: {name: HOLDER}}, {secret: {name: HOLDER}}]}"},
		{name: "argument", arg: "VALUE"},
		{name: "part of a command", command: `app, {{ print "--token=" RAW | toJson }}`},
	}
}

// workloadKinds gives the start of each kind with a pod template. POD is the pod's spec.
func workloadKinds() map[string]string {
	const (
		template = "template: {metadata: {labels: {a: b}}, spec: {POD}}"
		selected = "selector: {matchLabels: {a: b}}, " + template
		job      = "template: {spec: {restartPolicy: Never, POD}}"
	)
	return map[string]string{
		"Pod":                   "apiVersion: v1, spec: {POD}",
		"PodTemplate":           "apiVersion: v1, " + template,
		"ReplicationController": "apiVersion: v1, spec: {" + template + "}",
		"ReplicaSet":            "apiVersion: apps/v1, spec: {" + selected + "}",
		"Deployment":            "apiVersion: apps/v1, spec: {" + selected + "}",
		"StatefulSet":           "apiVersion: apps/v1, spec: {" + selected + "}",
		"DaemonSet":             "apiVersion: apps/v1, spec: {" + selected + "}",
		"Job":                   "apiVersion: batch/v1, spec: {" + job + "}",
		"CronJob":               "apiVersion: batch/v1, spec: {schedule: '@daily', jobTemplate: {spec: {" + job + "}}}",
		"Rollout":               "apiVersion: example.com/v1, spec: {" + selected + "}",
	}
}

// A handover is one value, by its path in the chart's values, handed over in one way.
type handover struct {
	way
	value, holder string
}

// A chartBuilder writes a chart's template.
type chartBuilder struct {
	documents []string
	// holders are the entries of each Secret and ConfigMap, by Kind/name.
	holders map[string][]string
	keys    int
}

func (b *chartBuilder) workload(kind, name string, init, main []handover) {
	var volumes []string
	pod := fmt.Sprintf("initContainers: [%s], containers: [%s]", b.container("init", init, &volumes), b.container("main", main, &volumes))
	pod += fmt.Sprintf(", volumes: [%s]", strings.Join(volumes, ", "))
	b.documents = append(b.documents, fmt.Sprintf("{kind: %s, metadata: {name: %s}, %s}", kind, name, strings.Replace(workloadKinds()[kind], "POD", pod, 1)))
}

func (b *chartBuilder) container(name string, handovers []handover, volumes *[]string) string {
	lists := map[string][]string{}
	for _, h := range handovers {
		b.keys++
		raw := ".Values." + h.value
		fill := strings.NewReplacer("KEY", fmt.Sprint("k", b.keys), "HOLDER", h.holder, "VALUE", " {{ toJson "+raw+" }} ", "RAW", raw).Replace
		for field, text := range map[string]string{"env": h.env, "envFrom": h.envFrom, "args": h.arg, "command": h.command, "volumeMounts": h.mount} {
			if text != "" {
				lists[field] = append(lists[field], fill(text))
			}
		}
		if h.from != "" {
			*volumes = append(*volumes, fill("{name: KEY, "+h.from+"}"))
		}
		b.hold(h, fill)
	}
	container := "{image: app, name: " + name
	for _, field := range slices.Sorted(maps.Keys(lists)) {
		container += fmt.Sprintf(", %s: [%s]", field, strings.Join(lists[field], ", "))
	}
	return container + "}"
}

func (b *chartBuilder) hold(h handover, fill func(string) string) {
	if b.holders == nil {
		b.holders = map[string][]string{}
	}
	if h.inSecret {
		b.holders["Secret/"+h.holder] = append(b.holders["Secret/"+h.holder], fill("KEY: {{ b64enc RAW | quote }} "))
	}
	if h.inConfigMap {
		b.holders["ConfigMap/"+h.holder] = append(b.holders["ConfigMap/"+h.holder], fill("KEY: VALUE"))
	}
}

// template gives every holder a key that is no credential, too.
func (b *chartBuilder) template() string {
	documents := slices.Clone(b.documents)
	for _, holder := range slices.Sorted(maps.Keys(b.holders)) {
		kind, name, _ := strings.Cut(holder, "/")
		documents = append(documents, fmt.Sprintf("{apiVersion: v1, kind: %s, metadata: {name: %s}, data: {plain: dGV4dA==, %s}}", kind, name, strings.Join(b.holders[holder], ", ")))
	}
	return strings.Join(documents, "\n---\n")
}

// pasted returns what containers get when Helm alone renders the template, with the values themselves.
func pasted(t *testing.T, template string, values map[string]any) map[string]podview.Container {
	t.Helper()
	chart, err := loader.LoadFiles([]*loader.BufferedFile{{Name: "Chart.yaml", Data: []byte(chartMetadata)}, {Name: "templates/all.yaml", Data: []byte(template)}})
	noError(t, err)
	files, err := engine.Render(chart, chartutil.Values{"Values": chartutil.Values(values)})
	noError(t, err)
	cluster := podview.New()
	for document := range strings.SplitSeq(files["chart/templates/all.yaml"], "\n---\n") {
		var object map[string]any
		noError(t, yaml.Unmarshal([]byte(document), &object))
		noError(t, cluster.Add(object))
	}
	containers, err := cluster.Containers()
	noError(t, err)
	return containers
}

func withoutHelpers(containers map[string]podview.Container) map[string]podview.Container {
	for _, c := range containers {
		maps.DeleteFunc(c.Env, func(name, _ string) bool { return strings.HasPrefix(name, "LANYARD_") })
	}
	return containers
}

func asJSONText(value any) string {
	text, _ := json.Marshal(value) // Tests give it only strings, and maps and lists of them.
	return string(text)
}
