package bind

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/input/sourcekind"
	"github.com/lanyard-dev/lanyard/internal/input/yamldoc"
)

// A claim is what one credential of an edit says of its identity.
type claim struct {
	where  place
	keptAs string
	// isNew says that its keptAs is there and empty: the credential belongs to an item that was just added.
	isNew bool
}

func (d *Declaration) claimsIn(settings *config.Node) []claim {
	var claims []claim
	o := newOpener()
	o.credential = func(_ *config.Field, setting *config.Node, where place) any {
		keptAs := setting.Get(sourcekind.KeptAsKey)
		claims = append(claims, claim{where: where, keptAs: keptAs.Text(), isNew: keptAs.Kind() == yamldoc.Scalar && keptAs.Text() == ""})
		return nil
	}
	_, _ = o.open(d, settings) // Edit opens them again, and reports the faults.
	return claims
}

// identify gives each credential of an edit an identity of its own, by path. That is the one which it names,
// or else the one that was at its path, or else one that no credential has had.
func identify(claims []claim, earlier Earlier) map[string]string {
	identities := map[string]string{}
	taken := map[string]bool{}
	give := func(c claim, identity string) {
		if identity != "" && !taken[identity] && identities[c.where.name] == "" {
			identities[c.where.name] = identity
			taken[identity] = true
		}
	}
	for _, c := range claims {
		// Only an item can move, so no other field can be given away or taken over.
		if !isInItem(c.where.name) {
			give(c, cmp.Or(earlier.Present.Identities[c.where.name], c.where.identity()))
		}
	}
	for _, c := range claims {
		if isInItem(c.keptAs) {
			give(c, c.keptAs)
		}
	}
	for _, before := range []Editable{earlier.Present, earlier.Deployed} {
		for _, c := range claims {
			if !c.isNew {
				give(c, before.Identities[c.where.name])
			}
		}
	}

	known := slices.Concat(slices.Collect(maps.Values(earlier.Present.Identities)), slices.Collect(maps.Values(earlier.Deployed.Identities)))
	for _, c := range claims {
		identity := c.where.identity()
		for n := 2; identities[c.where.name] == ""; n++ {
			if !slices.Contains(known, identity) && (earlier.WasTaken == nil || !earlier.WasTaken(identity)) {
				give(c, identity)
			}
			identity = fmt.Sprintf("%s~%d", c.where.identity(), n)
		}
	}
	return identities
}

func isInItem(path string) bool { return strings.Contains(path, "[") }

// identified notes a credential's identity. If that is not the one that its path gives it, the setting gets a keptAs.
func (o *opener) identified(shown any, where place, identity string) any {
	identity = cmp.Or(identity, where.identity())
	o.identities[where.name] = identity
	if identity == where.identity() {
		return shown
	}
	if held, isHeld := o.held[where.name]; isHeld {
		held.keptAs = identity
		o.held[where.name] = held
	}
	return with(shown, sourcekind.KeptAsKey, identity)
}

// with returns a credential's setting, which may be nil, with a further key.
func with(setting any, key string, value any) map[string]any {
	extended := map[string]any{key: value}
	known, _ := setting.(map[string]any)
	maps.Copy(extended, known)
	return extended
}

// heldByIdentity returns the held credentials by their identities.
func (e Editable) heldByIdentity() map[string]Held {
	byIdentity := map[string]Held{}
	for path, held := range e.Held {
		byIdentity[e.Identities[path]] = held
	}
	return byIdentity
}

// Untracked returns the settings with no keptAs, for a client that knows items by their names alone.
func (d *Declaration) Untracked(e Editable) map[string]any {
	return d.rewrite(e, func(_ *config.Field, setting *config.Node, _ place) any { return setting.Value() })
}

// stampsKey stands beside {stored: true} in tracked settings. It has a text for each part, which changes when that part does.
const stampsKey = "stamps"

// Tracked returns the settings with a keptAs for every credential of an item, and with the stamps of each held value.
// stamp is given a credential's path, the key of a part in its Secret, and that part's text if it was entered.
func (d *Declaration) Tracked(e Editable, stamp func(path, key string, entered *string) string) map[string]any {
	return d.rewrite(e, func(f *config.Field, setting *config.Node, where place) any {
		shown := setting.Value()
		if held, isHeld := e.Held[where.name]; isHeld {
			stamps := map[string]any{}
			for _, part := range sourcekind.PartsOf(f) {
				if part != "username" || held.Username == "" {
					stamps[part] = stamp(where.name, sourcekind.DefaultKey(f, part), held.parts(f)[part])
				}
			}
			shown = with(shown, stampsKey, stamps)
		}
		if isInItem(where.name) {
			shown = with(shown, sourcekind.KeptAsKey, e.Identities[where.name])
		}
		return shown
	})
}

// rewrite returns the settings with what change makes of each credential's. change is given them without keptAs.
func (d *Declaration) rewrite(e Editable, change func(f *config.Field, setting *config.Node, where place) any) map[string]any {
	o := newOpener()
	o.credential = func(f *config.Field, setting *config.Node, where place) any {
		setting, _ = sourcekind.SplitKeptAs(setting)
		return change(f, setting, where)
	}
	rewritten, _ := o.open(d, e.Node()) // They have been opened before.
	return rewritten.Settings
}

// Replace returns the settings with other sources, by path, for some of the held credentials. A nil source removes one.
func (d *Declaration) Replace(e Editable, sources map[string]map[string]any) map[string]any {
	o := newOpener()
	return d.rewrite(e, func(_ *config.Field, setting *config.Node, where place) any {
		shown := setting.Value()
		if source, isReplaced := sources[where.name]; isReplaced && source == nil {
			shown = nil
		} else if isReplaced {
			shown = source
		}
		return o.identified(shown, where, e.Identities[where.name])
	})
}
