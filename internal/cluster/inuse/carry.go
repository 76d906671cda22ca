package inuse

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/kube"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/base/redact"
	"github.com/lanyard-dev/lanyard/internal/cluster/apply"
	"github.com/lanyard-dev/lanyard/internal/cluster/desired"
	"github.com/lanyard-dev/lanyard/internal/cluster/history"
)

// Input is a render beside the cluster.
type Input struct {
	Clients *kube.Clients
	Desired *desired.State
	Secrets *desired.Secrets
	// Live are the installation's objects, and Changes is what applying the render would do.
	Live    apply.Live
	Changes apply.ChangeSet
	State   *history.State
	// Config is what the revision would store. Previous is the latest revision's, or nil if there is none that can be trusted.
	Config, Previous *history.Config
	// RollbackTo is the revision that is being restored, or 0.
	RollbackTo int
	// Redactor is told of each value that is seen.
	Redactor *redact.Redactor
}

// Values are by Secret and key.
type Values = map[string]map[string][]byte

// Carry finds the values in use that must take the place of new or older generated and chart-made ones.
// Its problems are where a value in use would be replaced all the same. The operator may overrule them with --force.
func Carry(ctx context.Context, in Input) (Values, problem.Findings, error) {
	locations := madeLocations(in.Desired)
	isAdopting := in.Changes.Any(func(c apply.Change) bool { return c.Adopted })
	// With no revision to compare with, only the live objects can tell that an immutable field would change.
	comparesGiven := isAdopting || in.Previous == nil && len(in.Live) > 0
	swapped, _ := swappedCredentials(in)
	needsSightings := comparesGiven || len(swapped) > 0
	if len(locations) == 0 && !needsSightings {
		return nil, problem.Findings{}, nil
	}
	f, err := gatherFacts(ctx, in, locations)
	if err != nil {
		return nil, problem.Findings{}, err
	}
	f.isAdopting = isAdopting
	carried := editedValues(in)
	for secret, values := range carried {
		for key, value := range values {
			f.stored[location{secret: secret, key: key}] = storedValue{value: string(value), isChartMade: true}
		}
	}
	unsettled := slices.DeleteFunc(locations, f.isInUse)
	if len(unsettled) == 0 && !needsSightings {
		return carried, problem.Findings{}, nil
	}
	if f.sightings, err = findSightings(ctx, in); err != nil {
		return nil, problem.Findings{}, err
	}
	if f.volumes, err = remainingVolumes(ctx, in); err != nil {
		return nil, problem.Findings{}, err
	}

	var found problem.Findings
	succeeded := f.carryBetweenFields(unsettled, carried, &found)
	for _, at := range unsettled {
		if succeeded[at.secret] {
			continue
		}
		value, findings := f.decide(at)
		found.Add(findings)
		if value == "" || value == f.stored[at].value {
			continue
		}
		if carried[at.secret] == nil {
			carried[at.secret] = map[string][]byte{}
		}
		carried[at.secret][at.key] = []byte(value)
	}
	if comparesGiven {
		found.Add(f.compareGivenValues(ctx))
	}
	found.Add(f.checkSuccessors(ctx, carried))
	return carried, found, nil
}

// madeLocations returns where the render's chart-made and generated values are kept.
func madeLocations(want *desired.State) []location {
	var locations []location
	for _, made := range want.Result.ChartMade {
		locations = append(locations, keptAt(made))
	}
	for _, r := range want.Recipes {
		if r.Generate == nil {
			continue
		}
		for _, key := range r.Generate.Keys() {
			locations = append(locations, location{secret: r.Target.Name, key: key})
		}
	}
	return locations
}

