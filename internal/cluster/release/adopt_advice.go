package release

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

	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/podspec"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
)

// adviseOnAdoption says what the operator has left to do.
func (p *plan) adviseOnAdoption(ctx context.Context) error {
	releases, adopted := map[string]bool{}, false
	for _, o := range p.objects {
		if !o.adopted {
			continue
		}
		if release := o.live.GetAnnotations()[helmReleaseName]; release != "" {
			releases[release] = true
		}
		if flux := o.live.GetLabels(); !adopted && flux["helm.toolkit.fluxcd.io/name"] != "" {
			p.warnings.Add(problem.Position{}, "", fmt.Sprintf("Flux's HelmRelease %s/%s manages these objects too", flux["helm.toolkit.fluxcd.io/namespace"], flux["helm.toolkit.fluxcd.io/name"]),
				"set its spec.suspend before you remove it: deleting one that is not suspended uninstalls the release")
		}
		adopted = true
	}
	if p.Adopt && !adopted && p.state.latest() == nil {
		p.warnings.Add(problem.Position{}, "", "there is nothing to adopt in namespace "+p.Namespace+", so this is a new install",
			"check the namespace, and that each component has its release's name, or that as its releaseName")
	}
	for _, release := range manifest.SortedKeys(releases) {
		p.warnings.Add(problem.Position{}, "", fmt.Sprintf("Helm's revisions of release %s still hold its values, credentials included", release),
			fmt.Sprintf("once it is adopted, remove them with `kubectl -n %s delete secret -l owner=helm,name=%s`\ndo not run `helm uninstall`, which would delete the objects", p.Namespace, release))
		if err := p.warnOfLeftovers(ctx, release); err != nil {
			return err
		}
	}
	return nil
}

// warnOfLeftovers names a release's objects that are not rendered. Nothing deletes them.
func (p *plan) warnOfLeftovers(ctx context.Context, release string) error {
	list, err := fetch(ctx, func() (*corev1.SecretList, error) {
		return p.Typed.CoreV1().Secrets(p.Namespace).List(ctx, metav1.ListOptions{LabelSelector: "owner=helm,status=deployed,name=" + release})
	})
	if err != nil || len(list.Items) == 0 {
		return err
	}
	var others []string
	needed := p.needed()
	for _, o := range objectsOfRevision(list.Items[0].Data["release"]) {
		switch name := o.Kind + "/" + o.Name; {
		case needed[name]:
		case o.Kind == "Secret", o.Kind == "ConfigMap":
			p.warnings.Add(problem.Position{}, "", fmt.Sprintf("Helm's %s %q is no longer needed, and keeps the values that it has", o.Kind, o.Name), "delete it once the workloads have restarted")
		default:
			others = append(others, name)
		}
	}
	if slices.Sort(others); len(others) > 0 {
		p.warnings.Add(problem.Position{}, "", fmt.Sprintf("release %s has objects that are not rendered, which stay as they are: %s", release, strings.Join(others, ", ")),
			"check that the component has the release's chart version, and the values that `helm get values` shows")
	}
	return nil
}

// needed has each object that is rendered or referred to, as Kind/name.
func (p *plan) needed() map[string]bool {
	needed := map[string]bool{}
	for key := range p.wanted() {
		needed[key.Kind+"/"+key.Name] = true
	}
	for _, c := range p.result.Credentials {
		needed["Secret/"+c.Secret] = true
	}
	for _, o := range p.objects {
		for _, pod := range podspec.Pods(o.asManifest()) {
			for _, read := range pod.Reads(func(podspec.Holder) []string { return nil }) {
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
	for decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(revision.Manifest)); ; {
		var o metav1.PartialObjectMetadata
		if decoder.Decode(&o) != nil {
			return objects
		}
		if o.Name != "" {
			objects = append(objects, o)
		}
	}
}
