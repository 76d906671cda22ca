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

// A documented is a statement of an sh block that calls lanyard, with any pipe or redirection.
type documented struct {
	at, text string
	calls    [][]string
}

func documentedIn(t *testing.T, page manual.Page) (commands []documented) {
	for _, block := range page.Blocks {
		if block.Language != "sh" {
			continue
		}
		file, err := syntax.NewParser().Parse(strings.NewReader(block.Text), block.At)
		must(t, err)
		for _, statement := range file.Stmts {
			if calls := callsIn(t, statement); len(calls) > 0 {
				commands = append(commands, documented{block.At, block.Text[statement.Pos().Offset():statement.End().Offset()], calls})
			}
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
				if parsed++; parse(args) != nil {
					t.Errorf("%s: %s: %v", command.at, command.text, parse(args))
				}
			}
		}
	}
	if t.Logf("%d commands", parsed); parsed < len(commandsOf(newRoot())) {
		t.Error("that is too few to show each command once")
	}
	for _, wrong := range []string{"rendr", "render --no-inlin", "render install.yaml", "import kots .", "bundle", "self-image"} {
		if parse(strings.Fields(wrong)) == nil {
			t.Errorf("lanyard %s parses", wrong)
		}
	}
}
