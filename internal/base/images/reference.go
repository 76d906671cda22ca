// Package images parses the names of container images, and works out their names in another registry.
package images

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net"
	"path"
	"regexp"
	"strings"
	"sync"
)

const (
	hostPattern      = `(?:[a-z0-9]+(?:(?:\.|-+)[a-z0-9]+)*|\[[0-9a-f:]+\])(?::[0-9]+)?`
	componentPattern = `[a-z0-9]+(?:(?:\.|__?|-+)[a-z0-9]+)*`
	// longestName is the limit of container runtimes, for the host and the path together.
	longestName = 255
	dockerHub   = "docker.io"
)

var (
	referenceSyntax = sync.OnceValue(func() *regexp.Regexp {
		const (
			host   = `(` + hostPattern + `)`
			path   = `(` + componentPattern + `(?:/` + componentPattern + `)*)`
			tag    = `(?::(\w[\w.-]{0,127}))?`
			digest = `(?:@(sha256:[0-9a-f]{64}))?`
		)
		return regexp.MustCompile(`^` + host + `/` + path + tag + digest + `$`)
	})
	registrySyntax = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^` + hostPattern + `(?:/` + componentPattern + `)*$`)
	})
)

// A Reference is an image's name in full, as a container runtime reads it. It has a Tag, a Digest or both.
// The references of go-containerregistry cannot hold both.
type Reference struct{ Host, Path, Tag, Digest string }

// Parse completes a name such as postgres:17.
func Parse(text string) (Reference, error) {
	host, rest, found := strings.Cut(text, "/")
	if !found || !IsHost(host) {
		host = dockerHub
		rest = text
	}
	host = strings.ToLower(host)
	if host == "index.docker.io" {
		host = dockerHub
	}
	if host == dockerHub && !strings.Contains(rest, "/") {
		rest = "library/" + rest
	}
	parts := referenceSyntax().FindStringSubmatch(host + "/" + rest)
	if parts == nil {
		return Reference{}, fmt.Errorf("%q is not an image's name", text)
	}
	r := Reference{Host: parts[1], Path: parts[2], Tag: parts[3], Digest: parts[4]}
	if r.Digest == "" {
		r.Tag = cmp.Or(r.Tag, "latest")
	}
	return r, nil
}

// IsHost reports whether the first step of an image's name is a host, by the rule of container runtimes.
func IsHost(text string) bool { return text == "localhost" || strings.ContainsAny(text, ".:") }

// Repository is the host and the path.
func (r Reference) Repository() string { return r.Host + "/" + r.Path }

func (r Reference) String() string {
	text := r.Repository()
	if r.Tag != "" {
		text += ":" + r.Tag
	}
	if r.Digest != "" {
		text += "@" + r.Digest
	}
	return text
}

// A Registry is a host, and perhaps a path, that images are moved under.
type Registry struct {
	Host, Path string
	// IsFlat puts every image one step below Path, for a registry that limits the depth of a name.
	IsFlat bool
}

// ParseRegistry reads host[:port][/path].
func ParseRegistry(text string) (Registry, error) {
	trimmed := strings.TrimSuffix(text, "/")
	host, path, _ := strings.Cut(trimmed, "/")
	if !IsHost(host) || !registrySyntax().MatchString(trimmed) {
		// The text is not repeated, as it may hold a login.
		return Registry{}, fmt.Errorf("the registry is not host[:port][/path]\n" +
			"  write it like registry.internal/forge: in lower case, with a dot or a port in the host, and with no scheme, login or tag")
	}
	return Registry{Host: host, Path: path}, nil
}

func (r Registry) String() string { return strings.TrimSuffix(r.Host+"/"+r.Path, "/") }

// Holds reports whether the image's name is under the registry already.
func (r Registry) Holds(image Reference) bool {
	return strings.HasPrefix(image.Repository(), r.String()+"/")
}

// Place returns the image's name in the registry. The name keeps the source's host and path, so two repositories
// never get the same one. The rule must not change, since registries already hold images under these names.
func (r Registry) Place(image Reference) (Reference, error) {
	placed := r.At(hostComponent(image.Host)+"/"+image.Path, image.Tag)
	if r.IsFlat {
		placed = r.At(flatName(image), image.Tag)
	}
	placed.Digest = image.Digest
	if len(placed.Repository()) > longestName {
		return placed, fmt.Errorf("the name of %s in %s would be longer than %d characters\n  use a shorter path in the registry",
			image, r, longestName)
	}
	return placed, nil
}

// flatName is the last step of the path, and 128 bits of a digest of the whole name. Joining the steps would not do,
// since a step may itself hold any separator that a registry allows.
func flatName(image Reference) string {
	return fmt.Sprintf("%s-%.16x", path.Base(image.Path), sha256.Sum256([]byte(image.Repository())))
}

// At names a repository directly under the registry.
func (r Registry) At(path, tag string) Reference {
	return Reference{Host: r.Host, Path: strings.TrimPrefix(r.Path+"/"+path, "/"), Tag: tag}
}

// hostComponent spells a host as a step of a path. No host has an underscore, so no two are spelled alike.
func hostComponent(host string) string {
	if address, port, found := strings.Cut(host, "]"); found {
		host = "ipv6__" + hex.EncodeToString(net.ParseIP(address[1:])) + port
	}
	return strings.ReplaceAll(host, ":", "_")
}
