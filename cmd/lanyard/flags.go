package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/lanyard-dev/lanyard"
	"github.com/lanyard-dev/lanyard/internal/base/limit"
	"github.com/lanyard-dev/lanyard/render"
)

// fileFlag is -f.
type fileFlag struct{ path string }

func (f *fileFlag) add(cmd *cobra.Command) {
	cmd.Flags().VarP((*onePath)(&f.path), "file", "f", "the Installation's file, or - for standard input")
	_ = cmd.MarkFlagFilename("file", "yaml", "yml", "json")
}

// onePath is the value of a flag that refuses a second file, which Helm would merge with the first.
type onePath string

func (p *onePath) Type() string { return "string" }

func (p *onePath) String() string { return string(*p) }

func (p *onePath) Set(path string) error {
	if *p != "" && !isSameFile(string(*p), path) {
		return fmt.Errorf("it names %s already, and Lanyard does not merge files\n  put all settings in one file, and give -f once", *p)
	}
	*p = onePath(path)
	return nil
}

func isSameFile(a, b string) bool {
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	return a == b || firstErr == nil && secondErr == nil && os.SameFile(first, second)
}

func (f *fileFlag) load(cmd *cobra.Command) (*lanyard.Installation, error) {
	switch f.path {
	case "":
		return nil, errors.New("name the Installation with -f install.yaml\n  `lanyard init` writes one")
	case "-":
		data, err := limit.ReadAll(cmd.InOrStdin(), "standard input")
		if err != nil {
			return nil, err
		}
		return lanyard.Parse("stdin", data)
	}
	return lanyard.Load(f.path)
}

func addCapabilityFlags(cmd *cobra.Command, cluster *render.Cluster) {
	cmd.Flags().StringVar(&cluster.KubeVersion, "kube-version", "", "the Kubernetes version that charts and expressions see")
	cmd.Flags().StringSliceVarP(&cluster.APIVersions, "api-versions", "a", nil,
		"further APIs that charts and expressions see, as group/version or group/version/Kind")
}

// noArguments replaces cobra.NoArgs, which would call a file's name an unknown command.
func noArguments(cmd *cobra.Command, args []string) error {
	if len(args) > 0 {
		return fmt.Errorf("%s takes no argument such as %q\n  name the file with -f", cmd.CommandPath(), args[0])
	}
	return nil
}

func checkNameFlag(flag, value string) error {
	if value != "" && len(validation.IsDNS1123Label(value)) > 0 {
		return fmt.Errorf("--%s: %q is not a valid name\n"+
			"  use lowercase letters, digits and -, starting and ending with a letter or digit", flag, value)
	}
	return nil
}
