package editor

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/lanyard-dev/lanyard/internal/cluster/release"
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
}

// Format keeps the values out of anything printed with package fmt.
func (d storedDraft) Format(f fmt.State, _ rune) {
	_, _ = fmt.Fprintf(f, "<draft after revision %d>", d.After)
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
