package main

import (
	"github.com/spf13/cobra"
)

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
