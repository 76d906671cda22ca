package manifest

import (
	"slices"
	"strings"
)

// APIsDefinedBy returns the APIs that the CRDs among the objects add to those that are served.
// Each is listed as Helm does: as group/version, and as group/version/Kind.
func APIsDefinedBy(objects []*Object, served []string) []string {
	var apis []string
	for _, o := range objects {
		if !o.IsCRD() {
			continue
		}
		group, kind := Get[string](o.Content, "spec", "group"), Get[string](o.Content, "spec", "names", "kind")
		for _, version := range o.servedVersions() {
			apis = append(apis, group+"/"+version, group+"/"+version+"/"+kind)
		}
	}
	slices.Sort(apis)
	return slices.DeleteFunc(slices.Compact(apis), func(api string) bool { return slices.Contains(served, api) })
}

// servedVersions returns those of a CRD. It parses no schema, as that would take longer than most renders.
func (o *Object) servedVersions() []string {
	content := o.Content
	if o.verbatim != "" {
		content, _ = parseMap(withoutDeepLines(o.verbatim)) // A fault shows once the CRD is parsed in full.
	}
	var versions []string
	for _, version := range Maps(content, "spec", "versions") {
		if version["served"] == true {
			versions = append(versions, Get[string](version, "name"))
		}
	}
	return versions
}

// withoutDeepLines cuts a CRD down to its list of versions, each with only its own keys.
func withoutDeepLines(crd string) string {
	_, rest, _ := strings.Cut(crd, "\n  versions:\n")
	list := rest[:len(rest)-len(afterVersions(rest))]
	kept := []string{"spec:\n  versions:\n"}
	keyIndent := -1
	for line := range strings.Lines(list) {
		text := strings.TrimLeft(line, " -")
		if strings.TrimSpace(text) == "" || text[0] == '#' {
			continue
		}
		indent := len(line) - len(text)
		if keyIndent < 0 {
			keyIndent = indent
		}
		isWanted := strings.HasPrefix(text, "name:") || strings.HasPrefix(text, "served:") || text[0] == '{'
		switch {
		case indent != keyIndent:
		case isWanted:
			kept = append(kept, line)
		case strings.Contains(line[:indent], "-"):
			kept = append(kept, line[:indent]+"other:\n")
		}
	}
	return strings.Join(kept, "")
}
