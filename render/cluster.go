package render

import (
	"cmp"
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/lanyard-dev/lanyard/internal/tracing/helm"
)

// defaultKubeVersion is that of the Kubernetes libraries, as in Helm.
const defaultKubeVersion = "v1.37.0"

// A Cluster is what charts and expressions are told about the cluster.
type Cluster struct {
	KubeVersion string `json:"kubeVersion,omitempty"`
	// APIVersions are group/version or group/version/Kind.
	APIVersions []string `json:"apiVersions,omitempty"`
	// Complete says that APIVersions are all there are. Otherwise those built into Kubernetes are added.
	Complete bool `json:"complete,omitempty"`
	// Lookup, if set, answers a chart's lookup: with the object of that name, or with all of the kind if there is no name.
	// Before a template sees a Secret, its values are replaced by markers. Without Lookup a chart finds nothing.
	Lookup func(ctx context.Context, apiVersion, kind, namespace, name string) ([]unstructured.Unstructured, error) `json:"-"`
}

func (c Cluster) withDefaults() Cluster {
	c.KubeVersion = cmp.Or(c.KubeVersion, defaultKubeVersion)
	if c.KubeVersion[0] != 'v' {
		c.KubeVersion = "v" + c.KubeVersion
	}
	if !c.Complete {
		c.APIVersions = append(helm.DefaultAPIVersions(), c.APIVersions...)
	}
	c.APIVersions = slices.Compact(slices.Sorted(slices.Values(c.APIVersions)))
	return c
}
