package recipe

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"maps"
	"math/big"
	"regexp"
	"slices"
	"time"
)

const (
	// MaxLength bounds a generated string.
	MaxLength = 4096
	// DefaultLength is that of a generated string for which none is given.
	DefaultLength = 32
	// ShortestInterval is the least time between two rotations on a schedule.
	ShortestInterval = time.Second
)

// The keys of a generated certificate's Secret.
const (
	CertKey   = "tls.crt"
	KeyKey    = "tls.key"
	CACertKey = "ca.crt"
	caKeyKey  = "ca.key"
)

// A Generator says how the keys of a generated Secret are made.
type Generator struct {
	Field string `json:"field"`
	// FormerFields are the field's earlier paths. A value that was made for one of them is kept.
	FormerFields []string `json:"formerFields,omitempty"`
	// Pinned says that the target's name tells whose values these are. A value that was made for the same path is another's.
	Pinned    bool `json:"pinned,omitempty"`
	Immutable bool `json:"immutable,omitempty"`
	// Every, if set, is the time after which the agent replaces the values.
	Every string `json:"every,omitempty"`

	// Values are independent of each other, by Secret key.
	Values      map[string]ValueSpec `json:"values,omitempty"`
	Certificate *CertificateSpec     `json:"certificate,omitempty"`
}

// A ValueSpec is a random string, a private key, or a fixed text that is no secret.
type ValueSpec struct {
	Length     int    `json:"length,omitempty"`
	Charset    string `json:"charset,omitempty"`
	PrivateKey string `json:"privateKey,omitempty"`
	Text       string `json:"text,omitempty"`
	// Turns are texts of which each rotation takes the next.
	Turns []string `json:"turns,omitempty"`
}

// A CertificateSpec is a certificate with a CA of its own.
type CertificateSpec struct {
	CommonName string   `json:"commonName"`
	DNSNames   []string `json:"dnsNames,omitempty"`
	PrivateKey string   `json:"privateKey,omitempty"`
	Duration   string   `json:"duration,omitempty"`
}

func alphabets() map[string]string {
	return map[string]string{
		"alphanumeric": "A-Za-z0-9",
		"urlSafe":      "A-Za-z0-9_-",
		"hex":          "0-9a-f",
		"numeric":      "0-9",
		"alpha":        "A-Za-z",
		"lowercase":    "a-z0-9",
		"ascii":        "!-~",
	}
}

// AlphabetNames returns the charsets that have names.
func AlphabetNames() []string { return slices.Sorted(maps.Keys(alphabets())) }

var lettersOnly = regexp.MustCompile(`^[A-Za-z]{3,15}$`)

// Alphabet returns the characters of a charset: a name, or characters and ranges such as a-z0-9_.
func Alphabet(charset string) ([]rune, error) {
	if charset == "" {
		charset = "alphanumeric"
	}
	if named, ok := alphabets()[charset]; ok {
		charset = named
	} else if lettersOnly.MatchString(charset) && !slices.IsSorted([]byte(charset)) {
		// Taking a misspelt name for its letters would quietly give a weak value.
		return nil, fmt.Errorf("unknown charset %q", charset)
	}
	var alphabet []rune
	for rest := []rune(charset); len(rest) > 0; rest = rest[1:] {
		first, last := rest[0], rest[0]
		if len(rest) > 2 && rest[1] == '-' && rest[2] >= first && rest[2] <= '~' {
			last = rest[2]
			rest = rest[2:]
		}
		for c := first; c <= last; c++ {
			alphabet = append(alphabet, c)
		}
	}
	slices.Sort(alphabet)
	alphabet = slices.Compact(alphabet)
	if len(alphabet) < 2 {
		return nil, errors.New("a charset needs at least two characters")
	}
	return alphabet, nil
}

// Complete generates the values that the data lacks, and renews a certificate that
// is due. Everything else stays as it is, whatever the spec now says.
func (g *Generator) Complete(current map[string][]byte, now time.Time) (map[string][]byte, error) {
	data := map[string][]byte{}
	maps.Copy(data, current)
	for key, spec := range g.Values {
		if len(data[key]) == 0 || spec.Text != "" {
			value, err := spec.make()
			if err != nil {
				return nil, err
			}
			data[key] = value
		}
	}
	if g.Certificate != nil && !now.Before(g.Certificate.RenewAt(data)) {
		return data, g.Certificate.issue(data, now)
	}
	return data, nil
}

// Rotate returns the data with its values made anew. A CA is kept, so that clients
// keep trusting it, and so is the username of a password, which may own data, unless users take turns.
func (g *Generator) Rotate(current map[string][]byte, now time.Time) (map[string][]byte, error) {
	kept := maps.Clone(current)
	maps.DeleteFunc(kept, func(key string, _ []byte) bool {
		_, generated := g.Values[key]
		if _, isLogin := g.Values["password"]; isLogin && key == "username" {
			return false
		}
		return generated || g.Certificate != nil && key == CertKey
	})
	data, err := g.Complete(kept, now)
	if turns := g.Values["username"].Turns; err == nil && len(turns) > 0 {
		data["username"] = []byte(turns[(slices.Index(turns, string(current["username"]))+1)%len(turns)])
	}
	return data, err
}

// TakesTurns reports whether each rotation changes the username too.
func (g *Generator) TakesTurns() bool { return len(g.Values["username"].Turns) > 0 }

// DueAfter returns when values that were made at that time are to be replaced. It is zero if never.
func (g *Generator) DueAfter(made time.Time) time.Time {
	every, err := time.ParseDuration(g.Every)
	if err != nil || g.Immutable || made.IsZero() {
		return time.Time{}
	}
	return made.Add(max(every, ShortestInterval))
}

// Keys returns the keys that hold generated values.
func (g *Generator) Keys() []string {
	if g.Certificate != nil {
		return []string{CACertKey, CertKey, KeyKey}
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(g.Values)), func(key string) bool { return g.Values[key].Text != "" })
}

func (s ValueSpec) make() ([]byte, error) {
	switch {
	case s.Text != "":
		return []byte(s.Text), nil
	case len(s.Turns) > 0:
		return []byte(s.Turns[0]), nil
	case s.PrivateKey != "":
		_, encoded, err := newKey(s.PrivateKey)
		return encoded, err
	case s.Length < 0 || s.Length > MaxLength:
		return nil, fmt.Errorf("a generated value has 1 to %d characters", MaxLength)
	case s.Length == 0:
		s.Length = DefaultLength
	}
	alphabet, err := Alphabet(s.Charset)
	if err != nil {
		return nil, err
	}
	value := make([]rune, s.Length)
	for i := range value {
		index, err := rand.Int(rand.Reader, big.NewInt(int64(len(alphabet))))
		if err != nil {
			return nil, err
		}
		value[i] = alphabet[index.Int64()]
	}
	return []byte(string(value)), nil
}

func newKey(algorithm string) (key crypto.Signer, encoded []byte, err error) {
	switch algorithm {
	case "rsa":
		key, err = rsa.GenerateKey(rand.Reader, 3072)
	case "ecdsa", "":
		key, err = ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	case "ed25519":
		_, key, err = ed25519.GenerateKey(rand.Reader)
	default:
		err = fmt.Errorf("unknown kind of private key %q", algorithm)
	}
	if err != nil {
		return nil, nil, err
	}
	der, err := x509.MarshalPKCS8PrivateKey(key)
	return key, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der}), err
}
