package bundle

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"runtime"

	"golang.org/x/sync/errgroup"
)

// bufferSize keeps a copy within the processor's cache, at few system calls.
const bufferSize = 256 << 10

// Verify checks the digests that Open has not. It reads the whole file.
func (b *Bundle) Verify(ctx context.Context) error {
	if err := each(ctx, runtime.GOMAXPROCS(0), b.carried(), b.verifyBlob); err != nil {
		return fmt.Errorf("%s: %w", b.path, err)
	}
	return nil
}

func (b *Bundle) verifyBlob(ctx context.Context, blob Blob) error {
	section, err := b.section(blob)
	if err != nil {
		return err
	}
	hash := sha256.New()
	buffer := make([]byte, min(bufferSize, blob.Size+1))
	if _, err := io.CopyBuffer(hash, &watchedReader{ctx: ctx, Reader: section}, buffer); err != nil {
		return err
	}
	if hex.EncodeToString(hash.Sum(nil)) != blob.Digest.Hex {
		return mismatch(blob)
	}
	return nil
}

// each works on several items at once, and stops at the first error.
func each[T any](ctx context.Context, limit int, items []T, work func(context.Context, T) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(limit)
	for _, item := range items {
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			return work(ctx, item)
		})
	}
	return group.Wait()
}
