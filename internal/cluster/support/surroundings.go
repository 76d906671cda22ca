package support

import (
	"cmp"
	"context"
	"path"
	"runtime"
	"runtime/debug"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/version"

	"github.com/lanyard-dev/lanyard/internal/base/manifest"
)

// versions returns the files that name versions.
func (c *collector) versions(r records, values *values) []file {
	all := struct {
		Lanyard            string `json:"lanyard"`
		Platform           string `json:"platform"`
		Kubernetes         string `json:"kubernetes"`
		Application        string `json:"application,omitempty"`
		ApplicationVersion string `json:"applicationVersion,omitempty"`
		ProposedVersion    string `json:"proposedVersion,omitempty"`
	}{
		Lanyard:    cmp.Or(c.options.LanyardVersion, builtVersion()),
		Platform:   runtime.GOOS + "/" + runtime.GOARCH,
		Kubernetes: c.apis.KubeVersion,
	}
	if proposed := c.options.Proposed; proposed != nil {
		all.Application = proposed.Application.Name
		all.ProposedVersion = proposed.Application.Version
	}
	if r.latest != nil {
		all.Application = r.latest.Application
		all.ApplicationVersion = r.latest.Version
	}
	// Troubleshoot finds the root of a bundle by this file.
	marker, _ := manifest.Marshal(manifest.Map{
		"apiVersion": "troubleshoot.sh/v1beta2",
		"kind":       "SupportBundle",
		"spec":       manifest.Map{"versionNumber": "lanyard-" + all.Lanyard},
	})
	files := []file{{path: "version.yaml", content: marker}, jsonFile(versionsFile, values.references(all))}

	const clusterVersionFile = "cluster-info/cluster_version.json"
	info, err := c.Clients.Typed.Discovery().ServerVersion()
	if err != nil {
		c.miss(clusterVersionFile, reasonOf(err))
		return files
	}
	return append(files, jsonFile(clusterVersionFile, struct {
		Info   *version.Info `json:"info"`
		String string        `json:"string"`
	}{Info: info, String: info.String()}))
}

// contextFiles returns the namespace and the cluster's APIs. They are large and tell little, so they come last.
func (c *collector) contextFiles(ctx context.Context, values *values) (files []file) {
	namespacesFile := path.Join(resourcesFolder, "namespaces.json")
	namespace, err := c.Clients.Dynamic.Resource(corev1.SchemeGroupVersion.WithResource("namespaces")).Get(ctx, c.Namespace, metav1.GetOptions{})
	if err != nil {
		c.miss(namespacesFile, reasonOf(err))
	} else {
		list := manifest.Map{"apiVersion": "v1", "kind": "NamespaceList", "items": []any{values.object(namespace)}}
		files = append(files, jsonFile(namespacesFile, list))
	}

	// Beside an error, these have the APIs that did answer.
	groups, resources, err := c.Clients.Typed.Discovery().ServerGroupsAndResources()
	if err != nil {
		c.miss("some of "+path.Join(resourcesFolder, "resources.json"), reasonOf(err))
	}
	return append(files, jsonFile(path.Join(resourcesFolder, "groups.json"), groups), jsonFile(path.Join(resourcesFolder, "resources.json"), resources))
}

// builtVersion is that of Lanyard's module, in the lanyard command or in another program.
func builtVersion() string {
	const module = "github.com/lanyard-dev/lanyard"
	if info, isKnown := debug.ReadBuildInfo(); isKnown {
		for _, built := range append(info.Deps, &info.Main) {
			if built.Path == module && built.Version != "" {
				return built.Version
			}
		}
	}
	return "devel"
}
