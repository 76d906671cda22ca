package inuse

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/cluster/history"
	"github.com/lanyard-dev/lanyard/internal/input/sourcekind"
	"github.com/lanyard-dev/lanyard/internal/rotation"
	"github.com/lanyard-dev/lanyard/render"
)

// A vendor who renames a field and forgets renamedFrom drops one credential and adds another.
// No record links the two. It shows only in the live objects, which have the one's value where the other's is about to go.

// isDeclared reports whether the Application has a field, or the list or map of an item. Such a field may be switched off, but is not gone.
func (in Input) isDeclared(path string) bool {
	path, _, _ = strings.Cut(strings.TrimPrefix(path, "config."), "[")
	field := &config.Field{Fields: in.Desired.Input.Application.Config}
	for name := range strings.SplitSeq(path, ".") {
		if field = field.Fields.Get(name); field == nil {
			return false
		}
	}
	return true
}

// leavesFailure is true where the latest revision has not succeeded, unless a rollback passes over the last that has.
func (in Input) leavesFailure() bool {
	for i, revision := range slices.Backward(in.State.Revisions) {
		if revision.Outcome == history.Succeeded {
			return i < len(in.State.Revisions)-1 && (in.RollbackTo == 0 || in.RollbackTo == revision.Number)
		}
	}
	return false
}

// carryBetweenFields serves the generated Secrets that come back into use, and whose places have had another's values since.
// Each gets all values of the other, so that a certificate keeps its key and its CA. It returns the names of those Secrets.
func (f *facts) carryBetweenFields(unsettled []location, carried Values, found *problem.Findings) map[string]bool {
	served := map[string]bool{}
	for _, at := range unsettled {
		donor := f.donorFor(at)
		if donor == "" || served[at.secret] {
			continue
		}
		served[at.secret] = true
		carried[at.secret] = map[string][]byte{}
		for from, stored := range f.stored {
			if from.secret == donor && !rotation.IsReplaced(from.key) {
				carried[at.secret][from.key] = []byte(stored.value)
			}
		}
		c := f.Desired.CredentialIn(at.secret)
		found.Warnings.Add(c.Position, c.Field, "keeps the value that "+f.sightings[at].where+" has now, and not the one that it had earlier",
			fmt.Sprintf("if the data depends on the earlier one, that is in Secret %s, under a key that ends in .replaced", at.secret))
	}
	return served
}

// donorFor names the generated Secret whose value is in use in the place of a stored one, if that value is to stay in use.
// It is where the two are of one field. It is also where the other field is gone, unless this one is immutable or the other has never worked.
func (f *facts) donorFor(at location) string {
	own, isStored := f.stored[at]
	seen, isSeen := f.sightings[at].value()
	if !isStored || !isSeen || seen == own.value || f.isChartMade(at) {
		return ""
	}
	c := f.Desired.CredentialIn(at.secret)
	var before render.Credential
	if f.Previous != nil {
		before, _ = f.Previous.Credential(f.Config.Paths(c.Field))
	}
	for from, stored := range f.stored {
		if stored.value != seen || stored.isChartMade || from.key != at.key || f.rendered[from] {
			continue
		}
		if from.secret == before.Secret || !f.isDeclared(stored.field) && !c.Immutable && !f.leavesFailure() {
			return from.secret
		}
	}
	return ""
}

// swappedCredentials returns those that the latest revision has and the Application no longer declares,
// and those that are new. It returns none unless there are both.
func swappedCredentials(in Input) (dropped, added []render.Credential) {
	if in.Previous == nil {
		return nil, nil
	}
	dropped = slices.DeleteFunc(slices.Clone(in.Previous.Credentials), func(c render.Credential) bool {
		_, stays := in.Config.Credential(in.Previous.Paths(c.Field))
		return stays || c.Secret == "" || in.isDeclared(c.Field)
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
			remedy := "if it is the same field, the Application needs renamedFrom; until it has that, give the new one the old one's value or Secret"
			if f.RollbackTo != 0 {
				remedy = "check which of the two the data depends on"
			}
			undoesFailure := f.RollbackTo != 0 && f.leavesFailure()
			switch {
			case where == "":
			case (old.Immutable || c.Immutable) && !undoesFailure:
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
