package lanyard

import (
	"context"
	"strings"

	"github.com/lanyard-dev/lanyard/internal/load"
	"github.com/lanyard-dev/lanyard/internal/migrate/externalize"
	"github.com/lanyard-dev/lanyard/render"
)

// Externalize moves the inline values of those fields, or of all, into Secrets
// that the operator then owns, and edits the file at path to refer to them. It returns each field's
// Secret. The file changes only after every Secret is confirmed, and no Secret is overwritten.
func (c *Cluster) Externalize(ctx context.Context, path string, fields ...string) (map[string]string, error) {
	original, err := load.File(path)
	if err != nil {
		return nil, err
	}
	installation, err := Parse(path, original)
	if err != nil {
		return nil, err
	}
	paths := make([]string, len(fields))
	for i, field := range fields {
		paths[i] = "config." + strings.TrimPrefix(field, "config.")
	}
	site := c.site(installation.Target())
	moves, err := site.PlanMoves(ctx, installation.input, paths)
	if err != nil || len(moves) == 0 {
		return map[string]string{}, err
	}

	secrets := map[string]string{}
	var replacements []externalize.Replacement
	for _, move := range moves {
		secrets[move.Field] = move.Secret
		replacements = append(replacements, externalize.Replacement{At: move.Position, Field: move.Field, Value: move.Reference})
	}
	edited, err := externalize.Replace(original, replacements)
	if err != nil {
		return nil, err
	}
	if err := c.checkEdited(ctx, path, edited); err != nil {
		return nil, err
	}

	for _, move := range moves {
		if err := site.Move(ctx, move); err != nil {
			return nil, err
		}
	}
	return secrets, externalize.ReplaceFile(path, original, edited)
}

// checkEdited validates the file as it will be, which finds a field that does not take secretRef.
func (c *Cluster) checkEdited(ctx context.Context, path string, edited []byte) error {
	installation, err := Parse(path, edited)
	if err != nil {
		return err
	}
	cluster, err := c.describe(ctx, render.Cluster{})
	if err != nil {
		return err
	}
	_, err = installation.Validate(ctx, cluster)
	return err
}
