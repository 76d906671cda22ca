package store

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/lanyard-dev/lanyard/config"
)

// The marks on a published secret. They are a stored format.
const (
	markPrefix = "lanyard.dev/"
	// ownerMark is NAMESPACE/INSTALLATION. It is no UID, so that a reinstall takes over.
	ownerMark = markPrefix + "owner"
	// keysMark and labelsMark list what the owner wrote, with commas.
	keysMark   = markPrefix + "keys"
	labelsMark = markPrefix + "labels"
	// sharedMark lists who may read a Kubernetes Secret from another namespace.
	sharedMark = markPrefix + "shared-with"
	// longestMark suits every store. A longer list goes on in NAME-2, NAME-3 and so on.
	longestMark = 256
)

type state int

const (
	absent state = iota
	live
	// deleted is a secret that was soft-deleted, and can be recovered.
	deleted
)

// A record is a secret as a store has it, or is to have it.
type record struct {
	state  state
	values Values
	// metadata are labels and marks.
	metadata map[string]string
	// identity, if known, is the same by whichever address or login the secret is reached.
	identity string
	// version is what check-and-set compares.
	version string
	// notText marks the values that were JSON of another type, to be written back as that.
	notText map[string]bool
	// withheld, if set, is why the values are not for this installation to fetch.
	withheld error
}

func (r *record) checkOwner(owner string) error {
	switch stored := r.metadata[ownerMark]; {
	case stored == owner, stored == "" && r.state == absent:
		return nil
	case stored == "":
		return fmt.Errorf("%w, as it exists and no installation owns it\n  use another name, or remove it from the store for good", ErrNotOwner)
	default:
		return fmt.Errorf("%w, as it belongs to the installation %s, not to %s\n  use another name", ErrNotOwner, stored, owner)
	}
}

// partName names one of the marks that a long list is spread over.
func partName(mark string, part int) string {
	if part == 1 {
		return mark
	}
	return mark + "-" + strconv.Itoa(part)
}

func (r *record) list(mark string) []string {
	var joined strings.Builder
	for part := 1; r.metadata[partName(mark, part)] != ""; part++ {
		joined.WriteString(r.metadata[partName(mark, part)])
	}
	return strings.FieldsFunc(joined.String(), func(c rune) bool { return c == ',' || c == ' ' || c == '\n' })
}

func (r *record) setList(mark string, items []string) {
	for part := 1; r.metadata[partName(mark, part)] != ""; part++ {
		delete(r.metadata, partName(mark, part))
	}
	joined := strings.Join(slices.Compact(slices.Sorted(slices.Values(items))), ",")
	for part := 1; joined != ""; part++ {
		cut := min(len(joined), longestMark)
		r.metadata[partName(mark, part)] = joined[:cut]
		joined = joined[cut:]
	}
}

// own returns the values and the labels that the owner wrote.
func (r *record) own() (Values, map[string]string) {
	values := Values{}
	labels := map[string]string{}
	for _, key := range r.list(keysMark) {
		if value, has := r.values[key]; has {
			values[key] = value
		}
	}
	for _, name := range r.list(labelsMark) {
		if value, has := r.metadata[name]; has {
			labels[name] = value
		}
	}
	return values, labels
}

// withoutOwn returns a copy with only what others have added. The owner stays, so that it can publish again.
func (r *record) withoutOwn() *record {
	next := &record{state: live, values: Values{}, metadata: map[string]string{}, notText: maps.Clone(r.notText)}
	maps.Copy(next.values, r.values)
	maps.Copy(next.metadata, r.metadata)
	for _, key := range r.list(keysMark) {
		delete(next.values, key)
		delete(next.notText, key)
	}
	for _, name := range r.list(labelsMark) {
		delete(next.metadata, name)
	}
	for _, mark := range []string{keysMark, labelsMark, sharedMark} {
		next.setList(mark, nil)
	}
	return next
}

// with returns the record as it is once owner has published to it.
func (r *record) with(owner string, values Values, p config.Publication) (*record, error) {
	if len(values) == 0 {
		return nil, errors.New("there is nothing to publish")
	}
	next := r.withoutOwn()
	for _, key := range values.Keys() {
		if len(validation.IsConfigMapKey(key)) > 0 {
			return nil, fmt.Errorf("%q is not a valid key\n  use at most 253 letters, digits, dots, hyphens and underscores", key)
		}
		if _, taken := next.values[key]; taken {
			return nil, fmt.Errorf("someone else has written its key %q\n  remove that key from the store, or rename the detail", key)
		}
		next.values[key] = values[key]
	}
	maps.Copy(next.metadata, p.Labels)
	next.metadata[ownerMark] = owner
	next.setList(keysMark, values.Keys())
	next.setList(labelsMark, slices.Collect(maps.Keys(p.Labels)))
	next.setList(sharedMark, p.SharedWith)
	return next, nil
}

func (r *record) sameAs(other *record) bool {
	return r.values.equal(other.values) && maps.Equal(r.metadata, other.metadata)
}
