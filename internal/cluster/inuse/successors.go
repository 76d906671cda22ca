package inuse

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/input/sourcekind"
	"github.com/lanyard-dev/lanyard/render"
)

// A vendor who renames a field and forgets renamedFrom drops one credential and adds another.
// No record links the two. It shows only in the live objects, which have the one's value where the other's is about to go.

// swappedCredentials returns those that the latest revision has and the render lacks, and the reverse. It returns none unless there are both.
func swappedCredentials(in Input) (dropped, added []render.Credential) {
	if in.Previous == nil {
		return nil, nil
	}
	dropped = slices.DeleteFunc(slices.Clone(in.Previous.Credentials), func(c render.Credential) bool {
		_, stays := in.Config.Credential(in.Previous.Paths(c.Field))
		return stays || c.Secret == ""
	})
	added = slices.DeleteFunc(slices.Clone(in.Desired.Result.Credentials), func(c render.Credential) bool {
		_, existed := in.Previous.Credential(in.Config.Paths(c.Field))
		return existed || c.Secret == ""
	})
	if len(dropped) == 0 || len(added) == 0 {
		return nil, nil
	}
	return dropped, added
}

// checkSuccessors refuses a new field that would put another value in the place of an immutable one, and warns of one that is generated.
func (f *facts) checkSuccessors(ctx context.Context, carried Values) (found problem.Findings) {
	dropped, added := swappedCredentials(f.Input)
	for _, c := range added {
		for _, old := range dropped {
			where := f.whereReplaced(ctx, old, c, carried)
			message := fmt.Sprintf("takes the place of %s in %s, with another value", old.Field, where)
			remedy := "if it is the same field, the Application needs renamedFrom; until it has that, refer to Secret " + old.Secret
			if f.RollbackTo != 0 {
				remedy = "check which of the two the data depends on; the other stays in Secret " + old.Secret
			}
			switch {
			case where == "":
			case old.Immutable || c.Immutable:
				found.Problems.Add(c.Position, c.Field, message+", though that is immutable: data that depends on it may be lost",
					remedy+"; if you are sure, go on with --force")
			case c.Source == config.SourceGenerate:
				found.Warnings.Add(c.Position, c.Field, message, remedy)
			}
		}
	}
	return found
}

// whereReplaced names a place that has a value of old, and that would get another from c. It is empty if there is none.
func (f *facts) whereReplaced(ctx context.Context, old, c render.Credential, carried Values) string {
	// Preflight reports a Secret that cannot be read.
	before, _ := f.Secrets.Get(ctx, old.Secret)
	after, _ := f.Secrets.Get(ctx, c.Secret)
	if before == nil || after == nil && sourcekind.IsWrittenByController(c.Source) {
		return ""
	}
	for _, key := range slices.Sorted(maps.Values(c.Keys)) {
		seen := f.sightings[location{secret: c.Secret, key: key}]
		coming := carried[c.Secret][key]
		if coming == nil && after != nil {
			coming = after.Data[key]
		}
		for _, oldKey := range old.Keys {
			value := string(before.Data[oldKey])
			if seen != nil && slices.Contains(seen.values, value) && value != string(coming) {
				return seen.where
			}
		}
	}
	return ""
}
