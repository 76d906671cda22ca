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
	"path/filepath"
	"slices"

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

// packArchive gives the same bytes for the same Application. With it a rollback needs neither the files nor the network.
func packArchive(in render.Input, inputs render.Inputs) ([]byte, error) {
	app := in.Application
	entries := map[string][]byte{}
	for name, data := range inputs.Files {
		entries[filesFolder+"/"+name] = data
	}
	for _, chart := range inputs.Charts {
		entries[chartEntry(chart.Helm)] = chart.Archive
	}
	var err error
	if entries[applicationEntry], err = applicationText(app, in.Files); err != nil {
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

// applicationText prefers the file as it was typed, in which a default of 0123 is still text.
func applicationText(app *config.Application, files fs.FS) ([]byte, error) {
	declared := *app
	declared.Components = slices.DeleteFunc(slices.Clone(app.Components), isFunction)
	marshalled, err := json.Marshal(&declared)
	if err != nil || files == nil {
		return marshalled, err
	}
	typed, _ := fs.ReadFile(files, filepath.Base(app.At().File))
	if parsed, err := config.ParseApplication("", typed); err == nil {
		if again, _ := json.Marshal(parsed); bytes.Equal(again, marshalled) {
			return typed, nil
		}
	}
	return marshalled, nil
}

func newStoredConfig(installation *config.Installation, result *render.Result, inputs render.Inputs) (*storedConfig, error) {
	head := *installation
	// Where the Application lay on the operator's machine is no part of a revision.
	head.Application, head.Config = "", config.Settings{}
	text, err := json.Marshal(&head)
	return &storedConfig{string(text), result.Snapshot, inputs.Patches, result.Credentials, result.ChartMade}, err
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
