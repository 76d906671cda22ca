package testenv

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"
)

// A test binary that panics, times out or is killed runs no clean-up of its own. So both scripts
// wait for the end of a pipe that only the test binary holds open, which comes however it exits.
const (
	janitorScript = `read -r _
if [ -e "$1/node/pid" ]; then "$2" down "$1/node"; fi
for _ in 1 2 3 4 5; do sleep 0.2; rm -rf "$1" && exit; done`

	guardScript = `(read -r _ <&3; kill -KILL -$$) >/dev/null 2>&1 &
exec "$@" 3<&-`
)

// workspace is a temporary folder, and the processes that use it. Neither outlives the test binary.
type workspace struct {
	// checkout is the root of the repository, and dir is the temporary folder.
	checkout string
	dir      string
	// lifeline is a pipe whose other end the guards of the servers read. They kill their servers when it closes.
	lifeline  *os.File
	guardsEnd *os.File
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
	w.guardsEnd, w.lifeline, err = os.Pipe()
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

// guarded returns a command that runs a program in a process group of its own, and kills that when the test binary ends.
func (w *workspace) guarded(program string, args ...string) *exec.Cmd {
	cmd := exec.Command("sh", append([]string{"-c", guardScript, "guard", program}, args...)...)
	cmd.ExtraFiles = []*os.File{w.guardsEnd}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	return cmd
}
