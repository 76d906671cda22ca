package bind

import (
	"cmp"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/input/sourcekind"
	"github.com/lanyard-dev/lanyard/internal/input/yamldoc"
)

// Earlier is what an edit can refer to.
type Earlier struct {
	// Present is the config that the edit replaces, and Deployed the one that Present started from.
	Present, Deployed Editable
	// WasTaken, if set, reports whether a credential that neither of them has once had that identity.
	WasTaken func(identity string) bool
}

// An Edit is a config that came from a form.
type Edit struct {
	Editable
	// Faults are of settings that were left out.
	Faults problem.List
	// Refused are the sources that would read the machine that serves the form.
	Refused problem.List
}

// Edit takes apart a config that is not trusted. A credential that is {stored: true} keeps the value that its identity has in
// the present config, or else in the deployed one. One that is left out keeps the present value; null removes it.
func (d *Declaration) Edit(settings *config.Node, earlier Earlier) Edit {
	var edit Edit
	identities := identify(d.claimsIn(settings), earlier)
	present := earlier.Present.heldByIdentity()
	deployed := earlier.Deployed.heldByIdentity()
	o := newOpener()
	o.credential = func(f *config.Field, setting *config.Node, where place) any {
		identity := identities[where.name]
		held := present[identity]
		if setting == nil && held.Key != "" {
			setting = yamldoc.FromValue(map[string]any{sourcekind.StoredKey: true, "username": held.Username}, where.at)
		}
		if held.Key == "" && setting.Get(sourcekind.StoredKey) != nil {
			held = deployed[identity]
		}
		if setting.Get(sourcekind.StoredKey) != nil {
			setting = yamldoc.Without(setting, stampsKey)
		}
		setting, _ = sourcekind.SplitKeptAs(setting)
		if setting.Get(string(config.SourceFromEnv)) != nil || setting.Get(string(config.SourceFromFile)) != nil {
			edit.Refused.Add(where.at, where.name,
				"fromEnv and fromFile are refused here, as they would read the machine that serves the console",
				"enter the value, or use an existing Secret")
			setting = nil
		}
		return o.identified(o.edited(f, setting, where, held), where, identity)
	}
	edit.Editable, edit.Faults = o.open(d, settings)
	return edit
}

// edited is source for a setting that came from a form. earlier is the value that the credential had, or else zero.
func (o *opener) edited(f *config.Field, setting *config.Node, where place, earlier Held) any {
	keeps := setting.Get(sourcekind.StoredKey) != nil
	if keeps {
		setting = yamldoc.Without(setting, sourcekind.StoredKey)
	}
	value := setting.Get(string(config.SourceValue))
	switch {
	case keeps && (earlier.Key == "" || hasAnotherSource(f, setting)):
		o.problems.Add(where.at, where.name, "has no stored value to keep, or has another source beside it",
			"enter the value, or choose one other source")
		return nil
	case keeps && value == nil:
		return o.hold(f, setting, where, earlier.withUsername(f, setting.Get("username").Text()))
	case setting.Kind() == yamldoc.Null:
		return nil
	}

	shown := o.source(f, setting, where)
	entered, isHeld := o.held[where.name]
	switch {
	case isHeld && value != nil && value.Kind() == yamldoc.Null:
		// Nothing was entered, so the form must not say that a value is stored.
		delete(o.held, where.name)
		return besideUsername(f, setting, string(config.SourceValue), nil)
	case isHeld:
		entered.Entered = true
		o.held[where.name] = entered.over(f, earlier, keeps)
	}
	return shown
}

// hasAnotherSource reports whether what stands beside {stored: true} is more than a username and new values for some parts.
func hasAnotherSource(f *config.Field, setting *config.Node) bool {
	for _, entry := range setting.Entries() {
		isParts := entry.Key == string(config.SourceValue) && entry.Value.Kind() == yamldoc.Map && len(f.PartNames()) > 0
		if entry.Key != "username" && !isParts {
			return true
		}
	}
	return false
}

// Resume is Edit for settings that an earlier Edit gave. entered has its values, by path, and may be older than the Application.
func (d *Declaration) Resume(settings *config.Node, entered map[string]Held, deployed Editable) Edit {
	saved := Editable{Held: map[string]Held{}, Identities: map[string]string{}}
	rests := deployed.heldByIdentity()
	for _, c := range d.claimsIn(settings) {
		identity := cmp.Or(c.keptAs, c.where.identity())
		saved.Identities[c.where.name] = identity
		for _, name := range append(c.where.former, c.where.name) {
			held, isHeld := entered[name]
			if rest, hasRest := rests[identity]; held.IsPartial && hasRest {
				held.Rest = &rest
			}
			if isHeld {
				saved.Held[c.where.name] = held
			}
		}
	}
	return d.Edit(settings, Earlier{Present: saved, Deployed: deployed})
}
