package bench

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/lanyard-dev/lanyard/internal/testing/testenv"
)

func TestMain(m *testing.M) { os.Exit(testenv.Main(m)) }

// peer returns the path of a program that `hack/tools bench` has fetched.
func peer(b *testing.B, folder, program string) string {
	path, err := filepath.Abs(filepath.Join("..", "..", "..", ".tools", folder, "bin", program))
	must(b, err)
	if _, err := os.Stat(path); err != nil {
		b.Fatalf("%v\n  run make bench", err)
	}
	return path
}

// A sample is one run of a program.
type sample struct {
	milliseconds, mebibytes float64
	stdout                  string
}

func run(b *testing.B, program string, args ...string) sample {
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(b.Context(), program, args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	start := time.Now()
	if err := cmd.Run(); err != nil {
		b.Fatalf("%s: %v\n%s", cmd, err, &stderr)
	}
	elapsed, peak := time.Since(start), float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)/1024
	if runtime.GOOS == "darwin" {
		peak /= 1024 // It counts bytes there.
	}
	return sample{elapsed.Seconds() * 1000, peak, stdout.String()}
}

// holding fails unless the run printed that many objects, so that doing less cannot pass for speed.
func (s sample) holding(b *testing.B, objects int) sample {
	if found := strings.Count(s.stdout, "\nkind: "); found != objects {
		b.Fatalf("rendered %d objects, not %d", found, objects)
	}
	s.stdout = ""
	return s
}

// compare runs the two in turn, so that a busy moment slows both, and reports the medians.
func compare(b *testing.B, ourName string, ours func() sample, theirName string, theirs func() sample) {
	figures := map[string][]float64{}
	for b.Loop() {
		our, their := ours(), theirs()
		for unit, figure := range map[string]float64{
			ourName + "-ms": our.milliseconds, theirName + "-ms": their.milliseconds, "time-ratio": our.milliseconds / their.milliseconds,
			ourName + "-MiB": our.mebibytes, theirName + "-MiB": their.mebibytes,
		} {
			figures[unit] = append(figures[unit], figure)
		}
	}
	b.ReportMetric(0, "ns/op")
	for unit, all := range figures {
		slices.Sort(all)
		b.ReportMetric(all[len(all)/2], unit)
	}
}
