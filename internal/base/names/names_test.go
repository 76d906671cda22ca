package names

import (
	"math/rand/v2"
	"regexp"
	"testing"
)

// Clusters hold objects of these names. Where this test fails, change the code.
func TestNamesStayAsTheyAreStored(t *testing.T) {
	for _, test := range []struct{ name, got, want string }{
		{"a path becomes words", Object("shop", Inline, "database.login"), "shop-database-login-inline-1fb83814"},
		{"camel case is split", Object("shop", Generated, "sessionKey"), "shop-session-key-generated-7838375b"},
		{"an item's key is a word", Object("shop", Inline, "sso[github].clientSecret"), "shop-sso-github-client-secret-inline-b17d52ac"},
		{"the installation is named once", Object("shop", Derived, "shop-web"), "shop-web-derived-ab5eb8d5"},
		{"the lock", LockName("shop"), "shop-lock-c8dd127b"},
		{"the agent", AgentName("shop"), "shop-agent-661873a1"},
	} {
		if test.got != test.want {
			t.Errorf("%s: got %s, want %s", test.name, test.got, test.want)
		}
	}
}

func TestEverySubjectGetsADNSLabelOfItsOwn(t *testing.T) {
	label := regexp.MustCompile(`^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$`)
	alphabet := []rune("aB9.-_[] é")
	random := rand.New(rand.NewPCG(1, 2))
	subjectOf := map[string]string{}
	for range 2000 {
		subject := make([]rune, random.IntN(120))
		for i := range subject {
			subject[i] = alphabet[random.IntN(len(alphabet))]
		}
		name := Object("shop", Certificate, string(subject))
		if !label.MatchString(name) {
			t.Fatalf("%q gets %q, which is no DNS label", string(subject), name)
		}
		if other, taken := subjectOf[name]; taken && other != string(subject) {
			t.Fatalf("%q and %q both get %q", other, string(subject), name)
		}
		subjectOf[name] = string(subject)
	}
}

func TestAnEmptyPartOfASelectorMatchesAny(t *testing.T) {
	for _, test := range []struct {
		installation string
		role         Role
		want         string
	}{
		{"", "", "lanyard.dev/installation"},
		{"shop", "", "lanyard.dev/installation=shop"},
		{"", Recipe, "lanyard.dev/installation,lanyard.dev/role=recipe"},
		{"shop", Recipe, "lanyard.dev/installation=shop,lanyard.dev/role=recipe"},
	} {
		if got := Selector(test.installation, test.role); got != test.want {
			t.Errorf("Selector(%q, %q) = %q, want %q", test.installation, test.role, got, test.want)
		}
	}
}
