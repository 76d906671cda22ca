package testenv

import (
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const childVariable = "TESTENV_CHILD"

func isChild() bool { return os.Getenv(childVariable) != "" }

// again runs the calling test in a child process, where isChild is true.
func again(t *testing.T, env ...string) (string, error) {
	t.Helper()
	self, err := os.Executable()
	must(t, err)
	cmd := exec.Command(self, "-test.run=^"+t.Name()+"$")
	cmd.Env = append(append(os.Environ(), childVariable+"=1"), env...)
	printed, err := cmd.CombinedOutput()
	return string(printed), err
}

func TestAKilledTestBinaryLeavesNoServerAndNoFiles(t *testing.T) {
	cluster := APIServer(t)
	if isChild() {
		fmt.Println(cluster.Config.Host, filepath.Dir(cluster.Kubeconfig))
		self, err := os.FindProcess(os.Getpid())
		must(t, err)
		must(t, self.Kill())
		select {}
	}
	printed, _ := again(t)
	var host, dir string
	if _, err := fmt.Sscan(printed, &host, &dir); err != nil || !strings.HasPrefix(host, "https://127.0.0.1:") {
		t.Fatalf("the child printed %q", printed)
	}
	server, err := url.Parse(host)
	must(t, err)

	eventually(t, func() error {
		if _, err := os.Stat(dir); err == nil {
			return fmt.Errorf("%s is still there", dir)
		}
		// The port is free again only once the server has gone.
		listener, err := net.Listen("tcp", server.Host)
		if err != nil {
			return err
		}
		return listener.Close()
	})
}

func TestAGroupThatCannotRunSaysSoOnceAndFailsInCI(t *testing.T) {
	const line = "tests that need a whale cannot run here: there is no sea"
	if isChild() {
		for range 2 {
			t.Run("", func(t *testing.T) { current(t).require(t, unavailable{group: "a whale", reason: "there is no sea"}) })
		}
		return
	}
	skips := filepath.Join(t.TempDir(), "skips")
	if printed, err := again(t, "CI=", "LANYARD_TEST_SKIPS="+skips); err != nil {
		t.Fatalf("outside CI: %v\n%s", err, printed)
	}
	if said, _ := os.ReadFile(skips); string(said) != "SKIPPED: "+line+"\n" {
		t.Errorf("outside CI it said %q", said)
	}
	if printed, err := again(t, "CI=true"); err == nil || !strings.Contains(printed, line) {
		t.Errorf("in CI: got %v, want a failure that gives the reason\n%s", err, printed)
	}
}
