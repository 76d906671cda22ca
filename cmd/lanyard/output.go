package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/lanyard-dev/lanyard"
	"github.com/lanyard-dev/lanyard/config"
)

// outputFlag is -o.
type outputFlag struct{ json bool }

func (o *outputFlag) add(cmd *cobra.Command) {
	cmd.Flags().VarP(o, "output", "o", "text or json")
	_ = cmd.RegisterFlagCompletionFunc("output", cobra.FixedCompletions([]string{"text", "json"}, cobra.ShellCompDirectiveNoFileComp))
}

func (o *outputFlag) Type() string { return "format" }

func (o *outputFlag) String() string {
	if o.json {
		return "json"
	}
	return "text"
}

func (o *outputFlag) Set(value string) error {
	if value != "json" && value != "text" {
		return errors.New("use text or json")
	}
	o.json = value == "json"
	return nil
}

// print writes a report to standard output, as JSON, or as the text that the function prints.
func (o *outputFlag) print(cmd *cobra.Command, report any, text func(*printer)) error {
	if o.json {
		encoder := json.NewEncoder(cmd.OutOrStdout())
		encoder.SetIndent("", "  ")
		encoder.SetEscapeHTML(false)
		return encoder.Encode(report)
	}
	p := newPrinter(cmd.OutOrStdout())
	text(p)
	return p.Flush()
}

// A printer aligns columns. A failed write shows when it is flushed.
type printer struct{ *tabwriter.Writer }

func newPrinter(w io.Writer) *printer {
	return &printer{Writer: tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)}
}

func (p *printer) line(format string, args ...any) { _, _ = fmt.Fprintf(p, format+"\n", args...) }

func (p *printer) row(cells ...string) {
	p.line("%s", strings.TrimRight(strings.Join(cells, "\t"), "\t"))
}

// A section is a heading and its rows. The heading is printed with the first row, so an empty section prints nothing.
type section struct {
	printer *printer
	heading string
	started bool
}

func (p *printer) section(heading string) *section { return &section{printer: p, heading: heading} }

func (s *section) row(cells ...string) {
	if !s.started {
		s.printer.line("%s", s.heading)
		s.started = true
	}
	s.printer.row(cells...)
}

func printWarnings(cmd *cobra.Command, warnings config.Problems) {
	for _, warning := range warnings {
		cmd.PrintErrln("warning:", warning)
	}
}

// problemsOf gives any error the shape of a list of problems.
func problemsOf(err error) config.Problems {
	problems := config.Problems{}
	problems.AddError(config.Position{}, "", err)
	return problems
}

// count writes a number with its noun, as in "1 image" or "2 images".
func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// A verdict is the JSON report of validate and preflight.
type verdict struct {
	Valid    bool            `json:"valid"`
	Problems config.Problems `json:"problems"`
	Warnings config.Problems `json:"warnings"`
}

// printVerdict reports the end of a check. In JSON the problems are part of the report, and the error only counts them.
func (o *outputFlag) printVerdict(cmd *cobra.Command, warnings config.Problems, err error, success string) error {
	if !o.json {
		printWarnings(cmd, warnings)
		if err != nil {
			return err
		}
	}
	report := verdict{Valid: err == nil, Problems: problemsOf(err), Warnings: append(config.Problems{}, warnings...)}
	if err != nil {
		err = fmt.Errorf("found %s", count(len(report.Problems), "problem"))
	}
	return errors.Join(o.print(cmd, report, func(p *printer) { p.line("%s", success) }), err)
}

func printStale(cmd *cobra.Command, workloads []lanyard.StaleWorkload) {
	for _, stale := range workloads {
		fields := cmp.Or(strings.Join(stale.Fields, ", "), "value")
		cmd.PrintErrf("warning: %s is stale: it still runs with an older %s, as %s\n", stale.Object, fields, stale.Reason)
	}
}
