package main

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/lanyard-dev/lanyard"
	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/event"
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

// dropSkippedHooks takes out of a diff the hooks that --no-hooks leaves out. The diff may be nil.
func (f *operationFlags) dropSkippedHooks(diff *lanyard.Diff) {
	if diff != nil && f.options.NoHooks {
		diff.Changes = slices.DeleteFunc(diff.Changes, func(c lanyard.Change) bool { return c.Action == event.Ran })
	}
}

// run shows an operation's progress, and then its outcome. done is the word for a success, such as "applied".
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
	if !f.output.json {
		printFailedLogs(cmd, outcome.Logs)
	}
	withProblems := struct {
		*lanyard.Outcome
		Problems config.Problems `json:"problems"`
	}{Outcome: outcome, Problems: problemsOf(err)}
	printErr := f.output.print(cmd, withProblems, func(p *printer) {
		switch {
		case err != nil:
			// The caller prints the error.
		case outcome.NewRevision:
			p.line("revision %d: %s, with %s", outcome.Revision, done, count(len(outcome.Changes), "change"))
			printNotes(p, outcome.Notes)
		case len(outcome.Changes) > 0:
			p.line("%s, and no new revision", count(len(outcome.Changes), "change"))
		default:
			p.line("no changes: revision %d stands", outcome.Revision)
		}
	})
	return errors.Join(err, printErr)
}

// printFailedLogs writes to standard error, where the failure itself follows.
func printFailedLogs(cmd *cobra.Command, logs []lanyard.TestLog) {
	p := newPrinter(cmd.ErrOrStderr())
	for _, log := range logs {
		printTestLog(p, log)
	}
	_ = p.Flush() // There is nowhere left to report that.
}
