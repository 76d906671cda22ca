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
	page    manual.Page
	pending []documented
	started bool
	// standIns are pairs of what the page says and what the test has instead.
	standIns []string
}

func TestDocsCommandsRun(t *testing.T) {
	readers := map[string]*reader{}
	for _, page := range manual.Pages(t, checkout) {
		// The reference's examples tell no story, and the quick start needs a node: the root package runs it.
		if page.Name == "commands.md" || page.Name == "quick-start.md" {
			continue
		}
		name, r := strings.TrimSuffix(page.Name, ".md"), &reader{page: page, pending: documentedIn(t, page)}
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
		"follow": (*reader).follow, "only-parse": (*reader).onlyParse, "stand-in": (*reader).standIn, "example": (*reader).example,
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
	for _, command := range r.pending[:count] {
		text := strings.NewReplacer(r.standIns...).Replace(command.text)
		if namespace := ts.Getenv("NS"); namespace != "" {
			text = regexp.MustCompile(` -n \S+`).ReplaceAllString(text, " -n "+namespace)
		}
		ts.Logf("%s: %s", command.at, text)
		err := ts.Exec("/bin/sh", "-c", text)
		if exit, ok := errors.AsType[*exec.ExitError](err); !ok || exit.ExitCode() != 2 || command.calls[0][0] != "diff" {
			ts.Check(err)
		}
	}
	r.pending = r.pending[count:]
}

// only-parse TEXT leaves out the next command that has the text.
func (r *reader) onlyParse(ts *testscript.TestScript, args []string) {
	i := r.find(ts, args[0])
	r.pending = slices.Delete(r.pending, i, i+1)
}

// stand-in OLD NEW changes the commands that follow.
func (r *reader) standIn(_ *testscript.TestScript, args []string) {
	r.standIns = append(r.standIns, args[0], args[1])
}

// example TEXT FILE writes the page's first YAML block that has the text.
func (r *reader) example(ts *testscript.TestScript, args []string) {
	i := slices.IndexFunc(r.page.Blocks, func(b manual.Block) bool { return b.Language == "yaml" && strings.Contains(b.Text, args[0]) })
	if i < 0 {
		ts.Fatalf("%s has no YAML with %q", r.page.Name, args[0])
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[1]), []byte(r.page.Blocks[i].Text), 0o600))
}
