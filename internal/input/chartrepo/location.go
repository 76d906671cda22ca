package chartrepo

import (
	"errors"
	"fmt"
	"net/url"
	"path"
	"regexp"
	"strings"

	"github.com/Masterminds/semver/v3"
)

var chartName = regexp.MustCompile(`^[\w.-]+(/[\w.-]+)*$`)

// location is a Ref that has been checked, in one form for all the ways to write it.
type location struct {
	repo          *url.URL
	name, version string
}

func (l location) String() string {
	return fmt.Sprintf("chart %s %s in %s", l.name, l.version, withoutSecrets(l.repo))
}

func locate(ref Ref) (location, error) {
	repo, name, err := splitRef(ref)
	if err != nil {
		return location{}, err
	}
	if !chartName.MatchString(name) {
		return location{}, fmt.Errorf("chart in %s: the name is missing, or holds more than a name\n"+
			"  give the chart's name alone, and its version in version", withoutSecrets(repo))
	}
	if err := checkExact(ref.Version); err != nil {
		return location{}, fmt.Errorf("chart %s in %s: %w", name, withoutSecrets(repo), err)
	}
	return location{repo: repo, name: name, version: ref.Version}, nil
}

func splitRef(ref Ref) (repo *url.URL, name string, err error) {
	if !strings.HasPrefix(ref.Chart, "oci://") {
		repo, err = parseRepo(ref.Repo)
		return repo, ref.Chart, err
	}
	if repo, err = parseRepo(ref.Chart); err != nil {
		return nil, "", err
	}
	if ref.Repo != "" {
		return nil, "", fmt.Errorf("chart %s: an oci:// chart has no repo\n  remove repo", withoutSecrets(repo))
	}
	parent, name := path.Split(repo.Path)
	repo.Path = strings.TrimSuffix(parent, "/")
	return repo, name, nil
}

// parseRepo never repeats an address that it refuses, as there is no telling which part is a password.
func parseRepo(address string) (*url.URL, error) {
	repo, err := url.Parse(address)
	if err != nil || repo.Host == "" || (repo.Scheme != "oci" && repo.Scheme != "https" && repo.Scheme != "http") {
		return nil, errors.New("chart repository: the address is missing or malformed\n" +
			"  set repo to https://host/path or oci://host/path, or chart to oci://host/path/name")
	}
	if repo.Scheme == "oci" && repo.User != nil {
		return nil, fmt.Errorf("chart repository %s: an oci:// address cannot hold a login\n"+
			"  remove it, and run: helm registry login %s", withoutSecrets(repo), repo.Host)
	}
	repo.Path = strings.TrimRight(repo.Path, "/")
	repo.RawPath = strings.TrimRight(repo.RawPath, "/")
	return repo, nil
}

func checkExact(version string) error {
	const remedy = "\n  set version to one exact version, such as 1.2.3, so that every render gives the same result"
	if version == "" {
		return errors.New("no version is given" + remedy)
	}
	if _, err := semver.StrictNewVersion(strings.TrimPrefix(version, "v")); err == nil {
		return nil
	}
	if _, err := semver.NewConstraint(version); err == nil {
		return fmt.Errorf("version %q is a range"+remedy, version)
	}
	return fmt.Errorf("%q is not a version"+remedy, version)
}

// withoutSecrets drops the login and the query, which holds the token of a signed address.
func withoutSecrets(address *url.URL) string {
	return address.Scheme + "://" + address.Host + address.EscapedPath()
}
