package main

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/lanyard-dev/lanyard"
	"github.com/lanyard-dev/lanyard/internal/cluster/support"
)

func newSupportBundle() *cobra.Command {
	var (
		flags         clusterFlags
		output        outputFlag
		options       = lanyard.SupportBundleOptions{LanyardVersion: version()}
		path, maxSize string
	)
	cmd := &cobra.Command{
		Use:   "support-bundle (-n NAMESPACE | -f install.yaml) --output FILE",
		Short: "Collect what a vendor needs to find a fault",
		Long: `Write a .tar.gz in the layout of Troubleshoot's support bundles: versions, the config with its references,
history, status, preflight, and the installation's objects, events and logs. It holds no Secret's data,
and every value that Lanyard can know is blanked. It lists what it could not collect, and changes nothing.

With -f it adds that file's config and preflight, so it also serves an install that was refused.`,
		Example: `  lanyard support-bundle -n forge --output forge.tar.gz
  lanyard support-bundle -f install.yaml --output forge.tar.gz --max-size 10Mi`,
		Args: noArguments,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if options.MaxBytes, err = parseSize(maxSize); err != nil {
				return err
			}
			if !cmd.Flags().Changed("output") {
				path = "support-bundle-" + time.Now().UTC().Format("2006-01-02T15_04_05") + ".tar.gz"
			}
			if _, err := checkOutputPath(path, "a support bundle", support.IsBundle); err != nil {
				return err
			}
			cluster, target, proposed, err := flags.targetAndFile(cmd)
			if err != nil {
				return err
			}
			options.Proposed = proposed

			var archive bytes.Buffer
			summary, err := cluster.SupportBundle(cmd.Context(), target, &archive, options)
			if err != nil {
				return err
			}
			if err := writeDurably(path, archive.Bytes()); err != nil {
				return fmt.Errorf("--output: cannot write %s: %w", path, err)
			}
			printWarnings(cmd, summary.Warnings)
			return output.print(cmd, summary, func(p *printer) {
				p.line("wrote %s: %s", path, count(summary.Files, "file"))
				list := p.section("not collected:")
				for _, missed := range summary.NotCollected {
					list.row("  "+missed.What, strings.Join(strings.Fields(missed.Reason), " "))
				}
			})
		},
	}
	cmd.Flags().StringVar(&path, "output", "", "the file to write (default support-bundle-TIME.tar.gz)")
	// Here --output names the file, so -o has another long name.
	cmd.Flags().VarP(&output, "format", "o", "text or json")
	cmd.Flags().StringVar(&maxSize, "max-size", "50Mi", "the most that the archive may hold, unpacked; logs lose their starts first")
	cmd.Flags().BoolVar(&options.WholeNamespace, "whole-namespace", false, "also take the objects and logs that are not the installation's")
	cmd.Flags().BoolVar(&options.StaleLogs, "stale-logs", false, "also take the logs of pods older than a Secret they read; its earlier values are not blanked")
	flags.addTarget(cmd)
	return cmd
}

// parseSize also takes the B of 10MB and 10MiB.
func parseSize(text string) (int64, error) {
	size, err := resource.ParseQuantity(strings.NewReplacer("KB", "k", "B", "").Replace(text))
	if err != nil || size.Sign() <= 0 {
		return 0, errors.New("--max-size is no size\n  write it like 10Mi")
	}
	return size.Value(), nil
}
