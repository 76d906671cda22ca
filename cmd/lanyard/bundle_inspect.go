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

func newBundleVerify() *cobra.Command {
	var output outputFlag
	cmd := &cobra.Command{
		Use:   "verify FILE",
		Short: "Check a bundle's digests and signature",
		Long: `Check every byte against its digest, with no network. That shows damage. To show who made the
bundle, give --key, which must have reached you by another way than the bundle did.`,
		Example: "  lanyard bundle verify forge.tar --key vendor.pub",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			opened, err := openBundle(cmd, args[0])
			if err != nil {
				return err
			}
			defer opened.Close()
			if err := opened.Verify(cmd.Context()); err != nil {
				return err
			}
			report := struct {
				Digest           string `json:"digest"`
				SignatureChecked bool   `json:"signatureChecked"`
			}{Digest: opened.Digest(), SignatureChecked: cmd.Flag("key").Changed}
			return output.print(cmd, report, func(p *printer) {
				signature := "no signature was checked"
				if report.SignatureChecked {
					signature = "it is signed by the key"
				}
				p.line("%s %s (%s) is whole, and %s", opened.Name, opened.Version, report.Digest, signature)
			})
		},
	}
	addPublicKeyFlag(cmd)
	output.add(cmd)
	return cmd
}
