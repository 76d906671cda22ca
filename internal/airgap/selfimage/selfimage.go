// Package selfimage builds Lanyard's container image from its static binary, with no container runtime.
package selfimage

import (
	"archive/tar"
	"bytes"
	"debug/elf"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"golang.org/x/crypto/x509roots/fallback/bundle"
)

const buildRemedy = "build one with `CGO_ENABLED=0 GOOS=linux go build ./cmd/lanyard`, and name it with --binary"

// Build returns an image of the one file /lanyard. The same binary gives the same digest.
func Build(path string) (v1.Image, error) {
	binary, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	architecture, err := architectureOf(binary)
	if err != nil {
		return nil, fmt.Errorf("%s %w\n  %s", path, err, buildRemedy)
	}
	var files bytes.Buffer
	archive := tar.NewWriter(&files)
	err = errors.Join(
		addFile(archive, "lanyard", 0o555, binary),
		addFile(archive, "etc/ssl/certs/ca-certificates.crt", 0o444, publicRoots()),
		archive.Close(),
	)
	if err != nil {
		return nil, err
	}
	open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(files.Bytes())), nil }
	layer, err := tarball.LayerFromOpener(open, tarball.WithCompressedCaching)
	if err != nil {
		return nil, err
	}
	base, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{
		OS:           "linux",
		Architecture: architecture,
		RootFS:       v1.RootFS{Type: "layers"},
		Config:       v1.Config{Entrypoint: []string{"/lanyard"}, User: "65532:65532"},
	})
	if err != nil {
		return nil, err
	}
	return mutate.AppendLayers(base, layer)
}

func addFile(archive *tar.Writer, name string, mode int64, content []byte) error {
	if err := archive.WriteHeader(&tar.Header{Name: name, Mode: mode, Size: int64(len(content))}); err != nil {
		return err
	}
	_, err := archive.Write(content)
	return err
}

// publicRoots lets Lanyard fetch charts from within the image. A file cannot say that a root is trusted only in part, so those are left out.
func publicRoots() (text []byte) {
	for root := range bundle.Roots() {
		if root.Constraint == nil {
			text = append(text, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: root.Certificate})...)
		}
	}
	return text
}

func architectureOf(binary []byte) (string, error) {
	program, err := elf.NewFile(bytes.NewReader(binary))
	if err != nil {
		return "", errors.New("is not a Linux program")
	}
	if slices.ContainsFunc(program.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP }) {
		return "", errors.New("needs shared libraries, and the image has none")
	}
	architecture := map[elf.Machine]string{elf.EM_X86_64: "amd64", elf.EM_AARCH64: "arm64"}[program.Machine]
	if architecture == "" {
		return "", errors.New("is for neither amd64 nor arm64")
	}
	return architecture, nil
}
