package recipe_test

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
	"github.com/lanyard-dev/lanyard/internal/testing/sample"
)

// storedChartMade reads the fixture of that format, after replacing each old text by a new one.
func storedChartMade(t *testing.T, oldAndNew ...string) (*recipe.Recipe, error) {
	text, err := os.ReadFile("../../../testdata/formats/chart-made-v1/recipe.json")
	sample.Must(t, err)
	return recipe.FromSecret(&corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Name: recipe.SecretName("shop", "shop-web-chart-made-73f5536f"), Labels: names.Labels("shop", names.Recipe)},
		Data:       map[string][]byte{recipe.DataKey: []byte(strings.NewReplacer(oldAndNew...).Replace(string(text)))},
	})
}

func TestAStoredRecipeForChartMadeValuesMeansWhatItDid(t *testing.T) {
	stored, err := storedChartMade(t)
	sample.Must(t, err)
	values, err := stored.ChartMade.Make(nil, time.Unix(86400, 0))
	sample.Must(t, err)
	for key, form := range map[string]string{
		"text":     `[A-Za-z0-9]*\d[A-Za-z0-9]*`,
		"shuffled": `[-Aa?>~]{6}`,
		"bytes":    `[A-Z2-7]{10}======`,
		"uuid":     `[0-9A-F]{12}4`,
		"number":   `n=7`,
		"time":     `1970-01-02 01:30 86400`,
		"reshaped": "a-_\n  b",
	} {
		if !regexp.MustCompile("^" + form + "$").Match(values[key]) {
			t.Errorf("%s is %q, want the form %s", key, values[key], form)
		}
	}
	pair, err := tls.X509KeyPair(values["tls.crt"], values["tls.key"])
	sample.Must(t, err)
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(values["ca.crt"])
	_, err = pair.Leaf.Verify(x509.VerifyOptions{Roots: roots, DNSName: "192.0.2.1"})
	sample.Must(t, err)
}

func TestANewKeyIsMadeFromAKeptValueOrNotAtAll(t *testing.T) {
	word := recipe.DrawSegment(1, recipe.WholePart)
	for _, c := range []struct {
		old        recipe.Segment
		kept, want string
	}{
		{word, "kept", "KEPT"},
		{word.With(recipe.Base64), "a2VwdA==", "KEPT"},
		{word.With(recipe.Lower), "kept", "KEPT"},
		{word.With(recipe.SHA1), "79f076", ""},
	} {
		made := recipe.ChartMade{
			Draws: []recipe.Draw{{Kind: recipe.DrawText, Length: 8}},
			Keys:  map[string][]recipe.Segment{"old": {c.old}, "new": {word.With(recipe.Upper)}},
		}
		values, err := made.Make(map[string][]byte{"old": []byte(c.kept)}, time.Now())
		if string(values["new"]) != c.want || errors.Is(err, recipe.ErrCannotFit) != (c.want == "") {
			t.Errorf("after %v: got %q and %v, want %q", c.old.Encodings, values["new"], err, c.want)
		}
	}
}

func TestARecipeForChartMadeValuesReadsOnlyItsDrawsAndAsksForBoundedWork(t *testing.T) {
	for _, change := range [][]string{
		{`"secret": "draws", "key": "1"`, `"secret": "other", "key": "1"`},
		{`"key": "5"`, `"key": "11"`},
		{`"signedBy": 9`, `"signedBy": 10`},
		{`"length": 8`, `"length": 800000000`},
		{`"to": 8`, `"to": 7`},
		{`"kind": "uuid"`, `"kind": "template"`},
	} {
		if _, err := storedChartMade(t, change...); err == nil {
			t.Errorf("a recipe with %s is accepted", change[1])
		}
	}
}

// A recipe that was read from a cluster gives a value for each of its keys, or an error, whatever is kept already.
func FuzzChartMade(f *testing.F) {
	f.Add(`"length": 8`, `"length": 9`, "text", "abcdefg1")
	f.Add(`"key": "3"`, `"key": "1"`, "bytes", "MFRGG===")
	f.Add(`{"kind": "uuid"}`, `{"kind": "number", "from": -3, "to": 9}`, "number", "n=7")
	f.Fuzz(func(t *testing.T, old, changed, keptKey, keptValue string) {
		// An RSA key takes as long as a thousand other inputs.
		const certificate = `{"kind": "certificate", "commonName": "web", `
		stored, err := storedChartMade(t, old, changed, certificate, certificate+`"withKey": 8, `)
		if err != nil || stored.ChartMade == nil {
			return
		}
		values, err := stored.ChartMade.Make(map[string][]byte{keptKey: []byte(keptValue)}, time.Now())
		if err == nil && len(values) != len(stored.ChartMade.Keys) {
			t.Errorf("%d keys got %d values", len(stored.ChartMade.Keys), len(values))
		}
	})
}
