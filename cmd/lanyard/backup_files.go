package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/limit"
	"github.com/lanyard-dev/lanyard/internal/cluster/backup"
	"github.com/lanyard-dev/lanyard/internal/input/yamldoc"
)

// readKeyFile reads text as editors save it: with a byte order mark, with CRLF, or in UTF-16. With no path it returns nothing.
func readKeyFile(flag, path string) (config.Sensitive, error) {
	if path == "" {
		return config.Sensitive{}, nil
	}
	data, err := limit.ReadFile(path)
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		// The path is not repeated, since people give the passphrase or the key itself in its place.
		return config.Sensitive{}, fmt.Errorf("--%s: the file cannot be read: %v\n  give the path of a file, and not its content", flag, failed.Err)
	}
	if err != nil {
		return config.Sensitive{}, err
	}
	text, err := yamldoc.Text(path, data)
	if err != nil {
		return config.Sensitive{}, err
	}
	if strings.TrimSpace(text) == "" {
		return config.Sensitive{}, fmt.Errorf("--%s: %s is empty\n  name the right file, or fill it in", flag, path)
	}
	return config.NewSensitive(strings.Trim(text, "\n")), nil
}

// readPassphrase takes one line only, so that the passphrase can also be typed into the age tool.
func readPassphrase(path string) (config.Sensitive, error) {
	passphrase, err := readKeyFile("passphrase-file", path)
	if strings.Contains(passphrase.Reveal(), "\n") {
		return config.Sensitive{}, fmt.Errorf("--passphrase-file: %s has more than one line\n  put the passphrase alone on one line", path)
	}
	return passphrase, err
}

// checkBackupPath refuses to replace any file but an encrypted or an empty one, and reports whether there is an encrypted one.
func checkBackupPath(path string) (replaces bool, _ error) {
	return checkOutputPath(path, "a backup", func(file io.Reader) bool {
		start, _ := io.ReadAll(io.LimitReader(file, int64(len(backup.Header))))
		return string(start) == backup.Header
	})
}

// setAside copies a backup to a name with its time. It may have the only copy of a value, or be another installation's, and may not be readable here.
func setAside(path string) (copied string, _ error) {
	info, err := os.Stat(path)
	if err != nil {
		return "", err
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	copied = path + "." + info.ModTime().UTC().Format("20060102T150405.000Z")
	return copied, writeDurably(copied, content)
}
