// Package chance records what a chart makes up while it renders, and works out how each chart-made value comes from that.
// The result is a recipe, by which a pass can make the values without the chart.
package chance

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/lanyard-dev/lanyard/internal/base/recipe"
)

// mostDraws bounds the memory of a chart that draws in a loop. Its later draws cannot be explained.
const mostDraws = 5000

// A Log is the chance and the clock of one render, and a record of what was drawn. Its chance repeats from run to run, so that
// the same input gives the same recipe. Nothing that it draws is therefore a secret.
type Log struct {
	seed string
	now  time.Time
	// turns counts the draws of each description.
	turns   map[string]int
	draws   []recipe.Draw
	results []recipe.DrawResult
}

// NewLog returns a log whose clock stands still at that time.
func NewLog(seed string, now time.Time) *Log {
	return &Log{seed: seed, now: now, turns: map[string]int{}}
}

// TimeFor returns a time that follows from the seed. It is in the 22nd century, so that no one takes it for a real one,
// and so that an expiry which a chart works out from it has not passed.
func TimeFor(seed string) time.Time {
	const secondsIn90Years = 90 * 365 * 24 * 60 * 60
	sum := sha256.Sum256([]byte(seed))
	seconds := binary.BigEndian.Uint64(sum[:]) % secondsIn90Years
	return time.Date(2100, time.January, 1, 0, 0, 0, 0, time.UTC).Add(time.Duration(seconds) * time.Second)
}

// Now returns the render's time.
func (l *Log) Now() time.Time { return l.now }

// Source returns the random numbers for one draw. They depend only on the earlier draws of the same description,
// so a name stays as it is when a lookup spares the chart a password.
func (l *Log) Source(description string) *rand.Rand {
	l.turns[description]++
	return rand.New(rand.NewChaCha8(sha256.Sum256(fmt.Appendf(nil, "%q %q %d", l.seed, description, l.turns[description]))))
}

// Add records a draw. A nil Log records nothing.
func (l *Log) Add(draw recipe.Draw, result string) {
	l.add(draw, recipe.DrawResult{recipe.WholePart: result})
}

func (l *Log) add(draw recipe.Draw, result recipe.DrawResult) {
	if l != nil && len(l.draws) < mostDraws {
		l.draws = append(l.draws, draw)
		l.results = append(l.results, result)
	}
}

// AddCall records a call of one of Sprig's functions for keys and certificates. One that no recipe can repeat gets no Kind.
func (l *Log) AddCall(function string, arguments []any, result any) {
	if l == nil {
		return
	}
	draw, ok := l.drawOfCall(function, arguments)
	if !ok {
		draw = recipe.Draw{}
	}
	l.add(draw, recipe.ResultOf(result))
}

func (l *Log) drawOfCall(function string, arguments []any) (draw recipe.Draw, ok bool) {
	function, hasKey := strings.CutSuffix(function, "WithKey")
	draw = recipe.Draw{Kind: recipe.DrawCertificate, IsCA: function == "genCA"}
	var ips, dnsNames []any
	var signer, key any
	var targets []any
	switch function {
	case "genPrivateKey":
		draw.Kind = recipe.DrawPrivateKey
		targets = []any{&draw.Algorithm}
	case "genCA":
		targets = []any{&draw.CommonName, &draw.Days}
	case "genSelfSignedCert":
		targets = []any{&draw.CommonName, &ips, &dnsNames, &draw.Days}
	case "genSignedCert":
		targets = []any{&draw.CommonName, &ips, &dnsNames, &draw.Days, &signer}
	}
	if hasKey {
		targets = append(targets, &key)
	}
	if !assign(targets, arguments) {
		return draw, false
	}
	draw.IPs = textsOf(ips)
	draw.DNSNames = textsOf(dnsNames)
	draw.SignedBy = l.numberOf(signer, recipe.CertificatePart)
	draw.WithKey = l.numberOf(key, recipe.WholePart)
	isForeign := function == "genSignedCert" && draw.SignedBy == 0 || hasKey && draw.WithKey == 0
	return draw, !isForeign && !l.isMentionedIn(fmt.Sprint(draw.CommonName, draw.DNSNames))
}

// assign stores each argument in its target, and reports whether all have fitted.
func assign(targets, arguments []any) bool {
	fits := len(targets) == len(arguments)
	for i := 0; fits && i < len(targets); i++ {
		switch target := targets[i].(type) {
		case *string:
			*target, fits = arguments[i].(string)
		case *int:
			*target, fits = arguments[i].(int)
		case *[]any:
			*target, fits = arguments[i].([]any)
			fits = fits || arguments[i] == nil
		case *any:
			*target = arguments[i]
		}
	}
	return fits
}

func textsOf(list []any) (texts []string) {
	for _, item := range list {
		texts = append(texts, fmt.Sprint(item))
	}
	return texts
}

// numberOf returns the number of the draw that has made a key or a certificate, or 0.
func (l *Log) numberOf(value any, part string) int {
	wanted := recipe.ResultOf(value)[part]
	return 1 + slices.IndexFunc(l.results, func(result recipe.DrawResult) bool { return wanted != "" && result[part] == wanted })
}

// isMentionedIn reports whether a text has something that was drawn. A recipe would fix that for good.
func (l *Log) isMentionedIn(text string) bool {
	return slices.ContainsFunc(l.results, func(result recipe.DrawResult) bool {
		drawn := strings.ToLower(result[recipe.WholePart])
		return len(drawn) >= shortestMatch && strings.Contains(strings.ToLower(text), drawn)
	})
}
