package history

import (
	"archive/zip"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/render"
)

// ErrHasFunctions says that a revision is stored without some of its components.
var ErrHasFunctions = errors.New("its Application has components that are Go functions, which history cannot hold: " +
	"apply it with the program of that version")

// Input returns what a revision rendered, for the Store's namespace. Beside ErrHasFunctions it returns the rest.
func (s Store) Input(ctx context.Context, r Record) (render.Input, error) {
	stored, err := s.Config(ctx, r)
	if err != nil {
		return render.Input{}, err
	}
	packed, err := s.loadBlob(ctx, r.Archive)
	if err != nil {
		return render.Input{}, fmt.Errorf("revision %d: %w", r.Number, err)
	}
	archive, err := zip.NewReader(bytes.NewReader(packed), int64(len(packed)))
	if err != nil {
		return render.Input{}, err
	}
	in, err := stored.input(archive, r.label())
	if err != nil {
		return in, err
	}
	// The revision may have been made in a namespace that this one is a copy of.
	in.Installation.Namespace = s.Namespace
	if _, err := fs.Stat(archive, functionsEntry); err == nil {
		return in, ErrHasFunctions
	}
	return in, nil
}

// label stands for a file's name in messages.
func (r Record) label() string { return fmt.Sprintf("revision %d", r.Number) }

func (c *Config) input(archive fs.FS, label string) (in render.Input, err error) {
	in.Sources = c.Snapshot.Sources
	in.ReadFile = func(name string) ([]byte, error) { return c.PatchFiles[name], nil }
	in.FetchChart = func(_ context.Context, chart config.Helm) ([]byte, error) {
		return fs.ReadFile(archive, chartEntry(chart))
	}
	files, err := fs.Sub(archive, filesFolder)
	if err != nil {
		return in, err
	}
	in.Files = restoredFiles{FS: files, archive: archive, application: label}

	text, err := fs.ReadFile(archive, applicationEntry)
	if err != nil {
		return in, err
	}
	if in.Application, err = config.ParseApplication(label, text); err != nil {
		return in, err
	}
	if in.Installation, err = config.ParseInstallation(label, []byte(c.Installation)); err != nil {
		return in, err
	}
	settings, err := json.Marshal(c.Snapshot.Settings)
	if err != nil {
		return in, err
	}
	node, err := config.ParseNode(label, string(settings))
	in.Installation.Config = config.NewSettings(node)
	return in, err
}

// restoredFiles are a revision's folder, with its Application under the name that
// messages give it. That is where the next revision looks for the text as it was typed.
type restoredFiles struct {
	fs.FS
	archive     fs.FS
	application string
}

func (f restoredFiles) Open(name string) (fs.File, error) {
	if name == f.application {
		return f.archive.Open(applicationEntry)
	}
	return f.FS.Open(name)
}

// RollbackInput returns a revision's Application and plain config, with the latest source of each credential and the
// latest stores and signing key. Reading a credential where it used to be could bring back an old value.
func (s Store) RollbackInput(ctx context.Context, state *State, target Record) (render.Input, error) {
	in, err := s.Input(ctx, target)
	if err != nil {
		return in, err
	}
	var since []*Config
	stores := map[string]config.Store{}
	for _, r := range state.Revisions {
		if r.Number < target.Number {
			continue
		}
		stored, err := s.Config(ctx, r)
		if err != nil {
			return in, err
		}
		installation, err := config.ParseInstallation(r.label(), []byte(stored.Installation))
		if err != nil {
			return in, err
		}
		since = append(since, stored)
		maps.Copy(stores, installation.Stores)
		keepKeys(in.Installation, installation)
	}
	in.Sources = latestSources(in.Sources, since)
	in.Installation.Stores = stores
	return in, nil
}

// FormerStores returns the stores of each revision that is still whole, newest first.
func (s Store) FormerStores(ctx context.Context) ([]config.Store, error) {
	state, err := s.Load(ctx)
	if err != nil {
		return nil, err
	}
	var former []config.Store
	for _, r := range slices.Backward(state.Revisions) {
		stored, err := s.Config(ctx, r)
		if errors.Is(err, ErrLost) {
			continue
		}
		if err != nil {
			return nil, err
		}
		installation, err := config.ParseInstallation(r.label(), []byte(stored.Installation))
		if err != nil {
			return nil, err
		}
		former = slices.AppendSeq(former, maps.Values(installation.Stores))
	}
	return former, nil
}
