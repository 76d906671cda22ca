package render

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/podspec"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
	"github.com/lanyard-dev/lanyard/internal/tracing/marker"
	"github.com/lanyard-dev/lanyard/internal/tracing/trace"
)

// A suspect is a chart value that is named like a credential and is plain text.
type suspect struct{ path, value string }

var (
	credentialName = regexp.MustCompile(`(?i)(password|passwd|passphrase|(^|[-_.])pass|(?-i:Pass)|secret|token|(secret|access|api|private|encryption)[-_.]?key)$`)
	referenceName  = regexp.MustCompile(`(?i)existing|secretKeys|secretRef|KeyRef|(pull|tls|cert|from|create|use|use_?existing)_?secret$`)
	notAValue      = regexp.MustCompile(`(?i)^(true|false|yes|off|none|null|/.*|.*\{\{.*|\$.*|.*\s.*)$`)
)

func looksLikeCredential(name, value string) bool {
	return len(value) >= 3 && credentialName.MatchString(name) && !referenceName.MatchString(name) && !notAValue.MatchString(value)
}

func suspectsIn(values map[string]any, table *marker.Table) []suspect {
	var suspects []suspect
	manifest.Walk(values, nil, func(m manifest.Map, path manifest.Path) bool {
		for key, value := range m {
			if text, _ := value.(string); len(text) >= 3 && mayNameCredential(key) && looksLikeCredential(path.Key(key).String(), text) && !table.Holds(text) {
				suspects = append(suspects, suspect{path.Key(key).String(), text})
			}
		}
		return true
	})
	slices.SortFunc(suspects, func(a, b suspect) int { return strings.Compare(a.path, b.path) })
	return suspects
}

// mayNameCredential spares most of a chart's thousands of values the regular expressions.
func mayNameCredential(key string) bool {
	return key != "" && strings.ContainsRune("dDeEsStTnNyY", rune(key[len(key)-1]))
}

// warnOfUnbound warns of credentials that are in the output as plain text: a chart's defaults, mostly.
func (c *renderedComponent) warnOfUnbound(suspects []suspect) problem.List {
	var warnings problem.List
	const remedy = "everyone who has the chart or the config knows it: declare a credential field, and pass it as this value"
	texts, labels := deliveredTexts(c.objects)
	warned := map[string]bool{}
	for _, s := range suspects {
		if i := slices.IndexFunc(texts, func(t deliveredText) bool { return t.holds(s.value) }); i >= 0 && !labels[s.value] {
			warned[s.value] = true
			warnings.Add(c.At(), c.field(""), fmt.Sprintf("the chart value %s looks like a credential, is bound to no field, and reaches %s", s.path, texts[i].where), remedy)
		}
	}
	for _, t := range texts {
		if t.secretKey != "" && !warned[t.text] && !labels[t.text] && looksLikeCredential(t.secretKey, t.text) {
			warnings.Add(c.At(), c.field(""), fmt.Sprintf("%s looks like a credential, and is bound to no field", t.where), remedy)
		}
	}
	return warnings
}

// A deliveredText is plain text in a Secret, a ConfigMap or a variable.
type deliveredText struct{ where, text, secretKey string }

func (t deliveredText) holds(value string) bool {
	// A short word such as "admin" turns up in files for other reasons.
	return t.text == value || len(value) >= 8 && strings.Contains(t.text, value)
}

// deliveredTexts also returns the names of Secrets and of their keys, which values named "secret" often hold.
func deliveredTexts(objects []*manifest.Object) (texts []deliveredText, labels map[string]bool) {
	labels = map[string]bool{}
	for _, o := range objects {
		if o.Is(podspec.Secret, podspec.ConfigMap) {
			labels[o.Name()] = true
			data := o.Data()
			for _, key := range manifest.SortedKeys(data) {
				t := deliveredText{where: fmt.Sprintf("key %s of %s", key, o), text: plainText(data[key])}
				if _, whole := data[key].(string); whole && o.Is(podspec.Secret) {
					t.secretKey = key
				}
				labels[key], texts = true, append(texts, t)
			}
		}
		for _, pod := range podspec.Pods(o) {
			for _, container := range pod.Containers() {
				for _, entry := range manifest.Maps(container, "env") {
					texts = append(texts, deliveredText{where: fmt.Sprintf("variable %v of %s", entry["name"], o), text: plainText(entry["value"])})
				}
			}
		}
	}
	return texts, labels
}

func plainText(leaf any) string {
	value, traced := leaf.(*trace.Value)
	if !traced {
		return manifest.Get[string](leaf)
	}
	var text strings.Builder
	for _, s := range recipe.Merge(value.Segments) {
		text.WriteString(s.LiteralText() + "\x00")
	}
	return text.String()
}
