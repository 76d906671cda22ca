package yamldoc

import (
	"fmt"
	"strings"

	"github.com/lanyard-dev/lanyard/internal/base/limit"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
)

func tooManyAliases(at problem.Position) problem.Problem {
	return problem.WithKind(problem.Problem{
		Position: at,
		Message:  fmt.Sprintf("aliases expand to more than %d values, or %d MiB", maxAliasNodes, maxAliasBytes>>20),
		Remedy:   "use fewer aliases within aliases",
	}, limit.ErrExceeded)
}

// CheckAliases refuses a file whose aliases expand past this package's limits. It is for a file that
// another parser will read, and leaves every other fault for that parser to report.
func CheckAliases(file string, data []byte) error {
	if !mayHaveAlias(string(data)) {
		return nil
	}
	if _, err := ParseAll(file, data); problem.Is(err, limit.ErrExceeded) {
		return err
	}
	return nil
}

// mayHaveAlias looks for one name after both & and *.
func mayHaveAlias(text string) bool {
	if !strings.Contains(text, "&") {
		return false
	}
	anchors := map[string]bool{}
	for _, rest := range strings.Split(text, "&")[1:] {
		anchors[anchorName(rest)] = true
	}
	for _, rest := range strings.Split(text, "*")[1:] {
		if name := anchorName(rest); name != "" && anchors[name] {
			return true
		}
	}
	return false
}

func anchorName(text string) string {
	rest := strings.TrimLeft(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-")
	return text[:len(text)-len(rest)]
}
