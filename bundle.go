package lanyard

import (
	"context"
	"os"
	"strings"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/airgap/bundle"
	"github.com/lanyard-dev/lanyard/internal/base/images"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/render"
)

type (
	// An ImageList has Images, and Warnings of what may be missing.
	ImageList = bundle.ImageList
	// An Image has a Name, a Digest, a Relocated name, and what it is UsedBy.
	Image = images.Image
)

// Images lists every image that the application can use, with this config or another. It needs no cluster.
func (i *Installation) Images(ctx context.Context, cluster render.Cluster) (*ImageList, error) {
	return bundle.ListImages(ctx, i.input, cluster)
}

// pinnedKey returns nil where the Installation has none.
func pinnedKey(installation *config.Installation) (*bundle.PublicKey, error) {
	if installation.Verify == nil {
		return nil, nil
	}
	at, text := installation.At("verify", "key"), []byte(installation.Verify.Key)
	if !strings.Contains(installation.Verify.Key, "-----BEGIN") {
		var err error
		if text, err = os.ReadFile(beside(at.File, installation.Verify.Key)); err != nil {
			return nil, problem.New(at, "verify.key", "cannot be read: "+reason(err), "name the file of the vendor's public key, relative to this file, or give its PEM text")
		}
	}
	key, err := bundle.ParsePublicKey(text)
	var problems problem.List
	problems.AddError(at, "verify.key", err)
	return key, problems.Err()
}
