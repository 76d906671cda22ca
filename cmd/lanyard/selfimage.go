package main

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/spf13/cobra"

	"github.com/lanyard-dev/lanyard/internal/airgap/selfimage"
	"github.com/lanyard-dev/lanyard/internal/base/images"
	"github.com/lanyard-dev/lanyard/internal/base/oci"
)

func newSelfImage() *cobra.Command {
	var (
		binary, file, push, tag string
		connection              oci.Options
	)
	cmd := &cobra.Command{
		Use:   "self-image (--output FILE | --push REF)",
		Short: "Build Lanyard's own image, for the agent",
		Long: `Build an image that holds this program and nothing else, and print its name. It needs no Docker.
The program must be a static Linux one; from another system, name such a one with --binary.`,
		Example: `  lanyard self-image --push registry.internal/lanyard:1
  lanyard self-image --output lanyard.tar --tag registry.internal/lanyard:1`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			reference, err := name.NewTag(cmp.Or(push, tag))
			if err != nil {
				return fmt.Errorf("%w\n  write it like registry.internal/lanyard:1", err)
			}
			if push == "" {
				if _, err := checkOutputPath(file, "the archive of an image", isTarThatStartsWith("sha256:")); err != nil {
					return err
				}
			}
			image, err := buildSelfImage(binary)
			if err != nil {
				return err
			}
			if push != "" {
				err = pushImage(cmd.Context(), push, image, connection)
			} else {
				err = saveImage(file, reference, image)
			}
			if err != nil {
				return err
			}
			_, err = fmt.Fprintln(cmd.OutOrStdout(), reference)
			return err
		},
	}
	cmd.Flags().StringVar(&file, "output", "", "write an archive that docker load and ctr images import read")
	cmd.Flags().StringVar(&push, "push", "", "push to this name, with your docker login")
	cmd.Flags().StringVar(&tag, "tag", selfImageName(), "the image's name within the archive")
	cmd.Flags().StringVar(&binary, "binary", "", "the program to put in (default: this one)")
	addRegistryFlags(cmd, &connection)
	cmd.MarkFlagsOneRequired("output", "push")
	cmd.MarkFlagsMutuallyExclusive("output", "push")
	return cmd
}

// buildSelfImage puts a program into an image: the one that is named, or else the running one.
func buildSelfImage(binary string) (v1.Image, error) {
	self, _ := os.Executable() // If the path is not known, Build reports that it cannot be read.
	return selfimage.Build(cmp.Or(binary, self))
}

func saveImage(file string, reference name.Tag, image v1.Image) error {
	var archive bytes.Buffer
	if err := tarball.Write(reference, image, &archive); err != nil {
		return err
	}
	return writeFile(file, archive.Bytes())
}

// selfImageName is the default name of Lanyard's image. Its host is localhost, so that a node
// which is given this name unchanged does not pull the image from a stranger's registry.
func selfImageName() string { return "localhost/lanyard:" + strings.ReplaceAll(version(), "+", "-") }

func pushImage(ctx context.Context, to string, image v1.Image, options oci.Options) error {
	reference, err := images.Parse(to)
	if err != nil {
		return err
	}
	client, err := oci.Connect(options)
	if err != nil {
		return err
	}
	defer client.Close()
	return oci.Explain(reference, client.Push(ctx, client.Name(reference), image))
}
