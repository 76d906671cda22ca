package release

import (
	"archive/zip"
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"sync"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/render"
)

// The entries of a revision's archive, which is a zip file.
const (
	applicationEntry = "application.yaml"
	filesFolder      = "files"
	// functionsEntry marks an Application with components that are Go functions, which cannot be stored.
	functionsEntry = "has-functions"
)

func chartEntry(chart config.Helm) string {
	return fmt.Sprintf("charts/%x.tgz", sha256.Sum256([]byte(chart.Repo+"\x00"+chart.Chart+"\x00"+chart.Version)))
}

// A recorder notes all that a render reads, so that a rollback needs neither the files nor the network.
type recorder struct {
	fs.FS
	mutex      sync.Mutex
	entries    map[string][]byte
	patchFiles map[string][]byte
	// credentialFiles are the contents of fromFile sources, which may lie within a chart's folder.
	credentialFiles [][]byte
}

func record(in render.Input) (render.Input, *recorder) {
	r := &recorder{FS: in.Files, entries: map[string][]byte{}, patchFiles: map[string][]byte{}}
	recorded := in
	if in.Files != nil {
		recorded.Files = r
	}
	if in.FetchChart != nil {
		recorded.FetchChart = func(ctx context.Context, chart config.Helm) ([]byte, error) {
			archive, err := in.FetchChart(ctx, chart)
			r.note(func() { r.entries[chartEntry(chart)] = archive })
			return archive, err
		}
	}
	if in.ReadFile != nil {
		recorded.ReadFile = func(name string) ([]byte, error) {
			data, err := in.ReadFile(name)
			if slices.ContainsFunc(in.Installation.Patches, func(p config.Patch) bool { return p.Path == name }) {
				r.note(func() { r.patchFiles[name] = data })
			} else {
				r.note(func() { r.credentialFiles = append(r.credentialFiles, data) })
			}
			return data, err
		}
	}
	return recorded, r
}

func (r *recorder) note(change func()) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	change()
}

func (r *recorder) ReadFile(name string) ([]byte, error) {
	data, err := fs.ReadFile(r.FS, name)
	if err == nil {
		r.note(func() { r.entries[filesFolder+"/"+name] = data })
	}
	return data, err
}

// archive gives the same bytes for the same Application.
func (r *recorder) archive(app *config.Application) ([]byte, error) {
	r.readUnusedCharts(app)
	entries := maps.Clone(r.entries)
	maps.DeleteFunc(entries, func(name string, data []byte) bool {
		return isInstallation(name, data) || slices.ContainsFunc(r.credentialFiles, func(file []byte) bool { return bytes.Equal(file, data) })
	})
	var err error
	if entries[applicationEntry], err = r.applicationText(app); err != nil {
		return nil, err
	}
	if slices.ContainsFunc(app.Components, isFunction) {
		entries[functionsEntry] = nil
	}
	var packed bytes.Buffer
	writer := zip.NewWriter(&packed)
	for _, name := range manifest.SortedKeys(entries) {
		file, err := writer.Create(name)
		if err == nil {
			_, err = file.Write(entries[name])
		}
		if err != nil {
			return nil, err
		}
	}
	err = writer.Close()
	return packed.Bytes(), err
}

func isFunction(c config.Component) bool { return c.Function != nil }

// isInstallation finds an operator's file that lies within a component's folder. It may hold inline credentials.
func isInstallation(name string, data []byte) bool {
	// UTF-16 has a NUL beside each letter.
	if !bytes.Contains(data, []byte(config.APIVersion)) && !bytes.Contains(data[:min(len(data), 4)], []byte{0}) {
		return false
	}
	document, _ := config.ParseNode(name, string(data))
	return document.Get("kind").Text() == "Installation" || document == nil && bytes.Contains(data, []byte("kind: Installation"))
}

// applicationText prefers the file as it was typed, in which a default of 0123 is still text.
func (r *recorder) applicationText(app *config.Application) ([]byte, error) {
	declared := *app
	declared.Components = slices.DeleteFunc(slices.Clone(app.Components), isFunction)
	marshalled, err := json.Marshal(&declared)
	if err != nil || r.FS == nil {
		return marshalled, err
	}
	typed, _ := fs.ReadFile(r.FS, filepath.Base(app.At().File))
	if parsed, err := config.ParseApplication("", typed); err == nil {
		if again, _ := json.Marshal(parsed); bytes.Equal(again, marshalled) {
			return typed, nil
		}
	}
	return marshalled, nil
}

func (r *recorder) storedConfig(installation *config.Installation, result *render.Result) (*storedConfig, error) {
	head := *installation
	// Where the Application lay on the operator's machine is no part of a revision.
	head.Application, head.Config = "", config.Settings{}
	text, err := json.Marshal(&head)
	return &storedConfig{string(text), result.Snapshot, r.patchFiles, result.Credentials, result.ChartMade}, err
}

var errHasFunctions = errors.New("its Application has components that are Go functions, which history cannot hold: apply it with the program of that version")

// restore returns what a revision rendered. Beside errHasFunctions it returns the rest.
func (s Site) restore(ctx context.Context, r *revision) (render.Input, error) {
	stored, err := s.loadConfig(ctx, r)
	if err != nil {
		return render.Input{}, err
	}
	packed, err := s.loadBlob(ctx, r.Archive)
	if err != nil {
		return render.Input{}, err
	}
	archive, err := zip.NewReader(bytes.NewReader(packed), int64(len(packed)))
	if err != nil {
		return render.Input{}, err
	}
	return stored.input(archive, fmt.Sprintf("revision %d", r.Number))
}

func (c *storedConfig) input(archive fs.FS, label string) (render.Input, error) {
	in := render.Input{
		Sources:  c.Snapshot.Sources,
		ReadFile: func(name string) ([]byte, error) { return c.PatchFiles[name], nil },
		FetchChart: func(_ context.Context, chart config.Helm) ([]byte, error) {
			return fs.ReadFile(archive, chartEntry(chart))
		},
	}
	text, readErr := fs.ReadFile(archive, applicationEntry)
	settings, marshalErr := json.Marshal(c.Snapshot.Settings)
	node, settingsErr := config.ParseNode(label, string(settings))
	var appErr, installationErr, filesErr error
	in.Application, appErr = config.ParseApplication(label, text)
	in.Installation, installationErr = config.ParseInstallation(label, []byte(c.Installation))
	in.Files, filesErr = fs.Sub(archive, filesFolder)
	if err := errors.Join(readErr, marshalErr, settingsErr, appErr, installationErr, filesErr); err != nil {
		return in, err
	}
	in.Installation.Config, in.Files = config.NewSettings(node), restoredFiles{in.Files, archive, label}
	if _, err := fs.Stat(archive, functionsEntry); err == nil {
		return in, errHasFunctions
	}
	return in, nil
}
