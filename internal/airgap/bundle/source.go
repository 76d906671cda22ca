package bundle

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/images"
	"github.com/lanyard-dev/lanyard/internal/base/limit"
	"github.com/lanyard-dev/lanyard/internal/base/oci"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/input/chartrepo"
	"github.com/lanyard-dev/lanyard/render"
)

const (
	ociScheme   = "oci://"
	pullTimeout = 2 * time.Minute
)

// A Source is an Application with its files and charts.
type Source struct {
	// Input has no Installation.
	render.Input
	// folder is set for an Application that is not packed, and artifact for one that is.
	folder   string
	artifact *artifact
	// unverified is the path of a bundle whose layers have not been read.
	unverified string
	// shelf is the repository or the folder of a packed Application, where its other versions are.
	shelf string
}

// LoadOptions vary Load.
type LoadOptions struct {
	// Key, if set, must have signed the Application. Load then checks every digest of a bundle at once.
	Key      *PublicKey
	Registry oci.Options
}

// IsAddress reports whether an Application's name is not a path.
func IsAddress(name string) bool { return strings.Contains(name, "://") }

// Load reads a file, a folder with app.yaml, a bundle, or oci://…. Beside an
// error it returns an Application that could be parsed in part.
func Load(ctx context.Context, name string, options LoadOptions) (Source, error) {
	switch {
	case IsAddress(name):
		return loadPushed(ctx, name, options)
	case isArchive(name):
		source, err := loadBundle(ctx, name, options.Key)
		source.shelf = filepath.Dir(name)
		return source, err
	case options.Key != nil:
		return Source{}, fmt.Errorf("%s is not a bundle, so it has no signature to verify\n"+
			"  name a signed bundle or its oci:// address, or remove verify", name)
	}
	return loadFolder(name, chartrepo.Client{PlainHTTP: options.Registry.PlainHTTP, CAFile: options.Registry.CAFile})
}

// isArchive also goes by the name, so that a bundle with a damaged start, or a compressed one, is reported as one.
func isArchive(path string) bool {
	// Looking into a pipe would use it up.
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	const magicOffset = 257
	magic := make([]byte, 6)
	_, _ = file.ReadAt(magic, magicOffset) // A shorter file has none.
	return regexp.MustCompile(`\.tar(\.(gz|xz|zst|bz2))?$`).MatchString(path) || bytes.Equal(magic, []byte("ustar\x00"))
}

func loadFolder(path string, charts chartrepo.Client) (Source, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		path = filepath.Join(path, "app.yaml")
	}
	data, err := limit.ReadFile(path)
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return Source{}, problem.New(problem.Position{File: path}, "", "cannot be read: "+failed.Err.Error(), "name a YAML or JSON file")
	}
	folder, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		return Source{}, err
	}
	source := Source{folder: folder, Input: render.Input{Files: confined(folder)}}
	source.FetchChart = func(ctx context.Context, chart config.Helm) ([]byte, error) {
		if archive, err := fs.ReadFile(source.Files, ChartFile(chart)); !errors.Is(err, fs.ErrNotExist) {
			return archive, err
		}
		return charts.Fetch(ctx, chartrepo.Ref{Chart: chart.Chart, Repo: chart.Repo, Version: chart.Version})
	}
	source.Application, err = config.ParseApplication(path, data)
	return source, err
}

// confined is a folder that not even a symbolic link leads out of. Unlike os.Root, it needs no closing.
type confined string

func (c confined) Open(name string) (fs.File, error) {
	if !fs.ValidPath(name) {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrInvalid}
	}
	file, err := os.OpenInRoot(string(c), name)
	if err != nil {
		return nil, err
	}
	return file, nil
}

// ReadFile refuses a file that is too large, where fs.ReadFile would make room for all of it.
func (c confined) ReadFile(name string) ([]byte, error) {
	file, err := c.Open(name)
	if err != nil {
		return nil, err
	}
	return limit.ReadAndClose(file, name)
}

