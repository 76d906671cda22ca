//go:build !linux

package bundle

import "os"

func startFlush(*os.File, int64, int64) {}
