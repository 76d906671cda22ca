package testenv

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

// A server is a program that runs beside a test.
type server struct {
	// name is that of the log's file.
	name    string
	program string
	args    []string
	env     []string
}

// Serve runs any program until the test ends, and shows the end of its log if the test fails.
func Serve(t testing.TB, name string, env []string, program string, args ...string) {
	t.Helper()
	w, err := current(t).workspace()
	must(t, err)
	w.serve(t, server{name: name, program: program, args: args, env: env})
}

// serve runs a server until the test ends, and shows its log if the test fails. The result stops it sooner.
func (w *workspace) serve(t testing.TB, s server) (stop func()) {
	t.Helper()
	guarded, err := w.guard(s.program)
	must(t, err)
	log, err := os.Create(filepath.Join(t.TempDir(), s.name+".log"))
	must(t, err)
	defer log.Close()

	cmd := exec.Command(guarded, s.args...)
	cmd.Env = s.env
	cmd.Stdout = log
	cmd.Stderr = log
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	must(t, cmd.Start())

	stop = sync.OnceFunc(func() {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // The server may have ended by itself.
		_ = cmd.Wait()                                      // Its error is only that it was killed.
	})
	t.Cleanup(func() {
		stop()
		if t.Failed() {
			t.Log(logTail(log.Name()))
		}
	})
	return stop
}

func freePort(t testing.TB, host string) int {
	t.Helper()
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.ParseIP(host)})
	must(t, err)
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port
}

// await polls until check passes. After a minute it gives up, and returns the last error.
func await(what string, check func(context.Context) error) error {
	var last error
	err := wait.PollUntilContextTimeout(context.Background(), 100*time.Millisecond, time.Minute, true,
		func(ctx context.Context) (bool, error) {
			last = check(ctx)
			return last == nil, nil
		})
	if err != nil {
		return fmt.Errorf("waiting for %s: %w", what, last)
	}
	return nil
}
