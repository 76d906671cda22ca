package bundle

import (
	"context"
	"io"
	"sync"

	v1 "github.com/google/go-containerregistry/pkg/v1"
)

// transfers is how many blobs are copied at once.
const transfers = 4

// Progress is how far the blobs of one image have been copied. A blob that needs no copy counts as done.
type Progress struct {
	Image       string
	Done, Total int64
}

// A meter adds up the blobs of each image, and makes one report at a time.
type meter struct {
	report func(Progress)
	mutex  sync.Mutex
	images map[string]*Progress
	blobs  map[meteredBlob]int64
}

type meteredBlob struct {
	image  string
	digest v1.Hash
}

func newMeter(report func(Progress)) *meter {
	if report == nil {
		report = func(Progress) {}
	}
	return &meter{report: report, images: map[string]*Progress{}, blobs: map[meteredBlob]int64{}}
}

// expect must be called for every blob before the first call of reach.
func (m *meter) expect(image string, blob Blob) {
	if m.images[image] == nil {
		m.images[image] = &Progress{Image: image}
	}
	m.images[image].Total += blob.Size
}

// reach reports how far a blob has been copied. It takes a position and not an amount, so that a retry is not counted twice.
func (m *meter) reach(image string, blob Blob, position int64) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	key := meteredBlob{image: image, digest: blob.Digest}
	progress := m.images[image]
	if gain := position - m.blobs[key]; gain > 0 {
		m.blobs[key] = position
		progress.Done += gain
		m.report(*progress)
	}
}

// watch reports what is read of a blob. It holds back the last byte, which counts only when the copy has been accepted.
func (m *meter) watch(ctx context.Context, image string, blob Blob, r io.Reader) io.Reader {
	reached := func(position int64) { m.reach(image, blob, min(position, blob.Size-1)) }
	return &watchedReader{ctx: ctx, Reader: r, reached: reached}
}

// A watchedReader ends with its context.
type watchedReader struct {
	io.Reader
	ctx      context.Context
	reached  func(position int64)
	position int64
}

func (r *watchedReader) Read(p []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := r.Reader.Read(p)
	r.position += int64(n)
	if r.reached != nil {
		r.reached(r.position)
	}
	return n, err
}
