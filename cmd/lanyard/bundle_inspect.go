package main

import (
	"cmp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lanyard-dev/lanyard/internal/airgap/bundle"
)

func newBundleInspect() *cobra.Command {
	var output outputFlag
	cmd := &cobra.Command{
		Use:     "inspect FILE",
		Short:   "Say what a bundle holds",
		Long:    `List a bundle's application, images and files. It reads no layer and checks no signature; "verify" does.`,
		Example: "  lanyard bundle inspect forge.tar -o json",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			opened, err := bundle.Open(args[0], nil)
			if err != nil {
				return err
			}
			defer opened.Close()
			summary := opened.Summary()
			return output.print(cmd, summary, func(p *printer) { printSummary(p, summary) })
		},
	}
	output.add(cmd)
	return cmd
}

func printSummary(p *printer, s bundle.Summary) {
	p.row("Application:", s.Name+" "+s.Version)
	p.row("Digest:", s.Digest)
	if s.Signed {
		p.row("Signature:", "present, not checked")
	} else {
		p.row("Signature:", "none")
	}
	if s.Since != "" {
		p.row("Needs:", s.Since+" pushed first")
	}
	p.row("Files:", count(len(s.Files), "file"))
	p.line("\nIMAGE\tDIGEST\tPLATFORMS\tSIZE\tIN THIS FILE")
	for _, image := range s.Images {
		platforms := cmp.Or(strings.Join(image.Platforms, ","), "one")
		p.row(image.Name, image.Digest, platforms, byteSize(image.Size), byteSize(image.Size-image.Omitted))
	}
}
