package imagescan

import (
	"slices"
	"strings"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
)

// A visitor is given strings of an object, and returns what takes their place.
type visitor func(value string, path manifest.Path) string

// visit calls field for each string of an object that is an image's name, and text for each string that may mention an image.
func visit(o *manifest.Object, declared []config.ImagePath, field, text visitor) {
	if o.IsCRD() {
		return
	}
	var patterns [][]string
	for _, path := range declared {
		if path.Kind == o.Kind() {
			patterns = append(patterns, stepsOf(path.Path))
		}
	}
	manifest.Rewrite(o.Content, nil, func(leaf any, path manifest.Path) any {
		value, _ := leaf.(string)
		switch {
		case value == "":
		case isPodImage(path) || slices.ContainsFunc(patterns, func(pattern []string) bool { return matches(pattern, path) }):
			return field(value, path)
		case isText(o, path):
			return text(value, path)
		}
		return leaf
	})
}

// isPodImage goes by the path's end, so that it serves the pod templates of custom resources too.
func isPodImage(path manifest.Path) bool {
	if path.FromEnd(0) == "reference" {
		return path.FromEnd(1) == "image" && path.FromEnd(3) == "volumes"
	}
	return path.FromEnd(0) == "image" && isItem(path.FromEnd(1)) &&
		slices.Contains([]string{"containers", "initContainers", "ephemeralContainers"}, path.FromEnd(2))
}

// isText reports whether the string at a path may mention an image: it is a file, an argument, a variable, or is named after images.
func isText(o *manifest.Object, path manifest.Path) bool {
	if o.Is("ConfigMap", "Secret") {
		return path[0] == "data"
	}
	return path.FromEnd(1) == "args" || path.FromEnd(1) == "command" ||
		path.FromEnd(0) == "value" && path.FromEnd(2) == "env" ||
		path[0] != "metadata" && (mentionsImage(path.FromEnd(0)) || path.FromEnd(0) == "repository")
}

func mentionsImage(text string) bool { return strings.Contains(strings.ToLower(text), "image") }

func isItem(step string) bool { return strings.HasPrefix(step, "[") }

// stepsOf splits a pattern of images.paths into keys. It drops what is in brackets, as a list always stands for all its items.
func stepsOf(pattern string) []string {
	var steps []string
	for step := range strings.SplitSeq(strings.TrimPrefix(pattern, "$"), ".") {
		if key, _, _ := strings.Cut(step, "["); key != "" {
			steps = append(steps, key)
		}
	}
	return steps
}

func matches(pattern []string, path manifest.Path) bool {
	if len(path) == 0 {
		return len(pattern) == 0
	}
	if isItem(path[0]) && matches(pattern, path[1:]) {
		return true
	}
	return len(pattern) > 0 && (pattern[0] == "*" || pattern[0] == path[0]) && matches(pattern[1:], path[1:])
}
