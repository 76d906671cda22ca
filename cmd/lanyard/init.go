package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/airgap/bundle"
	"github.com/lanyard-dev/lanyard/internal/migrate/starter"
	"github.com/lanyard-dev/lanyard/schema"
)

func newInit() *cobra.Command {
	var (
		file    fileFlag
		options starter.Options
		folder  string
		chart   chartFlags
		example bool
	)
	cmd := &cobra.Command{
		Use:   "init (APP | --chart REF --output-dir D | --example [NAME])",
		Short: "Write a commented Installation for an application",
		Long: `Write an Installation that lists every field with its help. Required fields are there to be
filled in and the others are commented out. Each credential suggests a reference first.

APP is the Application's file or folder. With --chart it writes the Application too: each value that
looks like a credential, and that a trial render shows to be used, becomes a field.

With --example it writes a whole example into a new folder: forge (the default), a Git server with most
kinds of credential; or hello, one page behind a password, which runs on any cluster.`,
		Example: `  lanyard init ./app.yaml > install.yaml
  lanyard init ./forge --namespace forge --output-dir production
  lanyard init --chart ./redis --values my-values.yaml --name cache --output-dir cache
  lanyard init --example hello`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if example {
				return writeExample(cmd, args, folder)
			}
			if err := errors.Join(checkNameFlag("name", options.Name), checkNameFlag("namespace", options.Namespace)); err != nil {
				return err
			}
			if chart.Name, chart.Namespace = options.Name, options.Namespace; chart.Reference.Chart != "" {
				return chart.run(cmd, folder)
			}
			app, path, err := applicationNamedBy(cmd, file, args)
			if err != nil {
				return err
			}
			if options.Application = relativeTo(cmp.Or(folder, "."), path); folder != "" {
				return writeInstallation(cmd, folder, app, options)
			}
			_, err = cmd.OutOrStdout().Write(starter.Installation(app, options))
			return err
		},
	}
	addApplicationFlag(cmd, &file)
	chart.add(cmd)
	cmd.Flags().StringVar(&options.Name, "name", "", "the installation's name (default: the application's)")
	cmd.Flags().StringVarP(&options.Namespace, "namespace", "n", "", "its namespace (default: its name)")
	cmd.Flags().StringVar(&folder, "output-dir", "", "write install.yaml and its schema into this folder, in place of printing it")
	cmd.Flags().BoolVar(&example, "example", false, "write an example into --output-dir, by default a folder of its name")
	_ = cmd.MarkFlagDirname("output-dir")
	for _, other := range []string{"chart", "file", "name", "namespace", "values"} {
		cmd.MarkFlagsMutuallyExclusive("example", other)
	}
	return cmd
}

func checkNameFlag(flag, value string) error {
	if value != "" && len(validation.IsDNS1123Label(value)) > 0 {
		return fmt.Errorf("--%s: %q is not a valid name\n  use lowercase letters, digits and -, starting and ending with a letter or digit", flag, value)
	}
	return nil
}

func writeInstallation(cmd *cobra.Command, folder string, app *config.Application, options starter.Options) error {
	target := filepath.Join(folder, "install.yaml")
	if _, err := os.Lstat(target); err == nil {
		return fmt.Errorf("%s exists already\n  move it, or choose another folder", target)
	}
	options.Schema = "install.schema.json"
	text, err := schema.ForInstallation(app)
	if err == nil {
		err = writeFile(filepath.Join(folder, options.Schema), append(text, '\n'))
	}
	if err == nil {
		err = writeFile(target, starter.Installation(app, options))
	}
	if err == nil {
		cmd.PrintErrf("wrote %s; fill it in, then run `lanyard validate -f %[1]s`\n", target)
	}
	return err
}

// relativeTo leaves an absolute path or an address as the user gave it.
func relativeTo(folder, path string) string {
	from, _ := filepath.Abs(folder) // Where these fail, so does Rel.
	to, _ := filepath.Abs(path)
	if relative, err := filepath.Rel(from, to); err == nil && !filepath.IsAbs(path) && !bundle.IsAddress(path) {
		path = relative
	}
	return filepath.ToSlash(path)
}
