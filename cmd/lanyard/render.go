package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lanyard-dev/lanyard"
	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/render"
)

func newRender() *cobra.Command {
	var (
		file    fileFlag
		options render.Options
		folder  string
		tool    string
	)
	cmd := &cobra.Command{
		Use:   "render -f install.yaml",
		Short: "Print the manifests",
		Long: `Render every component, and point each place that a credential reaches at its Secret.

It needs no cluster and reads no referenced value. The same input gives the same bytes.
The output has CRDs and the hooks that run on install or upgrade. Inline credentials are in
Secrets of their own, and in nothing else.

With --for argocd it reads what Argo CD gives a plugin: KUBE_VERSION, KUBE_API_VERSIONS, and ARGOCD_ENV_IS_UPGRADE.`,
		Example: `  lanyard render -f install.yaml | kubectl apply --server-side -f -
  lanyard render -f install.yaml --for flux --output-dir apps/forge
  lanyard render -f install.yaml --for helm --output-dir charts/forge
  lanyard render -f install.yaml --kube-version 1.34.0 --api-versions monitoring.coreos.com/v1`,
		Args: noArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			options.For = render.Tool(tool)
			if err := checkTool(options.For, folder); err != nil {
				return err
			}
			if options.For == render.ArgoCD {
				takePluginSettings(cmd, &options)
			}
			installation, stack, err := file.open(cmd)
			if err != nil {
				return err
			}
			if stack != nil {
				return renderStack(cmd, stack, options, folder)
			}
			result, err := renderWithNotes(cmd, installation, options)
			if err != nil {
				return err
			}
			if folder != "" {
				return writeFolder(cmd, folder, installation, result, options.For)
			}
			return result.WriteYAML(cmd.OutOrStdout())
		},
	}
	file.add(cmd)
	file.addOnly(cmd)
	file.addSet(cmd)
	addCapabilityFlags(cmd, &options.Cluster)
	cmd.Flags().BoolVar(&options.NoInline, "no-inline", false, "refuse inline credentials, so that the output holds no value")
	cmd.Flags().BoolVar(&options.IsUpgrade, "is-upgrade", false, "tell charts that they are upgraded, and not installed")
	cmd.Flags().StringVar(&folder, "output-dir", "", "write a file for each object, and a kustomization.yaml or a Chart.yaml, into this folder")
	cmd.Flags().StringVar(&tool, "for", "",
		"argocd, flux or helm: suit the output to that tool, and refuse inline credentials; helm needs --output-dir")
	cmd.Flags().BoolVar(&options.NoNamespace, "no-namespace", false, "leave the Namespace out of the output for argocd or flux")
	cmd.Flags().BoolVar(&options.Reloader, "reloader", false, "leave restarts to Stakater Reloader, by its annotations")
	_ = cmd.MarkFlagDirname("output-dir")
	return cmd
}

func checkTool(tool render.Tool, folder string) error {
	switch {
	case !slices.Contains([]render.Tool{"", render.ArgoCD, render.Flux, render.Helm}, tool):
		return fmt.Errorf("--for takes argocd, flux or helm, not %q", tool)
	case tool == render.Helm && folder == "":
		return errors.New("--for helm writes a chart, which is a folder\n  name that with --output-dir")
	}
	return nil
}

// takePluginSettings reads what Argo CD tells a plugin, where no flag says otherwise.
func takePluginSettings(cmd *cobra.Command, options *render.Options) {
	options.Cluster.KubeVersion = cmp.Or(options.Cluster.KubeVersion, os.Getenv("KUBE_VERSION"))
	served := strings.FieldsFunc(os.Getenv("KUBE_API_VERSIONS"), func(c rune) bool { return c == ',' })
	options.Cluster.APIVersions = append(options.Cluster.APIVersions, served...)
	if !cmd.Flags().Changed("is-upgrade") {
		options.IsUpgrade = os.Getenv("ARGOCD_ENV_IS_UPGRADE") == "true"
	}
}

func renderWithNotes(cmd *cobra.Command, installation *lanyard.Installation, options render.Options) (*render.Result, error) {
	result, err := installation.Render(cmd.Context(), options)
	if err == nil {
		printWarnings(cmd, result.Warnings)
		printSyncNotes(cmd, result)
	}
	return result, err
}

// renderStack writes nothing unless all of the installations render, since a tool that applies a part would prune the rest.
func renderStack(cmd *cobra.Command, stack *lanyard.Stack, options render.Options, folder string) error {
	installations := stack.Installations()
	results := make([]*render.Result, len(installations))
	run := newStackRun(cmd, stack)
	errs := run.forAll(func(cmd *cobra.Command, installation *lanyard.Installation) error {
		result, err := renderWithNotes(cmd, installation, options)
		results[slices.Index(installations, installation)] = result
		if err != nil || folder != "" {
			return err
		}
		return result.WriteYAML(cmd.OutOrStdout())
	})
	err := run.failure(errs)
	for i := 0; i < len(installations) && err == nil; i++ {
		if folder != "" {
			err = writeFolder(cmd, filepath.Join(folder, nameOf(installations[i])), installations[i], results[i], options.For)
		} else {
			_, err = run.members[i].output.WriteTo(cmd.OutOrStdout())
		}
	}
	return err
}

// printSyncNotes says what the output leaves for the cluster to fill in.
func printSyncNotes(cmd *cobra.Command, result *render.Result) {
	p := newPrinter(cmd.ErrOrStderr())
	defer func() { _ = p.Flush() }()
	bySync := p.section("note: pods wait for these values, which `lanyard sync` or the agent makes in the cluster:")
	for _, c := range result.Credentials {
		if c.Source == config.SourceGenerate {
			bySync.row("  generated", c.Field, "Secret/"+c.Secret)
		}
	}
	for _, derived := range result.Derived {
		bySync.row("  derived", strings.Join(derived.Fields, ", "), "Secret/"+derived.Secret+" key "+derived.Key)
	}
	for _, made := range result.ChartMade {
		bySync.row("  chart-made", made.Object, made.Path)
	}
}
