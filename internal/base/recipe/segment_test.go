package recipe

import (
	"reflect"
	"slices"
	"strings"
	"testing"
)

func secretKey(key string, e ...Encoding) Segment {
	return Segment{Field: "config." + key, Secret: "db", Key: key, Encodings: e}
}

func TestSegmentsTakeTheirSimplestForm(t *testing.T) {
	a, b := secretKey("a"), secretKey("b", URL)
	for name, test := range map[string]struct{ got, want any }{
		"text":            {Literal("é"), Segment{Text: "é"}},
		"bytes":           {Literal("\xff"), Segment{Bytes: []byte{0xff}}},
		"group of one":    {Group([]Segment{Literal(""), b}, Base64), secretKey("b", URL, Base64)},
		"encoded literal": {Literal("x").With(Base64), Segment{Segments: []Segment{{Text: "x"}}, Encodings: []Encoding{Base64}}},
		"merge":           {Merge([]Segment{Literal("\xc3"), Literal("\xa9"), a, Literal("")}), []Segment{{Text: "é"}, a}},
		"sources":         {Sources([]Segment{Group([]Segment{Literal("x"), b}, SHA1), a}), []Segment{b, a}},
		"whole":           {[]bool{a.IsWhole(), b.IsWhole(), Literal("x").IsWhole()}, []bool{true, false, false}},
	} {
		if !reflect.DeepEqual(test.got, test.want) {
			t.Errorf("%s: got %+v, want %+v", name, test.got, test.want)
		}
	}
}

func TestWithSharesNoMemory(t *testing.T) {
	original := Segment{Segments: []Segment{secretKey("a", URL)}, Encodings: make([]Encoding, 0, 4)}
	first, second := original.With(JSON), original.With(XML)
	second.Segments[0].Encodings[0] = Safe
	if first.Encodings[0] != JSON || original.Segments[0].Encodings[0] != URL {
		t.Errorf("a copy changed %+v or %+v", first, original)
	}
}

func TestValidateAcceptsEveryForm(t *testing.T) {
	segments := []Segment{Literal("x"), Literal("\xff"), Group(nil, Base64), Group([]Segment{Literal("x"), secretKey("a")}, YAMLBlock(4))}
	if err := Validate(segments); err != nil {
		t.Error(err)
	}
}

func TestValidateRejectsMalformedAndCostlySegments(t *testing.T) {
	deep := secretKey("a")
	for range maxDepth {
		deep = Segment{Segments: []Segment{deep}}
	}
	for want, segment := range map[string]Segment{
		"only one of":        {Text: "x", Secret: "db", Key: "a"},
		"takes no encodings": {Text: "x", Encodings: []Encoding{URL}},
		"valid Secret name":  {Secret: "other/db", Key: "a"},
		"valid Secret key":   {Secret: "db"},
		`"rot13"`:            secretKey("a", "rot13"),
		`"yaml-block-0"`:     secretKey("a", YAMLBlock(0)),
		`"4"`:                secretKey("a", "4"),
		"nest":               deep,
		"bcrypt hashes":      secretKey("a", slices.Repeat([]Encoding{Bcrypt}, maxBcrypts+1)...),
		"encodings in one":   secretKey("a", slices.Repeat([]Encoding{URL}, maxEncodings+1)...),
	} {
		if err := Validate([]Segment{segment}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %s", err, want)
		}
	}
}
