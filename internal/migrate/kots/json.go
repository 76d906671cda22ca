package kots

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/lanyard-dev/lanyard/internal/base/manifest"
)

// KOTS items hold only text, so vendors pass maps between them as JSON. CEL has no JSON:
// a map exists only while converting, and each member that is read becomes an expression.

// notCEL is the CEL of a map and of its JSON. Quoted text cannot hold it, so it shows wherever one is used as it is.
const notCEL = "\x00"

var errUsesMap = errors.New("it uses a map, or its JSON, other than to read a member: declare a group, and pass its fields")

// An object is a map that a template builds, or that a field of the licence holds.
type object struct {
	// writes are in order.
	writes []write
	// sealed says that the map has been encoded or put into another. A later set would not show there, so it is refused.
	sealed bool
	// licence is the name of the licence's field.
	licence string
}

// A write sets a key of an object, on a condition.
type write struct {
	when, value term
	key         string
}

func (o *object) term() term { return term{cel: notCEL, object: o} }

func (t term) usesMap() bool { return strings.Contains(t.cel, notCEL) }

// seal marks each map that the term may be as sealed.
func (t term) seal() term {
	if t.object != nil {
		t.object.sealed = true
	}
	if t.branches != nil && t.usesMap() {
		t.branches.yes.seal()
		t.branches.no.seal()
	}
	return t
}

// set translates Sprig's set. The write holds only where the branches around the call are taken.
func (e evaluator) set(target, key, value term) (term, error) {
	value.seal()
	if target.object == nil || target.object.sealed || key.constant == nil {
		return target, errors.New("set has a translation only with a fixed key, on a map that is not yet in use")
	}
	target.object.writes = append(target.object.writes, write{when: e.taken, key: *key.constant, value: value})
	return target, nil
}

func dict(pairs []term) (term, error) {
	made := &object{}
	for pair := range slices.Chunk(pairs, 2) {
		if len(pair) < 2 || pair[0].constant == nil {
			return term{}, errors.New("dict has a translation only with fixed keys")
		}
		made.writes = append(made.writes, write{when: truth(true), key: *pair[0].constant, value: pair[1].seal()})
	}
	return made.term(), nil
}

func fromJSON(t term) (term, error) {
	if parts := slices.DeleteFunc(slices.Clone(t.parts), term.isBlank); len(parts) == 1 {
		t = parts[0]
	}
	var members map[string]any
	switch {
	case t.object != nil:
		return t, nil
	case t.licence != "":
		return (&object{licence: t.licence, sealed: true}).term(), nil
	case t.branches != nil:
		return t.branches.each(fromJSON)
	case t.constant != nil && json.Unmarshal([]byte(*t.constant), &members) == nil:
		return jsonTerm(members), nil
	}
	return t, errors.New("the function fromJson has a translation only for a map that the release or the licence holds")
}

func (t term) isBlank() bool {
	if t.branches != nil {
		return t.branches.yes.isBlank() && t.branches.no.isBlank()
	}
	if t.constant != nil && strings.TrimSpace(*t.constant) == "" {
		return true
	}
	return t.parts != nil && !slices.ContainsFunc(t.parts, func(part term) bool { return !part.isBlank() })
}

func jsonTerm(value any) term {
	switch value := value.(type) {
	case string:
		return literal(value)
	case bool:
		return truth(value)
	case map[string]any:
		made := &object{}
		for _, key := range manifest.SortedKeys(value) {
			made.writes = append(made.writes, write{when: truth(true), key: key, value: jsonTerm(value[key])})
		}
		return made.term()
	}
	// Go prints a large number with an exponent.
	if text, _ := json.Marshal(value); digits().Match(text) && len(text) < 7 {
		return *literal(string(text)).bare
	}
	return term{cel: notCEL}
}

// dig is Sprig's: the member that the keys lead to, or else the fallback.
func (c *converter) dig(keys []term, fallback, t term) (found term, err error) {
	switch {
	case len(keys) == 0:
		return t, nil
	case slices.ContainsFunc(keys, func(key term) bool { return key.constant == nil }):
		return t, errors.New("the key of a map is not fixed")
	case t.branches != nil:
		return t.branches.each(func(branch term) (term, error) { return c.dig(keys, fallback, branch) })
	case t.object == nil:
		return t, errors.New("it reads a member of what is not a map")
	case t.object.licence != "":
		return c.licenceMember(t.object.licence, keys, fallback), nil
	}
	found = fallback
	for _, w := range t.object.writes {
		if w.key != *keys[0].constant {
			continue
		}
		value, err := c.dig(keys[1:], fallback, w.value)
		found = choose(w.when, value, found)
		if err != nil || found.isTooLarge() {
			return found, err
		}
	}
	return found, nil
}

// toJSON translates toJson of a single value. A credential gets only its quotes, since Lanyard escapes it for the file that it lands in.
func toJSON(t term) term {
	switch {
	case t.kind != text:
		return t.asText()
	case t.constant != nil:
		encoded, _ := json.Marshal(*t.constant) // Any text can be.
		return literal(string(encoded))
	case t.credential:
		return join(literal(`"`), t, literal(`"`))
	}
	return term{cel: "strings.quote(" + t.cel + ")"}
}
