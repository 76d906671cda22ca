package rotation

import (
	"context"
	"slices"

	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
)

// rebuildLostLedger enters the generated and chart-made values that workloads have run with, if the ledger is gone.
// A stamp proves that there was a ledger, as its key was kept there.
func (s *syncer) rebuildLostLedger(ctx context.Context, recipes []*recipe.Recipe) error {
	if s.MayGenerate {
		return nil
	}
	entries := chartMadeValuesInUse(s.Workloads, recipes)
	for _, r := range recipes {
		if r.Generate != nil && slices.ContainsFunc(s.Workloads, func(w Workload) bool { return w.hasRunWith(r.Generate.Field) }) {
			entries[r.Target.Name] = ledgerEntry{Field: r.Generate.Field, Keys: r.Generate.Keys()}
		}
	}
	if len(entries) == 0 {
		return nil
	}
	return s.retry(ctx, func() error {
		_, current, err := s.ledger(ctx)
		if current != nil || err != nil {
			return err
		}
		return s.record(ctx, entries)
	})
}

// chartMadeValuesInUse returns the chart-made values that the workloads' stamps show, whole or within a derived key.
func chartMadeValuesInUse(workloads []Workload, recipes []*recipe.Recipe) map[string]ledgerEntry {
	entries := map[string]ledgerEntry{}
	for _, w := range workloads {
		for _, consumed := range w.Consumed {
			if w.stamp.Values[keyID(consumed.Secret, consumed.Key)] == "" {
				continue
			}
			for _, source := range sourcesOf(consumed, recipes) {
				if names.IsObjectOf(source.Secret, names.ChartMade) {
					keys := append(entries[source.Secret].Keys, source.Key)
					entries[source.Secret] = ledgerEntry{Keys: sortedSet(keys)}
				}
			}
		}
	}
	return entries
}

// sourcesOf returns the keys that a consumed key is derived from, or else that key itself.
func sourcesOf(consumed names.Consumed, recipes []*recipe.Recipe) []recipe.Segment {
	for _, r := range recipes {
		if r.Target.Name == consumed.Secret {
			return recipe.Sources(r.Keys[consumed.Key])
		}
	}
	return []recipe.Segment{{Secret: consumed.Secret, Key: consumed.Key}}
}
