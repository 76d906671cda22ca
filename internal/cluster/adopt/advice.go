package adopt

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/lanyard-dev/lanyard/internal/base/kube"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/podspec"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/cluster/apply"
	"github.com/lanyard-dev/lanyard/internal/cluster/desired"
)

// Advise returns warnings of what the operator has left to do. isFirst says that the installation has no revision.
func (a Adopter) Advise(ctx context.Context, changes apply.ChangeSet, isFirst bool) (warnings problem.List, _ error) {
	adopted := changes.Where(func(c apply.Change) bool { return c.Adopted })
	if len(adopted) == 0 && isFirst {
		warnings.Add(problem.Position{}, "", "there is nothing to adopt in namespace "+a.Owner.Namespace+", so this is a new install",
			"check the namespace, and that each component has its release's name, or that as its releaseName")
	}
	releases := map[string]bool{}
	for _, c := range adopted {
		if release := c.Live.GetAnnotations()[apply.HelmReleaseAnnotation]; release != "" {
			releases[release] = true
		}
		labels := c.Live.GetLabels()
		if flux := labels["helm.toolkit.fluxcd.io/name"]; flux != "" {
			warnings.Add(problem.Position{}, "",
				fmt.Sprintf("Flux's HelmRelease %s/%s manages these objects too", labels["helm.toolkit.fluxcd.io/namespace"], flux),
				"set its spec.suspend before you remove it: deleting one that is not suspended uninstalls the release")
		}
	}
	for _, release := range manifest.SortedKeys(releases) {
		remove := fmt.Sprintf("kubectl -n %s delete secret -l owner=helm,name=%s", a.Owner.Namespace, release)
		warnings.Add(problem.Position{}, "", fmt.Sprintf("Helm's revisions of release %s still hold its values, credentials included", release),
			"once it is adopted, remove them with `"+remove+"`\ndo not run `helm uninstall`, which would delete the objects")
		leftovers, err := a.leftovers(ctx, release)
		if err != nil {
			return nil, err
		}
		warnings.Append(leftovers...)
	}
	return warnings, nil
}

// leftovers names a release's objects that are not rendered. Nothing deletes them.
func (a Adopter) leftovers(ctx context.Context, release string) (warnings problem.List, _ error) {
	options := metav1.ListOptions{LabelSelector: "owner=helm,status=deployed,name=" + release}
	list, err := kube.Fetch(ctx, func() (*corev1.SecretList, error) {
		return a.Clients.Typed.CoreV1().Secrets(a.Owner.Namespace).List(ctx, options)
	})
	if err != nil || len(list.Items) == 0 {
		return nil, err
	}
	var others []string
	needed := a.needed()
	for _, o := range objectsOfRevision(list.Items[0].Data["release"]) {
		switch name := o.Kind + "/" + o.Name; {
		case needed[name]:
		case o.Kind == "Secret", o.Kind == "ConfigMap":
			warnings.Add(problem.Position{}, "", fmt.Sprintf("Helm's %s %q is no longer needed, and keeps the values that it has", o.Kind, o.Name),
				"delete it once the workloads have restarted")
		default:
			others = append(others, name)
		}
	}
	if len(others) > 0 {
		slices.Sort(others)
		warnings.Add(problem.Position{}, "",
			fmt.Sprintf("release %s has objects that are not rendered, which stay as they are: %s", release, strings.Join(others, ", ")),
			"check that the component has the release's chart version, and the values that `helm get values` shows")
	}
	return warnings, nil
}

// needed has each object that is rendered or referred to, as Kind/name.
func (a Adopter) needed() map[string]bool {
	needed := map[string]bool{}
	for id := range a.Desired.Wanted() {
		needed[id.String()] = true
	}
	for _, c := range a.Desired.Result.Credentials {
		needed["Secret/"+c.Secret] = true
	}
	for _, o := range a.Desired.Objects {
		for _, pod := range podspec.Pods(o.Manifest()) {
			for _, read := range desired.Reads(pod) {
				needed[read.Kind+"/"+read.Name] = true
			}
		}
	}
	return needed
}

// objectsOfRevision reads Helm's record, as far as it can: only advice depends on it.
func objectsOfRevision(stored []byte) (objects []metav1.PartialObjectMetadata) {
	const largest = 64 << 20
	var revision struct{ Manifest string }
	unpacked, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, bytes.NewReader(stored)))
	if err != nil || json.NewDecoder(io.LimitReader(unpacked, largest)).Decode(&revision) != nil {
		return nil
	}
	decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(revision.Manifest))
	for {
		var o metav1.PartialObjectMetadata
		if decoder.Decode(&o) != nil {
			return objects
		}
		if o.Name != "" {
			objects = append(objects, o)
		}
	}
}
