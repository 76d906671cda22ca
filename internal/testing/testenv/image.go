package testenv

import (
	"archive/tar"
	"bytes"
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

// lddLine matches "libc.so.6 => /lib/libc.so.6 (0x…)".
var lddLine = regexp.MustCompile(`(?m)^\s*(\S+) => (/.*) \(0x`)

// Image is what [NodeCluster.Build] adds to busybox.
type Image struct {
	// Programs are paths on this machine, or names such as psql. They land in /bin, and their
	// shared libraries come with them.
	Programs []string
	// Files are contents by path. All are executable, so that a script is just a file.
	Files map[string]string
	// Entrypoint replaces the default, which is to sleep.
	Entrypoint []string
}

// Build makes an image, for [NodeCluster.Import] or [Registry.Push].
func (n *NodeCluster) Build(t testing.TB, spec Image) v1.Image {
	t.Helper()
	files := map[string]string{}
	for _, program := range spec.Programs {
		current(t).require(t, n.addProgram(files, program))
	}
	maps.Copy(files, spec.Files)
	layer, err := layerOf(files)
	must(t, err)
	base, err := tarball.ImageFromPath(n.workspace.path("node", "busybox.tar"), nil)
	must(t, err)
	if spec.Entrypoint != nil {
		base, err = mutate.Config(base, v1.Config{Env: []string{"PATH=/bin"}, Entrypoint: spec.Entrypoint})
		must(t, err)
	}
	image, err := mutate.AppendLayers(base, layer)
	must(t, err)
	return image
}

// Import loads the image into the node and returns tag, such as lab.test/app:1.
// The tag must not be latest, which the kubelet always tries to pull.
func (n *NodeCluster) Import(t testing.TB, tag string, image v1.Image) string {
	t.Helper()
	parsed, err := name.NewTag(tag)
	must(t, err)
	archive := filepath.Join(t.TempDir(), "image.tar")
	must(t, tarball.WriteToFile(archive, parsed, image))
	_, err = output(exec.Command(n.workspace.script("labcluster"), "import", n.workspace.path("node"), archive))
	must(t, err)
	return tag
}

// addProgram adds the content of a program and of its libraries to files.
func (n *NodeCluster) addProgram(files map[string]string, program string) error {
	path, err := n.workspace.findTool(program)
	if err != nil && strings.Contains(program, "/") {
		return fmt.Errorf("%s is not a program", program)
	}
	if err != nil {
		return err
	}
	sources, err := n.libraries(path)
	if err != nil {
		return err
	}
	sources["/bin/"+filepath.Base(path)] = path
	for target, source := range sources {
		content, err := os.ReadFile(source)
		if err != nil {
			return err
		}
		files[target] = string(content)
	}
	return nil
}

// libraries returns the shared libraries of a program: for each path in the image, the path on this machine.
// They all go into /lib, which every loader searches.
func (n *NodeCluster) libraries(program string) (map[string]string, error) {
	libraries := map[string]string{}
	loader, err := loaderOf(program)
	if loader == "" || err != nil {
		return libraries, err
	}
	libraries[loader] = loader
	listing, err := output(n.workspace.tool("ldd", program))
	for _, match := range lddLine.FindAllStringSubmatch(listing, -1) {
		libraries["/lib/"+filepath.Base(match[1])] = match[2]
	}
	return libraries, err
}

// loaderOf returns "" for a static program. It does not ask ldd, which calls a program static
// when it needs the loader and nothing else.
func loaderOf(program string) (string, error) {
	file, err := elf.Open(program)
	if err != nil {
		return "", fmt.Errorf("%s: %w; a script belongs in Files", program, err)
	}
	defer file.Close()
	for _, segment := range file.Progs {
		if segment.Type == elf.PT_INTERP {
			path, err := io.ReadAll(segment.Open())
			return strings.TrimRight(string(path), "\x00"), err
		}
	}
	return "", nil
}

// layerOf does not compress, which for a Go binary would take longer than the rest of a test.
func layerOf(files map[string]string) (v1.Layer, error) {
	var archive bytes.Buffer
	writer := tar.NewWriter(&archive)
	for _, path := range slices.Sorted(maps.Keys(files)) {
		header := &tar.Header{Name: strings.TrimPrefix(path, "/"), Mode: 0o755, Size: int64(len(files[path]))}
		headerErr := writer.WriteHeader(header)
		_, contentErr := writer.Write([]byte(files[path]))
		if err := errors.Join(headerErr, contentErr); err != nil {
			return nil, err
		}
	}
	if err := writer.Close(); err != nil {
		return nil, err
	}
	return static.NewLayer(archive.Bytes(), types.DockerUncompressedLayer), nil
}
