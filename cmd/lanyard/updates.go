package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/lanyard-dev/lanyard"
)

func newUpdates() *cobra.Command {
	var (
		file    fileFlag
		output  outputFlag
		options lanyard.UpdatesOptions
		check   bool
	)
	cmd := &cobra.Command{
		Use:   "updates -f install.yaml",
		Short: "List the newer versions, and the path to each",
		Long: `List the versions after the one that the Installation names, with their release notes and the versions
to install on the way. It looks in the Application's OCI repository, or in the folder of its bundle.
If the Installation has verify.key, it lists only what that key has signed. It needs no cluster.

With --check, the exit code is 2 if there is a newer version.`,
		Example: `  lanyard updates -f install.yaml
  lanyard updates -f install.yaml --from /media/usb --installed 1.4.0`,
		Args: noArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			installation, err := file.load(cmd)
			if err != nil {
				return err
			}
			updates, err := installation.Updates(cmd.Context(), options)
			if err != nil {
				return err
			}
			printWarnings(cmd, updates.Warnings)
			err = output.print(cmd, updates, func(p *printer) { printUpdates(p, updates) })
			if err == nil && check && len(updates.Versions) > 0 {
				return errFound
			}
			return err
		},
	}
	file.add(cmd)
	file.addOnly(cmd)
	output.add(cmd)
	cmd.Flags().StringVar(&options.From, "from", "", "look in this folder of bundles, or at oci://host/path")
	cmd.Flags().StringVar(&options.Installed, "installed", "", "start from this version, in place of the one that the Installation names")
	cmd.Flags().BoolVar(&check, "check", false, "exit with 2 if there is a newer version")
	return cmd
}

func printUpdates(p *printer, updates *lanyard.Updates) {
	if len(updates.Versions) == 0 {
		p.line("%s %s is up to date: %s has no newer version", updates.Application, updates.Installed, updates.From)
		return
	}
	p.line("%s %s has %s", updates.Application, updates.Installed, count(len(updates.Versions), "newer version"))
	for _, update := range updates.Versions {
		p.line("\n%s, at %s", plainText(update.Version), update.Location)
		if len(update.Path) == 0 {
			p.line("  no path: it needs %s, and no version here leads to that", plainText(update.UpgradeFrom))
		} else {
			p.line("  path: %s → %s", updates.Installed, strings.Join(update.Path, " → "))
		}
		if !update.AllowsRollback {
			p.line("  it allows no rollback to an earlier version")
		}
		printIndented(p, "    ", update.ReleaseNotes)
	}
}
