package render

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/lanyard-dev/lanyard/internal/base/limit"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/tracing/helm"
	"github.com/lanyard-dev/lanyard/internal/tracing/lookup"
)

// renderRelease renders a chart as an install or as an upgrade, and answers its lookups.
func (c *chart) renderRelease(ctx context.Context, p *pass, release helm.Release) ([]manifest.Document, error) {
	if p.host.real != nil {
		return c.renderReal(ctx, p, release)
	}
	cluster := p.lookupCluster(ctx, release.Name)
	if release.Revision > 1 && c.mayTellUpgrade(release.Values) {
		return c.renderWithOwn(ctx, p, release, cluster)
	}
	view, documents, err := c.renderWithoutOwn(ctx, p, release, cluster)
	if view.HasHiddenLeftOver() && !limit.Abandoned(err) {
		return c.renderWithOwn(ctx, p, release, cluster)
	}
	return documents, err
}

// mayTellUpgrade is false for a chart that needs no second look on an upgrade. tpl can run the text of a value.
func (c *chart) mayTellUpgrade(values map[string]any) bool {
	words := append(releaseWords(), "lookup")
	text, _ := json.Marshal(values) // What cannot be marshalled holds no template.
	return c.loaded.Mentions(words...) || slices.ContainsFunc(words, func(word string) bool { return strings.Contains(string(text), word) })
}

func (c *chart) renderUnder(ctx context.Context, p *pass, release helm.Release, view *lookup.View) ([]manifest.Document, error) {
	p.replay = &replay{mockKeys: release.Rewrites.MockKeys, view: view}
	release.Lookup = func(apiVersion, kind, namespace, name string) ([]manifest.Map, error) {
		return view.Find(lookup.Query{APIVersion: apiVersion, Kind: kind, Namespace: namespace, Name: name})
	}
	documents, err := c.loaded.Render(ctx, release)
	p.replay.documents = len(documents)
	p.lookups = view.Asked()
	return documents, err
}

// renderWithoutOwn renders a chart that finds none of its own objects.
func (c *chart) renderWithoutOwn(ctx context.Context, p *pass, release helm.Release, cluster lookup.Cluster) (*lookup.View, []manifest.Document, error) {
	view := cluster.ForInstall()
	documents, err := c.renderUnder(ctx, p, release, view)
	if view.HideRendered(documents) {
		documents, err = c.renderUnder(ctx, p, release, view)
	}
	return view, documents, err
}

// An installRender is a chart's output for a plain install, with the view that answered its lookups.
type installRender struct {
	view      *lookup.View
	documents []manifest.Document
}

// renderAsInstall fails only if the render was abandoned, since a chart that cannot be installed with these values may still be upgraded.
func (c *chart) renderAsInstall(ctx context.Context, p *pass, release helm.Release, cluster lookup.Cluster) (installRender, error) {
	if p.install != nil && release.Rewrites.MockKeys {
		return *p.install, nil
	}
	release.Revision = 1
	release.Schema = nil
	view, documents, err := c.renderWithoutOwn(ctx, p, release, cluster)
	if !limit.Abandoned(err) {
		err = nil
	}
	return installRender{view: view, documents: documents}, err
}

// renderWithOwn renders an upgrade, or an install over what an earlier one has left.
// It first renders a plain install, to have the chart's own Secrets to show it. If the render proper then fails, it tries again:
// with real keys, which the chart may parse; and with the keys that are new in this version, which some charts insist on.
func (c *chart) renderWithOwn(ctx context.Context, p *pass, release helm.Release, cluster lookup.Cluster) ([]manifest.Document, error) {
	attempts := []struct{ mockKeys, completeSecrets bool }{{mockKeys: release.Rewrites.MockKeys}, {}, {completeSecrets: true}}
	var firstErr error
	for _, attempt := range slices.Compact(attempts) {
		release.Rewrites.MockKeys = attempt.mockKeys
		install, err := c.renderAsInstall(ctx, p, release, cluster)
		if err != nil {
			return nil, err
		}
		view := install.view.ForUpgrade(install.documents, attempt.completeSecrets)
		if release.Revision == 1 {
			view = install.view.ForReinstall(install.documents, attempt.completeSecrets)
		}
		documents, err := c.renderUnder(ctx, p, release, view)
		if err == nil {
			return view.WithMadeOnce(documents), nil
		}
		if limit.Abandoned(err) {
			return nil, err
		}
		if firstErr == nil {
			firstErr = err
		}
	}
	return nil, firstErr
}
