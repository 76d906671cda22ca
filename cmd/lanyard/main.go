// Command lanyard installs applications on Kubernetes, and mounts their credentials by reference.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"
	"syscall"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/klog/v2"

	_ "github.com/lanyard-dev/lanyard/cmd/lanyard/internal/heap"
)

func main() { os.Exit(run()) }

// errFound says that diff, rollback --dry-run or status --check has found something, which is no failure of the command.
var errFound = errors.New("something was found")

func run() int {
	// The libraries' own logs are turned off. Helm would repeat each message for every render of a trace,
	// and client-go prints whole Secrets at high verbosity.
	log.SetOutput(io.Discard)
	klog.SetLogger(logr.Discard())
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// A second interrupt ends the process at once.
	context.AfterFunc(ctx, stop)

	err := newRoot().ExecuteContext(ctx)
	switch {
	case err == nil:
		return 0
	case errors.Is(err, errFound):
		return 2
	default:
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
}

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:   "lanyard",
		Short: "Install applications on Kubernetes, with credentials mounted by reference",
		Long: `Lanyard installs an application from a typed config. Each credential in that config is
an inline value or a reference to something that exists already, and the manifests mount
the reference instead of copying it: a redeploy never brings back a rotated value.`,
		Example: `  lanyard init ./app.yaml > install.yaml
  lanyard explain -f install.yaml
  lanyard apply -f install.yaml`,
		Version:       version(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w\n  see `%s --help`", err, cmd.CommandPath())
	})
	addGroup(root, "Write a config", newInit(), newSchema(), newValidate(), newImport(), newExternalize())
	addGroup(root, "Work offline", newRender(), newExplain(), newImages())
	addGroup(root, "Install", newPreflight(), newDiff(), newApply(), newStatus(), newTest(), newHistory(), newUpdates(), newRollback(), newUninstall(), newHandOver())
	addGroup(root, "Keep credentials current", newSync(), newAgent(), newRotate(), newCredentials(), newConnection())
	addGroup(root, "Find and recover", newList(), newExport(), newBackup(), newRestore(), newSupportBundle())
	addGroup(root, "Serve and ship", newConsole(), newBundle(), newSelfImage())
	root.AddCommand(newVersion())
	return root
}

func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
	for _, command := range commands {
		command.GroupID = title
		root.AddCommand(command)
	}
}
