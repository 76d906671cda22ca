package lanyard

import "context"

// Compare says how revision to differs from revision from, in its config and in the objects that it renders.
func (c *Cluster) Compare(ctx context.Context, target Target, from, to int) (*Diff, error) {
	target, err := c.Find(ctx, target)
	if err != nil {
		return nil, err
	}
	return c.site(target).Compare(ctx, from, to)
}
