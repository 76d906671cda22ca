package images

import (
	"strings"
	"testing"
)

const digest = "sha256:aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa"

// The right-hand sides are in registries, and must never change.
func TestTheRuleKeepsRepositoriesApart(t *testing.T) {
	to, err := ParseRegistry("mirror.test:5000/forge/")
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{
		"postgres":                   "docker.io/library/postgres:latest",
		"index.docker.io/postgres:1": "docker.io/library/postgres:1",
		"team/app:1":                 "docker.io/team/app:1",
		"quay.io/team/app:1":         "quay.io/team/app:1",
		"Quay.IO/team-app:V1":        "quay.io/team-app:V1",
		"a.test:5000/app:1":          "a.test_5000/app:1",
		"a.test-5000/app:1":          "a.test-5000/app:1",
		"a.test/5000/app:1":          "a.test/5000/app:1",
		"localhost/app:1":            "localhost/app:1",
		"[::1]:5000/app:1":           "ipv6__00000000000000000000000000000001_5000/app:1",
		"a.test/app@" + digest:       "a.test/app@" + digest,
		"a.test/app:1@" + digest:     "a.test/app:1@" + digest,
	} {
		image, err := Parse(name)
		if err != nil {
			t.Fatal(err)
		}
		placed, err := to.Place(image)
		again, _ := Parse(placed.String())
		if err != nil || placed.String() != "mirror.test:5000/forge/"+want || again != placed {
			t.Errorf("%s is placed at %s (%v), want %s", name, placed, err, want)
		}
	}
	if _, err := to.Place(Reference{Host: "a.test", Path: strings.Repeat("a", 240), Tag: "1"}); err == nil {
		t.Error("a name that no runtime pulls was accepted")
	}
}

func TestBadNamesAreRefused(t *testing.T) {
	for _, name := range []string{"", "App", "a_b.test/app", "app:", "app@sha256:abc", "https://a.test/app", "a.test/../app", "app 1"} {
		if image, err := Parse(name); err == nil {
			t.Errorf("%q was read as %s", name, image)
		}
	}
	for _, name := range []string{"", "mirror", "https://mirror.test", "user:hunter2@mirror.test", "mirror.test/Forge", "mirror.test/forge:1"} {
		if _, err := ParseRegistry(name); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("the registry %q gives %v", name, err)
		}
	}
}

func FuzzTwoRepositoriesNeverShareAPlace(f *testing.F) {
	f.Add("a.io:5000/b/c:1", "a.io/5000/b/c@sha256:"+strings.Repeat("0", 64))
	f.Add("a/b-c", "docker.io/a-b/c")
	f.Fuzz(func(t *testing.T, first, second string) {
		a, firstErr := Parse(first)
		b, secondErr := Parse(second)
		if firstErr != nil || secondErr != nil || a.Repository() == b.Repository() {
			return
		}
		for _, isFlat := range []bool{false, true} {
			mirror := Registry{Host: "mirror.test", Path: "shop", IsFlat: isFlat}
			placed, err := mirror.Place(a)
			other, otherErr := mirror.Place(b)
			if err != nil || otherErr != nil {
				continue
			}
			if placed.Repository() == other.Repository() {
				t.Errorf("%s and %s both become %s", a, b, placed.Repository())
			}
			if again, err := Parse(placed.String()); err != nil || again != placed {
				t.Errorf("%s is read back as %s: %v", placed, again, err)
			}
		}
	})
}
