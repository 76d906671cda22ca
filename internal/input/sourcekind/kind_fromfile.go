package sourcekind

import (
	"errors"
	"fmt"
	"io/fs"
	"regexp"

	"github.com/lanyard-dev/lanyard/config"
)

// fromFileKind is a value in a file on the operator's machine.
func fromFileKind() kind {
	return inlineKind(config.SourceFromFile, "The file that holds the value.", valueFromFile)
}

// plausiblePath matches the paths that a message may echo: people paste values here too.
var plausiblePath = regexp.MustCompile(`^[\w~:\\/ -]*[./][\w.\\/ -]*$`)

func valueFromFile(r *reader, path string) (string, error) {
	if r.in.ReadFile == nil {
		return "", errors.New("files are not read here")
	}
	data, err := r.in.ReadFile(path)
	if !plausiblePath.MatchString(path) {
		path = "named here"
	}
	var failed *fs.PathError
	switch {
	case errors.As(err, &failed):
		return "", fmt.Errorf("the file %s cannot be read: %w", path, failed.Err)
	case err != nil:
		return "", fmt.Errorf("the file %s cannot be read: %w", path, err)
	case len(data) == 0:
		return "", fmt.Errorf("the file %s is empty", path)
	}
	r.files = append(r.files, data)
	return string(data), nil
}
