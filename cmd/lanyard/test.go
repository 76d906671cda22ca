package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/lanyard-dev/lanyard"
	"github.com/lanyard-dev/lanyard/config"
)

func newTest() *cobra.Command {
	var (
		flags   clusterFlags
		output  outputFlag
		options lanyard.TestOptions
	)
	cmd := &cobra.Command{
		Use:   "test (-n NAMESPACE | -f install.yaml)",
		Short: "Run the charts' test hooks, and show their logs",
		Long: `Run the Helm test hooks of the revision that is installed, in Helm's order and with their delete
policies. Show the end of each container's log, with the installation's credentials taken out.

The exit status is 0 if every test passes or there is none, and 1 if one fails.`,
		Example: `  lanyard test -n forge
  lanyard test -n forge --timeout 10m -o json`,
		Args: noArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			cluster, target, err := flags.target(cmd)
			if err != nil {
				return err
			}
			progress := newProgress(cmd.ErrOrStderr())
			options.Progress = progress.show
			report, err := cluster.Test(cmd.Context(), target, options)
			progress.clear()
			if report == nil {
				return err
			}
			printWarnings(cmd, report.Warnings)
			withProblems := struct {
				*lanyard.TestReport
				Problems config.Problems `json:"problems"`
			}{TestReport: report, Problems: problemsOf(err)}
			return errors.Join(err, output.print(cmd, withProblems, func(p *printer) { printTests(p, report) }))
		},
	}
	flags.addTarget(cmd)
	output.add(cmd)
	cmd.Flags().DurationVar(&options.Timeout, "timeout", 0, "how long to wait for each test of a component that sets no timeout of its own (default 5m)")
	return cmd
}

func printTests(p *printer, report *lanyard.TestReport) {
	if len(report.Tests) == 0 {
		p.line("revision %d has no tests", report.Revision)
		return
	}
	passed := 0
	for _, test := range report.Tests {
		if test.Outcome == "passed" {
			passed++
		}
		p.line("%-9s %s", test.Outcome, test.Object)
		for _, log := range test.Logs {
			printTestLog(p, log)
		}
	}
	p.line("revision %d: %d of %s passed", report.Revision, passed, count(len(report.Tests), "test hook"))
}

func printTestLog(p *printer, log lanyard.TestLog) {
	heading := "log"
	if log.Pod != "" {
		heading = fmt.Sprintf("log of %s, container %s", log.Pod, log.Container)
	}
	switch {
	case log.Error != "":
		p.line("  %s: cannot be read: %s", heading, log.Error)
	case log.Text == "":
		p.line("  %s: empty", heading)
	case log.Truncated:
		p.line("  %s, cut short:", heading)
	default:
		p.line("  %s:", heading)
	}
	printIndented(p, "    ", log.Text)
}
