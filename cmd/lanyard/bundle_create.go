package main

import (
	"fmt"
	"os"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/spf13/cobra"

	"github.com/lanyard-dev/lanyard/internal/airgap/bundle"
)

// createFlags are those of `bundle create`.
type createFlags struct {
	options     bundle.CreateOptions
	output      string
	since       string
	binary      string
	platforms   []string
	withLanyard bool
}

func newBundleCreate() *cobra.Command {
	var f createFlags
	cmd := &cobra.Command{
		Use:   "create APP --output FILE",
		Short: "Write an Application, its charts and its images into one file",
		Long: `Find the images as "lanyard images" does, pin each by its digest, and write them with the
Application and its charts as an OCI layout in a tar. The same input gives the same file.
Installations, the credential files that they name, and private keys are left out.

APP is the Application's file or folder. Registries are read with your docker logins.`,
		Example: `  lanyard bundle create ./forge --output forge-1.4.0.tar --platform linux/amd64 --key signing.key
  lanyard bundle create ./forge --output forge-1.5.0.tar --since forge-1.4.0.tar --key signing.key`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return f.run(cmd, args[0]) },
	}
	cmd.Flags().StringVarP(&f.output, "output", "o", "", "the file to write")
	cmd.Flags().StringSliceVar(&f.platforms, "platform", nil, "keep only these, such as linux/amd64 (default: all)")
	cmd.Flags().String("key", "", "sign with this private key in PEM")
	cmd.Flags().StringVar(&f.since, "since", "", "leave out the layers of this bundle, which the other side has pushed")
	cmd.Flags().BoolVar(&f.withLanyard, "with-lanyard", false, "include Lanyard's own image, for the agent and the console")
	cmd.Flags().StringVar(&f.binary, "binary", "", "include that image, with this program in place of the running one")
	addRegistryFlags(cmd, &f.options.Registry)
	addCapabilityFlags(cmd, &f.options.Cluster)
	_ = cmd.MarkFlagRequired("output")
	return cmd
}

func (f *createFlags) run(cmd *cobra.Command, app string) error {
	if err := f.checkOutput(); err != nil {
		return err
	}
	if err := f.complete(cmd); err != nil {
		return err
	}
	if f.since != "" {
		earlier, err := bundle.Open(f.since, nil)
		if err != nil {
			return fmt.Errorf("--since: %w", err)
		}
		defer earlier.Close()
		f.options.Since = earlier
	}
	bars := newBars(cmd.ErrOrStderr(), "pulled")
	f.options.Progress = bars.show
	warnings, err := bundle.Create(cmd.Context(), app, f.output, f.options)
	bars.clear()
	printWarnings(cmd, warnings)
	if err != nil {
		return err
	}
	made, err := bundle.Open(f.output, nil)
	if err != nil {
		return err
	}
	defer made.Close()
	cmd.PrintErrf("wrote %s: %s %s, with %s\n", f.output, made.Name, made.Version, count(len(made.Images), "image"))
	_, err = fmt.Fprintln(cmd.OutOrStdout(), made.Digest())
	return err
}

// checkOutput lets the new bundle replace nothing but another bundle, and not the one that it depends on.
func (f *createFlags) checkOutput() error {
	output, outputErr := os.Stat(f.output)
	since, sinceErr := os.Stat(f.since)
	if outputErr == nil && sinceErr == nil && os.SameFile(output, since) {
		return fmt.Errorf("--output: %s is also the bundle of --since, whose layers the new one leaves out\n  choose another name", f.output)
	}
	_, err := checkOutputPath(f.output, "a bundle", isTarThatStartsWith("oci-layout"))
	return err
}

// complete fills in the options that need parsing or reading: the platforms, the key and Lanyard's own image.
func (f *createFlags) complete(cmd *cobra.Command) (err error) {
	for _, text := range f.platforms {
		platform, err := v1.ParsePlatform(text)
		if err != nil || platform.Architecture == "" {
			return fmt.Errorf("--platform: %q is not a platform\n  write it like linux/amd64", text)
		}
		f.options.Platforms = append(f.options.Platforms, *platform)
	}
	f.options.Key, err = readKey(cmd, bundle.ParseSigningKey)
	if err != nil {
		return err
	}
	if !f.withLanyard && f.binary == "" {
		return nil
	}
	image, err := buildSelfImage(f.binary)
	f.options.Built = map[string]v1.Image{selfImageName(): image}
	return err
}
