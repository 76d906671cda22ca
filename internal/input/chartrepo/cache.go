package chartrepo

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
)

// cacheEntry is the path of a file that holds an archive's SHA-256 on one line, then the archive.
// They share a file so that one rename replaces both, and no writer needs a lock.
type cacheEntry string

func (c Client) cacheEntry(chart location) (cacheEntry, error) {
	dir := cmp.Or(c.CacheDir, os.Getenv("LANYARD_CACHE_DIR"))
	if dir == "" {
		userCache, err := os.UserCacheDir()
		if err != nil {
			return "", cacheError(err)
		}
		dir = filepath.Join(userCache, "lanyard", "charts")
	}
	source := digest([]byte(withoutSecrets(chart.repo) + "/" + chart.name))
	file := fmt.Sprintf("%s-%s-%s.chart", path.Base(chart.name), chart.version, source[:32])
	return cacheEntry(filepath.Join(dir, file)), nil
}

// read treats an unreadable or damaged entry as a missing one, since fetching it again mends all three.
func (e cacheEntry) read() (archive []byte, ok bool) {
	file, err := os.Open(string(e))
	if err != nil {
		return nil, false
	}
	defer file.Close()
	content, err := readAtMost(file, maxChartBytes+2*sha256.Size+1)
	if err != nil {
		return nil, false
	}
	sum, archive, _ := bytes.Cut(content, []byte("\n"))
	return archive, string(sum) == digest(archive)
}

func (e cacheEntry) write(archive []byte) error {
	if err := replaceFile(string(e), append([]byte(digest(archive)+"\n"), archive...)); err != nil {
		return cacheError(err)
	}
	return nil
}

func replaceFile(name string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return err
	}
	temp, err := os.CreateTemp(filepath.Dir(name), ".partial-*")
	if err != nil {
		return err
	}
	defer os.Remove(temp.Name())
	_, err = temp.Write(content)
	if err := errors.Join(err, temp.Close()); err != nil {
		return err
	}
	return os.Rename(temp.Name(), name)
}

func cacheError(err error) error {
	return fmt.Errorf("the chart cache cannot be written: %w\n  set LANYARD_CACHE_DIR to a folder that you can write to", err)
}

func digest(content []byte) string {
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:])
}
