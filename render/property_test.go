package render_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/lanyard-dev/lanyard/internal/testing/short"
	"github.com/lanyard-dev/lanyard/internal/tracing/marker"
)

const mixedFields = `
token: {type: secret}
login: {type: basicAuth}
tls: {type: tls, dnsNames: [example.com]}
pair: {type: secret, parts: [id, key]}
cloud: {type: secret}`

// cloudPod has the one credential that may be an account. Like real charts, it goes without when that is unset.
const cloudPod = `
---
{apiVersion: v1, kind: Pod, metadata: {name: cloud}, spec: {containers: [{name: main,
  env: [{{ with .Values.cloud }}{name: CLOUD, value: {{ toJson . }} }{{ end }}]}]}}`

// A mix is a random chart, with a random source and value for each credential.
type mix struct {
	project
	random *rand.Rand
	// given has each field's value by part; the one value of a secret is under "".
	given map[string]map[string]string
	// paths lead to each part in the chart's values.
	paths []string
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func newMix(seed uint64) *mix {
	m := &mix{random: rand.New(rand.NewPCG(seed, 0)), given: map[string]map[string]string{}}
	m.fields, m.outside = mixedFields, map[string]string{}
	m.addField("token", []string{""})
	m.addField("login", []string{"username", "password"})
	m.addField("tls", []string{"cert", "key"}, "certificate: {issuerRef: {name: issuer}}")
	m.addField("pair", []string{"id", "key"})
	var chart chartBuilder
	for i := range 1 + m.random.IntN(3) {
		chart.workload(pick(m.random, slices.Sorted(maps.Keys(workloadKinds()))...), fmt.Sprint("w", i), m.handovers(), m.handovers())
	}
	m.addField("cloud", []string{""}, "serviceAccountRef: {name: robot}", "workloadIdentity: {gcp: {}}")
	m.template = chart.template() + cloudPod
	return m
}

func (m *mix) handovers() []handover {
	handovers := make([]handover, m.random.IntN(5))
	for i := range handovers {
		handovers[i] = handover{pick(m.random, ways()...), pick(m.random, m.paths...), pick(m.random, "one", "two")}
	}
	return handovers
}

func (m *mix) addField(name string, parts []string, further ...string) {
	m.given[name] = map[string]string{}
	for _, part := range parts {
		value := m.punctuation() + canary + name + part + m.punctuation()
		m.given[name][part], m.outside[name+"_"+part] = value, value
		m.paths = append(m.paths, strings.TrimSuffix(name+"."+part, "."))
	}
	byPart := func(text func(part string) string) string {
		texts := map[string]string{}
		for _, part := range parts {
			texts[part] = text(part)
		}
		if parts[0] == "" {
			return asJSONText(texts[""])
		}
		return asJSONText(texts)
	}
	outside, keys := byPart(func(part string) string { return name + "_" + part }), "keys"
	if parts[0] == "" {
		keys = "key"
	}
	source := pick(m.random, append(further,
		"value: "+byPart(func(part string) string { return m.given[name][part] }), "fromEnv: "+outside, "fromFile: "+outside,
		"secretRef: {name: existing, "+keys+": "+outside+"}", "generate: {}", "externalSecret: {secretStoreRef: {name: store}, key: remote}")...)
	m.settings += name + ": {" + source + "}\n"
	m.values += name + ": ${{ config." + name + " }}\n"
}

func (m *mix) punctuation() (text string) {
	for range m.random.IntN(4) {
		text += pick(m.random, " ", "\n", "\t", `"`, "'", `\`, ": ", " #", ",", "{{ x }}", "$(UNSET)", "$x", "%", "@", "é", "0123", "yes")
	}
	return text
}

// others returns the Secrets that others write, and the values that a user would have pasted in.
func (m *mix) others(r rendering) (existing secrets, values map[string]any) {
	existing, values = secrets{"existing": m.outside}, map[string]any{}
	for name, parts := range m.given {
		c := r.credential("config." + name)
		if c.Source.IsAccount() {
			continue
		}
		if values[name] = parts; parts[""] != "" {
			values[name] = parts[""]
		}
		if !c.Source.IsInline() && c.Secret != "existing" {
			existing[c.Secret] = map[string]string{}
			for part, value := range parts {
				existing[c.Secret][c.Keys[part]] = value
			}
		}
	}
	return existing, values
}

func TestAnyMixOfSourcesGivesContainersWhatPastedValuesWould(t *testing.T) {
	for seed := range uint64(short.Seeds(300)) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			m := newMix(seed)
			defer func() {
				if t.Failed() {
					t.Logf("settings:\n%s\ntemplate:\n%s", m.settings, m.template)
				}
			}()
			r := m.render(t)
			existing, values := m.others(r)
			same(t, withoutHelpers(r.containers(existing)), pasted(t, m.template, values))
			same(t, r.Derived, nil)
			same(t, m.render(t).text(), r.text())
			holdsValuesOnlyInTheirOwnSecrets(t, r)
		})
	}
}

func holdsValuesOnlyInTheirOwnSecrets(t *testing.T, r rendering) {
	t.Helper()
	owners := map[string]string{}
	for _, c := range r.Credentials {
		if c.Source.IsInline() {
			owners["Secret/"+c.Secret] = strings.TrimPrefix(c.Field, "config.")
		}
	}
	for i, name := range r.names() {
		text := asJSONText(r.objects[i].Object)
		if secret, ok := strings.CutPrefix(name, "Secret/"); ok {
			text += asJSONText(r.secretData(secret))
		}
		if owner, ok := owners[name]; ok {
			text = strings.ReplaceAll(text, canary+owner, "")
		}
		if strings.Contains(text, canary) || marker.Appears(text) {
			t.Errorf("%s holds a marker or a value: %s", name, text)
		}
	}
}
