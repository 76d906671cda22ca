package main

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/lanyard-dev/lanyard"
)

func newStatus() *cobra.Command {
	var (
		flags  clusterFlags
		output outputFlag
		check  bool
	)
	cmd := &cobra.Command{
		Use:   "status (-n NAMESPACE | -f install.yaml)",
		Short: "Show health, and the state of each credential",
		Long: `Show the present revision, what is not ready and why, and what has drifted. For each credential, show
its source, its expiry, and the workloads that still run with an older value. If a rotation Job has
failed, show its redacted log. It writes nothing.

With --check, the exit code is 2 if anything is unhealthy, is stale or has drifted.`,
		Example: `  lanyard status -n forge
  lanyard status -n forge --check
  lanyard status -n forge -o json | jq .healthy`,
		Args: noArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			cluster, target, stack, err := flags.targetOrStack(cmd)
			if err != nil {
				return err
			}
			show := func(cmd *cobra.Command, target lanyard.Target) error {
				status, err := cluster.Status(cmd.Context(), target)
				if err != nil {
					return err
				}
				err = output.print(cmd, status, func(p *printer) { printStatus(p, status) })
				if err == nil && check && !status.Healthy {
					return errFound
				}
				return err
			}
			if stack == nil {
				return show(cmd, target)
			}
			run := newStackRun(cmd, stack)
			return run.report(output, run.forAll(func(cmd *cobra.Command, installation *lanyard.Installation) error {
				return show(cmd, installation.Target())
			}))
		},
	}
	cmd.Flags().BoolVar(&check, "check", false, "exit with 2 if anything is unhealthy, is stale or has drifted")
	flags.addTarget(cmd)
	output.add(cmd)
	return cmd
}

func printStatus(p *printer, status *lanyard.Status) {
	r := status.Revision
	health := "not healthy"
	if status.Healthy {
		health = "healthy"
	}
	ready := 0
	for _, o := range status.Objects {
		if o.Ready {
			ready++
		}
	}
	p.line("%s %s, revision %d: %s %s at %s",
		r.Application, r.Version, r.Number, describeOperation(r), r.Outcome, r.Time.Format(time.RFC3339))
	p.line("%s: %d of %s ready", health, ready, count(len(status.Objects), "object"))
	for _, o := range status.Objects {
		if !o.Ready {
			p.row("  "+o.Object, o.Detail)
		}
		if o.Drift != "" {
			p.row("  "+o.Object, "has drifted: "+o.Drift)
		}
	}
	printCredentialStatus(p, status.Credentials)
	if len(status.Problems) > 0 {
		p.line("\n%s", status.Problems)
	}
	for _, c := range status.Credentials {
		if c.FailedJob != nil {
			p.line("\n%s, the last rotation of %s, has failed", c.FailedJob.Object, c.Field)
			for _, log := range c.FailedJob.Logs {
				printTestLog(p, log)
			}
		}
	}
	printFailure(p, r)
	printNotes(p, status.Notes)
}

func printCredentialStatus(p *printer, credentials []lanyard.CredentialStatus) {
	table := p.section("\nCREDENTIAL\tSOURCE\tEXPIRES\tSTALE")
	for _, c := range credentials {
		var stale []string
		for _, workload := range c.Stale {
			stale = append(stale, fmt.Sprintf("%s (%s)", workload.Object, workload.Reason))
		}
		source := describeSource(c.Credential)
		if !c.Copied.IsZero() {
			source += fmt.Sprintf(", copied %s ago", time.Since(c.Copied).Round(time.Second))
		}
		table.row(c.Field, source, timeOrDash(c.Expires), cmp.Or(strings.Join(stale, ", "), "-"))
	}
}
