package release

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
)

// Installations returns the names of those that have a history in the namespace.
func (s Site) Installations(ctx context.Context) ([]string, error) {
	states, err := Site{Clients: s.Clients, Namespace: s.Namespace}.listSecrets(ctx, names.State)
	var found []string
	for _, secret := range states {
		found = append(found, secret.Labels[names.InstallationLabel])
	}
	return found, err
}

func (s Site) existingState(ctx context.Context) (*state, error) {
	loaded, _, err := s.loadState(ctx)
	if err == nil && loaded.latest() == nil {
		err = fmt.Errorf("namespace %s has no record of an installation named %s\n  only `lanyard apply` keeps one", s.Namespace, s.Name)
	}
	return loaded, err
}

// History returns the revisions that are kept, oldest first.
func (s Site) History(ctx context.Context) ([]Revision, error) {
	loaded, err := s.existingState(ctx)
	if err != nil {
		return nil, err
	}
	revisions := make([]Revision, len(loaded.Revisions))
	for i, r := range loaded.Revisions {
		revisions[i] = r.Revision
	}
	return revisions, nil
}

// mostChangesNamed keeps one revision's summary small.
const mostChangesNamed = 50

// changedSettings names what differs from the latest revision. It is a courtesy, and is empty if that cannot be read.
func (p *plan) changedSettings(ctx context.Context) []string {
	last := p.state.latest()
	if last == nil {
		return nil
	}
	before, err := p.loadConfig(ctx, last)
	if err != nil {
		return nil
	}
	var changed []string
	if last.Archive != blobOf(p.archive) {
		changed = append(changed, "application")
	}
	old, next := before.settings(), p.config.settings()
	for _, c := range p.result.Credentials {
		if !maps.Equal(p.state.Given[c.Secret], p.given[c.Secret]) {
			next[c.Field] += " with another value"
		}
	}
	for name := range old {
		next[name] += ""
	}
	for _, name := range manifest.SortedKeys(next) {
		if old[name] != next[name] {
			changed = append(changed, name)
		}
	}
	return changed[:min(len(changed), mostChangesNamed)]
}

// settings returns a digest or a text for each setting, by its name.
func (c *storedConfig) settings() map[string]string {
	settings := maps.Clone(c.Snapshot.Sources)
	if settings == nil {
		settings = map[string]string{}
	}
	manifest.Walk(c.Snapshot.Settings, manifest.Path{"config"}, func(group manifest.Map, path manifest.Path) bool {
		for key, value := range group {
			if _, isGroup := value.(manifest.Map); !isGroup && !slices.ContainsFunc(path, func(step string) bool { return step[0] == '[' }) {
				settings[path.Key(key).String()] = digestOf(value)
			}
		}
		return true
	})
	var head map[string]json.RawMessage
	_ = json.Unmarshal([]byte(c.Installation), &head) // It was marshalled from an Installation.
	for key, value := range head {
		settings[key] = string(value)
	}
	settings["patches"] += fmt.Sprint(c.PatchFiles)
	return settings
}

// Rollback restores a revision's Application and plain config. Each credential
// keeps its present source and value. Number 0 means the last one that succeeded before the present one.
func (s Site) Rollback(ctx context.Context, number int, options Options) (*Outcome, error) {
	return s.deploy(ctx, options, func(ctx context.Context) (*plan, error) {
		loaded, err := s.existingState(ctx)
		if err != nil {
			return nil, err
		}
		target, err := loaded.toRestore(number)
		if err != nil {
			return nil, err
		}
		in, err := s.restore(ctx, target)
		if err == nil {
			in.Sources, err = s.presentSources(ctx, loaded, target, in.Sources)
		}
		if err == nil {
			in.Installation.Stores, err = s.presentStores(ctx, loaded, target)
		}
		var p *plan
		if err == nil {
			p, err = s.plan(ctx, in, target.Number)
		}
		if err != nil {
			return nil, fmt.Errorf("cannot roll back to revision %d, and nothing was changed:\n%w", target.Number, err)
		}
		return p, nil
	})
}

func (s *state) toRestore(number int) (*revision, error) {
	var kept []string
	for i, r := range slices.Backward(s.Revisions) {
		if r.Operation == opUninstall {
			continue
		}
		if r.Number == number || number == 0 && i < len(s.Revisions)-1 && r.canBeRestored() {
			return &r, nil
		}
		kept = append(kept, strconv.Itoa(r.Number))
	}
	if number == 0 {
		return nil, problem.New(problem.Position{}, "", "no earlier revision succeeded", "see `lanyard history`, and name a revision")
	}
	return nil, problem.New(problem.Position{}, "", fmt.Sprintf("there is no revision %d to go back to", number), "those that are kept: "+strings.Join(kept, ", "))
}

// presentSources gives each of an old revision's credentials the source of the latest revision that has the field, under any name.
func (s Site) presentSources(ctx context.Context, loaded *state, target *revision, old map[string]string) (map[string]string, error) {
	sources := maps.Clone(old)
	// oldName maps the names of the revision at hand to those of the target.
	oldName := map[string]string{}
	for path := range old {
		oldName[path] = path
	}
	for _, r := range loaded.Revisions {
		if r.Number < target.Number {
			continue
		}
		stored, err := s.loadConfig(ctx, &r)
		if err != nil {
			return nil, err
		}
		for _, path := range manifest.SortedKeys(stored.Snapshot.Sources) {
			aliases := append([]string{path}, stored.Snapshot.FormerPaths[path]...)
			if i := slices.IndexFunc(aliases, func(alias string) bool { return oldName[alias] != "" }); i >= 0 {
				field := oldName[aliases[i]]
				sources[field] = stored.Snapshot.Sources[path]
				for _, alias := range aliases {
					oldName[alias] = field
				}
			}
		}
	}
	return sources, nil
}
