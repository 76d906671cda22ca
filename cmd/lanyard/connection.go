package main

import (
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/lanyard-dev/lanyard"
	"github.com/lanyard-dev/lanyard/config"
)

func newConnection() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "connection",
		Short: "Publish, fetch and propagate connection details by hand",
		Long: `Work on the secrets in the Installation's stores. Each is named as STORE/NAME.
An installation writes only to secrets that do not exist yet, or that it owns.`,
		Example: "  lanyard connection fetch corp/forge/database -f install.yaml",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(newPublish(), newUnpublish(), newFetch(), newPropagate())
	return cmd
}

// A storeCall is one run of a subcommand of connection.
type storeCall struct {
	cmd          *cobra.Command
	output       outputFlag
	cluster      *lanyard.Cluster
	installation *lanyard.Installation
}

// storeCommand gives a subcommand its flags, and makes it load the Installation and connect before it calls run.
func storeCommand(cmd *cobra.Command, run func(call *storeCall, args []string) error) *cobra.Command {
	var flags clusterFlags
	call := &storeCall{cmd: cmd}
	flags.add(cmd)
	call.output.add(cmd)
	cmd.RunE = func(_ *cobra.Command, args []string) (err error) {
		call.cluster, call.installation, err = flags.installation(cmd)
		if errors.Is(err, errNoCluster) {
			// Not every store needs a cluster. One that does reports that itself.
			call.cluster = &lanyard.Cluster{}
		} else if err != nil {
			return err
		}
		return run(call, args)
	}
	return cmd
}

func parseStoreSecret(arg string) (lanyard.StoreSecret, error) {
	store, name, _ := strings.Cut(arg, "/")
	if store == "" || name == "" {
		return lanyard.StoreSecret{}, fmt.Errorf("%q does not name a secret\n  write STORE/NAME, with a store of the Installation", arg)
	}
	return lanyard.StoreSecret{Store: store, Name: name}, nil
}

func (c *storeCall) printChanges(changes ...lanyard.SyncChange) error {
	return c.output.print(c.cmd, lanyard.SyncReport{Changes: changes}, func(p *printer) {
		for _, change := range changes {
			p.row(change.Object, change.Action)
		}
	})
}

func newPublish() *cobra.Command {
	var publication config.Publication
	cmd := storeCommand(&cobra.Command{
		Use:   "publish [CONNECTION STORE/NAME] -f install.yaml",
		Short: "Write connections to stores",
		Long: `Write what the Installation's publish lists, or else one connection to the secret that you name.
Only what publish lists is written again on each rotation.`,
		Example: `  lanyard connection publish -f install.yaml
  lanyard connection publish database corp/reports/db --label team=data -f install.yaml`,
		Args: func(_ *cobra.Command, args []string) error {
			namesNothing := len(args) == 0 && len(publication.Labels) == 0 && len(publication.SharedWith) == 0
			if len(args) != 2 && !namesNothing {
				return errors.New("name a connection and STORE/NAME; or neither, to write what the Installation lists")
			}
			return nil
		},
	}, func(call *storeCall, args []string) error {
		var named []config.Publication
		if len(args) == 2 {
			secret, err := parseStoreSecret(args[1])
			if err != nil {
				return err
			}
			publication.Connection = args[0]
			publication.Store = secret.Store
			publication.Name = secret.Name
			named = append(named, publication)
		}
		report, err := call.cluster.Publish(call.cmd.Context(), call.installation, named...)
		if report == nil {
			return err
		}
		return errors.Join(err, call.printChanges(report.Changes...))
	})
	cmd.Flags().StringToStringVar(&publication.Labels, "label", nil, "a label or tag, as NAME=VALUE")
	cmd.Flags().StringSliceVar(&publication.SharedWith, "shared-with", nil,
		"who may read it from a kubernetes store, as NAMESPACE/INSTALLATION")
	return cmd
}

func newUnpublish() *cobra.Command {
	return storeCommand(&cobra.Command{
		Use:   "unpublish STORE/NAME -f install.yaml",
		Short: "Remove what the installation published",
		Long: `Remove the keys that this installation wrote, and the secret if no others are left. It never purges.
The next sync writes a secret again while the Installation's publish lists it.`,
		Example: "  lanyard connection unpublish corp/reports/db -f install.yaml",
		Args:    cobra.ExactArgs(1),
	}, func(call *storeCall, args []string) error {
		secret, err := parseStoreSecret(args[0])
		if err != nil {
			return err
		}
		change, err := call.cluster.Unpublish(call.cmd.Context(), call.installation, secret)
		if err != nil {
			return err
		}
		return call.printChanges(change)
	})
}

func newPropagate() *cobra.Command {
	return storeCommand(&cobra.Command{
		Use:     "propagate STORE/NAME STORE/NAME -f install.yaml",
		Short:   "Copy a published secret to another",
		Long:    "Copy the keys and labels that this installation published, once, within a store or between two.",
		Example: "  lanyard connection propagate corp/forge/database reports/forge-db -f install.yaml",
		Args:    cobra.ExactArgs(2),
	}, func(call *storeCall, args []string) error {
		from, fromErr := parseStoreSecret(args[0])
		to, toErr := parseStoreSecret(args[1])
		if err := errors.Join(fromErr, toErr); err != nil {
			return err
		}
		change, err := call.cluster.Propagate(call.cmd.Context(), call.installation, from, to)
		if err != nil {
			return err
		}
		return call.printChanges(change)
	})
}

// fetched is the report of fetch. It has values only with --reveal. A value that is not UTF-8 goes under Base64, as JSON cannot hold it.
type fetched struct {
	Keys   []string          `json:"keys"`
	Values map[string]string `json:"values,omitempty"`
	Base64 map[string]string `json:"base64,omitempty"`
}

func newFetch() *cobra.Command {
	var reveal bool
	cmd := storeCommand(&cobra.Command{
		Use:   "fetch STORE/NAME -f install.yaml",
		Short: "Show a secret's keys",
		Long:  "List the keys of a secret, whoever wrote it. Values are shown only with --reveal.",
		Example: `  lanyard connection fetch corp/forge/database -f install.yaml
  lanyard connection fetch corp/forge/database -f install.yaml --reveal -o json | jq -r .values.password`,
		Args: cobra.ExactArgs(1),
	}, func(call *storeCall, args []string) error {
		secret, err := parseStoreSecret(args[0])
		if err != nil {
			return err
		}
		values, err := call.cluster.Fetch(call.cmd.Context(), call.installation, secret)
		if err != nil {
			return err
		}
		return call.printFetched(values, reveal)
	})
	cmd.Flags().BoolVar(&reveal, "reveal", false, "print the values too")
	return cmd
}

func (c *storeCall) printFetched(values map[string]config.Sensitive, reveal bool) error {
	report := fetched{Keys: slices.Sorted(maps.Keys(values)), Values: map[string]string{}, Base64: map[string]string{}}
	for key, value := range values {
		switch {
		case !reveal:
		case utf8.ValidString(value.Reveal()):
			report.Values[key] = value.Reveal()
		default:
			report.Base64[key] = base64.StdEncoding.EncodeToString([]byte(value.Reveal()))
		}
	}
	return c.output.print(c.cmd, report, func(p *printer) {
		for _, key := range report.Keys {
			if reveal {
				p.row(key, strconv.Quote(values[key].Reveal()))
			} else {
				p.row(key)
			}
		}
	})
}
