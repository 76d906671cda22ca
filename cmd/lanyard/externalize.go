package main

import (
	"errors"
	"maps"
	"slices"

	"github.com/spf13/cobra"
)

func newExternalize() *cobra.Command {
	var (
		flags  clusterFlags
		output outputFlag
	)
	cmd := &cobra.Command{
		Use:   "externalize -f install.yaml [FIELD...]",
		Short: "Move inline values into Secrets of your own",
		Long: `Create a Secret for each inline credential, or for those named, and edit the Installation in place to
refer to it. Comments and layout stay. The file changes only after the Secrets are confirmed, and
a Secret that holds another value is never overwritten. Apply afterwards.`,
		Example: `  lanyard externalize -f install.yaml
  lanyard externalize -f install.yaml database.login`,
		RunE: func(cmd *cobra.Command, fields []string) error {
			if flags.path == "-" {
				return errors.New("externalize edits the file, so it cannot read standard input")
			}
			cluster, _, err := flags.installation(cmd)
			if err != nil {
				return err
			}
			secrets, err := cluster.Externalize(cmd.Context(), flags.path, fields...)
			if err != nil {
				return err
			}
			return output.print(cmd, secrets, func(p *printer) {
				for _, field := range slices.Sorted(maps.Keys(secrets)) {
					p.row(field, "now refers to Secret/"+secrets[field])
				}
				if len(secrets) == 0 {
					p.line("no credential is inline")
				}
			})
		},
	}
	flags.add(cmd)
	output.add(cmd)
	return cmd
}
