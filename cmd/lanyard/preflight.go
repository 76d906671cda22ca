package main

import (
	"github.com/spf13/cobra"

	"github.com/lanyard-dev/lanyard"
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
and that the API server accepts each object in a dry run. Then make the Application's own checks.
It writes nothing but the Jobs of those checks, which it removes again, and it shows no value.`,
		Example: "  lanyard preflight -f install.yaml",
		Args:    noArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			cluster, installation, stack, err := flags.installationOrStack(cmd)
			if err != nil {
				return output.printVerdict(cmd, nil, err, "")
			}
			checkIn := func(cluster *lanyard.Cluster) step {
				return func(cmd *cobra.Command, installation *lanyard.Installation) error {
					warnings, err := cluster.Preflight(cmd.Context(), installation)
					return output.printVerdict(cmd, warnings, err, "preflight passed")
				}
			}
			if stack == nil {
				return checkIn(cluster)(cmd, installation)
			}
			run := newStackRun(cmd, stack)
			return run.report(output, run.preview(cluster, checkIn))
		},
	}
	flags.add(cmd)
	flags.addOnly(cmd)
	flags.addSet(cmd)
	flags.addPermissions(cmd)
	output.add(cmd)
	return cmd
}
