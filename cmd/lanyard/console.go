package main

import (
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/console"
)

// shortestGoodToken is about 80 bits, if it is random.
const shortestGoodToken = 16

// podGrace leaves a third of a pod's 30 seconds for recording a deploy that has not ended by then.
const podGrace = 20 * time.Second

type consoleFlags struct {
	clusterFlags
	listen          string
	tokenFile       string
	certificateFile string
	keyFile         string
	hosts           []string
	updatesFrom     string
}

func newConsole() *cobra.Command {
	var flags consoleFlags
	cmd := &cobra.Command{
		Use:   "console",
		Short: "Serve the admin console",
		Long: `Console serves pages, and a JSON API under /api/v1, for configuring and deploying an
installation. It shares the history and the lock of apply and rollback.

Once something is installed it shows the config of the latest revision, and the file gives
only the Application and the sections other than config. With no file, or with one that the cluster
has moved on from, all comes from the history.

It prints a new token at each start, unless --token-file names one.`,
		Example: `  lanyard console -f install.yaml
  lanyard console -n forge --listen :8800 --tls-cert tls.crt --tls-key tls.key --allow-host admin.example.com`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return flags.serve(cmd) },
	}
	flags.addTarget(cmd)
	cmd.Flags().StringVar(&flags.listen, "listen", "127.0.0.1:8800", "the address to listen on")
	cmd.Flags().StringVar(&flags.tokenFile, "token-file", "", "a file that holds the token")
	cmd.Flags().StringVar(&flags.certificateFile, "tls-cert", "", "a PEM certificate, to serve HTTPS")
	cmd.Flags().StringVar(&flags.keyFile, "tls-key", "", "its PEM key")
	cmd.Flags().StringSliceVar(&flags.hosts, "allow-host", nil, "host names to answer to, beside localhost and IP addresses")
	cmd.Flags().StringVar(&flags.updatesFrom, "updates-from", "",
		"a folder of bundles, or oci://host/path, to look for newer versions in (default: where the file's Application is)")
	return cmd
}

func (f *consoleFlags) serve(cmd *cobra.Command) error {
	options, err := f.options(cmd)
	if err != nil {
		return err
	}
	server, err := console.New(cmd.Context(), options)
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", f.listen)
	if err != nil {
		return fmt.Errorf("%w\n  name another address with --listen", err)
	}
	f.announce(cmd, listener.Addr().(*net.TCPAddr), options)
	return server.Serve(cmd.Context(), listener)
}

func (f *consoleFlags) options(cmd *cobra.Command) (options console.Options, err error) {
	options.Token, err = f.token()
	if err != nil {
		return options, err
	}
	options.Certificate, err = f.certificate()
	if err != nil {
		return options, err
	}
	host, _, _ := net.SplitHostPort(f.listen) // net.Listen reports a bad address later.
	options.Hosts = append(f.hosts, host)
	options.UpdatesFrom = f.updatesFrom
	if os.Getenv("KUBERNETES_SERVICE_HOST") != "" {
		options.Grace = podGrace
	}
	if f.path != "" {
		options.Cluster, options.File, err = f.installation(cmd)
	} else {
		options.Cluster, options.Target, err = f.target(cmd)
	}
	return options, err
}

func (f *consoleFlags) token() (config.Sensitive, error) {
	if f.tokenFile == "" {
		return config.NewSensitive(rand.Text()), nil
	}
	content, err := os.ReadFile(f.tokenFile)
	token := strings.TrimSpace(string(content))
	if err == nil && (token == "" || strings.ContainsAny(token, "\r\n")) {
		err = errors.New(f.tokenFile + " must hold one line")
	}
	if err != nil {
		return config.Sensitive{}, fmt.Errorf("--token-file: %w\n  put a long random token in it, or leave the flag out to get one", err)
	}
	return config.NewSensitive(token), nil
}

func (f *consoleFlags) certificate() (*console.Certificate, error) {
	if f.certificateFile == "" && f.keyFile == "" {
		return nil, nil
	}
	certificate, err := console.LoadCertificate(f.certificateFile, f.keyFile)
	if err != nil {
		return nil, fmt.Errorf("--tls-cert and --tls-key: %w\n  name both a PEM certificate and its key", err)
	}
	return certificate, nil
}

// announce prints the console's address and any new token, and warns of settings that are unsafe.
func (f *consoleFlags) announce(cmd *cobra.Command, address *net.TCPAddr, options console.Options) {
	scheme := "https"
	if options.Certificate == nil {
		scheme = "http"
		if !address.IP.IsLoopback() {
			fmt.Fprintln(cmd.ErrOrStderr(), "warning: the token and any credential that is entered cross the network in the clear\n"+
				"  use --tls-cert and --tls-key, a proxy that ends TLS, or kubectl port-forward")
		}
	}
	if len(options.Token.Reveal()) < shortestGoodToken {
		fmt.Fprintf(cmd.ErrOrStderr(), "warning: the token is short enough to guess\n  use at least %d random characters\n", shortestGoodToken)
	}
	fmt.Fprintf(cmd.OutOrStdout(), "Console: %s://%s\n", scheme, address)
	if f.tokenFile == "" {
		fmt.Fprintf(cmd.OutOrStdout(), "Token:   %s\n", options.Token.Reveal())
	}
}
