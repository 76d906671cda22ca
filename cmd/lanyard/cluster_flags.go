package main

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/cli-runtime/pkg/genericclioptions"

	"github.com/lanyard-dev/lanyard"
)

// clusterFlags are kubectl's connection flags, and the ways to name an installation.
type clusterFlags struct {
	fileFlag
	connection  *genericclioptions.ConfigFlags
	name        string
	permissions lanyard.Permissions
}

func (f *clusterFlags) add(cmd *cobra.Command) {
	f.fileFlag.add(cmd)
	f.connection = genericclioptions.NewConfigFlags(false)
	f.connection.CacheDir = nil
	connection := pflag.NewFlagSet("connection", pflag.ContinueOnError)
	f.connection.AddFlags(connection)
	// All of kubectl's flags would bury the command's own flags in its help.
	connection.VisitAll(func(flag *pflag.Flag) {
		flag.Hidden = !slices.Contains([]string{"namespace", "context", "kubeconfig"}, flag.Name)
	})
	cmd.Flags().AddFlagSet(connection)
	cmd.Long += "\n\nIt takes all of kubectl's connection flags."
}

// addTarget adds the flags of a command that can name its installation without a file.
func (f *clusterFlags) addTarget(cmd *cobra.Command) {
	f.add(cmd)
	f.addOnly(cmd)
	cmd.Flags().StringVar(&f.name, "name", "", "the installation's name, where the namespace has several")
}

var errNoCluster = errors.New("no cluster is configured\n  set KUBECONFIG, or use --kubeconfig")

func (f *clusterFlags) connect() (*lanyard.Cluster, error) {
	loader := f.connection.ToRawKubeConfigLoader()
	kubeconfig, err := loader.RawConfig()
	kubeconfigIsEmpty := err == nil && len(kubeconfig.Clusters) == 0
	isInPod := os.Getenv("KUBERNETES_SERVICE_HOST") != ""
	// With no cluster named, kubectl's flags would guess at localhost:8080, and send Secrets to whatever listens there.
	if kubeconfigIsEmpty && *f.connection.APIServer == "" && !isInPod {
		return nil, errNoCluster
	}
	config, err := loader.ClientConfig()
	if err != nil {
		return nil, err
	}
	config.UserAgent = "lanyard/" + version()
	cluster, err := lanyard.Connect(config)
	if err != nil {
		return nil, err
	}
	return cluster.WithPermissions(f.permissions), nil
}

func (f *clusterFlags) addPermissions(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.permissions.Adopt, "adopt", false,
		"take over the Helm release that a component is named after, with the passwords that it has")
	cmd.Flags().BoolVar(&f.permissions.SkipChecks, "skip-checks", false, "leave out the Application's own checks")
	f.addForce(cmd)
}

func (f *clusterFlags) addForce(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.permissions.Force, "force", false, "go on where an immutable field, or a value in use, would be replaced, or where the proof fails")
	cmd.Flags().BoolVar(&f.permissions.IgnoreUpgradePath, "ignore-upgrade-path", false,
		"go on where the vendor forbids this change of version, which may damage the data")
}

// installation loads -f and connects.
func (f *clusterFlags) installation(cmd *cobra.Command) (*lanyard.Cluster, *lanyard.Installation, error) {
	installation, err := f.load(cmd)
	if err != nil {
		return nil, nil, err
	}
	if err := f.agreesWith(installation.Target()); err != nil {
		return nil, nil, err
	}
	cluster, err := f.connect()
	return cluster, installation, err
}

// installationOrStack is installation for a command that takes a Stack too. One of the two is nil.
func (f *clusterFlags) installationOrStack(cmd *cobra.Command) (*lanyard.Cluster, *lanyard.Installation, *lanyard.Stack, error) {
	installation, stack, err := f.open(cmd)
	switch {
	case err != nil:
	case stack == nil:
		err = f.agreesWith(installation.Target())
	case *f.connection.Namespace != "" || f.name != "":
		err = fmt.Errorf("%s is a Stack, whose installations name their own namespaces\n  remove -n and --name; --only picks some of them", f.path)
	}
	if err != nil {
		return nil, nil, nil, err
	}
	cluster, err := f.connect()
	return cluster, installation, stack, err
}

// targetOrStack is target for a command that takes a Stack too. The Target is zero beside a Stack.
func (f *clusterFlags) targetOrStack(cmd *cobra.Command) (*lanyard.Cluster, lanyard.Target, *lanyard.Stack, error) {
	if f.path == "" {
		cluster, target, err := f.target(cmd)
		return cluster, target, nil, err
	}
	cluster, installation, stack, err := f.installationOrStack(cmd)
	if installation == nil {
		return cluster, lanyard.Target{}, stack, err
	}
	return cluster, installation.Target(), nil, err
}

// agreesWith refuses a -n or --name that contradicts the file.
func (f *clusterFlags) agreesWith(target lanyard.Target) error {
	namespace := *f.connection.Namespace
	if namespace != "" && target.Namespace == "" {
		return fmt.Errorf("%s names no namespace, and -n cannot give it one\n  add `namespace: %s` to the file", f.path, namespace)
	}
	namespaceDiffers := namespace != "" && namespace != target.Namespace
	nameDiffers := f.name != "" && f.name != target.Name
	if namespaceDiffers || nameDiffers {
		return fmt.Errorf("%s is for %s in namespace %s, and the flags name another\n  remove -n and --name",
			f.path, target.Name, target.Namespace)
	}
	return nil
}

// target connects, and names the installation by -f, or else by the namespace and --name.
func (f *clusterFlags) target(cmd *cobra.Command) (*lanyard.Cluster, lanyard.Target, error) {
	if f.path != "" {
		cluster, target, _, err := f.targetAndFile(cmd)
		return cluster, target, err
	}
	if len(f.options.Only)+len(f.options.Set) > 0 {
		return nil, lanyard.Target{}, errors.New("--only and --set are for a file\n  name it with -f")
	}
	cluster, err := f.connect()
	if err != nil {
		return nil, lanyard.Target{}, err
	}
	namespace, _, err := f.connection.ToRawKubeConfigLoader().Namespace()
	return cluster, lanyard.Target{Namespace: namespace, Name: f.name}, err
}

// targetAndFile is target, and also returns the Installation if -f names one.
func (f *clusterFlags) targetAndFile(cmd *cobra.Command) (*lanyard.Cluster, lanyard.Target, *lanyard.Installation, error) {
	if f.path == "" {
		cluster, target, err := f.target(cmd)
		return cluster, target, nil, err
	}
	cluster, installation, err := f.installation(cmd)
	if err != nil {
		return nil, lanyard.Target{}, nil, err
	}
	return cluster, installation.Target(), installation, nil
}
