package imagescan

import (
	"regexp"
	"strings"
	"sync"

	"github.com/lanyard-dev/lanyard/internal/base/images"
)

// wordSyntax takes in a whole URL or path, so that no part of one passes for an image.
var wordSyntax = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[\w/](?:[\w./:@-]*\w)?`) })

// A mention is a word that can be read as an image's name.
type mention struct {
	images.Reference
	word string
	// lead is the text before the word, on the same line.
	lead string
}

// replaceMentions puts what replace returns in the place of each mention in a text.
// It skips bare words: "postgres" is an image's name, but far more often a user's or a host's.
func replaceMentions(text string, replace func(mention) string) string {
	var out strings.Builder
	done := 0
	for _, span := range wordSyntax().FindAllStringIndex(text, -1) {
		word := strings.TrimPrefix(text[span[0]:span[1]], "docker://")
		if !strings.ContainsAny(word, ":/") {
			continue
		}
		reference, err := images.Parse(word)
		if err != nil {
			continue
		}
		const longestLead = 80
		start := span[1] - len(word)
		lead := text[max(0, start-longestLead):start]
		lead = lead[strings.LastIndexByte(lead, '\n')+1:]
		out.WriteString(text[done:start])
		out.WriteString(replace(mention{Reference: reference, word: word, lead: lead}))
		done = span[1]
	}
	return out.String() + text[done:]
}

// looksLikeImage tells quay.io/org/tool:1 from redis:6379 and from text/html. The label is the name of what holds the text.
func (m mention) looksLikeImage(label string) bool {
	first, _, hasPath := strings.Cut(m.word, "/")
	tagged := strings.HasSuffix(m.word, ":"+m.Tag)
	if m.Digest != "" || hasPath && tagged {
		return true
	}
	return mentionsImage(label+" "+m.lead) && (tagged || images.IsHost(first))
}
