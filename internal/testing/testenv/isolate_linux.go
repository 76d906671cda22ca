package testenv

import (
	"fmt"
	"os"
	"runtime"

	"golang.org/x/sys/unix"
)

// networkVariable holds the namespace's identity, so that a test binary which a test starts stays
// on its parent's network, and so that a stale value cannot pass the host's network off as ours.
const networkVariable = "LANYARD_TEST_NETWORK"

// isolateNetwork returns nil in a process that has its own network. Any other process it replaces
// with one that has, or else it returns why it cannot.
func isolateNetwork() error {
	if network, err := threadNetwork(); err != nil || network == os.Getenv(networkVariable) {
		return err
	}
	failure := make(chan error)
	go func() {
		// A namespace belongs to one thread until exec. Never unlocked, the thread ends on failure.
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
