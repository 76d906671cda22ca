package e2e_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lanyard-dev/lanyard"
	"github.com/lanyard-dev/lanyard/internal/testing/short"
	"github.com/lanyard-dev/lanyard/render"
)

const modulePath = "github.com/lanyard-dev/lanyard"

func TestAnotherModuleImportsTheRootPackageAndRenders(t *testing.T) {
	t.Parallel()
	short.LeaveOut(t, "a long build")
	s := &site{t: t, folder: t.TempDir()}
	checkout, err := filepath.Abs(repository)
	s.must(err)
	// It requires what Lanyard does, since `go mod tidy` would need the network.
	s.write("go.mod", strings.Replace(s.read(repository+"go.mod"), "module "+modulePath, "module example.com/consumer", 1)+
		fmt.Sprintf("\nrequire %s v0.0.0\nreplace %[1]s => %q\n", modulePath, checkout))
	s.write("go.sum", s.read(repository+"go.sum"))
	s.write("main.go", s.read("testdata/consumer/main.go"))

	file := filepath.Join(checkout, "examples", "forge", "install.yaml")
	cmd := exec.CommandContext(t.Context(), "go", "run", ".", file)
	cmd.Dir, cmd.Stderr, cmd.Env = s.folder, t.Output(), append(os.Environ(), "GOPROXY=off", "GOWORK=off", "CGO_ENABLED=0")
	got, err := cmd.Output()
	s.must(err)

	installation, err := lanyard.Load(file)
	s.must(err)
	result, err := installation.Render(t.Context(), render.Options{})
	s.must(err)
	var want strings.Builder
	s.must(result.WriteYAML(&want))
	s.equal("the other module's output", string(got), want.String())
	s.mentions("it", string(got), "kind: Deployment", "name: pg-app")
}

func (s *site) read(name string) string {
	s.t.Helper()
	data, err := os.ReadFile(name)
	s.must(err)
	return string(data)
}
