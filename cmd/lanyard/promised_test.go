package main

import (
	"fmt"
	"slices"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/lanyard-dev/lanyard/internal/testing/promise"
)

func TestPromisedCommandsAndFlags(t *testing.T) {
	var entries []string
	for _, cmd := range commandsOf(newRoot()) {
		path := cmd.CommandPath()
		entries = append(entries, path)
		for _, alias := range cmd.Aliases {
			entries = append(entries, path+" is also "+alias)
		}
		for n := range 4 {
			if cmd.Runnable() && cmd.ValidateArgs(slices.Repeat([]string{"a/b"}, n)) == nil {
				entries = append(entries, path+" takes "+count(n, "argument"))
			}
		}
		cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) { entries = append(entries, promisesOf(path, flag)...) })
	}
	promise.Keep(t, "../../testdata/promised/commands.txt", entries)
}

func promisesOf(path string, flag *pflag.Flag) []string {
	need := map[bool]string{true: "required", false: fmt.Sprintf("default %q", flag.DefValue)}[flag.Annotations[cobra.BashCompOneRequiredFlag] != nil]
	entries := []string{fmt.Sprintf("%s --%s %s, %s", path, flag.Name, flag.Value.Type(), need)}
	if flag.Shorthand != "" {
		entries = append(entries, fmt.Sprintf("%s --%s is also -%s", path, flag.Name, flag.Shorthand))
	}
	return entries
}

// commandsOf returns a command and all below it.
func commandsOf(cmd *cobra.Command) []*cobra.Command {
	all := []*cobra.Command{cmd}
	for _, below := range cmd.Commands() {
		all = append(all, commandsOf(below)...)
	}
	return all
}
