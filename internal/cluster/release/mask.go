package release

import (
	"fmt"
	"strings"

	"github.com/pmezard/go-difflib/difflib"

	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/podspec"
	"github.com/lanyard-dev/lanyard/internal/base/redact"
	"github.com/lanyard-dev/lanyard/internal/cluster/apply"
	"github.com/lanyard-dev/lanyard/internal/cluster/desired"
)

const (
	hiddenValue    = "(hidden)"
	hiddenOldValue = "(hidden: old value)"
	hiddenNewValue = "(hidden: new value)"
)

// maskData says which keys of a Secret change, and shows none of their values.
func maskData(before, after manifest.Map) {
	oldData, newData := manifest.Get[manifest.Map](before, "data"), manifest.Get[manifest.Map](after, "data")
	isSame := map[string]bool{}
	for key, value := range oldData {
		isSame[key] = newData[key] == value
	}
	mask := func(data manifest.Map, changed string) {
		for key := range data {
			data[key] = changed
			if isSame[key] {
				data[key] = hiddenValue
			}
		}
	}
	mask(oldData, hiddenOldValue)
	mask(newData, hiddenNewValue)
}

// maskReplaced hides live text whose place a Secret takes: it is a credential that Helm or a person has pasted in.
func maskReplaced(c apply.Change, before, after manifest.Map, redactor *redact.Redactor) {
	oldData := manifest.Get[manifest.Map](before, "data")
	for key, value := range oldData {
		if c.Adopted && value != nil && manifest.Get[any](after, "data", key) == nil {
			oldData[key] = hiddenOldValue
		}
	}
	// The variables that Lanyard adds to a container have this in their names.
	const helperVariable = "LANYARD_"
	fromSecret := map[desired.Destination]bool{}
	for _, pod := range podspec.Pods(c.Manifest()) {
		for at, text := range desired.Literals(pod) {
			fromSecret[at] = strings.Contains(text, helperVariable)
		}
		for _, read := range desired.Reads(pod) {
			fromSecret[desired.DestinationOf(read)] = true
		}
	}
	for _, pod := range podspec.Pods(&manifest.Object{Content: c.Live.Object}) {
		for at, text := range desired.Literals(pod) {
			if fromSecret[at] && !strings.Contains(text, helperVariable) {
				redactor.AddText(text)
			}
		}
	}
}

// unified returns the hunks of a diff of two objects as YAML. It redacts the objects in place.
func unified(before, after manifest.Map, redactor *redact.Redactor) string {
	diff := difflib.UnifiedDiff{A: redactedLines(before, redactor), B: redactedLines(after, redactor), Context: 3}
	text, _ := difflib.GetUnifiedDiffString(diff) // Writing to a string does not fail.
	return text
}

func redactedLines(content manifest.Map, redactor *redact.Redactor) []string {
	if content == nil {
		return nil
	}
	// It is redacted before it is written as YAML, which may fold or escape a value.
	manifest.Rewrite(content, nil, func(leaf any, _ manifest.Path) any {
		if text, isText := leaf.(string); isText {
			return redactor.Text(text)
		}
		return leaf
	})
	text, err := manifest.Marshal(content)
	if err != nil {
		return []string{fmt.Sprintln(err)}
	}
	return difflib.SplitLines(strings.TrimSuffix(string(text), "\n"))
}
