package helm

import (
	cryptorand "crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/lanyard-dev/lanyard/internal/base/limit"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
)

// Tracing tells a chart-made value from one that depends on a credential by comparing renders that are pinned: in those,
// chance and the clock always give the same results. This file and clock.go have every template function that depends on either.
// A test holds them against all that Sprig and Helm offer.

// Pins are shared by the renders that must agree with each other. They are safe for concurrent use.
type Pins struct {
	now time.Time

	mutex sync.Mutex
	// results has the result of each call that makes a key or encrypts, by a digest of the call.
	results map[[sha256.Size]byte]any
}

// clockShift is 400 days and 13:30:30, which changes every unit of a date.
const clockShift = 9613*time.Hour + 30*time.Minute + 30*time.Second

// NewPins stops the clock at another time than now, which is that of the renders without pins.
func NewPins(now time.Time) *Pins {
	return &Pins{now: now.Add(clockShift).Truncate(time.Second).UTC(), results: map[[sha256.Size]byte]any{}}
}

// chanceMethod returns the method of the meter that takes the place of a function of chance or the clock, or "".
func chanceMethod(function string) string {
	switch function {
	case "randAlpha", "randAlphaNum", "randAscii", "randNumeric", "randBytes", "randInt", "uuidv4", "shuffle", "values",
		"now", "ago", "date", "dateInZone", "htmlDate", "htmlDateInZone", "durationRound":
		return methodFor(function)
	case "date_in_zone":
		return "DateInZone"
	}
	return ""
}

// isRecalled is true of the functions that a pinned render has to call for real, since a chart may parse or decrypt their results.
func isRecalled(function string) bool {
	switch function {
	case "genCAWithKey", "genSelfSignedCertWithKey", "genSignedCertWithKey", "encryptAES":
		return true
	}
	return makesKey(function)
}

// Recall calls a function, unless a render with the same pins has already called it with the same arguments.
func (m *meter) Recall(function string, arguments ...any) (any, error) {
	result, err := m.execution.rewrites.Pins.recall(function, arguments)
	if err == nil && function != "encryptAES" {
		m.execution.rewrites.Log.AddCall(function, arguments, result)
	}
	return result, err
}

// recall may be called on nil Pins, which remember nothing.
func (p *Pins) recall(function string, arguments []any) (any, error) {
	if p == nil {
		return recipe.CallSprig(sprigFunctions()[function], arguments...)
	}
	call := sha256.Sum256(fmt.Appendf(nil, "%s %#v", function, arguments))
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if result, isKnown := p.results[call]; isKnown {
		return result, nil
	}
	result, err := recipe.CallSprig(sprigFunctions()[function], arguments...)
	if err == nil {
		p.results[call] = result
	}
	return result, err
}

// choose returns the pinned result in a pinned render. Any other render draws until it has a different one,
// since a small range could otherwise give both renders the same, and the value would pass for a constant.
func choose[T comparable](m *meter, pinned T, draw func() T) T {
	if m.execution.rewrites.Pins != nil {
		return pinned
	}
	// Some draws have only one result.
	const mostDraws = 64
	for range mostDraws {
		if drawn := draw(); drawn != pinned {
			return drawn
		}
	}
	return pinned
}

// source returns the random numbers for a draw. They repeat from run to run only if there is a log.
func (m *meter) source(description string) *rand.Rand {
	if log := m.execution.rewrites.Log; log != nil {
		return log.Source(description)
	}
	var seed [32]byte
	cryptorand.Read(seed[:])
	return rand.New(rand.NewChaCha8(seed))
}

// draw returns a text by chance. A render with a log takes it from sample, and any other from Sprig.
func (m *meter) draw(how recipe.Draw, pinned string, sample func(*rand.Rand) string, real func() string) string {
	log := m.execution.rewrites.Log
	text := choose(m, pinned, func() string {
		if log == nil {
			return real()
		}
		return sample(log.Source(fmt.Sprint(how.Kind, how.Charset, how.Length)))
	})
	log.Add(how, text)
	return text
}

const (
	letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
	digits  = "0123456789"
	// marks are all the punctuation that a recipe gives randAscii. A sample has each, so that it shows whether a chart replaces one.
	marks = "!^~"
)

func textFrom(random *rand.Rand, alphabet string, count int) string {
	text := make([]byte, max(count, 0))
	for i := range text {
		text[i] = alphabet[random.IntN(len(alphabet))]
	}
	return string(text)
}

