package recipe

import (
	"errors"
	"fmt"
	"slices"
)

// Evaluate joins the segments, calling read for each Secret key. previous is
// the last result, if any: bcrypt hashes in it that still verify are kept, so
// that unchanged sources give unchanged bytes.
//
// A value that cannot be encoded yields a *Refusal. Segments from an untrusted
// writer must pass Validate first.
func Evaluate(segments []Segment, read func(source Segment) ([]byte, error), previous []byte) ([]byte, error) {
	return evaluation{read: read, hasher: newHasher(segments, previous)}.join(segments)
}

type evaluation struct {
	read   func(source Segment) ([]byte, error)
	hasher *hasher
}

func (ev evaluation) join(segments []Segment) ([]byte, error) {
	joined := []byte{}
	for i, s := range segments {
		value, err := ev.encoded(s)
		if err != nil {
			return nil, err
		}
		if len(joined)+len(value) > maxSize {
			return nil, blame(tooLarge(), segments[:i+1]...)
		}
		joined = append(joined, value...)
	}
	return joined, nil
}

func (ev evaluation) encoded(s Segment) ([]byte, error) {
	value, err := ev.content(s)
	if err != nil {
		return nil, err
	}
	for _, e := range s.Encodings {
		if e == Bcrypt {
			value, err = ev.hasher.hash(value)
		} else {
			value, err = e.Apply(value)
		}
		if err != nil {
			return nil, blame(err, s)
		}
	}
	return value, nil
}

func (ev evaluation) content(s Segment) ([]byte, error) {
	switch {
	case s.isGroup():
		return ev.join(s.Segments)
	case s.IsLiteral():
		return []byte(s.LiteralText()), nil
	}
	value, err := ev.read(s)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s.label(), err)
	}
	return value, nil
}

// blame names the sources of segments in a refusal.
func blame(err error, segments ...Segment) error {
	var refusal *Refusal
	if !errors.As(err, &refusal) {
		return err
	}
	for _, source := range Sources(segments) {
		if !slices.Contains(refusal.Fields, source.label()) {
			refusal.Fields = append(refusal.Fields, source.label())
		}
	}
	return refusal
}

func (s Segment) label() string {
	if s.Field == "" {
		return fmt.Sprintf("chart-made value %s/%s", s.Secret, s.Key)
	}
	return s.Field
}
