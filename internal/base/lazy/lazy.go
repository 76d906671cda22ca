// Package lazy compiles a regular expression when it is first used.
// Lanyard has well over a hundred, and a command that compiled them all would spend a fifth of its start on that.
package lazy

import (
	"regexp"
	"sync"
	"testing"
)

// Regexp is regexp.MustCompile for a variable of a package. A test binary compiles it at once, so that no mistake goes unseen.
func Regexp(expression string) func() *regexp.Regexp {
	compiled := sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
	if testing.Testing() {
		compiled()
	}
	return compiled
}
