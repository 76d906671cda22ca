// Package upgradepath compares the versions of an Application, and works out which of them may follow which.
package upgradepath

import (
	"regexp"
	"slices"

	"github.com/Masterminds/semver/v3"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
)

// IsVersion reports whether a text can be ordered as a semantic version. A leading v and missing parts do no harm.
func IsVersion(text string) bool {
	_, err := semver.NewVersion(text)
	return err == nil
}

// Compare orders two versions. It is 0 if either is no semantic version.
func Compare(a, b string) int {
	first, firstErr := semver.NewVersion(a)
	second, secondErr := semver.NewVersion(b)
	if firstErr != nil || secondErr != nil {
		return 0
	}
	return first.Compare(second)
}

// IsOlder reports whether version a is known to come before version b.
func IsOlder(a, b string) bool { return Compare(a, b) < 0 }

// IsBelow reports whether a version may come before the one that allows no rollback, as any may that has no order. An empty floor is none.
func IsBelow(version, floor string) bool {
	return floor != "" && version != floor && (!IsVersion(version) || IsOlder(version, floor))
}

func parseRange(text string) (*semver.Constraints, error) {
	wanted, err := semver.NewConstraint(text)
	if err != nil {
		return nil, err
	}
	// Otherwise 2.1.0-rc.1 would be outside >=2.0.0, and whoever has tried it could never upgrade.
	wanted.IncludePrerelease = true
	return wanted, nil
}

// Admits reports whether an upgrade.from takes in a version. An empty one takes in all.
func Admits(from, installed string) bool {
	if from == "" {
		return true
	}
	wanted, rangeErr := parseRange(from)
	version, versionErr := semver.NewVersion(installed)
	return rangeErr == nil && versionErr == nil && wanted.Check(version)
}

var bound = regexp.MustCompile(`\d+(\.\d+){0,2}(-[0-9A-Za-z][0-9A-Za-z.-]*)?`)

// FirstStop returns the lowest version after the installed one that an upgrade.from takes in.
// isNamed is false where the range only lies above that version, as >2.0.0 does. The stop is empty if there is none.
func FirstStop(from, installed string) (stop string, isNamed bool) {
	var bounds []*semver.Version
	for _, text := range bound.FindAllString(from, -1) {
		if version, err := semver.NewVersion(text); err == nil {
			bounds = append(bounds, version)
		}
	}
	slices.SortFunc(bounds, (*semver.Version).Compare)

	leadsOn := func(v semver.Version) bool {
		return Admits(from, v.String()) && (IsOlder(installed, v.String()) || !IsVersion(installed))
	}
	for _, version := range bounds {
		if leadsOn(*version) {
			return version.String(), true
		}
		if slices.ContainsFunc([]semver.Version{version.IncPatch(), version.IncMinor(), version.IncMajor()}, leadsOn) {
			return version.String(), false
		}
	}
	return "", false
}

// Check finds the faults of an Application's upgrade.
func Check(app *config.Application) (problems problem.List) {
	if app.Upgrade.From != "" {
		if _, err := parseRange(app.Upgrade.From); err != nil {
			problems.Add(app.At("upgrade", "from"), "upgrade.from", "is not a version range", `write it like ">=2.0.0"`)
		}
	}
	hasRules := app.Upgrade.From != "" || !app.Upgrade.AllowsRollback()
	if hasRules && app.Version != "" && !IsVersion(app.Version) {
		problems.Add(app.At("version"), "version", "is no semantic version, and upgrade needs one to tell earlier from later", "write it like 2.1.0")
	}
	return problems
}
