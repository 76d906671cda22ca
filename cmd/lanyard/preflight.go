package main

import (
	"github.com/spf13/cobra"
)

func newPreflight() *cobra.Command {
	var (
		flags  clusterFlags
		output outputFlag
	)
	cmd := &cobra.Command{
		Use:   "preflight -f install.yaml",
		Short: "Check that an apply would work",
		Long: `Check what the render really mounts against the cluster: that each Secret, key and account exists,
that certificates fit and are in date, that every value can be derived, that you have the rights,
and that the API server accepts each object in a dry run. It writes nothing, and shows no value.`,
		Example: "  lanyard preflight -f install.yaml",
		Args:    noArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			cluster, installation, err := flags.installation(cmd)
			if err != nil {
				return output.printVerdict(cmd, nil, err, "")
			}
			warnings, err := cluster.Preflight(cmd.Context(), installation)
			return output.printVerdict(cmd, warnings, err, "preflight passed")
		},
	}
	flags.add(cmd)
	flags.addPermissions(cmd)
	output.add(cmd)
	return cmd
}
