package lanyard

import (
	"context"

	"github.com/lanyard-dev/lanyard/internal/load"
	"github.com/lanyard-dev/lanyard/internal/migrate/externalize"
	"github.com/lanyard-dev/lanyard/render"
)

// Externalize moves the inline values of those fields, or of all, into Secrets
// that the operator then owns, and edits the file at path to refer to them. It returns each field's
// Secret. The file changes only after every Secret is confirmed, and no Secret is overwritten.
func (c *Cluster) Externalize(ctx context.Context, path string, fields ...string) (map[string]string, error) {
	text, err := load.File(path)
	if err != nil {
		return nil, err
	}
	installation, err := Parse(path, text)
	if err != nil {
		return nil, err
	}
	return externalize.Run(ctx, externalize.Input{
		Path:         path,
		Text:         text,
		Installation: installation.input,
		Fields:       fields,
		Mover:        c.release(installation.Target()),
		Validate:     func(ctx context.Context, edited []byte) error { return c.validateFile(ctx, path, edited) },
	})
}

// validateFile validates the text of an Installation for this cluster.
func (c *Cluster) validateFile(ctx context.Context, path string, text []byte) error {
	installation, err := Parse(path, text)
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
