package bind

import (
	"strings"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
)

// A place is where one value is in the config.
type place struct {
	// name is for people: config.sso[github].id.
	name string
	// former are the names that it has had, oldest first.
	former []string
	// keptAs is that of a credential's setting.
	keptAs string
	// pointer is for looking the place up. It has an index where name has an item's key.
	pointer string
	at      problem.Position
	// isSet says that the value is from the Installation, and not from a default.
	isSet bool
	// isOperatorsText says that the value is from the Installation, or from a default that reads an operator's risky text.
	isOperatorsText bool
	isCredential    bool
}

// pointerTo extends a pointer by keys or indexes. Its separator is NUL, since a key may have a dot.
func pointerTo(parent string, steps ...string) string {
	return parent + "\x00" + strings.Join(steps, "\x00")
}

// child returns a place within p. suffix extends its name, and steps extend its pointer.
func (p place) child(at problem.Position, suffix string, steps ...string) place {
	child := place{
		name:            p.name + suffix,
		pointer:         pointerTo(p.pointer, steps...),
		at:              at,
		isSet:           p.isSet,
		isOperatorsText: p.isOperatorsText,
	}
	for _, former := range p.former {
		child.former = append(child.former, former+suffix)
	}
	return child
}

// item returns the place of an item of the array or map at p. step is the item's index or key.
func (p place) item(at problem.Position, name, step string) place {
	return p.child(at, "["+name+"]", step)
}

// locate is a fileschema.Locator.
func (b *binder) locate(path []string) (config.Position, string) {
	found := b.places[pointerTo("", path...)]
	return found.at, found.name
}

func firstKnown(at, fallback problem.Position) problem.Position {
	if at.File == "" {
		return fallback
	}
	return at
}
