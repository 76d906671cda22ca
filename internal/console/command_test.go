package console

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/lanyard-dev/lanyard/internal/testing/testenv"
)

func TestTheCommandShowsOnlyATokenOfItsOwnAndEndsOnAnInterrupt(t *testing.T) {
	t.Parallel()
	kube := testenv.APIServer(t)
	r := newRig(t, kube, kube.Namespace(t))
	r.apply("config: " + inlineConfig)
	command := func(args ...string) *exec.Cmd {
		common := []string{"console", "--kubeconfig", kube.Kubeconfig, "-n", r.namespace, "--listen", "127.0.0.1:0"}
		return exec.CommandContext(t.Context(), testenv.Lanyard(t), append(common, args...)...)
	}
	// serve reads the announcement into these, and returns whatever else is printed.
	serve := func(cmd *exec.Cmd, format string, into ...any) string {
		stdout, err := cmd.StdoutPipe()
		must(t, err)
		must(t, cmd.Start())
		_, err = fmt.Fscanf(stdout, format, into...)
		must(t, err)
		contains(t, r.expect(http.StatusOK, "GET", "/config", nil), "shop.example")
		must(t, cmd.Process.Signal(os.Interrupt))
		rest, err := io.ReadAll(stdout)
		must(t, err)
		must(t, cmd.Wait())
		return string(rest)
	}
	same(t, "further output", serve(command(), "Console: %s\nToken: %s\n", &r.url, &r.token), "")

	file := filepath.Join(t.TempDir(), "token")
	must(t, os.WriteFile(file, []byte(token+"\n"), 0o600))
	r.token = token
	same(t, "further output with a file", serve(command("--token-file", file), "Console: %s\n", &r.url), "")

	must(t, os.WriteFile(file, []byte("\n"), 0o600))
	output, err := command("--token-file", file).CombinedOutput()
	contains(t, fmt.Sprint(string(output), err), "must hold one line", "exit status 1")
}
