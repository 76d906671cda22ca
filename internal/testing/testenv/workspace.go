package testenv

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
)

// A test binary that panics, times out or is killed runs no clean-up of its own. So both scripts
// wait for the end of a pipe that only the test binary holds open, which comes however it exits.
const (
	janitorScript = `read -r _
if [ -e "$1/node/pid" ]; then "$2" down "$1/node"; fi
for _ in 1 2 3 4 5; do sleep 0.2; rm -rf "$1" && exit; done`

	// envtest first runs each program with --help, which ends by itself.
	guardScript = `#!/bin/sh
[ "$1" = --help ] || (read -r _ <%s; kill -KILL -$$) >/dev/null 2>&1 &
exec %s "$@"
`
)

// workspace is a temporary folder, and the processes that use it. Neither outlives the test binary.
type workspace struct {
	// checkout is the root of the repository, and dir is the temporary folder.
	checkout string
	dir      string
	// lifeline is a pipe that the guards of the servers read. They kill their servers when it closes.
	lifeline *os.File
	// janitor is a process that stops the node and removes dir when janitorInput closes.
	janitor      *exec.Cmd
	janitorInput io.Closer
}

func newWorkspace() (*workspace, error) {
	dir, err := os.MkdirTemp("", "lanyard-")
	if err != nil {
		return nil, err
	}
	// The checkout is found from this file's path, as a test may have changed the working directory.
	_, thisFile, _, _ := runtime.Caller(0)
	w := &workspace{checkout: filepath.Join(thisFile, "..", "..", "..", ".."), dir: dir}
	if err := w.startJanitor(); err != nil {
		return nil, errors.Join(err, os.Remove(dir))
	}
	// The pipe has a name, because envtest has no way to hand its processes an open file.
	if err := syscall.Mkfifo(w.path("lifeline"), 0o600); err != nil {
		return nil, err
	}
	w.lifeline, err = os.OpenFile(w.path("lifeline"), os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	return w, nil
}

func (w *workspace) startJanitor() (err error) {
	w.janitor = exec.Command("sh", "-c", janitorScript, "janitor", w.dir, w.script("labcluster"))
	// In a process group of its own, the janitor survives Ctrl-C.
	w.janitor.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	w.janitorInput, err = w.janitor.StdinPipe()
	if err != nil {
		return err
	}
	return w.janitor.Start()
}

func (w *workspace) close() error {
	return errors.Join(w.lifeline.Close(), w.janitorInput.Close(), w.janitor.Wait())
}

func (w *workspace) path(elements ...string) string {
	return filepath.Join(w.dir, filepath.Join(elements...))
}

// guard returns a script that runs program, and kills it when the test binary ends.
// The script must be started as the leader of a process group.
func (w *workspace) guard(program string) (string, error) {
	dir, err := os.MkdirTemp(w.dir, "guard-")
	if err != nil {
		return "", err
	}
	path := filepath.Join(dir, filepath.Base(program))
	script := fmt.Sprintf(guardScript, shellQuote(w.path("lifeline")), shellQuote(program))
	// A parallel test that forks while the file is open would make it too "busy" to execute.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	return path, os.WriteFile(path, []byte(script), 0o700)
}

func shellQuote(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }
