package e2e_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lanyard-dev/lanyard/internal/testing/manual"
	"github.com/lanyard-dev/lanyard/internal/testing/testenv"
)

// The page is run as it is written, in one shell. A text block is how the output of the block before it ends.
func TestTheQuickStartEndsInARunningApplication(t *testing.T) {
	t.Parallel()
	s, node := newNodeSite(t)
	node.Import(t, "docker.io/library/busybox:1.37", node.Build(t, testenv.Image{}))
	t.Cleanup(func() { node.Kubectl(t, "", "delete", "namespace", "hello", "--ignore-not-found", "--wait=false") })

	const separator = "<end of block>"
	script, wanted := "", []string{}
	for _, block := range manual.Read(t, repository+"docs/quick-start.md").Blocks {
		if block.Language == "sh" {
			script, wanted = script+block.Text+"echo '"+separator+"'\n", append(wanted, "")
		} else {
			wanted[len(wanted)-1] = block.Text
		}
	}
	cmd := exec.CommandContext(t.Context(), "sh", "-exc", script)
	cmd.Dir, cmd.Stderr = s.folder, t.Output()
	cmd.Env = append(node.Environment(), "PATH="+strings.Join([]string{filepath.Dir(testenv.Lanyard(t)), filepath.Dir(node.KubectlPath), os.Getenv("PATH")}, ":"))
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v\n%s%s", err, out, node.Kubectl(t, "", "-n", "hello", "get", "pods,events"))
	}
	for i, got := range strings.SplitN(string(out), separator, len(wanted)+1)[:len(wanted)] {
		if !strings.HasSuffix("\n"+got, "\n"+wanted[i]) {
			t.Errorf("block %d printed:\n%s\nand the page ends that with:\n%s", i+1, got, wanted[i])
		}
	}
	s.mentions("what the page shows", wanted, "Hello", "Good morning", "refused")
}
