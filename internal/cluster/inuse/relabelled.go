package inuse

import (
	"slices"
	"strings"

	"github.com/lanyard-dev/lanyard/render"
)

// relabelled returns the value that a chart-made location has had under another key, or nothing. A key holds the word
// before its value, so another user's name in a URL gives the password another key.
// It goes only by a text that has lost one key and gained one, whose values have one length.
func (f *facts) relabelled(at location) []string {
	if f.Previous == nil {
		return nil
	}
	now, before := f.Desired.Result.ChartMade, f.Previous.ChartMade
	i := slices.IndexFunc(now, func(made render.ChartMade) bool { return keptAt(made) == at })
	if i < 0 {
		return nil
	}
	gained, lost := onlyIn(now, before, now[i]), onlyIn(before, now, now[i])
	if len(gained) != 1 || len(lost) != 1 {
		return nil
	}
	values := f.Desired.ChartMade[at.secret]
	fresh, old := values[at.key].Reveal(), f.stored[lost[0]].value
	// A copy of a value that stays must go on matching it, and a key or a certificate must fit the others.
	isCopy := slices.ContainsFunc(before, func(made render.ChartMade) bool { return values[made.Key].Reveal() == fresh })
	if isCopy || len(old) != len(fresh) || strings.HasPrefix(old, "-----BEGIN ") {
		return nil
	}
	return []string{old}
}

// onlyIn returns the locations of those values in the same text as place that others lacks.
func onlyIn(all, others []render.ChartMade, place render.ChartMade) (locations []location) {
	for _, made := range all {
		isInText := made.Secret == place.Secret && made.Object == place.Object && made.Path == place.Path
		isShared := slices.ContainsFunc(others, func(other render.ChartMade) bool { return keptAt(other) == keptAt(made) })
		if isInText && !isShared {
			locations = append(locations, keptAt(made))
		}
	}
	return locations
}

func keptAt(made render.ChartMade) location { return location{secret: made.Secret, key: made.Key} }
