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
	log := filepath.Join(t.TempDir(), s.name+".log")
	cmd, err := w.start(log, s)
	must(t, err)
	stop = sync.OnceFunc(func() {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // The server may have ended by itself.
		_ = cmd.Wait()                                      // Its error is only that it was killed.
	})
	t.Cleanup(func() {
		stop()
		if t.Failed() {
			t.Log(logTail(log))
		}
	})
	return stop
}

// start runs a server until the test binary ends, and adds what it prints to a log.
func (w *workspace) start(logPath string, s server) (*exec.Cmd, error) {
	log, err := os.OpenFile(logPath, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd := w.guarded(s.program, s.args...)
	cmd.Env = s.env
	cmd.Stdout = log
	cmd.Stderr = log
	return cmd, cmd.Start()
}

func freePort(t testing.TB, host string) int {
	t.Helper()
	ports, err := freePorts(host, 1)
	must(t, err)
	return ports[0]
}

// freePorts holds each port until it has all, so that they differ.
func freePorts(host string, count int) ([]int, error) {
	var ports []int
	for range count {
		listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.ParseIP(host)})
		if err != nil {
			return nil, err
		}
		defer listener.Close()
		ports = append(ports, listener.Addr().(*net.TCPAddr).Port)
	}
	return ports, nil
}

// startTimeout is generous because other packages compile and start their own servers meanwhile.
const startTimeout = 2 * time.Minute

// await polls until check passes. When it gives up, it returns the last error.
func await(what string, check func(context.Context) error) error {
	var last error
	err := wait.PollUntilContextTimeout(context.Background(), 100*time.Millisecond, startTimeout, true,
		func(ctx context.Context) (bool, error) {
			last = check(ctx)
			return last == nil, nil
		})
	if err != nil {
		return fmt.Errorf("waiting for %s: %w", what, last)
	}
	return nil
}
