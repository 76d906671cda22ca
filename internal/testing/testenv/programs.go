package testenv

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// script returns the path of a script in the checkout's hack folder.
func (w *workspace) script(name string) string { return filepath.Join(w.checkout, "hack", name) }

// tool returns a command for a program that hack/tools has unpacked, with the libraries that were unpacked for it.
func (w *workspace) tool(args ...string) *exec.Cmd {
	return exec.Command(w.script("with-tools"), args...)
}

// findTool returns the path of a program that tool can run.
func (w *workspace) findTool(name string) (string, error) {
	path, err := output(w.tool("sh", "-c", `command -v "$0"`, name))
	if err != nil {
		return "", unavailable{group: name, reason: "it was not found; make test fetches it with apt-get"}
	}
	return strings.TrimSpace(path), nil
}

// findProgram finds a program that hack/tools has put in a folder of its own name, or that is on PATH.
func findProgram(checkout, program, title string) (string, error) {
	for _, name := range []string{filepath.Join(checkout, ".tools", program, "bin", program), program} {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", unavailable{group: title, reason: "it was not found; make test fetches it with micromamba or conda"}
}

// output returns what the command prints on stdout, and puts its stderr in the error.
func output(cmd *exec.Cmd) (string, error) {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%s %s: %w\n%s", filepath.Base(cmd.Path), strings.Join(cmd.Args[1:], " "), err, &stderr)
	}
	return string(stdout), err
}

// logTail returns the last lines of a log, for the message of a failure.
func logTail(path string) string {
	content, err := os.ReadFile(path)
	if err != nil {
		return err.Error()
	}
	lines := strings.Split(strings.TrimSpace(string(content)), "\n")
	return filepath.Base(path) + " ends with:\n" + strings.Join(lines[max(0, len(lines)-15):], "\n")
}
