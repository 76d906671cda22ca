package rotation

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
)

// drawChartMade follows a recipe for chart-made values. It stands in for a render of the chart, and the same rules then hold.
func (s *syncer) drawChartMade(ctx context.Context, r *recipe.Recipe) error {
	name := r.Target.Name
	l, _, err := s.ledger(ctx)
	if err != nil {
		return err
	}
	current, err := s.own(ctx, name, names.ChartMade)
	if err != nil {
		return err
	}
	keys := manifest.SortedKeys(r.ChartMade.Keys)
	values := dataOf(current)
	if returning, edited := undoneEdit(values, l.Made[name].InRecipe, keys); edited != "" {
		s.withheld[keyID(name, returning)] = true
		err := fmt.Errorf("the chart-made value %s would come back in the place of %s, which someone has edited since", returning, edited)
		return withRemedy(err, fmt.Sprintf("give both of these keys of Secret %q the value that is to hold", name))
	}
	if slices.ContainsFunc(keys, func(key string) bool { return !hasKey(current, key) }) {
		if values, err = s.makeChartMade(name, r.ChartMade, values, l.Made[name].InRecipe); err != nil {
			return err
		}
	}
	// With nothing to add, this still enters what a killed pass has stored and not recorded.
	_, err = s.writeChartMade(ctx, name, values, false, keys)
	return err
}

// undoneEdit finds a key that a revert brings back with its old value, where the key that took its place has been edited.
func undoneEdit(kept map[string][]byte, lastKeys, keys []string) (returning, edited string) {
	isNoReturn := func(key string) bool { return kept[key] == nil || slices.Contains(lastKeys, key) }
	candidates := slices.DeleteFunc(slices.Clone(keys), isNoReturn)
	for _, last := range lastKeys {
		if slices.Contains(keys, last) || kept[last+replacedSuffix] == nil {
			continue
		}
		if alike := mostAlike(last, candidates); len(alike) > 0 && !bytes.Equal(kept[alike[0]], kept[last]) {
			return alike[0], last
		}
	}
	return "", ""
}

// makeChartMade returns a value for each of the recipe's keys. lastKeys are those of the recipe before it.
func (s *syncer) makeChartMade(secret string, how *recipe.ChartMade, kept map[string][]byte, lastKeys []string) (map[string][]byte, error) {
	values, err := how.Make(kept, s.now())
	if errors.Is(err, recipe.ErrCannotFit) {
		return nil, withRemedy(err, regenerateRemedy)
	}
	if err != nil {
		return nil, fmt.Errorf("the values of Secret %q cannot be made: %w", secret, err)
	}
	moved, err := movedValues(values, kept, lastKeys)
	if err != nil {
		return nil, withRemedy(err, fmt.Sprintf("copy the right one to that key of Secret %q; or %s", secret, regenerateRemedy))
	}
	if len(moved) == 0 {
		return values, nil
	}
	withMoved := maps.Clone(kept)
	maps.Copy(withMoved, moved)
	if values, err = how.Make(withMoved, s.now()); err != nil {
		return nil, withRemedy(err, regenerateRemedy)
	}
	maps.Copy(values, moved)
	return values, nil
}

// movedValues serves a chart that moves a password to another key, and carries it over by a lookup that a recipe cannot make.
// A new key gets the value of one that has just been dropped, if that has the same length and the most alike name.
// If the two are unrelated after all, that value serves as well as a new one.
func movedValues(fresh, kept map[string][]byte, lastKeys []string) (map[string][]byte, error) {
	dropped := slices.DeleteFunc(slices.Clone(lastKeys), func(key string) bool { return fresh[key] != nil || kept[key] == nil })
	added := slices.DeleteFunc(manifest.SortedKeys(fresh), func(key string) bool {
		isCopy := slices.ContainsFunc(manifest.SortedKeys(kept), func(other string) bool { return bytes.Equal(fresh[other], fresh[key]) })
		return isCopy || bytes.HasPrefix(unwrapped(fresh[key]), []byte("-----BEGIN "))
	})
	moved := map[string][]byte{}
	for _, old := range dropped {
		fitting := slices.DeleteFunc(slices.Clone(added), func(key string) bool { return len(fresh[key]) != len(kept[old]) })
		heirs := mostAlike(old, fitting)
		if len(heirs) == 0 {
			continue
		}
		heir := heirs[0]
		rivals := mostAlike(heir, slices.DeleteFunc(slices.Clone(dropped), func(key string) bool { return len(kept[key]) != len(kept[old]) }))
		isOtherHeir := func(key string) bool { return !bytes.Equal(fresh[key], fresh[heir]) }
		isOtherValue := func(key string) bool { return !bytes.Equal(kept[key], kept[old]) }
		switch {
		case !slices.Contains(rivals, old):
		case slices.ContainsFunc(heirs, isOtherHeir) || slices.ContainsFunc(rivals, isOtherValue):
			return nil, fmt.Errorf("the chart now makes %s and no longer %s, and nothing tells which value has moved where",
				strings.Join(heirs, ", "), strings.Join(rivals, ", "))
		default:
			moved[heir] = kept[old]
		}
	}
	return moved, nil
}

// mostAlike returns the keys that share the most characters with a key, at its start and at its end.
func mostAlike(key string, others []string) (best []string) {
	highest := 0
	for _, other := range others {
		shortest := min(len(key), len(other))
		start := 0
		for start < shortest && key[start] == other[start] {
			start++
		}
		end := 0
		for start+end < shortest && key[len(key)-1-end] == other[len(other)-1-end] {
			end++
		}
		switch {
		case start+end > highest:
			best = []string{other}
			highest = start + end
		case start+end == highest:
			best = append(best, other)
		}
	}
	return best
}
