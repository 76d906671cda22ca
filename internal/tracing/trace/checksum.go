package trace

import (
	"slices"
	"strings"

	"github.com/lanyard-dev/lanyard/internal/base/lazy"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/podspec"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
	"github.com/lanyard-dev/lanyard/internal/tracing/marker"
)

// A checksum is there only to change, so any other digest can take its place. A hash that something reads must be the real one.

var (
	hexDigits = lazy.Regexp(`^[0-9a-f]+$`)
	// saysChecksum matches the keys that leave no doubt. mayBeChecksum matches more.
	saysChecksum  = lazy.Regexp(`(?i)checksum|(config|template|revision).?(hash|digest|sha)`)
	mayBeChecksum = lazy.Regexp(`(?i)checksum|hash|digest`)
	saysRestart   = lazy.Regexp(`(?i)restart|roll|reload|redeploy|secrets?.?(hash|digest|sha)`)
	saysLogin     = lazy.Regexp(`(?i)(password|token)([-_.]?(hash|digest|sha\d*))?$`)
)

// isChecksum is asked of a leaf that differs between the first two renders. first is empty if it is no text.
func (t *tracer) isChecksum(first string, second any, at place) bool {
	if !looksLikeChecksum(first, manifest.Get[string](second), at.path) || isReadByPod(at) {
		return false
	}
	key := at.path.FromEnd(0)
	pieces := t.Tables[marker.First].Pieces(first)
	isHashOfCredential := len(pieces) > 1
	switch {
	case slices.ContainsFunc(pieces, func(piece marker.Piece) bool { return !piece.IsLiteral() && !isHash(piece.Encoding) }):
		return false
	case saysChecksum().MatchString(key):
		return true
	case isHashOfCredential:
		// It is of just a credential and perhaps a salt, which is what a reader would check a login against.
		return isOfPod(at.path) && saysRestart().MatchString(key)
	case canCauseRestart(at) && (saysRestart().MatchString(key) || isDigest(key, first)):
		return true
	}
	// Anything else that follows a credential is for a controller to read.
	return !t.hidesCredential(second, at)
}

// canCauseRestart is false of a Service or an Ingress: nothing restarts when those change.
func canCauseRestart(at place) bool {
	return isOfPod(at.path) || len(podspec.Pods(at.object)) > 0 || at.object.Is(podspec.Secret, podspec.ConfigMap)
}

// isDigest takes a few hex digits for a digest only if their key says so.
func isDigest(key, text string) bool {
	const shortestWhole = 40
	return hexDigits().MatchString(text) && !saysLogin().MatchString(key) && (len(text) >= shortestWhole || mayBeChecksum().MatchString(key))
}

func isHash(encoding recipe.Encoding) bool {
	return encoding == recipe.SHA1 || encoding == recipe.SHA256 || encoding == recipe.SHA512
}

// looksLikeChecksum goes by the place and the characters alone.
func looksLikeChecksum(first, second string, path manifest.Path) bool {
	isHex := hexDigits().MatchString(first) && hexDigits().MatchString(second)
	isNamedSo := mayBeChecksum().MatchString(path.FromEnd(0))
	switch path.FromEnd(1) {
	case "labels":
		return isNamedSo && isHex
	case "annotations", "podAnnotations":
		// A time or a random word in a pod's annotations is there to restart the pod.
		return isHex || isNamedSo || isOfPod(path)
	}
	return false
}

// isOfPod reports whether a label or an annotation is one that pods get.
func isOfPod(path manifest.Path) bool {
	return slices.ContainsFunc(path[:len(path)-1], func(step string) bool {
		return step == "template" || strings.HasPrefix(step, "pod")
	})
}

// isReadByPod reports whether a container of the object is given the label or the annotation, by the downward API.
func isReadByPod(at place) bool {
	fieldPath := "metadata." + at.path.FromEnd(1) + "['" + at.path.FromEnd(0) + "']"
	return manifest.AnyLeaf(at.object.Content, func(leaf any) bool { return leaf == any(fieldPath) })
}
