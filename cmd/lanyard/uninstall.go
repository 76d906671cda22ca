package main

import (
	"bufio"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lanyard-dev/lanyard"
)

func newUninstall() *cobra.Command {
	var (
		flags           operationFlags
		deleteData, yes bool
	)
	cmd := &cobra.Command{
		Use:   "uninstall (-n NAMESPACE | -f install.yaml)",
		Short: "Remove an installation, and keep its data",
		Long: `Run the delete hooks, and remove what the installation has on record.

Volume claims, CRDs, generated and chart-made values and the history stay, and a reinstall takes them
up again; --delete-data removes them too. Referenced Secrets and accounts, and the namespace, always stay.`,
		Example: `  lanyard uninstall -n forge
  lanyard uninstall -n forge --delete-data --yes`,
		Args: noArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			cluster, target, err := flags.target(cmd)
			if err != nil {
				return err
			}
			target, err = cluster.Find(cmd.Context(), target)
			if err != nil {
				return err
			}
			if !yes {
				if err := confirmUninstall(cmd, target, deleteData); err != nil {
					return err
				}
			}
			return flags.run(cmd, "uninstalled", func(options lanyard.Options) (*lanyard.Outcome, error) {
				return cluster.Uninstall(cmd.Context(), target, lanyard.UninstallOptions{Options: options, DeleteData: deleteData})
			})
		},
	}
	flags.addTarget(cmd)
	flags.addOptions(cmd)
	cmd.Flags().BoolVar(&deleteData, "delete-data", false,
		"also delete volume claims, CRDs, generated and chart-made values, and the history")
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask")
	return cmd
}

func confirmUninstall(cmd *cobra.Command, target lanyard.Target, deleteData bool) error {
	data := "Its data stays."
	if deleteData {
		data = "ITS VOLUMES AND GENERATED VALUES WILL BE DELETED."
	}
	cmd.PrintErrf("Uninstall %s from namespace %s? %s [y/N] ", target.Name, target.Namespace, data)
	answers := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(cmd.InOrStdin()).ReadString('\n') // A failure to read counts as "no".
		answers <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case answer := <-answers:
		if answer == "y" || answer == "yes" {
			return nil
		}
	case <-cmd.Context().Done():
	}
	return errors.New("\nnothing was removed\n  answer y, or use --yes")
}
