package render

import "fmt"

// Variables returns what expressions see beside config: installation, app and cluster.
func (r *Renderer) Variables(cluster Cluster) (map[string]any, error) {
	if r.in.Installation == nil {
		return nil, fmt.Errorf("the variables of %s need an Installation", r.in.Application.Name)
	}
	return r.variables(cluster.withDefaults())
}
