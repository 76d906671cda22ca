package release

import "io/fs"

// restoredFiles are a revision's folder, with its Application under the name that
// messages give it. That is where the next revision looks for the text as it was typed.
type restoredFiles struct {
	fs.FS
	archive     fs.FS
	application string
}

func (f restoredFiles) Open(name string) (fs.File, error) {
	if name == f.application {
		return f.archive.Open(applicationEntry)
	}
	return f.FS.Open(name)
}
