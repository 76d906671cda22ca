// Package testenv starts real servers for tests: a Kubernetes API server, a node that runs pods,
// PostgreSQL, a registry and Vault. A package that uses it has this TestMain:
//
//	func TestMain(m *testing.M) { os.Exit(testenv.Main(m)) }
//
// The API server and the node start when a test first asks for them, and the tests of one binary
// share them, each in a [Cluster.Namespace] of its own. Under -short,
// a test that asks for any of them is left out. See docs/testing.md.
package testenv

import (
	"fmt"
	"os"
	"sync"
	"testing"
)

// environment is what the tests of one binary share.
type environment struct {
	// notIsolated is why the process has no network namespace of its own, if it has none.
	notIsolated error

	// Each of these starts or builds something when it is first called, and returns the same result afterwards.
	workspace func() (*workspace, error)
	apiServer func() (*Cluster, error)
	node      func() (*NodeCluster, error)
	lanyard   func() (string, error)

	// opened is the workspace, or nil if no test has asked for it.
	opened *workspace
	// skipped has the reasons for skipping that have been announced, so that each is printed once.
	skipped sync.Map
}

// shared is global because the testing package has no other way from TestMain to a test.
var shared *environment

// Main runs the tests, stops whatever they started, and returns the exit code.
//
// Where it may (root on Linux), it first executes the test binary again in a new network namespace.
// A node that starts later joins that network, so that tests, pods and the kubelet reach each
// other and nothing else. Whatever TestMain does before it calls Main therefore happens twice.
func Main(m interface{ Run() int }) int {
	env := &environment{notIsolated: isolateNetwork()}
	env.workspace = sync.OnceValues(env.openWorkspace)
	env.apiServer = startOnce(env, startAPIServer)
	env.node = startOnce(env, func(w *workspace) (*NodeCluster, error) { return startNode(w, env.notIsolated) })
	env.lanyard = startOnce(env, buildLanyard)
	shared = env

	code := m.Run()
	if env.opened == nil {
		return code
	}
	if err := env.opened.close(); err != nil {
		fmt.Fprintln(os.Stderr, "testenv: cleaning up:", err)
		return 1
	}
	return code
}

func (e *environment) openWorkspace() (*workspace, error) {
	var err error
	e.opened, err = newWorkspace()
	return e.opened, err
}

// startOnce returns a function that calls start with the workspace the first time, and remembers the result.
func startOnce[T any](env *environment, start func(*workspace) (T, error)) func() (T, error) {
	return sync.OnceValues(func() (T, error) {
		w, err := env.workspace()
		if err != nil {
			var none T
			return none, err
		}
		return start(w)
	})
}

// current returns the environment that Main has set up.
func current(t testing.TB) *environment {
	t.Helper()
	if shared == nil {
		t.Fatal("testenv needs: func TestMain(m *testing.M) { os.Exit(testenv.Main(m)) }")
	}
	return shared
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
