package render

import (
	"context"
	"encoding/json"
	"reflect"
	"slices"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
	"github.com/lanyard-dev/lanyard/internal/input/sourcekind"
	"github.com/lanyard-dev/lanyard/internal/tracing/lookup"
	"github.com/lanyard-dev/lanyard/internal/tracing/marker"
)

// liveAnswers asks Cluster.Lookup each question once, so that all renders of a chart get the same answer.
type liveAnswers struct {
	mutex    sync.Mutex
	answers  map[lookup.Query][]manifest.Map
	warnings problem.List
}

func (r *run) askCluster(ctx context.Context, q lookup.Query) ([]manifest.Map, error) {
	r.live.mutex.Lock()
	defer r.live.mutex.Unlock()
	if answer, isKnown := r.live.answers[q]; isKnown {
		return answer, nil
	}
	objects, err := r.options.Cluster.Lookup(ctx, q.APIVersion, q.Kind, q.Namespace, q.Name)
	if apierrors.IsForbidden(err) {
		r.live.warnings.Add(problem.Position{}, "", "a chart's lookup finds nothing, as "+err.Error(),
			"have that right granted, if the chart depends on what is there")
	} else if err != nil {
		return nil, err
	}
	var answer []manifest.Map
	for _, object := range objects {
		answer = append(answer, object.Object)
	}
	r.live.answers[q] = answer
	return answer, nil
}

func (p *pass) lookupCluster(ctx context.Context, release string) lookup.Cluster {
	cluster := lookup.Cluster{
		Installation: p.in.Installation.Name,
		Namespace:    p.in.Installation.Namespace,
		Release:      release,
		Earlier:      p.earlier,
		Mark:         p.host.markLookedUp,
		HoldsMarker:  p.host.table.Holds,
	}
	if p.options.Cluster.Lookup == nil {
		return cluster
	}
	cluster.Live = func(q lookup.Query) ([]manifest.Map, error) { return p.askCluster(ctx, q) }
	if isLeftOver := p.options.IsLeftOver; isLeftOver != nil {
		cluster.IsLeftOver = func(live manifest.Map) bool { return isLeftOver(&unstructured.Unstructured{Object: live}) }
	}
	cluster.Credentials = map[string]lookup.CredentialSecret{}
	for _, c := range p.config.Credentials {
		if c.Secret == "" {
			continue
		}
		secret, isKnown := cluster.Credentials[c.Secret]
		if !isKnown {
			secret = lookup.CredentialSecret{Fields: map[string]string{}, IsPromised: !sourcekind.IsOnlyReferenced(c.Kind)}
			cluster.Credentials[c.Secret] = secret
		}
		for _, key := range c.Keys {
			secret.Fields[key] = c.Path
		}
	}
	return cluster
}

// markLookedUp returns the marker of a value that a chart has looked up.
// That of a credential is the one which the chart gets in its values too, so that it finds the two equal.
func (h *host) markLookedUp(meaning recipe.Segment) string {
	text := ""
	for part, partMarker := range h.markers {
		if part.Path == meaning.Field && part.Account == "" && reflect.DeepEqual(part.Segment(), meaning) {
			text = partMarker
		}
	}
	if text == "" {
		identity := meaning
		if meaning.Secret == marker.Kept {
			identity.Key = "" // It is a real value, of which no digest may show in a message.
		}
		encoded, _ := json.Marshal(identity) // It is only text.
		text = h.table.Add("lookup\x00"+string(encoded), meaning)
	}
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if !slices.Contains(h.markedTexts, text) {
		h.markedTexts = append(h.markedTexts, text)
	}
	return text
}

// wouldSee reports whether a chart would render differently, or at all, if it knew of the objects of earlier components.
func (c *renderedComponent) wouldSee(earlier []*manifest.Object) bool {
	helmChart, isChart := c.source.(*chart)
	if !isChart || helmChart.loaded == nil || len(earlier) == 0 {
		return false
	}
	cluster := c.run.options.Cluster
	if slices.ContainsFunc(earlier, (*manifest.Object).IsCRD) && helmChart.loaded.Mentions("APIVersions") &&
		len(manifest.APIsDefinedBy(earlier, cluster.APIVersions)) > 0 {
		return true
	}
	return cluster.Lookup != nil && slices.ContainsFunc(c.lookups, func(q lookup.Query) bool {
		return slices.ContainsFunc(earlier, func(o *manifest.Object) bool { return q.Finds(o, c.run.in.Installation.Namespace) })
	})
}

func secretsOf(sources []recipe.Segment) []string {
	var secrets []string
	for _, source := range sources {
		secrets = append(secrets, source.Secret)
	}
	slices.Sort(secrets)
	return slices.Compact(secrets)
}
