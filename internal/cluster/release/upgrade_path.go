package release

import (
	"fmt"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/event"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/cluster/apply"
	"github.com/lanyard-dev/lanyard/internal/input/upgradepath"
)

// A move is a change from the versions that a record knows of to an Application's.
type move struct {
	record     record
	to         *config.Application
	isRollback bool
	// adopts says that the move takes over another installer's objects.
	adopts bool
	// changesObjects is false if the live objects are those that the Application renders.
	changesObjects bool
}

// checkUpgradePath holds the plan to the vendor's rules of which version may follow which.
func (p *plan) checkUpgradePath() problem.Findings {
	found := move{
		record:         p.record,
		to:             p.input.Application,
		isRollback:     p.rollbackTo != 0,
		adopts:         p.changes.Any(func(c apply.Change) bool { return c.Adopted }),
		changesObjects: p.changes.Any(func(c apply.Change) bool { return c.Action != event.Unchanged && !c.IsHook() }),
	}.check()
	if p.Permissions.IgnoreUpgradePath {
		for _, refusal := range found.Problems {
			found.Warnings.Add(refusal.Position, refusal.Field, refusal.Message, "this is ignored, as you asked")
		}
		found.Problems = nil
	}
	return found
}

func (m move) check() (found problem.Findings) {
	app, state := m.to, m.record.state
	if floor := state.Floor(); upgradepath.IsBelow(app.Version, floor) {
		which := "such as " + app.Version
		if !upgradepath.IsVersion(app.Version) {
			which = fmt.Sprintf("and %q is not known to be a later one", app.Version)
		}
		found.Problems.Add(problem.Position{}, "upgrade.rollback",
			fmt.Sprintf("%s %s allows no rollback to an earlier version, %s", app.Name, floor, which),
			fmt.Sprintf("apply %s or a later version; or, once the data is restored to what %s had, add --ignore-upgrade-path", floor, app.Version))
		return found
	}
	if later := m.laterVersion(); later != "" && !m.isRollback {
		found.Warnings.Add(app.At("version"), "version",
			fmt.Sprintf("this is a downgrade: %s %s is older than %s, which was applied before it", app.Name, app.Version, later),
			"check that it can work with the data that "+later+" has written")
	}
	if app.Upgrade.From != "" {
		found.Add(m.checkFrom())
	}
	return found
}

// laterVersion returns a version above the Application's that runs, or that the latest revision has tried.
func (m move) laterVersion() string {
	state := m.record.state
	if latest := state.Latest(); latest != nil && upgradepath.IsOlder(m.to.Version, latest.Version) {
		return latest.Version
	}
	if running := state.RunningVersion(); upgradepath.IsOlder(m.to.Version, running) {
		return running
	}
	return ""
}

func (m move) checkFrom() (found problem.Findings) {
	const field = "upgrade.from"
	app, state := m.to, m.record.state
	at := app.At("upgrade", "from")
	rule := fmt.Sprintf("%s %s can only be installed over %s", app.Name, app.Version, app.Upgrade.From)

	running := state.RunningVersion()
	switch {
	case running != "" && m.mayFollow(running):
	case m.record.isBehind() && !m.changesObjects:
		// The version that the record has lost is this one.
	case m.record.lacksLatestConfig():
		found.Problems.Add(at, field, rule+", and which version runs is not known: "+m.record.describeBehind(),
			"apply the Installation that runs first; or, if you know that its version fits, add --ignore-upgrade-path")
	case running != "":
		found.Problems.Add(at, field, rule+", and this installation is at "+running, m.wayOn(running))
	case m.adopts:
		found.Warnings.Add(at, field, rule+", and the version of what is adopted is not known", "check that it fits")
	case state.Latest() != nil && !m.mayFollow(state.Latest().Version):
		found.Warnings.Add(at, field, fmt.Sprintf("%s, and an install of %s has failed here", rule, state.Latest().Version),
			"if that has left data, remove it first with `lanyard uninstall --delete-data`")
	}
	return found
}

// mayFollow is true of the same version and of a later one too, since upgrade.from speaks of upgrades alone.
func (m move) mayFollow(installed string) bool {
	isNoUpgrade := upgradepath.IsVersion(installed) && !upgradepath.IsOlder(installed, m.to.Version)
	return isNoUpgrade || upgradepath.Admits(m.to.Upgrade.From, installed)
}

// wayOn names the version to install first.
func (m move) wayOn(running string) string {
	from := m.to.Upgrade.From
	var way string
	switch stop, isNamed := upgradepath.FirstStop(from, running); {
	case isNamed && upgradepath.IsOlder(stop, m.to.Version):
		way = fmt.Sprintf("install %s first, or another version that is %s", stop, from)
	case stop != "" && upgradepath.IsOlder(stop, m.to.Version):
		way = fmt.Sprintf("install a version after %s first", stop)
	default:
		way = "choose a version that can be installed over " + running
	}
	if !m.record.state.IsInstalled() {
		way += "; or, to start without the data that the uninstall has kept, run `lanyard uninstall --delete-data`"
	}
	return way
}
