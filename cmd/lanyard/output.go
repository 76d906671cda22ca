package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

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

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// once prints a heading before the first of its rows, and empties it.
func (p *printer) once(heading *string) {
	if *heading != "" {
		p.line("%s", *heading)
		*heading = ""
	}
}
