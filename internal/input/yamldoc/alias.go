package yamldoc

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/lanyard-dev/lanyard/internal/base/limit"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
)

func tooManyAliases(at problem.Position) problem.Problem {
	return problem.WithKind(problem.Problem{
		Position: at,
		Message:  fmt.Sprintf("aliases expand to more than %d values, or %d MiB", maxAliasNodes, maxAliasBytes>>20),
		Remedy:   "use fewer aliases within aliases",
	}, limit.ErrExceeded)
}

// CheckAliases refuses a file with an alias that refers to itself, or whose aliases expand past this package's limits.
// It is for a file that another parser will read, and leaves every other fault for that parser to report.
func CheckAliases(file string, data []byte) error {
	text := string(data)
	if _, isUTF16 := utf16Order(data); isUTF16 {
		text, _ = Text(file, data)
	}
	if !mayHaveAlias(text) {
		return nil
	}
	if err := limit.Check(context.Background(), limit.ParseCost(text)); err != nil {
		return inFile(file, err)
	}
	counter := aliasCounter{file: file, open: map[*yaml.Node]bool{}}
	decoder := yaml.NewDecoder(strings.NewReader(text))
	for {
		var document yaml.Node
		if decoder.Decode(&document) != nil {
			return nil
		}
		if err := counter.visit(&document, nil); err != nil {
			return err
		}
	}
}

// An aliasCounter counts what aliases add to a file, and builds nothing.
type aliasCounter struct {
	file         string
	nodes, bytes int
	// open has the aliases that are being expanded.
	open map[*yaml.Node]bool
}

// visit counts a node and all within it. through is the outermost alias that led to the node, or nil.
func (c *aliasCounter) visit(n, through *yaml.Node) error {
	if through != nil {
		c.nodes++
		c.bytes += len(n.Value)
		if c.nodes > maxAliasNodes || c.bytes > maxAliasBytes {
			return problem.List{tooManyAliases(c.position(through))}
		}
	}
	if n.Kind == yaml.AliasNode {
		return c.expand(n, cmp.Or(through, n))
	}
	for _, child := range n.Content {
		if err := c.visit(child, through); err != nil {
			return err
		}
	}
	return nil
}

func (c *aliasCounter) expand(alias, through *yaml.Node) error {
	if c.open[alias] {
		return problem.List{problem.WithKind(problem.Problem{
			Position: c.position(alias),
			Message:  "this alias is within the value that it refers to",
			Remedy:   "move it out of that value",
		}, limit.ErrExceeded)}
	}
	c.open[alias] = true
	defer delete(c.open, alias)
	return c.visit(alias.Alias, through)
}

func (c *aliasCounter) position(n *yaml.Node) problem.Position {
	return problem.Position{File: c.file, Line: n.Line, Column: n.Column}
}

// mayHaveAlias looks for one name after both & and *.
func mayHaveAlias(text string) bool {
	if !strings.Contains(text, "&") {
		return false
	}
	anchors := map[string]bool{}
	for _, rest := range strings.Split(text, "&")[1:] {
		anchors[anchorName(rest)] = true
	}
	for _, rest := range strings.Split(text, "*")[1:] {
		if name := anchorName(rest); name != "" && anchors[name] {
			return true
		}
	}
	return false
}

func anchorName(text string) string {
	rest := strings.TrimLeft(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-")
	return text[:len(text)-len(rest)]
}
