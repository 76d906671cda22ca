package history

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/cluster/apply"
	"github.com/lanyard-dev/lanyard/render"
)

// Content is all that a revision needs to be rendered again, with neither the files nor the network.
type Content struct {
	Config *Config
	// archive is the Application with its files and charts.
	archive      []byte
	packedConfig []byte
}

// A Config is the Installation of one revision, and the account of its credentials.
type Config struct {
	// Installation is its JSON, less its config.
	Installation string              `json:"installation"`
	Snapshot     render.Snapshot     `json:"snapshot"`
	PatchFiles   map[string][]byte   `json:"patchFiles,omitempty"`
	Credentials  []render.Credential `json:"credentials"`
	ChartMade    []render.ChartMade  `json:"chartMade,omitempty"`
	// LookedUp names the Secrets from which charts have taken values.
	LookedUp []string `json:"lookedUp,omitempty"`
}

// NewContent gives the same bytes for the same input.
func NewContent(in render.Input, result *render.Result) (*Content, error) {
	inputs, err := result.Inputs()
	if err != nil {
		return nil, err
	}
	installation := *in.Installation
	// Where the Application lay on the operator's machine is no part of a revision.
	installation.Application = ""
	installation.Config = config.Settings{}
	text, err := json.Marshal(&installation)
	if err != nil {
		return nil, err
	}
	content := &Content{Config: &Config{
		Installation: string(text),
		Snapshot:     result.Snapshot,
		PatchFiles:   inputs.Patches,
		Credentials:  result.Credentials,
		ChartMade:    result.ChartMade,
		LookedUp:     result.LookedUp,
	}}
	if content.packedConfig, err = pack(content.Config); err != nil {
		return nil, err
	}
	content.archive, err = packArchive(in, inputs)
	return content, err
}

// Record returns the record of a revision that is made from the content.
func (c *Content) Record(revision Revision) Record {
	return Record{Revision: revision, Archive: blobOf(c.archive), Config: blobOf(c.packedConfig)}
}

// SaveContent comes before a revision is recorded, so that no revision lacks its content.
func (s Store) SaveContent(ctx context.Context, content *Content) error {
	if err := s.saveBlob(ctx, content.archive); err != nil {
		return err
	}
	return s.saveBlob(ctx, content.packedConfig)
}

// Config returns a revision's config.
func (s Store) Config(ctx context.Context, r Record) (*Config, error) {
	stored := &Config{}
	packed, err := s.loadBlob(ctx, r.Config)
	if err == nil {
		err = unpack(packed, stored)
	}
	if err != nil {
		return nil, fmt.Errorf("revision %d: %w", r.Number, err)
	}
	return stored, nil
}

// LatestConfig returns nil, and no error, if there is no revision or its config is lost.
func (s Store) LatestConfig(ctx context.Context, state *State) (*Config, error) {
	if state.Latest() == nil {
		return nil, nil
	}
	stored, err := s.Config(ctx, *state.Latest())
	if errors.Is(err, ErrLost) {
		return nil, nil
	}
	return stored, err
}

// References returns the Secrets and accounts that the config names, and that are someone else's.
func (c *Config) References(namespace string) []apply.ID {
	var ids []apply.ID
	for _, credential := range c.Credentials {
		if credential.Source == config.SourceSecretRef {
			ids = append(ids, apply.SecretID(namespace, credential.Secret))
		}
		if credential.Source == config.SourceServiceAccountRef {
			ids = append(ids, apply.AccountID(namespace, credential.ServiceAccount))
		}
	}
	for _, name := range c.LookedUp {
		ids = append(ids, apply.SecretID(namespace, name))
	}
	var installation struct {
		Images struct{ PullSecret string }
	}
	if json.Unmarshal([]byte(c.Installation), &installation) == nil && installation.Images.PullSecret != "" {
		ids = append(ids, apply.SecretID(namespace, installation.Images.PullSecret))
	}
	return ids
}

// Paths returns a field's path, and then those that it had before it was renamed.
// The credential of an item that was renamed is known by its keptAs alone, since another item may have taken its name.
func (c *Config) Paths(field string) []string {
	if known := knownAs(field, c.Snapshot.Sources[field]); known != field {
		return []string{known}
	}
	return append([]string{field}, c.Snapshot.FormerPaths[field]...)
}

// Credential returns the credential that has or had one of the paths.
func (c *Config) Credential(paths []string) (render.Credential, bool) {
	for _, credential := range c.Credentials {
		if slices.ContainsFunc(c.Paths(credential.Field), func(path string) bool { return slices.Contains(paths, path) }) {
			return credential, true
		}
	}
	return render.Credential{}, false
}

// FieldsDroppedBy returns the credential fields that another config has under no name.
func (c *Config) FieldsDroppedBy(other *Config) []string {
	var dropped []string
	for _, credential := range c.Credentials {
		if _, isKept := other.Credential(c.Paths(credential.Field)); !isKept {
			dropped = append(dropped, credential.Field)
		}
	}
	return dropped
}

// mostChangesNamed keeps one revision's summary small.
const mostChangesNamed = 50

// ChangesSince names the settings that differ from an earlier revision. newValues are the inline fields whose values do.
func (c *Content) ChangesSince(earlier Record, earlierConfig *Config, newValues []string) []string {
	var changed []string
	if earlier.Archive != blobOf(c.archive) {
		changed = append(changed, "application")
	}
	before, after := earlierConfig.settings(), c.Config.settings()
	all := maps.Clone(before)
	maps.Copy(all, after)
	for _, name := range manifest.SortedKeys(all) {
		if before[name] != after[name] || slices.Contains(newValues, name) {
			changed = append(changed, name)
		}
	}
	return changed[:min(len(changed), mostChangesNamed)]
}

// settings returns a digest or a text for each setting, by its name.
func (c *Config) settings() map[string]string {
	settings := map[string]string{}
	maps.Copy(settings, c.Snapshot.Sources)
	manifest.Walk(c.Snapshot.Settings, manifest.Path{"config"}, func(group manifest.Map, path manifest.Path) bool {
		isInList := slices.ContainsFunc(path, func(step string) bool { return step[0] == '[' })
		for key, value := range group {
			if _, isGroup := value.(manifest.Map); !isGroup && !isInList {
				settings[path.Key(key).String()] = apply.Digest(value)
			}
		}
		return true
	})
	var topLevel map[string]json.RawMessage
	_ = json.Unmarshal([]byte(c.Installation), &topLevel) // It was marshalled from an Installation.
	for key, value := range topLevel {
		settings[key] = string(value)
	}
	settings["patches"] += fmt.Sprint(c.PatchFiles)
	return settings
}
