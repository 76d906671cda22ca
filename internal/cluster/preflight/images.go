package preflight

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
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/tracing/imagescan"
)

const (
	imageCheckTimeout = 15 * time.Second
	imageChecks       = 8
)

// checkImages asks images.registry for each image. Only a definite "not there" is a
// problem: the nodes may have a route, a CA or a login that this machine lacks.
func checkImages(ctx context.Context, s Subject) (found problem.Findings, _ error) {
	installation := s.Desired.Input.Installation
	at := installation.At("images", "registry")
	if installation.Images.Registry == "" {
		return found, nil
	}
	mirror, wanted, err := s.mirroredImages()
	if err != nil {
		return found, err
	}
	answers, err := s.lookUpImages(ctx, mirror.Host, wanted)
	if err != nil {
		return found, err
	}
	remedy := "push it, with `lanyard bundle push FILE " + mirror.String() + "`; if you have pushed it with --flat, set images.flat"
	if mirror.IsFlat {
		remedy = "push it, with `lanyard bundle push FILE " + mirror.String() + " --flat`"
	}
	var unchecked []error
	for i, answer := range answers {
		if oci.Status(answer) == http.StatusNotFound {
			found.Problems.Add(at, "images.registry", fmt.Sprintf("the registry lacks the image %s", wanted[i]), remedy)
		} else if answer != nil {
			unchecked = append(unchecked, oci.Explain(wanted[i], answer))
		}
	}
	if len(unchecked) > 0 {
		message := fmt.Sprintf("%d of %d images could not be checked from here: %v", len(unchecked), len(wanted), unchecked[0])
		found.Warnings.Add(at, "images.registry", message, "")
	}
	return found, ctx.Err()
}

// mirroredImages returns the images on the registry's host, even outside its path, where the agent's image may be.
func (s Subject) mirroredImages() (images.Registry, []images.Reference, error) {
	in := s.Desired.Input
	relocation, err := imagescan.NewRelocation(in.Installation.Images, in.Application, in.Files, nil)
	if err != nil {
		return images.Registry{}, nil, err
	}
	wanted, err := relocation.Extra()
	inventory := imagescan.NewInventory(in.Application)
	for _, o := range s.Desired.Objects {
		inventory.Scan(o.Manifest())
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
func (s Subject) lookUpImages(ctx context.Context, host string, wanted []images.Reference) ([]error, error) {
	logins := s.pullLogins(ctx, host)
	ctx, cancel := context.WithTimeout(ctx, imageCheckTimeout)
	defer cancel()
	answers := make([]error, len(wanted))
	for attempt, login := range logins {
		client, err := oci.Connect(oci.Options{PlainHTTP: s.Desired.Input.Installation.Images.PlainHTTP, Login: login})
		if err != nil {
			return nil, err
		}
		var group errgroup.Group
		group.SetLimit(imageChecks)
		for i, image := range wanted {
			status := oci.Status(answers[i])
			if attempt == 0 || status == http.StatusUnauthorized || status == http.StatusForbidden {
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
func (s Subject) pullLogins(ctx context.Context, host string) []authn.Authenticator {
	var logins []authn.Authenticator
	for _, name := range manifest.SortedKeys(s.Desired.Needs.Pulled) {
		secret, _ := s.Secrets.Get(ctx, name) // checkSecrets reports it.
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
