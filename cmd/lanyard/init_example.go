package main

import (
	"cmp"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lanyard-dev/lanyard/examples"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
)

const defaultExample = "forge"

// writeExample writes the example that args name, by default into a folder of that name.
func writeExample(cmd *cobra.Command, args []string, folder string) error {
	name := defaultExample
	if len(args) > 0 {
		name = args[0]
	}
	files, err := exampleFiles(name)
	if err != nil {
		return err
	}
	folder = cmp.Or(folder, name)
	if err := writeNewFiles(folder, files); err != nil {
		return err
	}
	cmd.PrintErrf("wrote %s; `lanyard explain -f %s` shows where each credential goes\n", folder, filepath.Join(folder, "install.yaml"))
	return nil
}

// exampleFiles returns the files of an example, by their paths within it.
func exampleFiles(name string) (map[string][]byte, error) {
	files := map[string][]byte{}
	err := fs.WalkDir(examples.FS(), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		if within, ok := strings.CutPrefix(path, name+"/"); ok {
			files[within], err = fs.ReadFile(examples.FS(), path)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	if files["app.yaml"] == nil {
		known, _ := fs.Glob(examples.FS(), "*") // The pattern is valid.
		return nil, fmt.Errorf("there is no example %q\n  %s\n  a folder to write is named with --output-dir",
			name, problem.Suggest(name, known))
	}
	return files, nil
}
