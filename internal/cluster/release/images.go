package release

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/google/go-containerregistry/pkg/authn"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"

	"github.com/lanyard-dev/lanyard/internal/base/images"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/oci"
	"github.com/lanyard-dev/lanyard/internal/tracing/imagescan"
)

const (
	imageCheckTimeout = 15 * time.Second
	imageChecks       = 8
)

// checkImages asks images.registry for each image. Only a definite "not there" is a
// problem: the nodes may have a route, a CA or a login that this machine lacks.
func (p *plan) checkImages(ctx context.Context) error {
	settings, at := p.input.Installation.Images, p.input.Installation.At("images", "registry")
	if settings.Registry == "" {
		return nil
	}
	mirror, wanted, err := p.mirroredImages()
	if err != nil {
		return err
	}
	answers, err := p.lookUpImages(ctx, mirror.Host, wanted)
	if err != nil {
		return err
	}
	var unchecked []error
	for i, answer := range answers {
		if oci.Status(answer) == http.StatusNotFound {
			p.problems.Add(at, "images.registry", fmt.Sprintf("the registry lacks the image %s", wanted[i]), "push it, with `lanyard bundle push FILE "+mirror.String()+"`")
		} else if answer != nil {
			unchecked = append(unchecked, oci.Explain(wanted[i], answer))
		}
	}
	if len(unchecked) > 0 {
		p.warnings.Add(at, "images.registry", fmt.Sprintf("%d of %d images could not be checked from here: %v", len(unchecked), len(wanted), unchecked[0]), "")
	}
	return ctx.Err()
}

// mirroredImages returns those on the registry's host, which takes in an agent's image beside its path.
func (p *plan) mirroredImages() (images.Registry, []images.Reference, error) {
	in := p.input
	relocation, err := imagescan.NewRelocation(in.Installation.Images.Registry, in.Application, in.Files, nil)
	if err != nil {
		return images.Registry{}, nil, err
	}
	wanted, err := relocation.Extra()
	inventory := imagescan.NewInventory(in.Application)
	for _, o := range p.objects {
		inventory.Scan(o.asManifest())
	}
	for _, image := range inventory.Images() {
		at := imagescan.ReferenceOf(image)
		if at.Host == relocation.Registry.Host && !slices.Contains(wanted, at) && !slices.Equal(image.UsedBy, []string{imagescan.Extra}) {
			wanted = append(wanted, at)
		}
	}
	return relocation.Registry, wanted, err
}

// lookUpImages tries each login in turn, as the kubelet does, until one gets a definite answer.
func (p *plan) lookUpImages(ctx context.Context, host string, wanted []images.Reference) ([]error, error) {
	logins := p.pullLogins(ctx, host)
	ctx, cancel := context.WithTimeout(ctx, imageCheckTimeout)
	defer cancel()
	answers := make([]error, len(wanted))
	for attempt, login := range logins {
		client, err := oci.Connect(oci.Options{PlainHTTP: p.input.Installation.Images.PlainHTTP, Login: login})
		if err != nil {
			return nil, err
		}
		var group errgroup.Group
		group.SetLimit(imageChecks)
		for i, image := range wanted {
			if status := oci.Status(answers[i]); attempt == 0 || status == http.StatusUnauthorized || status == http.StatusForbidden {
				group.Go(func() error {
					_, answers[i] = client.Head(ctx, client.Name(image))
					return nil
				})
			}
		}
		_ = group.Wait() // The answers have the errors.
		client.Close()
	}
	return answers, nil
}

// pullLogins returns the pods' logins for the host, and then nil, which stands for the user's own.
func (p *plan) pullLogins(ctx context.Context, host string) []authn.Authenticator {
	var logins []authn.Authenticator
	for _, name := range manifest.SortedKeys(p.needs().pulled) {
		secret, _ := p.liveSecret(ctx, name) // checkReferences reports it.
		if secret == nil {
			continue
		}
		var file struct {
			Auths map[string]authn.AuthConfig `json:"auths"`
		}
		if json.Unmarshal(secret.Data[corev1.DockerConfigJsonKey], &file) != nil {
			continue
		}
		for _, server := range manifest.SortedKeys(file.Auths) {
			address := strings.TrimPrefix(strings.TrimPrefix(server, "https://"), "http://")
			if address == host || strings.HasPrefix(address, host+"/") {
				logins = append(logins, authn.FromConfig(file.Auths[server]))
			}
		}
	}
	return append(logins, nil)
}
