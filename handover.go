package lanyard

import "context"

// HandOverOptions vary HandOver.
type HandOverOptions struct {
	// Force leaves behind the objects that the tool has not applied, where HandOver would otherwise stop.
	Force bool
	// Progress, if set, is told of each step.
	Progress func(Event)
}

// HandOver leaves an installation that Apply has made to Flux or Argo CD, once that has applied the rendered output.
// Lanyard gives up its fields, so that the tool can remove them later, and deletes the history. Every value stays.
// An Apply takes the installation back.
func (c *Cluster) HandOver(ctx context.Context, target Target, options HandOverOptions) (*Outcome, error) {
	target, err := c.Find(ctx, target)
	if err != nil {
		return nil, err
	}
	release := c.release(target)
	release.Permissions.Force = options.Force
	return release.HandOver(ctx, Options{Progress: options.Progress})
}
