package bundle_test

import (
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/lanyard-dev/lanyard/internal/testing/testenv"
)

const (
	benchImages, benchLayers = 4, 4
	benchLayerBytes          = 128 << 20
)

// A noiseLayer is made as it is read. A child's peak memory counts its parent's, which must stay small.
type noiseLayer struct {
	seed   byte
	digest v1.Hash
}

func newNoiseLayer(seed byte) *noiseLayer {
	l := &noiseLayer{seed: seed}
	l.digest, _, _ = v1.SHA256(got(l.Compressed()))
	return l
}

func (l *noiseLayer) Compressed() (io.ReadCloser, error) {
	return io.NopCloser(io.LimitReader(rand.NewChaCha8([32]byte{l.seed}), benchLayerBytes)), nil
}
func (l *noiseLayer) Uncompressed() (io.ReadCloser, error) { return l.Compressed() }
func (l *noiseLayer) Digest() (v1.Hash, error)             { return l.digest, nil }
func (l *noiseLayer) DiffID() (v1.Hash, error)             { return l.digest, nil }
func (l *noiseLayer) Size() (int64, error)                 { return benchLayerBytes, nil }
func (l *noiseLayer) MediaType() (types.MediaType, error)  { return types.DockerLayer, nil }

// A cost adds up the runs of one step.
type cost struct {
	time, cpu time.Duration
	peakKiB   int64
}

func (c *cost) run(b *testing.B, program string, args ...string) {
	command, start := exec.Command(program, args...), time.Now()
	if output, err := command.CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, output)
	}
	c.time += time.Since(start)
	c.cpu += command.ProcessState.UserTime() + command.ProcessState.SystemTime()
	c.peakKiB = max(c.peakKiB, command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
}

// BenchmarkBesideCrane moves 2 GiB from one registry to the disk, and from there to an empty registry.
func BenchmarkBesideCrane(b *testing.B) {
	crane, v, lanyard := testenv.Crane(b), newVendor(b), testenv.Lanyard(b)
	var names []string
	for i := range benchImages {
		image := empty.Image
		for j := range benchLayers {
			image = got(mutate.AppendLayers(image, newNoiseLayer(byte(i*benchLayers+j))))
		}
		names = append(names, v.Push(b, fmt.Sprintf("large-%d:1", i), image))
	}
	v.write("web/web.yaml", strings.Replace(shopPod, "web:1", "large-0:1", 1))
	v.write("app.yaml", shopHead+shopBody+"images: {extra: ["+strings.Join(names, ", ")+"]}")
	costs := map[string]*cost{"create": {}, "push": {}, "crane-pull": {}, "crane-push": {}}
	for b.Loop() {
		folder, ours, theirs := b.TempDir(), testenv.StartRegistry(b, ""), testenv.StartRegistry(b, "")
		// No step should pay for writing out what the one before has left in memory.
		syscall.Sync()
		for i, name := range names {
			costs["crane-pull"].run(b, crane, "pull", "--format", "oci", name, fmt.Sprint(folder, "/", i))
		}
		syscall.Sync()
		costs["create"].run(b, lanyard, "bundle", "create", v.folder, "--output", folder+"/shop.tar")
		syscall.Sync()
		for i := range names {
			costs["crane-push"].run(b, crane, "push", fmt.Sprint(folder, "/", i), fmt.Sprintf("%s/large-%d:1", theirs.Host, i))
		}
		syscall.Sync()
		costs["push"].run(b, lanyard, "bundle", "push", folder+"/shop.tar", ours.Host)
		must(b, os.RemoveAll(folder))
	}
	for step, c := range costs {
		b.ReportMetric(c.time.Seconds()/float64(b.N), step+"-s")
		b.ReportMetric(c.cpu.Seconds()/float64(b.N), step+"-cpu-s")
	}
	// These are upper bounds. Crane's would only repeat this process's own.
	b.ReportMetric(float64(costs["create"].peakKiB)/1024, "create-MiB")
	b.ReportMetric(float64(costs["push"].peakKiB)/1024, "push-MiB")
}