// Text of a given length. The pinned words have a letter, as YAML would take digits alone for a number.

func (m *meter) RandAlpha(count int) string { return m.random("randAlpha", count, "alpha", "z") }

func (m *meter) RandAlphaNum(count int) string {
	return m.random("randAlphaNum", count, "alphanumeric", "z")
}

func (m *meter) RandAscii(count int) string {
	return m.random("randAscii", count, "A-Za-z0-9"+marks, "z")
}

func (m *meter) RandNumeric(count int) string { return m.random("randNumeric", count, "numeric", "7") }

func (m *meter) random(function string, count int, charset, filler string) string {
	m.chargeText(function, float64(count))
	// Sprig asks the system's random source for each character.
	m.charge(limit.Cost{Steps: int64(max(count, 0))})
	sample := func(random *rand.Rand) string {
		switch {
		case function == "randNumeric":
			return textFrom(random, digits[1:], min(count, 1)) + textFrom(random, digits, count-1)
		case function == "randAlpha":
			return textFrom(random, letters, count)
		case function == "randAscii" && count > len(marks)+1:
			return textFrom(random, letters, 1) + marks + textFrom(random, letters+digits, count-len(marks)-1)
		}
		return textFrom(random, letters, min(count, 1)) + textFrom(random, letters+digits, count-1)
	}
	how := recipe.Draw{Kind: recipe.DrawText, Length: count, Charset: charset}
	return m.draw(how, strings.Repeat(filler, max(count, 0)), sample, func() string { return sprigFunction[func(int) string](function)(count) })
}

func (m *meter) RandBytes(count int) (text string, err error) {
	m.chargeText("randBytes", float64(count)*4/3)
	pinned := base64.StdEncoding.EncodeToString([]byte(strings.Repeat("z", count)))
	sample := func(random *rand.Rand) string {
		bytes := make([]byte, count)
		for i := range bytes {
			bytes[i] = byte(random.Uint32())
		}
		// These become + and /, which shows whether a chart replaces those.
		copy(bytes[min(count, 3):], "\xfb\xff")
		return base64.StdEncoding.EncodeToString(bytes)
	}
	text = m.draw(recipe.Draw{Kind: recipe.DrawBytes, Length: count}, pinned, sample, func() (drawn string) {
		drawn, err = sprigFunction[func(int) (string, error)]("randBytes")(count)
		return drawn
	})
	return text, err
}

func (m *meter) RandInt(from, to int) int {
	number := choose(m, from, func() int { return from + m.source("randInt").IntN(to-from) })
	m.execution.rewrites.Log.Add(recipe.Draw{Kind: recipe.DrawNumber, From: from, To: to}, strconv.Itoa(number))
	return number
}

func (m *meter) Uuidv4() string {
	sample := func(random *rand.Rand) string {
		hex := textFrom(random, digits+"abcdef", 30)
		return fmt.Sprintf("%s-%s-4%s-a%s-%s", hex[:8], hex[8:12], hex[12:15], hex[15:18], hex[18:])
	}
	return m.draw(recipe.Draw{Kind: recipe.DrawUUID}, "ffffffff-ffff-4fff-bfff-ffffffffffff", sample, sprigFunction[func() string]("uuidv4"))
}

// Shuffle is pinned to the text backwards, in which no marker is left whole.
func (m *meter) Shuffle(text string) string {
	m.chargeText("shuffle", float64(len(text)))
	backwards := []rune(text)
	slices.Reverse(backwards)
	sample := func(random *rand.Rand) string {
		shuffled := []rune(text)
		random.Shuffle(len(shuffled), reflect.Swapper(shuffled))
		return string(shuffled)
	}
	how := recipe.Draw{Kind: recipe.DrawShuffle, Text: text}
	return m.draw(how, string(backwards), sample, func() string { return sprigFunction[func(string) string]("shuffle")(text) })
}

// Values has the order of the keys in every render. Sprig's changes from run to run.
func (m *meter) Values(dictionary map[string]any) []any {
	m.charge(limit.Cost{Bytes: int64(len(dictionary)) * bytesPerItem})
	values := []any{}
	for _, key := range slices.Sorted(maps.Keys(dictionary)) {
		values = append(values, dictionary[key])
	}
	return values
}
