package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/lanyard-dev/lanyard/internal/airgap/bundle"
	"github.com/lanyard-dev/lanyard/internal/base/oci"
)

func newBundle() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "bundle",
		Short: "Carry an application into a network with no way out",
		Long:  "A bundle is one file that holds an Application, its charts and its images.",
		Example: `  lanyard bundle create ./forge --output forge.tar --key signing.key
  lanyard bundle push forge.tar registry.internal/forge --key vendor.pub`,
		// Without these, a mistyped subcommand would print the help and succeed.
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(newBundleCreate(), newBundleInspect(), newBundleVerify(), newBundlePush())
	return cmd
}

func addRegistryFlags(cmd *cobra.Command, options *oci.Options) {
	cmd.Flags().BoolVar(&options.PlainHTTP, "plain-http", false, "let registries be reached without TLS")
	cmd.Flags().StringVar(&options.CAFile, "ca-file", "", "PEM certificates to trust beside the system's")
}

// readKey reads the file that --key names, or returns nil if the flag is not given.
// An empty --key is an error, so that an unset shell variable cannot turn a check off.
func readKey[Key any](cmd *cobra.Command, parse func([]byte) (*Key, error)) (*Key, error) {
	flag := cmd.Flag("key")
	if !flag.Changed {
		return nil, nil
	}
	text, err := os.ReadFile(flag.Value.String())
	if err != nil {
		return nil, fmt.Errorf("--key cannot be read: %w\n  name a PEM file", errors.Unwrap(err))
	}
	key, err := parse(text)
	if err != nil {
		return nil, fmt.Errorf("--key %s: %w", flag.Value, err)
	}
	return key, nil
}

func addPublicKeyFlag(cmd *cobra.Command) {
	cmd.Flags().String("key", "", "a public key in PEM, which the bundle must be signed by")
}

// openBundle checks the signature against --key, and prints a note if a signed bundle is opened without one.
func openBundle(cmd *cobra.Command, path string) (*bundle.Bundle, error) {
	key, err := readKey(cmd, bundle.ParsePublicKey)
	if err != nil {
		return nil, err
	}
	opened, err := bundle.Open(path, key)
	if err == nil && key == nil && opened.Signed() {
		cmd.PrintErrln("note: the bundle is signed, and without --key the signature is not checked")
	}
	return opened, err
}

func byteSize(bytes int64) string {
	size := float64(bytes) / 1024
	units := []string{"KiB", "MiB", "GiB", "TiB"}
	for size >= 1024 && len(units) > 1 {
		size /= 1024
		units = units[1:]
	}
	return fmt.Sprintf("%.1f %s", size, units[0])
}
