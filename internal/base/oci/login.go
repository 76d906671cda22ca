package oci

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/docker/cli/cli/config"
	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"helm.sh/helm/v3/pkg/helmpath"
)

// Login looks where Helm does: in its own registry config, then in Docker's.
func Login(ctx context.Context, repository authn.Resource) (authn.Authenticator, error) {
	type result struct {
		login authn.Authenticator
		err   error
	}
	// A credential helper may wait for ever on a locked keychain, and Docker's client takes no context.
	done := make(chan result, 1)
	go func() {
		login, err := authn.NewMultiKeychain(helmKeychain{}, dockerKeychain{}).Resolve(repository)
		done <- result{login, err}
	}()
	select {
	case found := <-done:
		return found.login, found.err
	case <-ctx.Done():
		return nil, fmt.Errorf("looking up the login for %s: %w\n  check that your credential helper answers",
			repository.RegistryStr(), ctx.Err())
	}
}

type helmKeychain struct{}

func (helmKeychain) Resolve(target authn.Resource) (authn.Authenticator, error) {
	path := cmp.Or(os.Getenv("HELM_REGISTRY_CONFIG"), helmpath.ConfigPath("registry", "config.json"))
	login, err := readLogin(path, target.RegistryStr())
	if errors.Is(err, fs.ErrNotExist) || (err == nil && login == authn.AuthConfig{}) {
		return authn.Anonymous, nil
	}
	if err != nil {
		return nil, unreadableLogin(path, target)
	}
	return authn.FromConfig(login), nil
}

func readLogin(path, host string) (authn.AuthConfig, error) {
	file, err := os.Open(path)
	if err != nil {
		return authn.AuthConfig{}, err
	}
	defer file.Close()
	logins, err := config.LoadFromReader(file)
	if err != nil {
		return authn.AuthConfig{}, err
	}
	// Helm files Docker Hub's login under its historical name, whichever host the chart names.
	if host == name.DefaultRegistry || host == "registry-1.docker.io" {
		host = authn.DefaultAuthKey
	}
	login, err := logins.GetAuthConfig(host)
	return authn.AuthConfig{
		Username: login.Username, Password: login.Password,
		IdentityToken: login.IdentityToken, RegistryToken: login.RegistryToken,
	}, err
}

type dockerKeychain struct{}

func (dockerKeychain) Resolve(target authn.Resource) (authn.Authenticator, error) {
	if target.RegistryStr() == "registry-1.docker.io" {
		hub, err := name.NewRegistry(name.DefaultRegistry)
		if err != nil {
			return nil, err
		}
		target = hub
	}
	login, err := authn.DefaultKeychain.Resolve(target)
	if err != nil {
		return nil, unreadableLogin("Docker's config.json", target)
	}
	return login, nil
}

// unreadableLogin leaves out the cause, which quotes the file or what a credential helper printed.
func unreadableLogin(file string, target authn.Resource) error {
	return fmt.Errorf("the login for %s cannot be read from %s\n"+
		"  check that the file is valid, and that the credential helper it names is installed and works",
		target.RegistryStr(), file)
}
