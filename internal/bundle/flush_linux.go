package bundle

import (
	"os"

	"golang.org/x/sys/unix"
)

// startFlush has the disk work while other blobs are downloaded, which leaves little for the last Sync. That reports any failure.
func startFlush(file *os.File, offset, size int64) {
	_ = unix.SyncFileRange(int(file.Fd()), offset, size, unix.SYNC_FILE_RANGE_WRITE)
}
