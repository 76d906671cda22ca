package recipe

import (
	"crypto/rand"
	"encoding/base64"
	"errors"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/Masterminds/sprig/v3"
)

// A DrawKind is a way in which a chart makes something up. The names are stored.
type DrawKind string

// The kinds, each with the fields of a Draw that it has.
const (
	DrawText        DrawKind = "text"        // Length, Charset and Needs
	DrawShuffle     DrawKind = "shuffle"     // Text
	DrawBytes       DrawKind = "bytes"       // Length; the result is in base64
	DrawUUID        DrawKind = "uuid"        // none
	DrawNumber      DrawKind = "number"      // From, and To, which is left out
	DrawTime        DrawKind = "time"        // Layout, Zone and Minutes
	DrawPrivateKey  DrawKind = "privateKey"  // Algorithm
	DrawCertificate DrawKind = "certificate" // CommonName, IPs, DNSNames, Days, IsCA, SignedBy and WithKey
)

// UnixLayout is the Layout of a time in seconds.
const UnixLayout = "unix"

// A Draw is one call of a chart on chance or the clock.
type Draw struct {
	Kind    DrawKind `json:"kind"`
	Length  int      `json:"length,omitempty"`
	Charset string   `json:"charset,omitempty"`
	// Needs are sets of characters, of each of which the text has at least one.
	Needs []string `json:"needs,omitempty"`
	Text  string   `json:"text,omitempty"`
	From  int      `json:"from,omitempty"`
	To    int      `json:"to,omitempty"`

	Layout string `json:"layout,omitempty"`
	Zone   string `json:"zone,omitempty"`
	// Minutes are added to the present time.
	Minutes int `json:"minutes,omitempty"`

	Algorithm  string   `json:"algorithm,omitempty"`
	CommonName string   `json:"commonName,omitempty"`
	IPs        []string `json:"ips,omitempty"`
	DNSNames   []string `json:"dnsNames,omitempty"`
	Days       int      `json:"days,omitempty"`
	IsCA       bool     `json:"isCA,omitempty"`
	// SignedBy and WithKey are the numbers of earlier draws. Without them a certificate signs itself, and has a new key.
	SignedBy int `json:"signedBy,omitempty"`
	WithKey  int `json:"withKey,omitempty"`
}

// A DrawResult has the texts that a draw has made, by part.
type DrawResult map[string]string

func (d Draw) isValid(number int) bool {
	const longest = 16 * MaxLength
	isEarlier := func(other int) bool { return other >= 0 && other < number }
	switch d.Kind {
	case DrawText:
		return d.Length > 0 && d.Length <= MaxLength && len(d.Needs) <= d.Length
	case DrawBytes:
		return d.Length > 0 && d.Length <= longest
	case DrawNumber:
		return d.From < d.To && d.To-d.From > 0
	case DrawPrivateKey:
		return slices.Contains([]string{"rsa", "ecdsa", "ed25519"}, d.Algorithm)
	case DrawCertificate:
		return isEarlier(d.SignedBy) && isEarlier(d.WithKey)
	}
	return d.Kind == DrawShuffle || d.Kind == DrawUUID || d.Kind == DrawTime
}

// make calls the function that the chart would, wherever the form of the result is that function's choice.
func (d Draw) make(earlier []DrawResult, now time.Time) (DrawResult, error) {
	switch d.Kind {
	case DrawText:
		text, err := d.text()
		return DrawResult{WholePart: text}, err
	case DrawShuffle:
		return callSprig("shuffle", d.Text)
	case DrawBytes:
		return callSprig("randBytes", d.Length)
	case DrawUUID:
		return callSprig("uuidv4")
	case DrawNumber:
		number, err := rand.Int(rand.Reader, big.NewInt(int64(d.To-d.From)))
		if err != nil {
			return nil, err
		}
		return DrawResult{WholePart: strconv.Itoa(d.From + int(number.Int64()))}, nil
	case DrawTime:
		now = now.Add(time.Duration(d.Minutes) * time.Minute)
		if d.Layout == UnixLayout {
			return callSprig("unixEpoch", now)
		}
		return callSprig("dateInZone", d.Layout, now, d.Zone)
	case DrawPrivateKey:
		return callSprig("genPrivateKey", d.Algorithm)
	}
	return d.certificate(earlier)
}

func (d Draw) text() (string, error) {
	const mostAttempts = 10_000
	for range mostAttempts {
		text, err := ValueSpec{Length: d.Length, Charset: d.Charset}.make()
		isMissing := func(characters string) bool { return !strings.ContainsAny(string(text), characters) }
		if err != nil || !slices.ContainsFunc(d.Needs, isMissing) {
			return string(text), err
		}
	}
	return "", errors.New("no text has all that it needs")
}

func (d Draw) certificate(earlier []DrawResult) (DrawResult, error) {
	function := "genSelfSignedCert"
	arguments := []any{d.CommonName, listOf(d.IPs), listOf(d.DNSNames), d.Days}
	switch {
	case d.IsCA:
		function = "genCA"
		arguments = []any{d.CommonName, d.Days}
	case d.SignedBy > 0:
		signer := earlier[d.SignedBy-1]
		encoded := func(part string) string { return base64.StdEncoding.EncodeToString([]byte(signer[part])) }
		ca, err := CallSprig(sprig.GenericFuncMap()["buildCustomCert"], encoded(CertificatePart), encoded(KeyPart))
		if err != nil {
			return nil, err
		}
		function = "genSignedCert"
		arguments = append(arguments, ca)
	}
	if d.WithKey > 0 {
		function += "WithKey"
		arguments = append(arguments, earlier[d.WithKey-1][WholePart])
	}
	return callSprig(function, arguments...)
}

func listOf(texts []string) (list []any) {
	for _, text := range texts {
		list = append(list, text)
	}
	return list
}
