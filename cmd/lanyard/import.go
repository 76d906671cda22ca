package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/limit"
	"github.com/lanyard-dev/lanyard/internal/migrate/kots"
)

func newImport() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "import",
		Short:   "Convert another installer's files",
		Example: "  lanyard import kots ./manifests --output-dir forge",
	}
	cmd.AddCommand(newImportKOTS())
	return cmd
}

func newImportKOTS() *cobra.Command {
	var (
		in             kots.Input
		folder, charts string
		output         outputFlag
	)
	cmd := &cobra.Command{
		Use:   "kots DIR --output-dir D",
		Short: "Convert a KOTS release",
		Long: `Convert the Config, HelmCharts and manifests in DIR into an Application, and ConfigValues into an
Installation. Passwords and key files become credential fields, and RandomString becomes generate.

Whatever has no translation is listed with its file and line, and goes on the Application's todo list,
which fails validation until it is empty. Each other key that is not carried over is listed too.
Preflight analyzers become checks where they ask about the cluster's facts. Existing credentials are written inline into install.yaml;
run lanyard externalize before you commit it.`,
		Example: `  kubectl kots get config -n forge --current --decrypt > values.yaml
  lanyard import kots ./manifests --config-values values.yaml --decrypted --output-dir forge`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			release, err := os.OpenRoot(args[0])
			if err != nil {
				return fmt.Errorf("%w\n  name the folder of a KOTS release", err)
			}
			defer release.Close()
			in.Files = release.FS()
			// Without the flag, a parent that cannot be opened only has no chart to offer.
			beside, openErr := os.OpenRoot(cmp.Or(charts, filepath.Join(args[0], "..")))
			if openErr == nil {
				defer beside.Close()
				in.Charts = beside.FS()
			} else if charts != "" {
				return fmt.Errorf("--charts: %w\n  name a folder that holds the charts, as folders or archives", openErr)
			}
			in.Folder = filepath.ToSlash(args[0])
			if in.ValuesFile != "" {
				in.Values, err = limit.ReadFile(in.ValuesFile)
			}
			if in.LicenceFile != "" && err == nil {
				in.Licence, err = limit.ReadFile(in.LicenceFile)
			}
			if err := errors.Join(err, checkNameFlag("name", in.Name), checkNameFlag("namespace", in.Namespace)); err != nil {
				return err
			}
			result, err := kots.Convert(in)
			if err != nil {
				return err
			}
			if err := writeNewFiles(folder, result.Files); err != nil {
				return err
			}
			return output.print(cmd, result, func(p *printer) { printImport(p, folder, result) })
		},
	}
	cmd.Flags().StringVar(&in.ValuesFile, "config-values", "", "a ConfigValues file, with its passwords decrypted")
	cmd.Flags().StringVar(&in.LicenceFile, "license", "", "the customer's License file, for the fields that templates read from it")
	cmd.Flags().BoolVar(&in.Decrypted, "decrypted", false, "that file was exported with --decrypt, so no password in it is encrypted")
	cmd.Flags().StringVar(&charts, "charts", "", "where to look for the charts that DIR lacks (default: the folder above it)")
	cmd.Flags().StringVar(&folder, "output-dir", "", "the folder to write")
	cmd.Flags().StringVar(&in.Name, "name", "", "the name (default: the KOTS Application's)")
	cmd.Flags().StringVarP(&in.Namespace, "namespace", "n", "", "the namespace (default: the one that all charts name, or else the name)")
	_ = cmd.MarkFlagRequired("output-dir")
	output.add(cmd)
	return cmd
}

func printImport(p *printer, folder string, result *kots.Result) {
	p.line("wrote %s: %d of %s translated", folder, result.Translated, count(result.Items, "item"))
	for _, note := range result.Notes {
		p.line("note: %s", note)
	}
	printNotCarried(p, result.NotCarried)
	todo := p.section("not translated; deal with each, then take it off the todo list in app.yaml:")
	for _, untranslated := range result.Untranslated {
		todo.row(fmt.Sprint("  ", untranslated))
	}
}

// printNotCarried gives a key that a file repeats one line.
func printNotCarried(p *printer, all config.Problems) {
	list := p.section("not carried over:")
	for i, dropped := range all {
		isSame := func(other config.Problem) bool {
			return other.File == dropped.File && other.Field == dropped.Field && other.Message == dropped.Message
		}
		if slices.ContainsFunc(all[:i], isSame) {
			continue
		}
		line := fmt.Sprint("  ", dropped)
		if repeats := len(all) - len(slices.DeleteFunc(slices.Clone(all), isSame)) - 1; repeats > 0 {
			line += fmt.Sprintf(" (and %d more like it)", repeats)
		}
		list.row(line)
	}
}