func loadBundle(ctx context.Context, path string, key *PublicKey) (Source, error) {
	b, err := Open(path, key)
	if err != nil {
		return Source{}, err
	}
	defer b.Close()
	if key == nil {
		source, err := b.source(path)
		source.unverified = path
		return source, err
	}
	if err := b.Verify(ctx); err != nil {
		return Source{}, err
	}
	return b.source(path)
}

// Verify checks the layers of a bundle, where Load has not.
func (s Source) Verify(ctx context.Context) error {
	if s.unverified == "" {
		return nil
	}
	b, err := Open(s.unverified, nil)
	if err != nil {
		return err
	}
	defer b.Close()
	if b.Digest() != s.artifact.Digest() {
		return fmt.Errorf("%s has been replaced since it was loaded\n  load it again", s.unverified)
	}
	return b.Verify(ctx)
}

func loadPushed(ctx context.Context, address string, options LoadOptions) (Source, error) {
	at, err := parseAddress(address)
	if err != nil {
		return Source{}, err
	}
	client, err := oci.Connect(options.Registry)
	if err != nil {
		return Source{}, err
	}
	defer client.Close()
	source, err := pullSource(ctx, client, at, strings.TrimPrefix(address, ociScheme), options.Key)
	source.shelf = ociScheme + at.Host + "/" + at.Path
	return source, err
}

func parseAddress(address string) (images.Reference, error) {
	name, isOCI := strings.CutPrefix(address, ociScheme)
	at, err := images.Parse(name)
	if !isOCI || err != nil {
		// The address is not repeated, as it may hold a login.
		return at, errors.New("the address is not oci://host/path:version\n" +
			"  use the one that `lanyard bundle push` printed, or name a file, a folder or a bundle")
	}
	return at, nil
}

func pullSource(ctx context.Context, client *oci.Client, at images.Reference, label string, key *PublicKey) (Source, error) {
	ctx, cancel := context.WithTimeout(ctx, pullTimeout)
	defer cancel()
	pushed, err := pullArtifact(ctx, client, at, key)
	if err != nil {
		return Source{}, oci.Explain(at, err)
	}
	return pushed.source(label)
}

func pullArtifact(ctx context.Context, client *oci.Client, at images.Reference, key *PublicKey) (*artifact, error) {
	manifest, err := getManifest(ctx, client, at)
	if err != nil {
		return nil, err
	}
	return readArtifact(newDocument(manifest.MediaType, manifest.Manifest), func(blob Blob) ([]byte, error) {
		content, err := openRemote(ctx, client, at, blob)
		if err != nil {
			return nil, err
		}
		defer content.Close()
		return io.ReadAll(io.LimitReader(content, blob.Size+1))
	}, key)
}

// source unpacks the Application. Messages name its files as if label were their folder.
func (a *artifact) source(label string) (Source, error) {
	input, err := inputOf(a.files, a.File, label)
	if app := input.Application; err == nil && (app.Name != a.Name || app.Version != a.Version) {
		return Source{}, damaged("%s: the Application's name or version disagrees with the list of contents", label)
	}
	return Source{Input: input, artifact: a}, err
}

func inputOf(packed document, file, label string) (render.Input, error) {
	files, err := unpackFiles(packed.data)
	if err != nil {
		return render.Input{}, fmt.Errorf("%s: %w", label, err)
	}
	text, err := fs.ReadFile(files, file)
	if err != nil {
		return render.Input{}, damaged("%s: the Application's file cannot be read: %v", label, err)
	}
	app, err := config.ParseApplication(filepath.Join(label, file), text)
	readChart := func(_ context.Context, chart config.Helm) ([]byte, error) {
		return fs.ReadFile(files, ChartFile(chart))
	}
	return render.Input{Application: app, Files: files, FetchChart: readChart}, err
}
