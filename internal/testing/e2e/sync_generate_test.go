package e2e_test

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"regexp"
	"testing"
	"time"

	"github.com/lanyard-dev/lanyard"
	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/rotation"
)

// generating returns a rig whose password is generated.
func generating(t *testing.T, spec string) *rig {
	r := newRig(t, "url")
	r.config = "password: {generate: {" + spec + "}}"
	return r
}

// generated returns the password that the pod sees, which must be the same in both of its places.
func (r *rig) generated() string {
	r.Helper()
	env := r.container().Env
	r.equal("the password in the URL", r.passwordInURL(env["URL"]), env["PASSWORD"])
	return env["PASSWORD"]
}

func TestGeneratedStringsFollowTheirSpec(t *testing.T) {
	t.Parallel()
	for spec, pattern := range map[string]string{"": `^[A-Za-z0-9]{32}$`, "length: 9, charset: hex": `^[0-9a-f]{9}$`, "length: 200, charset: ascii": `^[!-~]{200}$`} {
		t.Run(spec, func(t *testing.T) {
			r := generating(t, spec)
			r.install("unused")
			if value := r.generated(); !regexp.MustCompile(pattern).MatchString(value) {
				t.Errorf("got %q, want %s", value, pattern)
			}
			r.secondSyncWritesNothing()
		})
	}
}

func TestGeneratedPrivateKeysParse(t *testing.T) {
	t.Parallel()
	for kind, want := range map[string]string{"rsa": "*rsa.PrivateKey", "ecdsa": "*ecdsa.PrivateKey", "ed25519": "ed25519.PrivateKey"} {
		t.Run(kind, func(t *testing.T) {
			r := generating(t, "privateKey: "+kind)
			r.install("unused")
			block, _ := pem.Decode([]byte(r.generated()))
			key, err := x509.ParsePKCS8PrivateKey(block.Bytes)
			r.must(err)
			r.equal("the key's type", fmt.Sprintf("%T", key), want)
		})
	}
}

func TestAGeneratedValueChangesOnlyOnRotate(t *testing.T) {
	r := generating(t, "")
	r.install("unused")
	first := r.generated()
	r.config = "password: {generate: {length: 12}}"
	r.install("unused")
	r.equal("after an upgrade", r.generated(), first)
	r.fails(r.sync(lanyard.SyncOptions{Rotate: "pasword"}), "is not a generated field", "password")
	r.must(r.sync(lanyard.SyncOptions{Rotate: "password"}))
	r.equal("the length after rotate", len(r.generated()), 12)
}

func TestAnImmutableFieldRotatesOnlyByForce(t *testing.T) {
	r := generating(t, "")
	r.fields = "password: {type: secret, immutable: true}"
	r.install("unused")
	first := r.generated()
	r.fails(r.sync(lanyard.SyncOptions{Rotate: "password"}), "config.password", "immutable", "--force")
	r.equal("after the refusal", r.generated(), first)
	if r.must(r.sync(lanyard.SyncOptions{Rotate: "password", Force: true})); r.generated() == first {
		t.Error("the value did not change")
	}
}

func TestARenamedFieldKeepsItsValue(t *testing.T) {
	r := generating(t, "")
	r.install("unused")
	first := r.generated()
	r.config, r.values = "phrase: {generate: {}}", `password: "${{ config.phrase }}"`
	// A later version may forget the old name.
	for _, r.fields = range []string{"phrase: {type: secret, renamedFrom: [password]}", "phrase: {type: secret}"} {
		r.apply()
		r.must(r.syncFile(lanyard.SyncOptions{}))
		r.equal(r.fields, r.generated(), first)
	}
}

func TestAGeneratedValueThatIsOnRecordAndGoneStopsSync(t *testing.T) {
	r := generating(t, "")
	r.install("unused")
	first, name := r.generated(), r.nameOf(names.Generated)
	r.deleteSecret(name)
	r.fails(r.sync(lanyard.SyncOptions{}), "config.password", "generated before", "lanyard rotate password")
	if r.secret(name) != nil {
		t.Error("the value was generated again")
	}
	r.equal("the derived value", r.passwordInURL(r.data("app")["URL"]), first)
	if r.must(r.sync(lanyard.SyncOptions{Rotate: "password"})); r.generated() == first {
		t.Error("rotate did not make a new value")
	}
}

func TestAGeneratedCertificateIsRenewedUnderItsCA(t *testing.T) {
	r := generating(t, "")
	r.fields += ", tls: {type: tls, dnsNames: [app.example.test, 10.0.0.1]}"
	r.config += ", tls: {generate: {duration: 90h}}"
	r.install("unused")
	var secret string
	for _, s := range r.allSecrets() {
		if s.Data["ca.crt"] != nil {
			secret = s.Name
		}
	}
	ca := r.data(secret)["ca.crt"]
	serialAfter := func(wait time.Duration) string {
		at, pass := time.Now().Add(wait), r.pass()
		recipes, err := rotation.ListRecipes(t.Context(), r.server.Client, r.namespace, "rig")
		r.must(err)
		pass.Now = func() time.Time { return at }
		pass.Recipes = recipes
		report, err := pass.Run(t.Context())
		r.must(err)
		if !report.RenewAt.After(at) {
			t.Errorf("after %v the next renewal is at %v", wait, report.RenewAt)
		}
		return r.verified(r.data(secret), ca, "app.example.test", at).SerialNumber.String()
	}
	first := r.verified(r.data(secret), ca, "10.0.0.1", time.Now()).SerialNumber.String()
	if r.equal("with a third of its life left", serialAfter(59*time.Hour), first); serialAfter(61*time.Hour) == first {
		t.Error("the certificate was not renewed")
	}
	r.fields = "password: {type: secret}, tls: {type: tls, dnsNames: [new.example.test]}"
	r.install("unused")
	r.verified(r.data(secret), ca, "new.example.test", time.Now())
}
