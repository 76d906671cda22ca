package trace

import (
	"slices"
	"testing"
)

func TestARandomValueIsCutOutWhole(t *testing.T) {
	pem := func(body string) string { return "-----BEGIN KEY-----\n" + body + "\n-----END KEY-----" }
	for name, c := range map[string]struct {
		first, again string
		want         []string
	}{
		"values that share characters": {"a=abc1 b=x", "a=abd1 b=x", []string{"abc1"}},
		"base64 with padding":          {"key=YWI=\n", "key=YQ==\n", []string{"YWI="}},
		"a PEM block":                  {"k: " + pem("AA\nBB") + "\n", "k: " + pem("AA\nCC\nDD") + "\n", []string{pem("AA\nBB")}},
		"a time of day":                {"at 10:11:12", "at 11:12:13", []string{"10:11:12"}},
		"punctuation in a value":       {`key="a#b!c"`, `key="a%%d"`, []string{"a#b!c"}},
		"punctuation on two lines":     {"one: a#b\nfixed\ntwo: c", "one: %\nfixed\ntwo: d", []string{"a#b", "c"}},
		"punctuation alone":            {"a #b", "a %%c", []string{"a #b"}},
	} {
		var got []string
		for _, s := range differingSpans(c.first, c.again) {
			got = append(got, c.first[s.start:s.end])
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
