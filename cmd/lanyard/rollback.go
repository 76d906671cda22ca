package main

import (
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/lanyard-dev/lanyard"
)

func newRollback() *cobra.Command {
	var (
		flags  operationFlags
		dryRun bool
	)
	cmd := &cobra.Command{
		Use:   "rollback [N] -n NAMESPACE",
		Short: "Go back to a revision, with today's credentials",
		Long: `Restore the Application and plain config of revision N, or of the last one that succeeded
before the present one. Every credential keeps its present source and value. It needs no file.

With --dry-run it writes nothing, and reports as diff does: the exit status is 0 for no changes,
2 for changes, and 1 where the rollback would be refused.`,
		Example: `  lanyard rollback -n forge
  lanyard rollback 3 -n forge --dry-run
  lanyard rollback 3 -n forge`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			revision, err := parseRevision(args)
			if err != nil {
				return err
			}
			cluster, target, err := flags.target(cmd)
			if err != nil {
				return err
			}
			if dryRun {
				diff, err := cluster.DiffRollback(cmd.Context(), target, revision)
				flags.dropSkippedHooks(diff)
				if diff != nil {
					// Standard output has the diff alone, so it is empty for no changes.
					cmd.PrintErrln(describeDryRun(diff, err))
				}
				return reportDiff(cmd, flags.output, diff, err, func(p *printer) { printDiff(p, diff, wantsColour(cmd.OutOrStdout())) })
			}
			return flags.run(cmd, "rolled back", func(options lanyard.Options) (*lanyard.Outcome, error) {
				return cluster.Rollback(cmd.Context(), target, revision, options)
			})
		},
	}
	flags.addTarget(cmd)
	flags.addForce(cmd)
	flags.addOptions(cmd)
	flags.addWait(cmd)
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "show what would change, and write nothing")
	return cmd
}

func describeDryRun(diff *lanyard.Diff, refusal error) string {
	subject := fmt.Sprint("a rollback to revision ", diff.Restores)
	switch {
	case refusal != nil:
		return subject + " would be refused"
	case len(diff.Changes) == 0:
		return subject + " would change no object"
	}
	return subject + " would make " + count(len(diff.Changes), "change")
}

// parseRevision returns 0 if there is no argument, which Rollback takes for the last good revision.
func parseRevision(args []string) (int, error) {
	if len(args) == 0 {
		return 0, nil
	}
	revision, err := strconv.Atoi(args[0])
	if err != nil || revision < 1 {
		return 0, fmt.Errorf("%q is not the number of a revision\n  `lanyard history` lists them", args[0])
	}
	return revision, nil
}
