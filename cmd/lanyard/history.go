package main

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/lanyard-dev/lanyard"
)

func newHistory() *cobra.Command {
	var (
		flags  clusterFlags
		output outputFlag
	)
	cmd := &cobra.Command{
		Use:   "history (-n NAMESPACE | -f install.yaml)",
		Short: "List the revisions",
		Long: `List the last ten revisions, with who made each and which settings it changed. For one that has failed,
show the reason, and the end of a failed hook's log. History holds no credential.`,
		Example: "  lanyard history -n forge",
		Args:    noArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			cluster, target, err := flags.target(cmd)
			if err != nil {
				return err
			}
			revisions, err := cluster.History(cmd.Context(), target)
			if err != nil {
				return err
			}
			return output.print(cmd, revisions, func(p *printer) {
				p.row("REVISION", "TIME", "BY", "OPERATION", "OUTCOME", "VERSION", "CHANGED")
				for _, r := range revisions {
					p.row(strconv.Itoa(r.Number), r.Time.Format(time.RFC3339), cmp.Or(r.By, "-"),
						describeOperation(r), r.Outcome, r.Version, strings.Join(r.Changed, ", "))
				}
				for _, r := range revisions {
					printFailure(p, r)
				}
			})
		},
	}
	flags.addTarget(cmd)
	output.add(cmd)
	return cmd
}

func describeOperation(r lanyard.Revision) string {
	if r.Restores != 0 {
		return fmt.Sprintf("%s to %d", r.Operation, r.Restores)
	}
	return r.Operation
}

// printFailure prints nothing for a revision that has not failed.
func printFailure(p *printer, r lanyard.Revision) {
	if r.Reason == "" {
		return
	}
	p.line("\nrevision %d failed:", r.Number)
	printIndented(p, "  ", r.Reason)
	for _, log := range r.Logs {
		printTestLog(p, log)
	}
}
