package upgradepath

import (
	"slices"

	"github.com/Masterminds/semver/v3"
)

// A Step is a version that can be had, with its upgrade.from.
type Step struct{ Version, From string }

// Routes returns, for each version that can be reached from the installed one, the versions to install, ending with itself.
// A route has the fewest pre-releases as stops, then the fewest stops, and then the latest ones.
func Routes(installed string, available []Step) map[string][]string {
	steps := slices.DeleteFunc(slices.Clone(available), func(s Step) bool { return !IsOlder(installed, s.Version) })
	slices.SortStableFunc(steps, func(a, b Step) int { return Compare(a.Version, b.Version) })

	routes := map[string][]string{}
	for i, step := range steps {
		if Admits(step.From, installed) {
			routes[step.Version] = []string{step.Version}
			continue
		}
		var best []string
		for _, earlier := range steps[:i] {
			route := routes[earlier.Version]
			leadsHere := route != nil && IsOlder(earlier.Version, step.Version) && Admits(step.From, earlier.Version)
			if leadsHere && (best == nil || slices.Compare(costOf(route), costOf(best)) <= 0) {
				best = route
			}
		}
		if best != nil {
			routes[step.Version] = append(slices.Clone(best), step.Version)
		}
	}
	return routes
}

func costOf(route []string) []int {
	prereleases := 0
	for _, text := range route {
		if version, err := semver.NewVersion(text); err == nil && version.Prerelease() != "" {
			prereleases++
		}
	}
	return []int{prereleases, len(route)}
}
