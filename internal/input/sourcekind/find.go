package sourcekind

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/input/yamldoc"
)

// Find finds the one source in a credential's setting, and returns its kind and the value under its key.
// The kind is empty where Find has added a problem.
func Find(f *config.Field, setting *config.Node, path string, problems *problem.List) (config.SourceKind, *config.Node) {
	decoder := &yamldoc.Decoder{Problems: problems, Discreet: true}
	sources, unknown := sourcesIn(f, setting)
	for _, entry := range unknown {
		decoder.Unknown(entry, path, append(allowedNames(f), f.PartNames()...))
	}
	switch {
	case setting.Kind() == yamldoc.List:
		problems.Add(setting.At(), path, "expected a source, found a list", "if this is a value that starts with [, quote it")
	case len(sources) > 1:
		problems.Add(sources[1].At, path, fmt.Sprintf("has two sources, %s and %s", sources[0].Key, sources[1].Key), "keep exactly one")
	case len(unknown) > 0:
		// The decoder has reported them.
	case len(sources) == 0:
		problems.Add(setting.At(), path, "has no source", Suggest(f))
	case !slices.Contains(f.AllowedSources(), config.SourceKind(sources[0].Key)):
		problems.Add(sources[0].At, path, "does not take the source "+sources[0].Key, Suggest(f))
	default:
		return config.SourceKind(sources[0].Key), sources[0].Value
	}
	return "", nil
}

// Suggest returns the remedy for a credential that lacks a source which it can take.
func Suggest(f *config.Field) string {
	return "give it one of these sources: " + strings.Join(allowedNames(f), ", ")
}

func allowedNames(f *config.Field) []string {
	var allowed []string
	for _, name := range f.AllowedSources() {
		allowed = append(allowed, string(name))
	}
	return allowed
}

// sourcesIn counts a bare scalar, or bare parts, as the source `value`.
func sourcesIn(f *config.Field, setting *config.Node) (sources, unknown []yamldoc.Entry) {
	var bare []yamldoc.Entry
	for _, entry := range setting.Entries() {
		switch {
		case Exists(entry.Key):
			sources = append(sources, entry)
		case entry.Key == "username" && f.Type == config.TypeBasicAuth:
			// A literal username may stand beside any source.
		case slices.Contains(f.PartNames(), entry.Key):
			bare = append(bare, entry)
		default:
			unknown = append(unknown, entry)
		}
	}
	if len(bare) > 0 {
		parts := yamldoc.FromEntries(bare, setting.At())
		sources = append(sources, yamldoc.Entry{Key: string(config.SourceValue), At: bare[0].At, Value: parts})
	}
	if setting.Kind() == yamldoc.Scalar {
		sources = append(sources, yamldoc.Entry{Key: string(config.SourceValue), At: setting.At(), Value: setting})
	}
	return sources, unknown
}
