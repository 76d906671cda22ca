package problem

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestAProblemSaysWhereWhatAndWhatToDo(t *testing.T) {
	at := Position{File: "install.yaml", Line: 12, Column: 25}
	for want, problem := range map[string]Problem{
		"install.yaml:12:25: config.a: is wrong\n  correct it": {Position: at, Field: "config.a", Message: "is wrong", Remedy: "correct it"},
		"install.yaml: cannot be read":                         {Position: Position{File: "install.yaml"}, Message: "cannot be read"},
		"config.a: is wrong":                                   {Field: "config.a", Message: "is wrong"},
		"one\n  two\n  three":                                  {Message: "one\ntwo", Remedy: "three"},
	} {
		if got := problem.String(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAListIsReportedOnceEachInTheOrderOfTheFiles(t *testing.T) {
	var list List
	if err := list.Err(); err != nil {
		t.Fatalf("an empty list gives %v", err)
	}
	list.Add(Position{File: "b", Line: 1, Column: 1}, "", "last", "")
	list.Add(Position{File: "a", Line: 10, Column: 1}, "", "third", "")
	list.Add(Position{File: "a", Line: 9, Column: 7}, "", "second", "")
	list.Add(Position{File: "a", Line: 9, Column: 2}, "", "first", "")
	list.Add(Position{File: "a", Line: 9, Column: 2}, "", "first", "")
	if got, want := list.Err().Error(), "a:9:2: first\na:9:7: second\na:10:1: third\nb:1:1: last"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAListStopsGrowing(t *testing.T) {
	var list List
	for line := range maxListed + 10 {
		list.Add(Position{Line: line}, "", "wrong", "")
	}
	if len(list) != maxListed {
		t.Errorf("it has %d problems", len(list))
	}
}

func TestOnlyAnErrorWithoutAPlaceIsGivenOne(t *testing.T) {
	placed := New(Position{File: "inner"}, "x", "is wrong", "")
	for name, test := range map[string]struct {
		err  error
		want string
	}{
		"no error":          {nil, ""},
		"a plain error":     {errors.New("failed"), "outer: field: failed"},
		"a problem":         {placed, "inner: x: is wrong"},
		"a wrapped problem": {fmt.Errorf("loading: %w", placed), "inner: x: is wrong"},
	} {
		var list List
		list.AddError(Position{File: "outer"}, "field", test.err)
		if got := list.Error(); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestALongLineLosesItsMiddleAndStaysValidText(t *testing.T) {
	got := Shorten("short\nstart" + strings.Repeat("é", 2000) + "end")
	keepsEnds := strings.HasPrefix(got, "short\nstarté") && strings.HasSuffix(got, "éend")
	if !keepsEnds || !strings.Contains(got, " … ") || len(got) > 820 || !utf8.ValidString(got) {
		t.Errorf("got %q", got)
	}
}

func TestASuggestionIsMadeOnlyForANearMiss(t *testing.T) {
	known := []string{"password", "port", "username"}
	for _, test := range []struct {
		word  string
		known []string
		want  string
	}{
		{"pasword", known, `did you mean "password"?`},
		{"PASSWORD", known, `did you mean "password"?`},
		{"usernmae", known, `did you mean "username"?`},
		{"pot", known, `did you mean "port"?`},
		{"pw", known, "use one of: password, port, username"},
		{"hostname", []string{"password"}, "use one of: password"},
		{"anything", nil, "remove it"},
	} {
		if got := Suggest(test.word, test.known); got != test.want {
			t.Errorf("%s: got %q, want %q", test.word, got, test.want)
		}
	}
}
