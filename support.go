package lanyard

import (
	"cmp"
	"context"
	"io"

	"github.com/lanyard-dev/lanyard/internal/cluster/support"
)

// SupportBundleOptions vary SupportBundle.
type SupportBundleOptions struct {
	// MaxBytes bounds the archive, packed and unpacked. The default is 50 MiB.
	MaxBytes int64
	// WholeNamespace also takes the objects and the logs in the namespace that are not the installation's.
	WholeNamespace bool
	// StaleLogs also takes the logs of pods that are older than a Secret which they read. Its earlier values are not blanked.
	StaleLogs bool
	// Proposed, if set, is an Installation of the target that may not have been applied. Its config and its preflight are added.
	Proposed *Installation
	// LanyardVersion is recorded in the archive. The default is the version of this module.
	LanyardVersion string
}

type (
	// A SupportBundleSummary counts an archive's Files, and lists what was NotCollected.
	SupportBundleSummary = support.Summary
	// A NotCollected says What is missing from a support bundle, and for which Reason.
	NotCollected = support.NotCollected
)

// SupportBundle writes a .tar.gz in the layout of Troubleshoot's support bundles: versions, config, history, status, preflight,
// objects, events and logs, with every known value blanked. It only reads the cluster. After an error, discard what was written.
func (c *Cluster) SupportBundle(ctx context.Context, target Target, w io.Writer, options SupportBundleOptions) (*SupportBundleSummary, error) {
	collect := support.Options{
		MaxBytes:       options.MaxBytes,
		WholeNamespace: options.WholeNamespace,
		StaleLogs:      options.StaleLogs,
		LanyardVersion: options.LanyardVersion,
	}
	if options.Proposed != nil {
		collect.Proposed = &options.Proposed.input
		target.Name = cmp.Or(target.Name, options.Proposed.Target().Name)
	}
	return support.Write(ctx, c.release(target), w, collect)
}
