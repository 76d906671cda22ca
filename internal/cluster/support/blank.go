package support

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/lanyard-dev/lanyard/internal/base/exposure"
	"github.com/lanyard-dev/lanyard/internal/base/guess"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/base/redact"
	"github.com/lanyard-dev/lanyard/internal/cluster/release"
)

// name blanks the installation's credentials in the name of an object or a file.
func (v *values) name(text string) string { return v.credentials.Text(text) }

// text blanks every known value, and then whatever else has the look of a credential.
func (v *values) text(text string) string {
	var blanked strings.Builder
	for line := range strings.Lines(redact.WithAll(text, &v.credentials, &v.others)) {
		done := 0
		for _, part := range likelyCredentials(line) {
			if part.Start >= done {
				blanked.WriteString(line[done:part.Start] + redact.Placeholder)
			}
			done = max(done, part.End)
		}
		blanked.WriteString(line[done:])
	}
	return blanked.String()
}

// likelyCredentials finds the login of a URL, and the value of a setting such as password=…, in the order of their starts.
func likelyCredentials(text string) []guess.Part {
	if !guess.MayName(text) && !strings.Contains(text, "://") {
		return nil
	}
	parts := slices.DeleteFunc(guess.Parts(text), func(part guess.Part) bool {
		value := text[part.Start:part.End]
		look := guess.OfValue(value)
		isLikely := look == guess.Unmistakable || part.Naming == guess.Certain && look >= guess.Ordinary
		// Lanyard's own messages read "config.password: is required".
		isSentence := slices.Contains([]string{"is", "has", "must", "cannot"}, value)
		return !isLikely || isSentence || strings.Contains(value, strings.Trim(redact.Placeholder, "[]"))
	})
	slices.SortFunc(parts, func(a, b guess.Part) int { return a.Start - b.Start })
	return parts
}

// asTree returns a copy of a value as decoded JSON.
func asTree(value any) (tree any) {
	text, _ := json.Marshal(value) // Each value is a report, or has been decoded from JSON.
	decoder := json.NewDecoder(strings.NewReader(string(text)))
	decoder.UseNumber()
	_ = decoder.Decode(&tree)
	return tree
}

// A blanker returns a text of a tree without what it must not show. key is the one that leads to the text, and parent has it.
type blanker func(text, key string, parent manifest.Map) string

// rewrite blanks each text of a tree before that is encoded, since an encoding could hide a value from the redactor.
func (v *values) rewrite(node any, key string, parent manifest.Map, blank blanker) any {
	switch node := node.(type) {
	case manifest.Map:
		blanked := manifest.Map{}
		for inner, value := range node {
			blanked[v.name(inner)] = v.rewrite(value, inner, node, blank)
		}
		return blanked
	case []any:
		blanked := make([]any, len(node))
		for i, item := range node {
			blanked[i] = v.rewrite(item, key, parent, blank)
		}
		return blanked
	case string:
		// A reader could not parse a time with a gap in it.
		if _, err := time.Parse(time.RFC3339, node); err == nil {
			return v.name(node)
		}
		return blank(node, key, parent)
	}
	return node
}

// isStructural is true of the keys by which a reader finds its way among objects.
func isStructural(key string) bool {
	return slices.Contains([]string{
		"apiVersion", "kind", "name", "generateName", "namespace", "uid", "resourceVersion", "nodeName", "image", "imageID",
		"type", "status", "phase", "secretName", "secret", "key", "object", "field", "pod", "container", "cpu", "memory", "storage",
	}, key)
}

// references is for a report that has only names.
func (v *values) references(report any) any {
	return v.rewrite(asTree(report), "", nil, func(text, _ string, _ manifest.Map) string { return v.name(text) })
}

// report is for one of Lanyard's own reports, which may quote the cluster.
func (v *values) report(report any) any {
	return v.rewrite(asTree(report), "", nil, func(text, key string, _ manifest.Map) string {
		if isStructural(key) {
			return v.name(text)
		}
		return v.text(text)
	})
}

