package main

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/lanyard-dev/lanyard"
	"github.com/lanyard-dev/lanyard/config"
)

// operationFlags are those of the commands that change an installation.
type operationFlags struct {
	clusterFlags
	output  outputFlag
	options lanyard.Options
	wait    bool
	// shown are the warnings that were printed with the diff, and need not be printed again.
	shown config.Problems
}

func (f *operationFlags) addOptions(cmd *cobra.Command) {
	f.output.add(cmd)
	cmd.Flags().BoolVar(&f.options.NoHooks, "no-hooks", false, "do not run Helm hooks")
	cmd.Flags().DurationVar(&f.options.Timeout, "timeout", 0, "how long to wait for a component that sets no timeout of its own (default 5m)")
}

func (f *operationFlags) addWait(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.wait, "wait", true, "wait until each component is ready; hooks are waited for either way")
}

// run shows an operation's progress, and then its outcome.
func (f *operationFlags) run(cmd *cobra.Command, done string, operation func(lanyard.Options) (*lanyard.Outcome, error)) error {
	progress := newProgress(cmd.ErrOrStderr())
	f.options.NoWait = !f.wait
	f.options.Progress = progress.show
	outcome, err := operation(f.options)
	progress.clear()
	if outcome == nil {
		return err
	}
	wasShown := func(warning config.Problem) bool { return slices.Contains(f.shown, warning) }
	printWarnings(cmd, slices.DeleteFunc(slices.Clone(outcome.Warnings), wasShown))
	printStale(cmd, outcome.Stale)
	withProblems := struct {
		*lanyard.Outcome
		Problems config.Problems `json:"problems"`
	}{Outcome: outcome, Problems: problemsOf(err)}
	return errors.Join(err, f.output.print(cmd, withProblems, func(p *printer) {
		switch {
		case err != nil:
		case outcome.NewRevision:
			p.line("revision %d: %s, with %s", outcome.Revision, done, count(len(outcome.Changes), "change"))
		case len(outcome.Changes) > 0:
			p.line("%s, and no new revision", count(len(outcome.Changes), "change"))
		default:
			p.line("no changes: revision %d stands", outcome.Revision)
		}
	}))
}

func newApply() *cobra.Command {
	var flags operationFlags
	cmd := &cobra.Command{
		Use:   "apply -f install.yaml",
		Short: "Install or upgrade",
		Long: `Make the cluster hold what the Installation renders:

  1. run preflight and a dry run, and stop before the first write if either fails
  2. apply namespaces and CRDs, then make generated and derived Secrets
  3. apply components in dependsOn order, with their Helm hooks, and wait until each is ready
  4. restart the workloads whose credentials have changed
  5. prune what an earlier revision had and this one does not; data stays

With nothing to change it writes nothing. One that was interrupted is completed by the next.`,
		Example: `  lanyard apply -f install.yaml
  lanyard apply -f install.yaml --wait=false --context production`,
		Args: noArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			cluster, installation, err := flags.installation(cmd)
			if err != nil {
				return err
			}
			if flags.permissions.Adopt {
				if err := flags.showDiff(cmd, cluster, installation); err != nil {
					return err
				}
			}
			return flags.run(cmd, "applied", func(options lanyard.Options) (*lanyard.Outcome, error) {
				return cluster.Apply(cmd.Context(), installation, options)
			})
		},
	}
	flags.add(cmd)
	flags.addPermissions(cmd)
	flags.addOptions(cmd)
	flags.addWait(cmd)
	return cmd
}

// showDiff prints what an adoption will change. It ignores preflight's problems, as the apply is about to report them.
func (f *operationFlags) showDiff(cmd *cobra.Command, cluster *lanyard.Cluster, installation *lanyard.Installation) error {
	diff, err := cluster.Diff(cmd.Context(), installation)
	if diff == nil {
		return err
	}
	if f.options.NoHooks {
		diff.Changes = slices.DeleteFunc(diff.Changes, func(c lanyard.Change) bool { return c.Action == "ran" })
	}
	p := newPrinter(cmd.ErrOrStderr())
	printDiff(p, diff, wantsColour(cmd.ErrOrStderr()))
	err = p.Flush()
	f.shown = diff.Warnings
	printWarnings(cmd, f.shown)
	return err
}

func newRollback() *cobra.Command {
	var flags operationFlags
	cmd := &cobra.Command{
		Use:   "rollback [N] -n NAMESPACE",
		Short: "Go back to a revision, with today's credentials",
		Long: `Restore the Application and plain config of revision N, or of the last one that succeeded
before the present one. Every credential keeps its present source and value. It needs no file.`,
		Example: `  lanyard rollback -n forge
  lanyard rollback 3 -n forge`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			revision := 0
			if len(args) > 0 {
				if revision, err = strconv.Atoi(args[0]); err != nil || revision < 1 {
					return fmt.Errorf("%q is not the number of a revision\n  `lanyard history` lists them", args[0])
				}
			}
			cluster, target, err := flags.target(cmd)
			if err != nil {
				return err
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
	return cmd
}
