package recipe

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/lanyard-dev/lanyard/internal/base/problem"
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

// ErrCannotFit is the kind of the error for a new value that has to fit a kept one, and cannot be made from that.
const ErrCannotFit problem.Kind = "it must fit a kept value, and cannot be made from that"

// Make returns a value for every key, as one render of the chart would. A text that a kept value
// was made of is not drawn again, so that a new key with its hash, say, fits that value.
func (c *ChartMade) Make(kept map[string][]byte, now time.Time) (map[string][]byte, error) {
	results := c.recover(kept)
	if key := c.cannotFit(kept, results); key != "" {
		return nil, fmt.Errorf("the chart now makes %s: %w", key, ErrCannotFit)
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

// isText is false of keys and certificates. Their caller knows how those belong together.
func (c *ChartMade) isText(source Segment) bool {
	number, _ := DrawOf(source)
	return c.Draws[number-1].Kind != DrawPrivateKey && c.Draws[number-1].Kind != DrawCertificate
}

// recover reads the results of draws off the kept values. A value that is nothing but a draw counts most.
func (c *ChartMade) recover(kept map[string][]byte) []DrawResult {
	results := make([]DrawResult, len(c.Draws))
	for _, key := range slices.Sorted(maps.Keys(kept)) {
		Recover(c.Keys[key], string(kept[key]), func(source Segment, value string) {
			number, _ := DrawOf(source)
			if c.isText(source) && (results[number-1] == nil || source.IsWhole() && len(c.Keys[key]) == 1) {
				results[number-1] = DrawResult{WholePart: value}
			}
		})
	}
	return results
}

// cannotFit returns a new key that shares a draw with a kept one, if that draw was not recovered. A plain copy needs no draw.
func (c *ChartMade) cannotFit(kept map[string][]byte, recovered []DrawResult) string {
	var keptSegments [][]Segment
	isLost := map[string]bool{}
	for key := range kept {
		keptSegments = append(keptSegments, c.Keys[key])
		for _, source := range Sources(c.Keys[key]) {
			number, _ := DrawOf(source)
			isLost[source.Key] = recovered[number-1] == nil && c.isText(source) && c.Draws[number-1].Kind != DrawTime
		}
	}
	for _, key := range slices.Sorted(maps.Keys(c.Keys)) {
		isCopy := slices.ContainsFunc(keptSegments, func(other []Segment) bool { return reflect.DeepEqual(other, c.Keys[key]) })
		if !isCopy && slices.ContainsFunc(Sources(c.Keys[key]), func(source Segment) bool { return isLost[source.Key] }) {
			return key
		}
	}
	return ""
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
