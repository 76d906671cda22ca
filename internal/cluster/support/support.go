// Package support collects what a vendor needs to find a fault, as one archive in the layout of Troubleshoot's support bundles.
//
// It only reads. What it cannot read is listed, and stops nothing. Text that may hold a value which it cannot know is left out.
package support

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/lanyard-dev/lanyard/internal/base/kube"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/cluster/release"
	"github.com/lanyard-dev/lanyard/render"
)

// The bounds of Options.MaxBytes.
const (
	DefaultMaxBytes  = 50 << 20
	smallestMaxBytes = 32 << 10
)

// Options vary Write.
type Options struct {
	// MaxBytes bounds the archive, packed and unpacked. The default is 50 MiB.
	MaxBytes int64
	// WholeNamespace also takes the objects and the logs in the namespace that are not the installation's.
	WholeNamespace bool
	// StaleLogs also takes the logs of pods that are older than a Secret which they read. Its earlier values are not blanked.
	StaleLogs bool
	// LanyardVersion is recorded as the version of the program that made the archive.
	LanyardVersion string
	// Proposed, if set, is an Installation that may not have been applied. Its config and its preflight are added.
	Proposed *render.Input
}

// A Summary describes an archive. The archive holds it too.
type Summary struct {
	Namespace string    `json:"namespace"`
	Name      string    `json:"name"`
	Time      time.Time `json:"time"`
	Files     int       `json:"files"`
	// NotCollected is what is missing from the archive, or was cut short.
	NotCollected []NotCollected `json:"notCollected"`
	// Warnings say what to look at before the archive is passed on.
	Warnings problem.List `json:"warnings,omitempty"`
}

// A NotCollected says What is missing, and for which Reason.
type NotCollected struct {
	What   string `json:"what"`
	Reason string `json:"reason"`
}

// A collector has what the steps of one Write share. Its methods are safe for concurrent use.
type collector struct {
	release.Release
	apis    *kube.APIs
	options Options

	mutex        sync.Mutex
	notCollected []NotCollected
}

func (c *collector) miss(what, reason string) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.notCollected = append(c.notCollected, NotCollected{What: what, Reason: reason})
}

// Write writes a .tar.gz. If the release has no name, the namespace must have one installation. After an error, discard what was written.
func Write(ctx context.Context, r release.Release, w io.Writer, options Options) (*Summary, error) {
	options.MaxBytes = cmp.Or(options.MaxBytes, DefaultMaxBytes)
	if options.MaxBytes < smallestMaxBytes {
		return nil, fmt.Errorf("a support bundle does not fit into %d bytes\n  allow at least %dKi", options.MaxBytes, smallestMaxBytes>>10)
	}
	apis, err := r.Clients.Discover(ctx)
	if err != nil {
		return nil, err
	}
	c := &collector{Release: r, apis: apis, options: options}

	home := c.listNamespace(ctx, r.Namespace)
	if c.Name, err = c.findName(ctx, home); err != nil {
		return nil, cmp.Or(ctx.Err(), err)
	}
	records := c.readRecords(ctx)
	objects := c.listObjects(ctx, home, records.inventory)

	// The values are read before the logs and after them, since one may be rotated in between.
	values := &values{}
	c.learnValues(ctx, values, records, objects)
	reports := c.reports(ctx, records, values)
	logs := c.readLogs(ctx, objects.pods(), values)
	c.learnValues(ctx, values, records, objects)

	archive := newArchive(options.MaxBytes)
	files := slices.Concat(c.versions(records, values), reports(), c.objectFiles(objects, values), values.secretFiles(), c.contextFiles(ctx, values))
	c.addFiles(archive, files, len(logs) > 0)
	c.addLogs(archive, logs, values)
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	summary := c.summarize(archive, values, values.staleWarnings(objects.pods()))
	return summary, archive.write(w, summary)
}

func (c *collector) summarize(archive *archive, values *values, warnings problem.List) *Summary {
	summary := &Summary{
		Namespace:    c.Namespace,
		Name:         c.Name,
		Time:         time.Now().UTC().Truncate(time.Second),
		Files:        len(archive.files) + 1,
		NotCollected: []NotCollected{},
	}
	for _, missed := range c.notCollected {
		summary.NotCollected = append(summary.NotCollected, NotCollected{What: values.name(missed.What), Reason: values.text(missed.Reason)})
	}
	slices.SortFunc(summary.NotCollected, func(a, b NotCollected) int {
		return cmp.Or(cmp.Compare(a.What, b.What), cmp.Compare(a.Reason, b.Reason))
	})
	summary.NotCollected = slices.Compact(summary.NotCollected)
	for _, warning := range warnings {
		summary.Warnings.Add(warning.Position, "", values.name(warning.Message), warning.Remedy)
	}
	return summary
}
