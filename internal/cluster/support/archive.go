package support

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
)

const (
	// comment is in the gzip header, and tells a support bundle from any other archive.
	comment     = "Lanyard support bundle"
	summaryFile = "lanyard/summary.json"
	// bytesPerEntry is the most that tar adds to a file: a header, an extended one for a long name, and padding.
	bytesPerEntry = 2048
	tooLarge      = "the size limit leaves no room for it"
)

// IsBundle reports whether a file starts as one that Write has written.
func IsBundle(file io.Reader) bool {
	unpacked, err := gzip.NewReader(file)
	return err == nil && unpacked.Comment == comment
}

type file struct {
	path    string
	content []byte
}

func (f file) size() int64 { return int64(len(f.content)) + bytesPerEntry }

func jsonFile(path string, value any) file {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // Each value is a report, or has been decoded from JSON.
	return file{path: path, content: text.Bytes()}
}

// An archive is the files so far. It counts their unpacked size, so the limit holds however badly they pack.
type archive struct {
	files []file
	// room is what is left for files, and summaryRoom what is kept for the summary.
	room, summaryRoom int64
}

func newArchive(maxBytes int64) *archive {
	summaryRoom := min(maxBytes/4, 1<<20)
	return &archive{room: maxBytes - summaryRoom - bytesPerEntry, summaryRoom: summaryRoom}
}

func (a *archive) add(f file) {
	a.files = append(a.files, f)
	a.room -= f.size()
}

// addFiles adds those that fit, in their order. If there are logs, it leaves them a third of the room.
func (c *collector) addFiles(a *archive, files []file, hasLogs bool) {
	var kept int64
	if hasLogs {
		kept = a.room / 3
	}
	for _, f := range files {
		if f.size() > a.room-kept {
			c.miss(f.path, tooLarge)
			continue
		}
		a.add(f)
	}
}

// fitted returns the summary's file, with as much of its lists as there is room for.
func (a *archive) fitted(summary Summary) file {
	all := summary.NotCollected
	for kept := len(all) / 2; ; kept /= 2 {
		f := jsonFile(summaryFile, summary)
		if f.size() <= a.summaryRoom+a.room || len(summary.NotCollected) <= 1 && len(summary.Warnings) == 0 {
			return f
		}
		summary.NotCollected = append(slices.Clone(all[:kept]), NotCollected{What: fmt.Sprint(len(all)-kept, " more entries of this list"), Reason: tooLarge})
		summary.Warnings = summary.Warnings[:len(summary.Warnings)/2]
	}
}

// write puts all files into one folder, as Troubleshoot does.
func (a *archive) write(w io.Writer, summary *Summary) error {
	folder := "support-bundle-" + summary.Time.Format("2006-01-02T15_04_05") + "/"
	packed := gzip.NewWriter(w)
	packed.Comment = comment
	entries := tar.NewWriter(packed)
	for _, f := range append(a.files, a.fitted(*summary)) {
		header := &tar.Header{Name: folder + f.path, Mode: 0o644, Size: int64(len(f.content)), ModTime: summary.Time}
		if err := entries.WriteHeader(header); err != nil {
			return err
		}
		if _, err := entries.Write(f.content); err != nil {
			return err
		}
	}
	return errors.Join(entries.Close(), packed.Close())
}
