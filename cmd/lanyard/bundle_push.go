package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/lanyard-dev/lanyard/internal/airgap/bundle"
	"github.com/lanyard-dev/lanyard/internal/base/images"
)

func newBundlePush() *cobra.Command {
	var (
		options           bundle.PushOptions
		output            outputFlag
		isFlat, onlyLists bool
	)
	cmd := &cobra.Command{
		Use:   "push FILE REGISTRY",
		Short: "Push a bundle's images and Application to a registry",
		Long: `Verify the bundle, push each image to REGISTRY/HOST/PATH, and then push the Application.
What the registry has is skipped, so running it again resumes it. It uses your docker login.

REGISTRY is host[:port][/path], as in the Installation's images.registry.`,
		Example: "  lanyard bundle push forge.tar registry.internal/forge --key vendor.pub --ca-file ca.pem",
		Args:    cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			to, err := images.ParseRegistry(strings.TrimPrefix(args[1], "oci://"))
			if err != nil {
				return err
			}
			opened, err := openBundle(cmd, args[0])
			if err != nil {
				return err
			}
			defer opened.Close()
			to.IsFlat = isFlat
			if onlyLists {
				return printRepositories(cmd, output, opened, to)
			}
			bars := newBars(cmd.ErrOrStderr(), "pushed")
			options.Progress = bars.show
			pushed, err := opened.Push(cmd.Context(), to, options)
			bars.clear()
			if err != nil {
				return err
			}
			if pushed.Replaced != "" {
				cmd.PrintErrf("warning: %s named another bundle until now, %s\n"+
					"  if that is a mistake, push the earlier bundle again, and give this one a new version\n", pushed.Application, pushed.Replaced)
			}
			return output.print(cmd, pushed, func(p *printer) {
				for _, image := range pushed.Images {
					p.line("# %s", image)
				}
				flat := ""
				if isFlat {
					flat = ", flat: true"
				}
				p.line("application: %s\nimages: {registry: %q%s}", pushed.Application, to, flat)
			})
		},
	}
	addPublicKeyFlag(cmd)
	addRegistryFlags(cmd, &options.Registry)
	output.add(cmd)
	cmd.Flags().BoolVar(&isFlat, "flat", false, "put every image one step below REGISTRY, for a registry that limits the depth of a name")
	cmd.Flags().BoolVar(&onlyLists, "list-repositories", false, "push nothing, and print the repositories that a push needs")
	return cmd
}

func printRepositories(cmd *cobra.Command, output outputFlag, opened *bundle.Bundle, to images.Registry) error {
	repositories, err := opened.Repositories(to)
	if err != nil {
		return err
	}
	return output.print(cmd, repositories, func(p *printer) {
		for _, repository := range repositories {
			p.line("%s", repository)
		}
	})
}
