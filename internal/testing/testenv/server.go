package testenv

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
)

// serve runs a command with the node's tools until the test ends, and shows its log if the test fails.
func (n *NodeCluster) serve(t testing.TB, name string, env []string, command ...string) {
	t.Helper()
	guarded, err := n.workspace.guard(n.workspace.script("with-tools"))
	must(t, err)
	log, err := os.Create(filepath.Join(t.TempDir(), name+".log"))
	must(t, err)
	defer log.Close()

	cmd := exec.Command(guarded, command...)
	cmd.Env = append(os.Environ(), env...)
	cmd.Stdout, cmd.Stderr = log, log
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	must(t, cmd.Start())
	t.Cleanup(func() {
		must(t, syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL))
		_ = cmd.Wait() // It reports only the kill.
		if t.Failed() {
			t.Log(logTail(log.Name()))
		}
	})
}

func freePort(t testing.TB, host string) int {
	t.Helper()
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.ParseIP(host)})
	must(t, err)
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port
}