// settings is for what people have written. They may have put a password where Lanyard knows of none.
func (v *values) settings(tree any) any {
	return v.rewrite(tree, "", nil, func(text, key string, parent manifest.Map) string {
		name := key
		if key == "value" {
			name = manifest.Get[string](parent, "name")
		}
		switch look := guess.OfValue(text); {
		case look == guess.Unmistakable, look > guess.Published && guess.OfName(name) == guess.Certain:
			return redact.Placeholder
		case isStructural(key) && isPlainName(text) && !mayBeCredential(key, parent):
			return v.name(text)
		}
		return v.text(text)
	})
}

// mayBeCredential is true of a secret or a key that is no part of a reference, which has a name beside it.
func mayBeCredential(key string, parent manifest.Map) bool {
	return (key == "secret" || key == "key") && parent["name"] == nil && parent["operator"] == nil && parent["path"] == nil
}

// isPlainName keeps a ConfigMap's file, or a setting, from passing for a name because of its key.
func isPlainName(text string) bool {
	return !strings.ContainsAny(text, " \n=") && !strings.Contains(text, "://")
}

// object returns a live object as the archive may hold it. It changes the one that it is given.
func (v *values) object(o *unstructured.Unstructured) any {
	o.SetManagedFields(nil)
	content := release.MaskExposed(o.Object, exposure.Of(o.Object))
	if len(o.GetOwnerReferences()) > 0 {
		content = release.MaskExposed(content, v.exposed)
	}
	manifest.Walk(content, nil, func(m manifest.Map, _ manifest.Path) bool {
		// The first repeats the object, with any value that it once had. The others let a reader test guesses.
		for _, annotation := range []string{corev1.LastAppliedConfigAnnotation, names.StampAnnotation, names.FingerprintsAnnotation} {
			delete(m, annotation)
		}
		return true
	})

	switch o.GetKind() {
	case "ConfigMap":
		delete(content, "binaryData")
		for key, text := range manifest.Get[manifest.Map](content, "data") {
			manifest.Get[manifest.Map](content, "data")[key] = v.text(manifest.Get[string](text))
		}
	case "Pod":
		if v.whyUnknown(o.GetNamespace(), o.GetName()) != "" {
			withholdOutput(content)
		}
	case "Event":
		if v.mayQuoteUnknown(o.GetNamespace(), content) {
			content["message"] = withheld
		}
	}
	return v.settings(content)
}

const withheld = "[withheld]"

// mayQuoteUnknown is true of an event that may hold a value which no Secret has. A rotation replaces the pods, and their events stay.
func (v *values) mayQuoteUnknown(namespace string, event manifest.Map) bool {
	if quotesNoOutput(manifest.Get[string](event, "reason")) || failureToStart.MatchString(manifest.Get[string](event, "message")) {
		return false
	}
	involved := manifest.Get[manifest.Map](event, "involvedObject")
	isOfEarlierValues := involved["kind"] == "Pod" && !v.unchanged[manifest.Get[string](involved, "uid")]
	return isOfEarlierValues || v.whyUnknown(namespace, manifest.Get[string](involved, "name")) != ""
}

// failureToStart matches the kubelet's messages about a missing image, Secret or ConfigMap. Their reason, Failed, has others too.
var failureToStart = regexp.MustCompile(`^(Failed to pull image "|Error: (ErrImagePull$|ImagePullBackOff$|secret "|configmap "|couldn't find key ))`)

// withholdOutput takes out a pod's termination messages, which its containers write.
func withholdOutput(pod manifest.Map) {
	manifest.Walk(pod["status"], nil, func(m manifest.Map, path manifest.Path) bool {
		mayQuote := path.FromEnd(0) == "terminated" || path.FromEnd(0) == "waiting" && !quotesNoOutput(manifest.Get[string](m, "reason"))
		if mayQuote && m["message"] != nil {
			m["message"] = withheld
		}
		return true
	})
}

// quotesNoOutput is true of the reasons whose messages Kubernetes makes of names alone.
func quotesNoOutput(reason string) bool {
	return slices.Contains([]string{
		"Scheduled", "FailedScheduling", "Pulling", "Pulled", "Created", "Started", "Killing", "BackOff", "FailedMount",
		"ScalingReplicaSet", "SuccessfulCreate", "SuccessfulDelete", "Completed", "BackoffLimitExceeded", "DeadlineExceeded",
		"CrashLoopBackOff", "ImagePullBackOff", "ErrImagePull", "CreateContainerConfigError",
	}, reason)
}
