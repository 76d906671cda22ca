package release

import (
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/cluster/history"
)

// Notes are the NOTES.txt of a component's chart. They hold no credential.
type Notes struct {
	Component string `json:"component"`
	Text      string `json:"text"`
}

// notesOf returns the notes of the components that are installed.
func notesOf(state *history.State) (notes []Notes) {
	for _, name := range manifest.SortedKeys(state.Components) {
		if text := state.Releases[name].Notes; text != "" {
			notes = append(notes, Notes{Component: name, Text: text})
		}
	}
	return notes
}
