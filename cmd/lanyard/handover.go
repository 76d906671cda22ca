package main

import (
	"github.com/spf13/cobra"

	"github.com/lanyard-dev/lanyard"
)

func newHandOver() *cobra.Command {
	var (
		flags   clusterFlags
		output  outputFlag
		options lanyard.HandOverOptions
	)
	cmd := &cobra.Command{
		Use:   "hand-over (-n NAMESPACE | -f install.yaml)",
		Short: "Leave an applied installation to Flux or Argo CD",
		Long: `Give up Lanyard's fields and owner marks, and delete the history, since Git is the history from now on.

Run it once the tool has applied the rendered output. Every object and every value stays. It stops
if there is an object that the tool has not applied. A later apply takes the installation back.`,
		Example: `  lanyard hand-over -n forge`,
		Args:    noArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			cluster, target, err := flags.target(cmd)
			if err != nil {
				return err
			}
			progress := newProgress(cmd.ErrOrStderr())
			options.Progress = progress.show
			outcome, err := cluster.HandOver(cmd.Context(), target, options)
			progress.clear()
			if err != nil {
				return err
			}
			return output.print(cmd, outcome, func(p *printer) { p.line("handed over") })
		},
	}
	flags.addTarget(cmd)
	output.add(cmd)
	cmd.Flags().BoolVar(&options.Force, "force", false, "leave behind the objects that the tool has not applied")
	return cmd
}
