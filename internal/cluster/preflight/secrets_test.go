package preflight

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/cluster/apply"
	"github.com/lanyard-dev/lanyard/render"
)

func secretWith(pairs ...string) *corev1.Secret {
	secret := &corev1.Secret{Data: map[string][]byte{}}
	for pair := range slices.Chunk(pairs, 2) {
		secret.Data[pair[0]] = []byte(pair[1])
	}
	return secret
}

func reference(kind config.Type, keys map[string]string) render.Credential {
	return render.Credential{Field: "config.login", Type: kind, Source: config.SourceSecretRef, Secret: "theirs", Keys: keys, Uses: []render.Use{{}}}
}

// verdict is "stop: …", "warn: …", or empty.
func verdict(found problem.Findings) string {
	switch {
	case len(found.Problems) > 0:
		return "stop: " + found.Problems[0].Message
	case len(found.Warnings) > 0:
		return "warn: " + found.Warnings[0].Message
	}
	return ""
}

func TestWhatIsFoundInAReferencedSecret(t *testing.T) {
	login := reference(config.TypeBasicAuth, map[string]string{"username": "user", "password": "pw"})
	token := reference(config.TypeSecret, map[string]string{"": "pw"})
	token.Pattern = "^ghp_"
	registry := reference(config.TypeRegistry, map[string]string{"dockerconfigjson": "pw"})
	certificate := reference(config.TypeTLS, map[string]string{"cert": "pw"})
	cases := map[string]struct {
		credential render.Credential
		secret     *corev1.Secret
		want       string
	}{
		"only the key that is read": {login, secretWith("pw", "hunter22"), `^$`},
		"a missing key":             {login, secretWith("password", "hunter22"), `^stop: .* has no key "pw"`},
		"an empty value":            {login, secretWith("pw", ""), `^warn: .* is empty`},
		"an editor's mark":          {login, secretWith("pw", "\ufeffhunter22"), `^warn: .* starts with a byte order mark`},
		"echo's newline":            {login, secretWith("pw", "hunter22\n"), `^warn: .* ends in a newline`},
		"a file's newline":          {login, secretWith("pw", "hunter22\nmore\n"), `^$`},
		"another pattern":           {token, secretWith("pw", "hunter22"), `^stop: .* does not match`},
		"no docker config":          {registry, secretWith("pw", "hunter22"), `^stop: .* docker config`},
		"no certificate":            {certificate, secretWith("pw", "hunter22"), `^stop: .* not a PEM certificate`},
	}
	for name, c := range cases {
		found := checkCredential(c.credential, c.secret, map[string]apply.ID{"pw": {}}, false)
		if !regexp.MustCompile(c.want).MatchString(verdict(found)) || strings.Contains(fmt.Sprint(found), "hunter22") {
			t.Errorf("%s: got %v", name, found)
		}
	}
}

func TestWhatIsSaidOfANewSource(t *testing.T) {
	inline := reference(config.TypeSecret, map[string]string{"": "value"})
	inline.Source = config.SourceValue
	cases := map[string]struct {
		value            string
		immutable, force bool
		want             string
	}{
		"the same value":             {"in use", true, false, `^warn: .* the same value`},
		"another value":              {"other", false, false, `^warn: .* a different value`},
		"another, though immutable":  {"other", true, false, `^stop: is immutable`},
		"another, and it is ordered": {"other", true, true, `^warn: .* a different value`},
	}
	for name, c := range cases {
		now := reference(config.TypeSecret, map[string]string{"": "pw"})
		now.Immutable = c.immutable
		got := verdict(compareCredential(inline, now, secretWith("value", "in use"), secretWith("pw", c.value), c.force))
		if !regexp.MustCompile(c.want).MatchString(got) {
			t.Errorf("%s: got %s", name, got)
		}
	}
}
