package bind

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/input/yamldoc"
)

func isSourceKey(key string) bool {
	return key == string(config.SourceCertificate) ||
		slices.Contains((&config.Field{Type: config.TypeSecret}).AllowedSources(), config.SourceKind(key))
}

func joinKinds(kinds []config.SourceKind) string {
	return strings.Join(kindNames(kinds), ", ")
}

func kindNames(kinds []config.SourceKind) []string {
	list := make([]string, len(kinds))
	for i, kind := range kinds {
		list[i] = string(kind)
	}
	return list
}

// sourceOf finds the one source in a credential's setting, and returns its kind and body.
// The kind is empty where it has recorded a problem.
func sourceOf(f *config.Field, n *config.Node, path string, problems *problem.List) (config.SourceKind, *config.Node) {
	decoder := &yamldoc.Decoder{Problems: problems, Discreet: true}
	sources, unknown := sourcesIn(f, n)
	for _, entry := range unknown {
		decoder.Unknown(entry, path, append(kindNames(f.AllowedSources()), f.PartNames()...))
	}
	switch {
	case n.Kind() == yamldoc.List:
		problems.Add(n.At(), path, "expected a source, found a list", "if this is a value that starts with [, quote it")
	case len(sources) > 1:
		problems.Add(sources[1].At, path, fmt.Sprintf("has two sources, %s and %s", sources[0].Key, sources[1].Key), "keep exactly one")
	case len(unknown) > 0:
	case len(sources) == 0:
		problems.Add(n.At(), path, "has no source", requiredRemedy(f))
	case !slices.Contains(f.AllowedSources(), config.SourceKind(sources[0].Key)):
		problems.Add(sources[0].At, path, "does not take the source "+sources[0].Key, requiredRemedy(f))
	default:
		return config.SourceKind(sources[0].Key), sources[0].Value
	}
	return "", nil
}

// sourcesIn counts a bare scalar, or bare parts, as the source `value`.
func sourcesIn(f *config.Field, n *config.Node) (sources, unknown []yamldoc.Entry) {
	var bare []yamldoc.Entry
	for _, entry := range n.Entries() {
		switch {
		case isSourceKey(entry.Key):
			sources = append(sources, entry)
		case entry.Key == "username" && f.Type == config.TypeBasicAuth:
		case slices.Contains(f.PartNames(), entry.Key):
			bare = append(bare, entry)
		default:
			unknown = append(unknown, entry)
		}
	}
	if len(bare) > 0 {
		sources = append(sources, yamldoc.Entry{Key: string(config.SourceValue), At: bare[0].At, Value: yamldoc.FromEntries(bare, n.At())})
	}
	if n.Kind() == yamldoc.Scalar {
		sources = append(sources, yamldoc.Entry{Key: string(config.SourceValue), At: n.At(), Value: n})
	}
	return sources, unknown
}

// withUsername puts an operator's lone username beside the source of the field's default.
func withUsername(fallback, given *config.Node) *config.Node {
	others := slices.DeleteFunc(slices.Clone(fallback.Entries()), func(e yamldoc.Entry) bool { return e.Key == "username" })
	return yamldoc.FromEntries(append(others, given.Entries()...), given.At())
}

// A sourceReader fills in a Credential from its setting.
type sourceReader struct {
	*binder
	*Credential
	// body is the value of the source's key.
	body   *config.Node
	faults problem.List
}

func (r *sourceReader) read(n *config.Node) {
	if r.Field.Type == config.TypeBasicAuth {
		(&yamldoc.Decoder{Problems: &r.faults}).Decode(n.Get("username"), r.Path+".username", &r.Username)
	}
	if r.body = n.Get(storedKey); r.body != nil && r.Sources[r.Path] != "" {
		r.stored()
		return
	}
	r.Kind, r.body = sourceOf(r.Field, n, r.Path, &r.faults)
	switch r.Kind {
	case config.SourceValue, config.SourceFromEnv, config.SourceFromFile:
		r.inline()
	case config.SourceSecretRef:
		r.secretRef()
	case config.SourceGenerate:
		r.generate()
	case config.SourceExternalSecret:
		r.externalSecret()
	case config.SourceCertificate:
		r.certificate()
	case config.SourceStoreRef:
		r.storeRef()
	case config.SourceServiceAccountRef:
		r.serviceAccountRef()
	case config.SourceWorkloadIdentity:
		r.workloadIdentity()
	}
}

// decode fills a source's struct from the body, and reports whether that went well.
func (r *sourceReader) decode(into any) bool {
	before := len(r.faults)
	(&yamldoc.Decoder{Problems: &r.faults}).Decode(r.body, r.Path+"."+string(r.Kind), into)
	return len(r.faults) == before
}

// fault records a problem with the body, or with the value at a dotted path within it.
func (r *sourceReader) fault(path, message, remedy string) {
	field := r.Path + "." + string(r.Kind)
	if path != "" {
		field += "." + path
	}
	r.faults.Add(r.body.At(strings.Split(path, ".")...), field, message, remedy)
}

func (r *sourceReader) require(path, value string) bool {
	if value == "" {
		r.fault(path, "is required", "add it")
	}
	return value != ""
}

func (r *sourceReader) choice(path, value string, choices ...string) {
	if value != "" && !slices.Contains(choices, value) {
		r.fault(path, fmt.Sprintf("%q is not one of the choices", value), problem.Suggest(value, choices))
	}
}

// neededParts returns the parts that the source must supply, given those that it names.
func (r *sourceReader) neededParts(named []string) []string {
	switch r.Field.Type {
	case config.TypeTLS:
		if !slices.Contains(named, "ca") {
			return []string{"cert", "key"}
		}
	case config.TypeBasicAuth:
		if r.Username != "" {
			return []string{"password"}
		}
	case config.TypeRegistry:
		if len(named) == 0 || slices.Contains(named, "dockerconfigjson") {
			return []string{"dockerconfigjson"}
		}
		return []string{"server", "username", "password"}
	}
	return partsOf(r.Field)
}

// checkParts refuses names, in the map at path, that are not among the needed parts.
func (r *sourceReader) checkParts(path string, named, needed []string) {
	for _, name := range named {
		switch {
		case slices.Contains(needed, name):
		case needed[0] == wholeValue:
			r.fault(path, "this credential is one value, and has no parts", "give it one value or one key; if the value starts with {, quote it")
		case slices.Contains(r.Field.PartNames(), name):
			r.fault(yamldoc.Join(path, name), "this part is given twice, or in two forms", "remove one")
		default:
			r.fault(path, "names a part that this credential does not have", problem.Suggest(name, needed))
		}
	}
}

func (r *sourceReader) useDefaultKeys(parts []string) {
	r.Keys = map[string]string{}
	for _, part := range parts {
		r.Keys[part] = DefaultKey(r.Field, part)
	}
}
