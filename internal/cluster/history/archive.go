package history

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"encoding/json"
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

// packArchive gives the same bytes for the same Application.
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
