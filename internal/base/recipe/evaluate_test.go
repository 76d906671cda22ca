package recipe

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"testing"

	"golang.org/x/crypto/bcrypt"
)

func reading(value string) func(Segment) ([]byte, error) {
	return func(Segment) ([]byte, error) { return []byte(value), nil }
}

func TestEncodingsKeepTheirStoredMeaning(t *testing.T) {
	const separate, joined = `{"auths":{"r.io":{"username":"u","password":"p"}}}`, `{"auths":{"r.io":{"auth":"dTpwOnE="}}}`
	for _, test := range []struct {
		encoding    Encoding
		value, want string
	}{
		{"base64", "a?>b", "YT8+Yg=="},
		{"sha1", "abc", "a9993e364706816aba3e25717850c26c9cd0d89d"},
		{"sha256", "abc", "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"},
		{"sha512", "abc", "ddaf35a193617abacc417349ae20413112e6fa4e89a97ea20a9eeee64b55d39a2192992a274fc1a836ba3c23a3feebbd454d4423643ce80e2a9ac94fa54ca49f"},
		{"url", "a b+~-._/é", "a%20b%2B~-._%2F%C3%A9"},
		{"docker-server", separate, "r.io"},
		{"docker-username", separate, "u"},
		{"docker-password", separate, "p"},
		{"docker-username", joined, "u"},
		{"docker-password", joined, "p:q"},
		{"properties", " é", `\ \u00e9`},
		{"yaml-block-2", "a\n\nb\n", "|\n  a\n\n  b\n"},
		{"safe", "aZ0._-", "aZ0._-"},
	} {
		if got, err := test.encoding.Apply([]byte(test.value)); err != nil || string(got) != test.want {
			t.Errorf("%s: got %q (error: %v), want %q", test.encoding, got, err, test.want)
		}
	}
}

func TestRefusalsNameTheFieldAndNeverTheValue(t *testing.T) {
	for _, test := range []struct {
		encodings   []Encoding
		value, want string
	}{
		{[]Encoding{Safe}, "canary!", "`syntax:`"},
		{[]Encoding{Safe}, "", "one or more"},
		{[]Encoding{INI}, "canary%", "`syntax: go-ini`"},
		{[]Encoding{JSON}, "canary\xff", "UTF-8"},
		{[]Encoding{Bcrypt}, "canary" + strings.Repeat("x", 67), "72 bytes"},
		{[]Encoding{DockerServer}, "canary", "not JSON"},
		{[]Encoding{DockerServer}, `{"auths":{"canary":{},"b":{}}}`, "exactly one"},
		{[]Encoding{DockerPassword}, `{"auths":{"a":{"auth":"canary"}}}`, "auth field"},
		{[]Encoding{DockerPassword}, `{"auths":{"canary":{}}}`, "no username"},
		{slices.Repeat([]Encoding{Base64}, 200), "canary", "1 MiB"},
		{[]Encoding{YAMLBlock(maxYAMLIndent)}, strings.Repeat("canary\n", 100_000), "1 MiB"},
		{nil, strings.Repeat("canary", 200_000), "1 MiB"},
	} {
		_, err := Evaluate([]Segment{secretKey("a", test.encodings...)}, reading(test.value), nil)
		var refusal *Refusal
		if !errors.As(err, &refusal) {
			t.Fatalf("got %v, want a refusal with %q", err, test.want)
		}
		if got := err.Error(); !strings.HasPrefix(got, "config.a: ") || !strings.Contains(got, test.want) || strings.Contains(got, "canary") {
			t.Errorf("got %q, want the field and %q, and not the value", got, test.want)
		}
	}
}

func TestARefusedGroupNamesEachFieldOnce(t *testing.T) {
	group := Group([]Segment{secretKey("a"), secretKey("b"), secretKey("a")}, Safe)
	_, err := Evaluate([]Segment{secretKey("c"), group}, reading("!"), nil)
	if err == nil || !strings.HasPrefix(err.Error(), "config.a, config.b: ") {
		t.Errorf("got %v", err)
	}
}

func TestReadErrorsAreWrappedWithTheField(t *testing.T) {
	forbidden := errors.New("forbidden")
	group := Group([]Segment{Literal("x"), secretKey("a")}, Base64)
	_, err := Evaluate([]Segment{group}, func(Segment) ([]byte, error) { return nil, forbidden }, nil)
	if !errors.Is(err, forbidden) || err.Error() != "config.a: forbidden" {
		t.Errorf("got %v", err)
	}
}

func TestABcryptHashIsKeptWhileItVerifies(t *testing.T) {
	htpasswd := []Segment{Literal("user:"), secretKey("a", Bcrypt)}
	for name, segments := range map[string][]Segment{
		"plain":                htpasswd,
		"base64 after letters": {Literal("abc"), Group(htpasswd, Base64), Literal("d")},
		"layers":               {Group(htpasswd, ShellDouble, Base64, URL, URL, Base64, JSON)},
		"at two depths":        {Group(htpasswd, Base64), Literal(" "), secretKey("a", Bcrypt), secretKey("a", SHA1, Bcrypt)},
	} {
		first, err := Evaluate(segments, reading("one"), nil)
		if err != nil {
			t.Fatal(err)
		}
		if second, err := Evaluate(segments, reading("one"), first); err != nil || !bytes.Equal(first, second) {
			t.Errorf("%s: %s became %s (error: %v)", name, first, second, err)
		}
	}
}

func TestAStaleOrCostlyBcryptHashIsReplaced(t *testing.T) {
	stale, err := Bcrypt.Apply([]byte("one"))
	if err != nil {
		t.Fatal(err)
	}
	previous := string(stale) + " $2a$31$" + strings.Repeat("a", 53)
	hash, err := Evaluate([]Segment{secretKey("a", Bcrypt)}, reading("two"), []byte(previous))
	if err != nil || bcrypt.CompareHashAndPassword(hash, []byte("two")) != nil {
		t.Errorf("%s does not verify (error: %v)", hash, err)
	}
}
