package gitops

import (
	"fmt"

	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
)

// isPullCopy is true of the copy of a pull Secret in another namespace. It is rendered with no login, and a sync fills it.
func isPullCopy(o *manifest.Object) bool {
	return o.Component == "" && o.Strings("labels")[names.RoleLabel] == string(names.PullCopy)
}

// warnOfPullCopies is for a tool that no annotation can keep from writing the empty copy again.
func warnOfPullCopies(objects []*manifest.Object, occasion, remedy string) (warnings problem.List) {
	for _, o := range objects {
		if isPullCopy(o) {
			warnings.Add(problem.Position{}, "copyPullSecretsTo",
				fmt.Sprintf("%s empties %s in namespace %s, until the agent fills it again", occasion, o, o.Namespace()), remedy)
		}
	}
	return warnings
}
