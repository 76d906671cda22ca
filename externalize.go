package lanyard

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/lanyard-dev/lanyard/internal/migrate/externalize"
	"github.com/lanyard-dev/lanyard/render"
)

// Externalize moves the inline values of those fields, or of all, into Secrets
// that the operator then owns, and edits the file at path to refer to them. It returns each field's
// Secret. The file changes only after every Secret is confirmed, and no Secret is overwritten.
func (c *Cluster) Externalize(ctx context.Context, path string, fields ...string) (map[string]string, error) {
	original, err := readFile(path)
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
	secrets, replacements := map[string]string{}, []externalize.Replacement{}
	for _, move := range moves {
		secrets[move.Field] = move.Secret
		replacements = append(replacements, externalize.Replacement{At: move.Position, Field: move.Field, Value: move.Reference})
	}
	edited, err := externalize.Replace(original, replacements)
	if err == nil {
		err = c.checkEdited(ctx, path, edited)
	}
	for _, move := range moves {
		if err == nil {
			err = site.Move(ctx, move)
		}
	}
	if err != nil {
		return nil, err
	}
	return secrets, replaceFile(path, original, edited)
}

// checkEdited finds a field that does not take secretRef.
func (c *Cluster) checkEdited(ctx context.Context, path string, edited []byte) error {
	installation, err := Parse(path, edited)
	if err != nil {
		return err
	}
	cluster, err := c.describe(ctx, render.Cluster{})
	if err == nil {
		_, err = installation.Validate(ctx, cluster)
	}
	return err
}

// replaceFile keeps the file's mode, and a symbolic link to it, and never leaves it half written.
func replaceFile(path string, original, edited []byte) error {
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return err
	}
	info, statErr := os.Stat(path)
	if now, err := os.ReadFile(path); errors.Join(statErr, err) != nil || !bytes.Equal(now, original) {
		return fmt.Errorf("%s has changed meanwhile, and is left as it is: run the command again", path)
	}
	temporary, err := os.CreateTemp(filepath.Dir(path), ".lanyard-*")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(temporary.Name()) }() // It is gone if all went well.
	_, err = temporary.Write(edited)
	if err = errors.Join(err, temporary.Chmod(info.Mode().Perm()), temporary.Sync(), temporary.Close()); err != nil {
		return err
	}
	return os.Rename(temporary.Name(), path)
}
