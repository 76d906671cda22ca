package recipe

import (
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/util/validation"
)

// Recipes are read from the cluster, so the work that one can ask for is bounded.
const (
	maxDepth     = 16
	maxEncodings = 4096
	maxBcrypts   = 32
)

// Validate checks that segments are well formed and cheap enough to evaluate.
func Validate(segments []Segment) error {
	return new(cost).add(segments, 1)
}

// A cost counts what the segments seen so far ask for.
type cost struct{ encodings, bcrypts int }

func (c *cost) add(segments []Segment, depth int) error {
	if len(segments) > 0 && depth > maxDepth {
		return fmt.Errorf("groups nest more than %d deep", maxDepth)
	}
	for i, s := range segments {
		if err := c.addSegment(s, depth); err != nil {
			return fmt.Errorf("segment %d: %w", i+1, err)
		}
	}
	return nil
}

func (c *cost) addSegment(s Segment, depth int) error {
	if err := validateForm(s); err != nil {
		return err
	}
	for _, e := range s.Encodings {
		if err := c.addEncoding(e); err != nil {
			return err
		}
	}
	return c.add(s.Segments, depth+1)
}

func (c *cost) addEncoding(e Encoding) error {
	c.encodings++
	if e == Bcrypt {
		c.bcrypts++
	}
	switch {
	case e.encoder() == nil:
		return fmt.Errorf("unknown encoding %q; a newer version of Lanyard may have written it", e)
	case c.encodings > maxEncodings:
		return fmt.Errorf("more than %d encodings in one value", maxEncodings)
	case c.bcrypts > maxBcrypts:
		return fmt.Errorf("more than %d bcrypt hashes in one value", maxBcrypts)
	}
	return nil
}

func validateForm(s Segment) error {
	forms := 0
	for _, present := range []bool{s.Text != "", len(s.Bytes) > 0, s.Field+s.Secret+s.Key != "", s.isGroup()} {
		if present {
			forms++
		}
	}
	switch {
	case forms > 1:
		return errors.New("must be only one of text, bytes, a Secret key and a group")
	case s.IsLiteral() && len(s.Encodings) > 0:
		return errors.New("a literal takes no encodings")
	case s.isSource() && len(validation.IsDNS1123Subdomain(s.Secret)) > 0:
		return fmt.Errorf("%q is not a valid Secret name", s.Secret)
	case s.isSource() && len(validation.IsConfigMapKey(s.Key)) > 0:
		return fmt.Errorf("%q is not a valid Secret key", s.Key)
	}
	return nil
}
