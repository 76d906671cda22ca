package imagescan

import (
	"strings"
	"testing"
)

func TestWhatLooksLikeAnImage(t *testing.T) {
	digest := "sha256:" + strings.Repeat("a", 64)
	for text, want := range map[string]string{
		"--reloader=quay.io/org/reloader:v1.": "quay.io/org/reloader:v1",
		`{"image":"busybox:1"}`:               "busybox:1",
		"--init-image=ghcr.io/org/init":       "ghcr.io/org/init",
		"docker://org/tool@" + digest:         "org/tool@" + digest,
		"redis:6379 db.test:5432/app":         "",
		"https://a.test/images/logo:1":        "",
		"accept: image/png, text/html":        "",
		"/var/lib/images/a:b":                 "",
		"image: none\nhost: redis:6379":       "",
	} {
		var found string
		same := replaceMentions(text, func(m mention) string {
			if m.looksLikeImage("") {
				found += m.word
			}
			return m.word
		})
		if found != want || same != text {
			t.Errorf("in %q found %q, want %q; it became %q", text, found, want, same)
		}
	}
}
