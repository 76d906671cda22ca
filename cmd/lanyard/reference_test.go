package main

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	diff "github.com/google/go-cmp/cmp"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/lanyard-dev/lanyard/internal/testing/promise"
)

const referenceHead = `# Commands

<!-- Written by hack/record from the commands' help. Edit that, not this page. -->

Results go to standard output, and all else to standard error. The exit status is 0 for success, 1 for a failure or
bad input, and 2 when ` + "`diff`" + ` finds changes. ` + "`lanyard completion SHELL`" + ` prints a completion script.
`

func TestPromisedReferenceIsCurrent(t *testing.T) {
	const file = "../../docs/commands.md"
	wanted := reference()
	if promise.Recording() {
		must(t, os.WriteFile(file, []byte(wanted), 0o644))
	}
	found, err := os.ReadFile(file)
	must(t, err)
	if changes := diff.Diff(strings.ReplaceAll(string(found), "\r\n", "\n"), wanted); changes != "" {
		t.Errorf("docs/commands.md is behind the commands' help; run hack/record\n%s", changes)
	}
}

func reference() string {
	root := newRoot()
	var index, sections strings.Builder
	index.WriteString("\n| To | Use |\n|---|---|\n")
	for _, group := range append(root.Groups(), &cobra.Group{Title: "Other"}) {
		var links []string
		for _, cmd := range commandsIn(root, group) {
			name := strings.TrimPrefix(cmd.CommandPath(), "lanyard ")
			links = append(links, fmt.Sprintf("[%s](#%s)", name, strings.ReplaceAll(name, " ", "-")))
			sections.WriteString(commandSection(name, cmd))
		}
		fmt.Fprintf(&index, "| %s | %s |\n", strings.TrimSuffix(group.Title, ":"), strings.Join(links, ", "))
	}
	return referenceHead + index.String() + sections.String()
}

// commandsIn leaves out a command that only holds others, unless it has help of its own.
func commandsIn(root *cobra.Command, group *cobra.Group) (commands []*cobra.Command) {
	for _, cmd := range root.Commands() {
		if cmd.GroupID == group.ID {
			commands = append(commands, commandsOf(cmd)...)
		}
	}
	return slices.DeleteFunc(commands, func(cmd *cobra.Command) bool { return cmd.Hidden || cmd.HasSubCommands() && cmd.Long == "" })
}

func commandSection(name string, cmd *cobra.Command) string {
	help := strings.TrimSpace(cmp.Or(cmd.Long, cmd.Short+"."))
	text := fmt.Sprintf("\n## %s\n\n`%s`\n\n%s\n", name, strings.TrimSuffix(cmd.UseLine(), " [flags]"), asMarkdown(help))
	heading := "\n| Flag | |\n|---|---|\n"
	cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		if !flag.Hidden && !isConnectionFlag(cmd, flag) {
			text, heading = text+heading+flagRow(flag), ""
		}
	})
	if cmd.Example != "" {
		text += "\n```sh\n" + regexp.MustCompile(`(?m)^  `).ReplaceAllString(cmd.Example, "") + "\n```\n"
	}
	return text
}

// isConnectionFlag finds kubectl's, of which the help says that all are taken.
func isConnectionFlag(cmd *cobra.Command, flag *pflag.Flag) bool {
	return cmd.Flags().Lookup("kubeconfig") != nil && slices.Contains([]string{"namespace", "context", "kubeconfig"}, flag.Name)
}

func flagRow(flag *pflag.Flag) string {
	name := "--" + flag.Name
	if flag.Shorthand != "" {
		name = "-" + flag.Shorthand + ", " + name
	}
	kind, usage := pflag.UnquoteUsage(flag)
	if !slices.Contains([]string{"", "false", "[]", "0", "0s"}, flag.DefValue) {
		usage += " (default: " + strings.ReplaceAll(flag.DefValue, version(), "VERSION") + ")"
	}
	return fmt.Sprintf("| `%s` | %s |\n", strings.TrimSpace(name+" "+kind), strings.ReplaceAll(asMarkdown(usage), "|", `\|`))
}

func asMarkdown(text string) string {
	return strings.NewReplacer("*", `\*`, "<", `\<`, "# ", `\# `).Replace(text)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