// decide returns the value for a location that has none, or has one from an earlier time. It is empty to leave the location as it is.
func (f *facts) decide(at location) (value string, found problem.Findings) {
	old, isStored := f.stored[at]
	seen, isSeen := f.sightings[at].value()
	if isSeen && (seen == old.value || f.isAdopting || f.mayCarry(seen, at)) {
		return seen, found
	}
	predecessors := f.predecessors(at)
	if len(predecessors) == 0 {
		predecessors = f.relabelled(at)
	}
	if !isSeen && len(predecessors) == 1 && (f.Previous != nil || !isStored) {
		return predecessors[0], found
	}
	isAmbiguous := !isSeen && slices.ContainsFunc(predecessors, func(value string) bool { return value != old.value })

	report := func(list *problem.List, field, message, remedy string) {
		c := f.Desired.CredentialIn(at.secret)
		if field == "" {
			field = f.fieldOf(at)
		}
		list.Add(c.Position, field, message, remedy)
	}
	dropped := f.droppedFields()
	switch {
	case f.isAdopting && !isStored && f.sightings[at] != nil:
		report(&found.Problems, "",
			fmt.Sprintf("would get a new value, as the present one cannot be read back from %s, or differs from place to place", f.sightings[at].where),
			"bind it to a field with secretRef or an inline value; or accept a new one with --force")
	case f.isChartMade(at) && f.RollbackTo != 0 && dropped != "":
		report(&found.Problems, dropped,
			fmt.Sprintf("revision %d has no such field, and would put its old chart-made value back into %s", f.RollbackTo, f.placeOf(at)),
			"apply an Application that has the field; if the old value is right, roll back with --force")
	case f.isChartMade(at) && isStored && (isSeen || isAmbiguous):
		report(&found.Problems, dropped,
			fmt.Sprintf("an old chart-made value would be put back into %s, where another has been used since", f.placeOf(at)),
			"keep a field bound to it; if the old value is right, go on with --force")
	case isStored && isSeen && !f.isStoredAnywhere(seen):
		report(&found.Warnings, "", "gets back the value that was generated for it earlier, in place of the one in "+f.sightings[at].where,
			"if that value is no longer safe, run `lanyard rotate` for it")
	case len(f.volumes) == 0:
	case !isStored && (isAmbiguous || f.hasLostItsRecords(at)):
		report(&found.Problems, "",
			fmt.Sprintf("would get a new value, as no record says which one it had, but %s may depend on that", f.describeVolumes()),
			fmt.Sprintf("restore the Secret %q, or bind the field to the value; if the data does not depend on it, go on with --force", at.secret))
	case !f.State.IsInstalled() && f.replacesPrevious():
		report(&found.Problems, "",
			fmt.Sprintf("would get a value that was not in use before the uninstall, while one that was is dropped, and %s may depend on that", f.describeVolumes()),
			"install the version that was uninstalled, and upgrade from there; if the data does not depend on it, go on with --force")
	}
	return "", found
}

// mayCarry is true of a value that Lanyard keeps itself, where a component was renamed or a chart's value was bound to a field or unbound.
func (f *facts) mayCarry(value string, to location) bool {
	for _, stored := range f.stored {
		if stored.value == value && (stored.isChartMade || f.isChartMade(to)) {
			return true
		}
	}
	return false
}

func (f *facts) isStoredAnywhere(value string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(f.stored)), func(stored storedValue) bool { return stored.value == value })
}

// predecessors returns the values that a chart made for the same place under another component's name. A key names its place.
func (f *facts) predecessors(at location) []string {
	var values []string
	for from, stored := range f.stored {
		isSamePlace := stored.isChartMade && f.isChartMade(at) && from.key == at.key && !f.rendered[from]
		mayBeLatest := f.Previous == nil || f.wasInPrevious(from)
		if isSamePlace && mayBeLatest && !slices.Contains(values, stored.value) {
			values = append(values, stored.value)
		}
	}
	return values
}

// hasLostItsRecords is true where a value may have been made before, and the ledger is not there to say so.
func (f *facts) hasLostItsRecords(at location) bool {
	if f.isAdopting {
		return false
	}
	if f.hasLostPredecessor(at) {
		return true
	}
	if f.hasLedger {
		return false
	}
	latest := f.State.Latest()
	if latest == nil {
		return true
	}
	// A revision that did not succeed may have made its values too. Only a ledger could show that it has not.
	mayHaveMade := latest.Outcome == history.Succeeded || !f.hasAnyLedger
	return mayHaveMade && (f.Previous == nil || f.wasInPrevious(at))
}

// hasLostPredecessor is true where the place has a value that a chart made under another component's name, and that Secret is gone.
func (f *facts) hasLostPredecessor(at location) bool {
	for from := range f.read {
		_, isStored := f.stored[from]
		if f.isChartMade(at) && f.sightings[at] != nil && from.key == at.key && !f.rendered[from] && !isStored {
			return true
		}
	}
	return false
}

// replacesPrevious reports whether a credential or a chart-made value of the latest revision has no successor.
func (f *facts) replacesPrevious() bool {
	if f.Previous == nil {
		return false
	}
	keys := map[string]bool{}
	for _, made := range f.Config.ChartMade {
		keys[made.Key] = true
	}
	for _, made := range f.Previous.ChartMade {
		if !keys[made.Key] {
			return true
		}
	}
	return f.droppedFields() != ""
}

// compareGivenValues says where the config would hand a running workload another credential than it has.
func (f *facts) compareGivenValues(ctx context.Context) (found problem.Findings) {
	for _, c := range f.Desired.Result.Credentials {
		if c.Secret == "" || c.Source == config.SourceGenerate {
			continue
		}
		secret, _ := f.Secrets.Get(ctx, c.Secret) // Preflight reports a failure.
		for _, key := range slices.Sorted(maps.Values(c.Keys)) {
			seen := f.sightings[location{secret: c.Secret, key: key}]
			if secret == nil || seen == nil || len(seen.values) == 0 || slices.Contains(seen.values, string(secret.Data[key])) {
				continue
			}
			if c.Immutable {
				found.Problems.Add(c.Position, c.Field,
					"is immutable, and is not the value that "+seen.where+" has now: data that depends on that may be lost",
					"give it that value; if you are sure, apply with --force")
				continue
			}
			found.Warnings.Add(c.Position, c.Field, "is not the value that "+seen.where+" has now",
				"check that this is meant: a database keeps the password that it has")
		}
	}
	return found
}
