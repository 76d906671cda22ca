package main

import (
	"errors"
	"path"
	"slices"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/lanyard-dev/lanyard/internal/testing/manual"
)

const checkout = "../.."

// goRun is how the README calls lanyard before it is installed.
const goRun = "go run ./cmd/lanyard"

// A documented is a statement of an sh block that calls lanyard, with any pipe or redirection.
type documented struct {
	at, text string
	calls    [][]string
	// endsBlock is set on a block's last such statement.
	endsBlock bool
	// output is the text block that comes next on the page, if one does. It shows what the whole block prints.
	output string
}

func documentedIn(t *testing.T, page manual.Page) (commands []documented) {
	for i, block := range page.Blocks {
		if block.Language != "sh" {
			continue
		}
		inBlock := documentedInBlock(t, block)
		if len(inBlock) == 0 {
			continue
		}
		last := &inBlock[len(inBlock)-1]
		last.endsBlock = true
		if i+1 < len(page.Blocks) && page.Blocks[i+1].Language == "text" {
			last.output = page.Blocks[i+1].Text
		}
		commands = append(commands, inBlock...)
	}
	return commands
}

func documentedInBlock(t *testing.T, block manual.Block) (commands []documented) {
	script := strings.ReplaceAll(block.Text, goRun, "lanyard")
	file, err := syntax.NewParser().Parse(strings.NewReader(script), block.At)
	must(t, err)
	for _, statement := range file.Stmts {
		if calls := callsIn(t, statement); len(calls) > 0 {
			text := script[statement.Pos().Offset():statement.End().Offset()]
			commands = append(commands, documented{at: block.At, text: text, calls: calls})
		}
	}
	return commands
}

// callsIn returns the arguments of each call of lanyard.
func callsIn(t *testing.T, statement *syntax.Stmt) (calls [][]string) {
	for node := range syntax.Preorder(statement) {
		if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) > 0 && path.Base(call.Args[0].Lit()) == "lanyard" {
			args, err := expand.Fields(&expand.Config{}, call.Args[1:]...)
			must(t, err)
			calls = append(calls, args)
		}
	}
	return calls
}

// parse does all that cobra does before it runs a command.
func parse(args []string) error {
	cmd, rest, err := newRoot().Find(args)
	if err != nil || slices.Contains(rest, "--help") {
		return err
	}
	if !cmd.Runnable() || cmd.HasSubCommands() {
		return errors.New("it names no command")
	}
	if err := cmd.ParseFlags(rest); err != nil {
		return err
	}
	return errors.Join(cmd.ValidateArgs(cmd.Flags().Args()), cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
}

func TestDocsCommandsParse(t *testing.T) {
	parsed := 0
	for _, page := range manual.Pages(t, checkout) {
		for _, command := range documentedIn(t, page) {
			for _, args := range command.calls {
				parsed++
				if err := parse(args); err != nil {
					t.Errorf("%s: %s: %v", command.at, command.text, err)
				}
			}
		}
	}
	if parsed < len(commandsOf(newRoot())) {
		t.Errorf("the manual has %d commands, too few to show each one once", parsed)
	}
	for _, wrong := range []string{"rendr", "render --no-inlin", "render install.yaml", "import kots .", "bundle", "self-image"} {
		if parse(strings.Fields(wrong)) == nil {
			t.Errorf("lanyard %s parses", wrong)
		}
	}
}
