package history

import (
	"slices"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/input/upgradepath"
)

// RunningVersion returns the version of the last revision that succeeded, or "" if none has.
// It outlives an uninstall, as the data that the version has written does.
func (s *State) RunningVersion() string {
	for _, r := range slices.Backward(s.Revisions) {
		if r.CanBeRestored() {
			return r.Version
		}
	}
	return ""
}

// Floor returns the lowest version that may be applied, or "" if any may.
func (s *State) Floor() string {
	if latest := s.Latest(); latest != nil {
		return latest.Floor
	}
	return ""
}

// FloorAfter returns the Floor of a new revision. It counts from the revision's start, since one that fails may have migrated data.
func (s *State) FloorAfter(app *config.Application) string {
	switch floor := s.Floor(); {
	case !app.Upgrade.AllowsRollback():
		return app.Version
	case upgradepath.IsBelow(app.Version, floor):
		return "" // The operator has gone below it on purpose.
	default:
		return floor
	}
}
