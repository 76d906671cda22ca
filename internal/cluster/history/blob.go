package history

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/lanyard-dev/lanyard/internal/base/names"
)

const (
	// chunkSize leaves room below a Secret's 1 MiB.
	chunkSize = 768 << 10
	chunkKey  = "chunk"
	// maxUnpacked bounds what a stored state may expand to.
	maxUnpacked = 256 << 20
)

// ErrLost says that a Secret of the history has been deleted or changed.
var ErrLost = errors.New("part of the history is lost")

// A blob is bytes in one or more Secrets, named by their digest so that revisions share them.
type blob struct {
	SHA256 string `json:"sha256"`
	Chunks int    `json:"chunks"`
}

func blobOf(data []byte) blob {
	return blob{SHA256: fmt.Sprintf("%x", sha256.Sum256(data)), Chunks: (len(data) + chunkSize - 1) / chunkSize}
}

func (s Store) chunkNames(b blob) []string {
	chunks := make([]string, b.Chunks)
	for i := range chunks {
		chunks[i] = names.Object(s.Name, names.History, fmt.Sprintf("%.12s/%d", b.SHA256, i))
	}
	return chunks
}

func (s Store) saveBlob(ctx context.Context, data []byte) error {
	for i, name := range s.chunkNames(blobOf(data)) {
		chunk := data[i*chunkSize : min((i+1)*chunkSize, len(data))]
		if err := s.writeSecret(ctx, name, names.History, map[string][]byte{chunkKey: chunk}); err != nil {
			return err
		}
	}
	return nil
}

func (s Store) loadBlob(ctx context.Context, b blob) ([]byte, error) {
	var data []byte
	for _, name := range s.chunkNames(b) {
		secret, err := s.Clients.Secret(ctx, s.Namespace, name)
		if err != nil {
			return nil, err
		}
		if secret == nil {
			return nil, fmt.Errorf("%w: the Secret %q is gone", ErrLost, name)
		}
		data = append(data, secret.Data[chunkKey]...)
	}
	if blobOf(data) != b {
		return nil, fmt.Errorf("%w: the Secret %q has been altered", ErrLost, s.chunkNames(b))
	}
	return data, nil
}

func pack(value any) ([]byte, error) {
	var packed bytes.Buffer
	zipper := gzip.NewWriter(&packed)
	err := errors.Join(json.NewEncoder(zipper).Encode(value), zipper.Close())
	return packed.Bytes(), err
}

func unpack(packed []byte, into any) error {
	zipper, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return err
	}
	decoder := json.NewDecoder(io.LimitReader(zipper, maxUnpacked))
	// A setting may be an integer that a float cannot hold.
	decoder.UseNumber()
	return decoder.Decode(into)
}
