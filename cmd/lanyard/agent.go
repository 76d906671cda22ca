package main

import (
	"fmt"
	"log/slog"
	"net"
	"os"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/lanyard-dev/lanyard"
)

func newAgent() *cobra.Command {
	var (
		flags   clusterFlags
		address string
	)
	cmd := &cobra.Command{
		Use:   "agent -n NAMESPACE",
		Short: "Run sync on every change",
		Long: `Watch the recipes, their sources and the workloads, and sync whenever one changes.

In the pod that agent: {enabled: true} renders, it serves that installation, with a Role that names
what it may touch. Run with rights to list Secrets, it serves every installation in the namespace.`,
		Example: "  lanyard agent -n forge --listen 127.0.0.1:8080",
		Args:    noArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			cluster, target, err := flags.target(cmd)
			if err != nil {
				return err
			}
			options := lanyard.AgentOptions{Logger: slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil))}
			if address != "" {
				options.Listener, err = net.Listen("tcp", address)
				if err != nil {
					return fmt.Errorf("--listen: %w", err)
				}
			}
			// The agent is mostly idle, so it collects garbage more often to keep its memory low.
			if os.Getenv("GOGC") == "" {
				debug.SetGCPercent(25)
			}
			return cluster.RunAgent(cmd.Context(), target.Namespace, options)
		},
	}
	flags.add(cmd)
	cmd.Flags().StringVar(&address, "listen", "", "serve /healthz, /readyz and /metrics on this address")
	return cmd
}
