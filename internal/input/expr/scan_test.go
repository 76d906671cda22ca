package expr

import (
	"strings"
	"testing"
)

func FuzzScan(f *testing.F) {
	for _, seed := range []string{"", "a ${{ b }} c", "$${{ a }}", "$$${{a}}", `${{ {"a": {"b": "}}"}} }}`, `${{ r'\' }}`, `${{ """}}""" }}`, "${{", `${{ "\`, "${{}}}"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if spans, err := scan(text); err == nil {
			rest := text
			for _, s := range spans {
				_, after, found := strings.Cut(rest, s.text)
				if s.expression && !found {
					t.Fatalf("%q: the expression %q is not in the text, or is out of order", text, s.text)
				} else if s.expression {
					rest = after
				}
			}
		}
		spans, err := scan(strings.ReplaceAll(text, Opening, "$"+Opening))
		if err != nil || text != "" && (len(spans) != 1 || spans[0] != span{text: text}) {
			t.Errorf("%q, escaped, reads back as %v, %v", text, spans, err)
		}
	})
}
