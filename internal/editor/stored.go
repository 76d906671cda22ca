package editor

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/lanyard-dev/lanyard/internal/cluster/release"
	"github.com/lanyard-dev/lanyard/internal/input/bind"
)

// maxUnpacked bounds what a stored draft may expand to.
const maxUnpacked = 256 << 20

// A storedDraft is a config that is saved and not yet deployed. Clusters hold this JSON, so its members must not change.
type storedDraft struct {
	// After is the last revision that had succeeded when the draft was saved.
	After int `json:"after"`
	// Through is the latest revision when the draft was saved, or the revision that its own deploy makes.
	Through int `json:"through"`
	// OverFile says that {stored: true} stands for the values in the operator's file, and not the deployed ones.
	OverFile bool      `json:"overFile,omitempty"`
	Saved    time.Time `json:"saved"`
	// Settings is JSON, with no credential's value.
	Settings string `json:"settings"`
	// Values has the JSON of each credential that was entered, by path. They are why a draft is kept in a Secret.
	Values map[string]string `json:"values,omitempty"`
	// Partial has the paths of those Values that replace only some parts of a deployed credential.
	Partial []string `json:"partial,omitempty"`
	// Request is a digest of the save that wrote the draft, by which a retry of that save is known.
	Request string `json:"request,omitempty"`
	// IsDeployed says that the settings have been deployed, and that the draft stays
	// only for Values of fields that were switched off, which a deploy does not write.
	IsDeployed bool `json:"deployed,omitempty"`
	// Unwritten has the Values of such a draft, once a later one has replaced it. A discard goes back to them.
	Unwritten []unwrittenValue `json:"unwritten,omitempty"`
}

// An unwrittenValue was deployed while its field was switched off, and so is in no Secret of its own.
type unwrittenValue struct {
	Field     string `json:"field"`
	Identity  string `json:"identity"`
	Value     string `json:"value"`
	IsPartial bool   `json:"partial,omitempty"`
}

// Format keeps the values out of anything printed with package fmt.
func (d storedDraft) Format(f fmt.State, _ rune) {
	_, _ = fmt.Fprintf(f, "<draft after revision %d>", d.After)
}

// fill puts in the settings, and the credentials that were typed into a form, which nothing but the draft has.
func (d *storedDraft) fill(editable bind.Editable) error {
	settings, err := editable.Node().MarshalJSON()
	d.Saved = d.Saved.UTC().Truncate(time.Second)
	d.Settings = string(settings)
	d.Values = map[string]string{}
	d.Partial = nil
	for _, path := range slices.Sorted(maps.Keys(editable.Held)) {
		held := editable.Held[path]
		if held.Entered {
			d.Values[path] = held.Body.Reveal()
		}
		if held.IsPartial {
			d.Partial = append(d.Partial, path)
		}
	}
	return err
}

// isSupersededAt reports whether a revision has succeeded since the draft was saved, or someone else has made one.
// Deploying the draft would then undo that revision.
func (d storedDraft) isSupersededAt(head release.Head) bool {
	return d.After != head.Succeeded || d.Through < head.Latest
}

func packDraft(draft *storedDraft) ([]byte, error) {
	var packed bytes.Buffer
	zipper := gzip.NewWriter(&packed)
	encodeErr := json.NewEncoder(zipper).Encode(draft)
	closeErr := zipper.Close()
	return packed.Bytes(), errors.Join(encodeErr, closeErr)
}

func unpackDraft(packed []byte) (*storedDraft, error) {
	zipper, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil, err
	}
	var draft storedDraft
	if err := json.NewDecoder(io.LimitReader(zipper, maxUnpacked)).Decode(&draft); err != nil {
		return nil, err
	}
	return &draft, nil
}
