package main

import (
	"errors"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/lanyard-dev/lanyard/internal/testing/manual"
)

// A reader follows one page. Its script, testdata/docs/PAGE.txtar, sets the scene and checks the results.
type reader struct {
	t       *testing.T
	page    manual.Page
	pending []documented
	started bool
	// substitutes are pairs of what the page says and what the test has instead.
	substitutes []string
	// printed is what the commands of the present block have printed so far.
	printed string
}

func TestDocsCommandsRun(t *testing.T) {
	readers := map[string]*reader{}
	for _, page := range manual.Pages(t, checkout) {
		// The reference's examples tell no story, and the quick start needs a node: internal/testing/e2e runs it.
		if page.Name == "commands.md" || page.Name == "quick-start.md" {
			continue
		}
		name := strings.TrimSuffix(page.Name, ".md")
		r := &reader{t: t, page: page, pending: documentedIn(t, page)}
		if _, err := os.Stat("testdata/docs/" + name + ".txtar"); err != nil && len(r.pending) > 0 {
			t.Errorf("%s has commands that nothing runs: write testdata/docs/%s.txtar, in which `follow` runs them", page.Name, name)
		}
		readers[name] = r
		t.Cleanup(func() {
			if r.started && len(r.pending) > 0 && !t.Failed() {
				t.Errorf("%s: %s was not run", r.pending[0].at, r.pending[0].text)
			}
		})
	}
	commands := sceneCommands(t)
	for name, method := range map[string]func(*reader, *testscript.TestScript, []string){
		"follow":         (*reader).follow,
		"follow-failing": (*reader).followFailing,
		"only-parse":     (*reader).onlyParse,
		"substitute":     (*reader).substitute,
		"example":        (*reader).example,
	} {
		commands[name] = func(ts *testscript.TestScript, _ bool, args []string) {
			readers[ts.Name()].started = true
			method(readers[ts.Name()], ts, args)
		}
	}
	runScripts(t, "testdata/docs", commands)
}

func (r *reader) find(ts *testscript.TestScript, text string) int {
	i := slices.IndexFunc(r.pending, func(command documented) bool { return strings.Contains(command.text, text) })
	if i < 0 {
		ts.Fatalf("%s has no further command with %q", r.page.Name, text)
	}
	return i
}

// follow [TEXT] runs the page's next commands, through the first that has the text, or else to the end.
func (r *reader) follow(ts *testscript.TestScript, args []string) {
	count := len(r.pending)
	if len(args) > 0 {
		count = r.find(ts, args[0]) + 1
	}
	for range count {
		command, status := r.runNext(ts)
		foundChanges := status == 2 && (command.calls[0][0] == "diff" || slices.Contains(command.calls[0], "--dry-run"))
		if status != 0 && !foundChanges {
			ts.Fatalf("%s: %s exited with %d", command.at, command.text, status)
		}
	}
}

// follow-failing runs the page's next command, which must exit with 1.
func (r *reader) followFailing(ts *testscript.TestScript, _ []string) {
	if command, status := r.runNext(ts); status != 1 {
		ts.Fatalf("%s: %s exited with %d, want 1", command.at, command.text, status)
	}
}

// runNext runs one command and returns its exit status. After a block's last command, it checks the output that the page shows.
func (r *reader) runNext(ts *testscript.TestScript) (documented, int) {
	if len(r.pending) == 0 {
		ts.Fatalf("%s has no further command", r.page.Name)
	}
	command := r.pending[0]
	r.pending = r.pending[1:]

	text := strings.NewReplacer(r.substitutes...).Replace(command.text)
	if namespace := ts.Getenv("NS"); namespace != "" {
		text = namespaceFlag.ReplaceAllString(text, " -n "+namespace)
	}
	ts.Logf("%s: %s", command.at, text)
	err := ts.Exec("/bin/sh", "-c", text)

	// Progress and warnings, on standard error, come before the result.
	r.printed += ts.ReadFile("stderr") + ts.ReadFile("stdout")
	if command.endsBlock {
		printed := r.inThePagesWords(ts, r.printed)
		if command.output != "" && !showsOutput(command.output, printed) {
			r.t.Errorf("%s: the page shows:\n%s\nbut the commands printed:\n%s", command.at, command.output, printed)
		}
		r.printed = ""
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return command, exit.ExitCode()
	}
	ts.Check(err)
	return command, 0
}

var namespaceFlag = regexp.MustCompile(` -n \S+`)

// inThePagesWords undoes the substitutions in a command's output. The pages' namespace is forge.
func (r *reader) inThePagesWords(ts *testscript.TestScript, printed string) string {
	pairs := slices.Clone(r.substitutes)
	slices.Reverse(pairs)
	if namespace := ts.Getenv("NS"); namespace != "" {
		pairs = append(pairs, namespace, "forge")
	}
	return strings.NewReplacer(pairs...).Replace(printed)
}

// only-parse TEXT leaves out the next command that has the text.
func (r *reader) onlyParse(ts *testscript.TestScript, args []string) {
	i := r.find(ts, args[0])
	r.pending = slices.Delete(r.pending, i, i+1)
}

// substitute OLD NEW changes the commands that follow.
func (r *reader) substitute(_ *testscript.TestScript, args []string) {
	r.substitutes = append(r.substitutes, args[0], args[1])
}

// example TEXT FILE writes the page's first YAML block that has the text.
func (r *reader) example(ts *testscript.TestScript, args []string) {
	i := slices.IndexFunc(r.page.Blocks, func(b manual.Block) bool { return b.Language == "yaml" && strings.Contains(b.Text, args[0]) })
	if i < 0 {
		ts.Fatalf("%s has no YAML with %q", r.page.Name, args[0])
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[1]), []byte(r.page.Blocks[i].Text), 0o600))
}
