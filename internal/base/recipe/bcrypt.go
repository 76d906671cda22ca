package recipe

import (
	"encoding/base64"
	"encoding/hex"
	"regexp"
	"slices"
	"strings"
	"sync"

	"golang.org/x/crypto/bcrypt"
)

const (
	bcryptCost     = 10
	bcryptMaxBytes = 72
	// maxCandidates bounds the old hashes that are tried, as each try takes tens of milliseconds.
	maxCandidates = 2 * maxBcrypts
	// maxLayers is how many layers of base64 and percent-encoding a hash is looked for under.
	maxLayers = 6
)

var (
	// Only our own cost matches: verifying a hash of cost 31 would take days.
	bcryptHash    = regexp.MustCompile(`\$2[aby]\$10\$[./A-Za-z0-9]{53}`)
	base64Run     = regexp.MustCompile(`[A-Za-z0-9+/]{80,}`)
	percentEscape = regexp.MustCompile(`%(?:25)*[0-9A-F]{2}`)
)

func hashBcrypt(value string) (string, error) {
	if len(value) > bcryptMaxBytes {
		return "", &Refusal{
			Reason: "the value is hashed with bcrypt, which takes at most 72 bytes",
			Remedy: "use a shorter value",
		}
	}
	hash, err := bcrypt.GenerateFromPassword([]byte(value), bcryptCost)
	return string(hash), err
}

// A hasher makes the bcrypt hashes of one evaluation.
type hasher struct {
	candidates func() []string
	// chosen gives equal values one hash, so the order in which candidates are found cannot matter.
	chosen map[string]string
	taken  map[string]bool
}

func newHasher(segments []Segment, previous []byte) *hasher {
	return &hasher{
		candidates: sync.OnceValue(func() []string { return candidateHashes(segments, string(previous)) }),
		chosen:     map[string]string{},
		taken:      map[string]bool{},
	}
}

func (h *hasher) hash(value []byte) ([]byte, error) {
	hash, found := h.reusable(value)
	if !found {
		var err error
		if hash, err = hashBcrypt(string(value)); err != nil {
			return nil, err
		}
	}
	h.chosen[string(value)] = hash
	h.taken[hash] = true
	return []byte(hash), nil
}

func (h *hasher) reusable(value []byte) (string, bool) {
	if hash, found := h.chosen[string(value)]; found {
		return hash, true
	}
	// Verification ignores the excess, and would accept the hash of a prefix.
	if len(value) > bcryptMaxBytes {
		return "", false
	}
	for _, hash := range h.candidates() {
		if !h.taken[hash] && bcrypt.CompareHashAndPassword([]byte(hash), value) == nil {
			return hash, true
		}
	}
	return "", false
}

// candidateHashes returns the hashes in previous, but for those that the literals spell out.
func candidateHashes(segments []Segment, previous string) []string {
	seen := map[string]bool{}
	for _, hash := range findHashes(literalLines(segments), maxLayers) {
		seen[hash] = true
	}
	candidates := slices.DeleteFunc(findHashes(previous, maxLayers), func(hash string) bool {
		known := seen[hash]
		seen[hash] = true
		return known
	})
	return candidates[:min(len(candidates), maxCandidates)]
}

func literalLines(segments []Segment) string {
	var lines strings.Builder
	for _, s := range segments {
		lines.WriteString(s.LiteralText() + literalLines(s.Segments) + "\n")
	}
	return lines.String()
}

// findHashes undoes escapes loosely, which is harmless: whatever it finds is verified before use.
func findHashes(text string, layers int) []string {
	text = percentEscape.ReplaceAllStringFunc(text, decodePercent)
	text = strings.ReplaceAll(text, `\`, "")
	hashes := bcryptHash.FindAllString(text, -1)
	if layers == 0 {
		return hashes
	}
	for _, run := range base64Run.FindAllString(text, -1) {
		// A literal that touches the base64 shifts its groups of four.
		for skip := range 4 {
			// An error concerns only the tail; what came before it is returned.
			decoded, _ := base64.RawStdEncoding.DecodeString(run[skip:])
			hashes = append(hashes, findHashes(string(decoded), layers-1)...)
		}
	}
	return hashes
}

func decodePercent(escape string) string {
	decoded, _ := hex.DecodeString(escape[len(escape)-2:]) // percentEscape admits only hex digits
	return string(decoded)
}
