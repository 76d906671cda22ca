package recipe

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"
)

// A ChartMade says how a chart makes up the values of one component, so that they can be made without the chart.
type ChartMade struct {
	// Draws are the chart's calls on chance and the clock. They are numbered from 1.
	Draws []Draw `json:"draws"`
	// Keys are the values. Their segments read the draws, as DrawSegment names them, and no Secret.
	Keys map[string][]Segment `json:"keys"`
}

// The parts of a draw's result. Only a certificate has two.
const (
	WholePart       = ""
	CertificatePart = "crt"
	KeyPart         = "key"
)

// drawsName stands where a segment otherwise has a Secret's name.
const drawsName = "draws"

// DrawSegment returns the segment that reads a part of the draw with that number.
func DrawSegment(number int, part string) Segment {
	return Segment{Secret: drawsName, Key: strings.TrimSuffix(strconv.Itoa(number)+"."+part, ".")}
}

// DrawOf is the reverse of DrawSegment. The number is 0 for any other segment.
func DrawOf(source Segment) (number int, part string) {
	digits, part, _ := strings.Cut(source.Key, ".")
	if source.Secret == drawsName {
		number, _ = strconv.Atoi(digits)
	}
	return number, part
}

// Make returns a value for every key, as one render of the chart would.
// A kept value that is a whole draw takes that draw's place, so that a new key with its hash, say, fits it.
func (c *ChartMade) Make(kept map[string][]byte, now time.Time) (map[string][]byte, error) {
	results := make([]DrawResult, len(c.Draws))
	for _, key := range slices.Sorted(maps.Keys(c.Keys)) {
		if segments := c.Keys[key]; isOneWholeDraw(segments) && kept[key] != nil {
			number, _ := DrawOf(segments[0])
			results[number-1] = DrawResult{WholePart: string(kept[key])}
		}
	}
	for i, draw := range c.Draws {
		if results[i] != nil {
			continue
		}
		var err error
		if results[i], err = draw.make(results[:i], now); err != nil {
			return nil, fmt.Errorf("draw %d: %w", i+1, err)
		}
	}
	values := map[string][]byte{}
	for key, segments := range c.Keys {
		var err error
		if values[key], err = EvaluateDraws(segments, results); err != nil {
			return nil, fmt.Errorf("the chart-made value %s: %w", key, err)
		}
	}
	return values, nil
}

func isOneWholeDraw(segments []Segment) bool {
	if len(segments) != 1 || !segments[0].IsWhole() {
		return false
	}
	_, part := DrawOf(segments[0])
	return part == WholePart
}

// EvaluateDraws is Evaluate for segments that read draws.
func EvaluateDraws(segments []Segment, results []DrawResult) ([]byte, error) {
	read := func(source Segment) ([]byte, error) {
		number, part := DrawOf(source)
		if number < 1 || number > len(results) || results[number-1][part] == "" {
			return nil, errors.New("there is no such draw")
		}
		return []byte(results[number-1][part]), nil
	}
	return Evaluate(segments, read, nil)
}

// Validate bounds the work too, since recipes are read from the cluster.
func (c *ChartMade) Validate() error {
	const mostDraws, mostPrivateKeys = 2000, 100
	privateKeys := 0
	for i, draw := range c.Draws {
		if !draw.isValid(i + 1) {
			return fmt.Errorf("draw %d is not one that this version of Lanyard makes", i+1)
		}
		if draw.Kind == DrawPrivateKey || draw.Kind == DrawCertificate {
			privateKeys++
		}
	}
	if len(c.Keys) == 0 || len(c.Draws) > mostDraws || privateKeys > mostPrivateKeys {
		return fmt.Errorf("chartMade needs keys, and has at most %d draws and %d private keys", mostDraws, mostPrivateKeys)
	}
	readsNoDraw := func(source Segment) bool {
		number, _ := DrawOf(source)
		return number < 1 || number > len(c.Draws)
	}
	for _, key := range slices.Sorted(maps.Keys(c.Keys)) {
		if len(validation.IsConfigMapKey(key)) > 0 || slices.ContainsFunc(Sources(c.Keys[key]), readsNoDraw) {
			return fmt.Errorf("%q must be a valid Secret key, and read only draws", key)
		}
		if err := Validate(c.Keys[key]); err != nil {
			return fmt.Errorf("key %q: %w", key, err)
		}
	}
	return nil
}
