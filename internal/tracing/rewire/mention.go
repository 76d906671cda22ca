package rewire

import (
	"slices"
	"strings"

	"github.com/lanyard-dev/lanyard/internal/base/lazy"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/podspec"
	"github.com/lanyard-dev/lanyard/internal/tracing/trace"
)

// A file or a setting can name a Secret: a pod template within a ConfigMap does, and so does an operator's flag.
// Lanyard cannot point such a reader at another Secret, so the one that is named must keep its keys.

// A setting is text that an application reads, and the name under which it gets it.
type setting struct{ label, text string }

// noteMentions adds a link to each Secret and ConfigMap that has a traced value, and that some setting names.
func (x *dataIndex) noteMentions(objects []*manifest.Object) {
	traced := slices.DeleteFunc(slices.Clone(x.ordered), func(d *dataObject) bool { return !manifest.AnyLeaf(d.data, isValue) })
	if len(traced) == 0 {
		return
	}
	settings := settingsByWord(settingsOf(objects))
	namesakes := map[string]bool{}
	for _, o := range objects {
		namesakes[o.Name()] = namesakes[o.Name()] || o.Kind() != podspec.Secret
	}
	for _, d := range traced {
		// A name may also mean something else, such as a Service, or the application itself if it is one word.
		isUnambiguous := d.Kind == podspec.Secret && !namesakes[d.Name] && strings.ContainsAny(d.Name, "-.")
		firstWord := d.Name[:strings.IndexFunc(d.Name+" ", endsWord)]
		if slices.ContainsFunc(settings[firstWord], func(s setting) bool { return s.names(d.DataID, isUnambiguous) }) {
			d.links = append(d.links, podspec.Link{DataID: d.DataID, Via: podspec.ByName})
		}
	}
}

// settingsByWord spares each name a search of all settings. One that has a name has that name's first word.
func settingsByWord(settings []setting) map[string][]setting {
	byWord := map[string][]setting{}
	for _, s := range settings {
		for word := range strings.FieldsFuncSeq(s.text, endsWord) {
			if known := byWord[word]; len(known) == 0 || known[len(known)-1] != s {
				byWord[word] = append(known, s)
			}
		}
	}
	return byWord
}

func endsWord(c rune) bool { return c != '-' && (c < 'a' || c > 'z') && (c < '0' || c > '9') }

// settingsOf returns the data of Secrets and ConfigMaps, the variables and arguments of containers, and the texts of custom resources.
func settingsOf(objects []*manifest.Object) []setting {
	var settings []setting
	for _, o := range objects {
		pods := podspec.Pods(o)
		for _, pod := range pods {
			for _, container := range pod.Containers() {
				settings = append(settings, containerSettings(container)...)
			}
		}
		switch {
		case o.Is(podspec.Secret, podspec.ConfigMap):
			for key, value := range o.Data() {
				settings = append(settings, setting{label: key, text: fixedText(value)})
			}
		case strings.Contains(o.Group(), ".") && !strings.HasSuffix(o.Group(), ".k8s.io"):
			settings = append(settings, resourceSettings(o, pods)...)
		}
	}
	return settings
}

func containerSettings(container manifest.Map) []setting {
	var settings []setting
	for _, variable := range manifest.Maps(container, "env") {
		settings = append(settings, setting{label: manifest.Get[string](variable, "name"), text: fixedText(variable["value"])})
	}
	flag := ""
	for _, word := range slices.Concat(manifest.Get[[]any](container, "command"), manifest.Get[[]any](container, "args")) {
		text := fixedText(word)
		settings = append(settings, setting{label: flag, text: text})
		flag = ""
		if strings.HasPrefix(text, "-") && !strings.Contains(text, "=") {
			flag = text
		}
	}
	return settings
}

// resourceSettings leaves out the resource's pods, and the references that podspec.Links knows. Both can be rewired.
func resourceSettings(o *manifest.Object, pods []podspec.Pod) []setting {
	var known []manifest.Path
	for _, pod := range pods {
		for _, field := range []string{"containers", "initContainers", "volumes"} {
			known = append(known, pod.Path.Key(field))
		}
	}
	for _, link := range podspec.Links(o) {
		known = append(known, link.Path)
	}
	var settings []setting
	manifest.Rewrite(o.Content["spec"], manifest.Path{"spec"}, func(leaf any, path manifest.Path) any {
		if !slices.ContainsFunc(known, path.IsWithin) && !slices.Contains(path, "labels") && !slices.Contains(path, "matchLabels") {
			settings = append(settings, setting{label: path.FromEnd(0), text: fixedText(leaf)})
		}
		return leaf
	})
	return settings
}

// fixedText returns a leaf's text, with a space in the place of each traced value.
func fixedText(leaf any) string {
	value, isTraced := leaf.(*trace.Value)
	if !isTraced {
		return manifest.Get[string](leaf)
	}
	var pieces []string
	for _, segment := range value.Segments {
		pieces = append(pieces, segment.LiteralText())
	}
	return strings.Join(pieces, " ")
}

var (
	// continuesName matches what makes a name the start of a longer one, or of an address.
	continuesName = lazy.Regexp(`^(?:[\w-]|\.\w|:\d)`)
	// precedesOtherName matches what makes a name the end of a longer one, a URL's host, or a folder.
	precedesOtherName = lazy.Regexp(`(?:[\w.@-]|(?:^|[^\w)}])/(?:[\w.-]*/)*)$`)
	// collectionPath matches the API server's path of the Secrets or ConfigMaps in a namespace.
	collectionPath = lazy.Regexp(`/namespaces/[^/\s]+/(?:secrets|configmaps)/$`)
)

// names reports whether the setting has the object's name as a word of its own.
// Unless the name is unambiguous, the object's kind must be close by too.
func (s setting) names(id podspec.DataID, isUnambiguous bool) bool {
	const searched = 200
	for from := 0; id.Name != ""; {
		offset := strings.Index(s.text[from:], id.Name)
		if offset < 0 {
			break
		}
		start := from + offset
		from = start + len(id.Name)
		before := s.text[max(start-searched, 0):start]
		after := s.text[from:min(from+searched, len(s.text))]
		if continuesName().MatchString(after) || precedesOtherName().MatchString(before) && !collectionPath().MatchString(before) {
			continue
		}
		if isUnambiguous || s.saysKind(id.Kind, before, after) {
			return true
		}
	}
	return false
}

var (
	// nameEntry matches a line, up to its value, that leaves it to the lines around it to say what is named.
	nameEntry = lazy.Regexp(`(?i)^\s*(?:-\s*)?(?:"?name"?\s*[:=]\s*)?["']?$`)
	kindEntry = lazy.Regexp(`(?m)^\s*"?kind"?\s*:.*$`)
)

// saysKind looks for the kind in the name's own line. For an entry such as `name:`, it also looks in the lines that enclose it.
func (s setting) saysKind(kind, before, after string) bool {
	lines := strings.Split(before, "\n")
	own := len(lines) - 1
	context := lines[own]
	if own == 0 {
		context += " " + s.label
	}
	if nameEntry().MatchString(lines[own]) {
		const linesBefore, linesAfter = 2, 2
		following := strings.Split(after, "\n")
		context += strings.Join(lines[max(own-linesBefore, 0):own], " ")
		context += kindEntry().FindString(strings.Join(following[:min(1+linesAfter, len(following))], "\n"))
	}
	context = strings.NewReplacer("-", "", "_", "").Replace(strings.ToLower(context))
	return strings.Contains(context, strings.ToLower(kind))
}
