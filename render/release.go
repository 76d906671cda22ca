package render

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/lanyard-dev/lanyard/internal/base/limit"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/tracing/marker"
)

// A Release is where a component stands in its life.
type Release struct {
	// Revision is a chart's .Release.Revision. Any above 1 is an upgrade.
	Revision int `json:"revision"`
	// Input is a digest of what the component was rendered from: its chart and values, or its manifests. No credential is part of it.
	Input string `json:"input,omitempty"`
}

// nextRelease returns the release that the component is rendered as. It stays the same for as long as the input does.
func (c *renderedComponent) nextRelease(ctx context.Context) (Release, error) {
	options := c.run.options
	release := Release{Revision: 1}
	if options.IsUpgrade {
		release.Revision = 2
	}
	helmChart, isChart := c.source.(*chart)
	if options.Installed == nil || !isChart {
		return release, nil
	}
	input, err := limit.Run(ctx, func(ctx context.Context) (string, error) {
		// Whether a chart needs the markers of service accounts is not known yet. With them, no value is absent.
		return helmChart.inputDigest(c.run.newPass(c.run.rounds[marker.First], true).budgeted(ctx))
	})
	if limit.Abandoned(err) {
		return release, err
	}
	return releaseAfter(options.Installed[c.Name], input), nil // The render reports any other error.
}

// releaseAfter takes an installed release with no Input for one whose input has not changed.
func releaseAfter(installed Release, input string) Release {
	next := Release{Revision: max(installed.Revision, 1), Input: input}
	if installed.Input != "" && installed.Input != input {
		next.Revision++
	}
	return next
}

func (c *chart) inputDigest(p *pass) (string, error) {
	values, err := c.values(p)
	return digestOf([]any{c.loaded.Digest(), c.ReleaseName, values}), err
}

func digestOf(value any) string {
	text, _ := json.Marshal(value) // What cannot be marshalled fails the render.
	return fmt.Sprintf("%.12x", sha256.Sum256(text))
}

// noteDocuments completes the release of a component that is no chart. What that renders is its input.
func (c *renderedComponent) noteDocuments(documents []manifest.Document) {
	if _, isChart := c.source.(*chart); isChart || c.run.options.Installed == nil {
		return
	}
	var texts []string
	for _, document := range documents {
		texts = append(texts, document.Text)
	}
	c.release = releaseAfter(c.run.options.Installed[c.Name], digestOf(texts))
}

// releaseWords are those by which a template can tell an upgrade from an install.
func releaseWords() []string { return []string{"IsInstall", "IsUpgrade", "Release.Revision"} }

// warnIfUpgradeDiffers serves a render that no one has told whether it is an upgrade. install is the second round's output.
func (c *renderedComponent) warnIfUpgradeDiffers(ctx context.Context, install []manifest.Document) {
	options := c.run.options
	helmChart, isChart := c.source.(*chart)
	isUntold := options.Installed == nil && !options.IsUpgrade && options.Settle == nil
	if !isChart || !isUntold || !helmChart.loaded.ObjectsMention(releaseWords()...) {
		return
	}
	p := c.newPass(c.rounds[marker.Second], c.withAccounts)
	p.pins = c.pins
	p.revision = 2
	if options.Cluster.Lookup == nil {
		p.install = &installRender{view: c.replay.view, documents: install}
	}
	upgrade, err := c.documents(ctx, p)
	isNew := func(documents, others []manifest.Document) bool {
		return slices.ContainsFunc(documents, func(d manifest.Document) bool { return !slices.Contains(others, d) })
	}
	if err != nil || isNew(upgrade, install) || isNew(install, upgrade) {
		c.warnings.Add(c.At(), c.field(""), "its chart renders differently for an upgrade, and this is the output for an install",
			"for a namespace that has it already, render with --is-upgrade")
	}
}
