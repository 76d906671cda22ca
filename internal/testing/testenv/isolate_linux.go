package testenv

import (
	"fmt"
	"os"
	"runtime"

	"golang.org/x/sys/unix"
)

// networkVariable names the network namespace that was made for the tests. A test binary that a test starts
// inherits the variable, and so stays on its parent's network. The value is the namespace's identity and not
// a flag, so that one left over from another run cannot make the host's network look isolated.
const networkVariable = "LANYARD_TEST_NETWORK"

// isolateNetwork returns nil if this process already has a network of its own. Otherwise it executes the
// binary again in a new network namespace, and returns only if that fails.
func isolateNetwork() error {
	if network, err := threadNetwork(); err != nil || network == os.Getenv(networkVariable) {
		return err
	}
	failure := make(chan error)
	go func() {
		// Until exec, only this thread is in the new namespace. It is never unlocked,
		// so that after a failure Go ends the thread and runs no other goroutine on it.
		runtime.LockOSThread()
		failure <- execInNewNetwork()
	}()
	return <-failure
}

func execInNewNetwork() error {
	if err := unix.Unshare(unix.CLONE_NEWNET); err != nil {
		return fmt.Errorf("making a network namespace: %w", err)
	}
	if err := raiseLoopback(); err != nil {
		return fmt.Errorf("raising the loopback interface: %w", err)
	}
	network, err := threadNetwork()
	if err != nil {
		return err
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	if err := os.Setenv(networkVariable, network); err != nil {
		return err
	}
	return unix.Exec(self, os.Args, os.Environ())
}

func threadNetwork() (string, error) { return os.Readlink("/proc/thread-self/ns/net") }

func raiseLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer func() { _ = unix.Close(socket) }()
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request)
}
