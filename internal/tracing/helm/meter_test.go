package helm

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"

	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/engine"

	"github.com/lanyard-dev/lanyard/internal/base/limit"
)

// doubled repeats an assignment to $x forty times, which makes terabytes of anything that it doubles.
func doubled(start, next string) string {
	return `{{ $x := ` + start + ` }}{{ range until 40 }}{{ $x = ` + next + ` }}{{ end }}`
}

func TestWorkThatRunsAwayIsRefusedAndEnds(t *testing.T) {
	t.Setenv(limit.StepsVariable, "300000")
	t.Setenv(limit.MebibytesVariable, "16")
	const (
		steps  = "more than 300000 steps"
		memory = "more than 16 MiB of memory"
		depth  = "nest deeper than 1000 levels"
		cycle  = "a value holds itself"

		holdsItself = `{{ $d := .Values.keys }}{{ $_ := set $d "d" $d }}`
		megabyte    = `{{ $m := repeat 1000000 "x" }}`
		fork        = `{{ define "f" }}{{ if . }}{{ include "f" (sub . 1) }}{{ include "f" (sub . 1) }}{{ end }}{{ end }}`
	)
	sharedList := doubled(`list 1`, `list $x $x`)
	for name, c := range map[string]struct{ template, want string }{
		"a loop":                  {`{{ range 1000000000000 }}{{ end }}`, steps},
		"loops within loops":      {`{{ range 1000 }}{{ range 1000 }}{{ range 1000 }}{{ end }}{{ end }}{{ end }}`, steps},
		"a loop in a tpl":         {`{{ tpl "{{ range 1000000000000 }}{{ end }}" . }}`, steps},
		"a recursion that forks":  {fork + `{{ include "f" 60 }}`, steps},
		"keys in a loop":          {`{{ range 1000 }}{{ $_ := genPrivateKey "ed25519" }}{{ end }}`, steps},
		"uniq of a long list":     {`{{ until 100000 | uniq }}`, steps},
		"an include of itself":    {`{{ define "f" }}{{ include "f" . }}{{ end }}{{ include "f" . }}`, depth},
		"a template of itself":    {`{{ define "f" }}{{ template "f" . }}{{ end }}{{ template "f" . }}`, depth},
		"a tpl of itself":         {`{{ $text := "{{ tpl .text . }}" }}{{ tpl $text (dict "text" $text) }}`, depth},
		"text in a loop":          {`{{ range 100000 }}` + strings.Repeat("x", 1000) + `{{ end }}`, memory},
		"a value in a loop":       {megabyte + `{{ range 100 }}{{ $m }}{{ end }}`, memory},
		"an include in a loop":    {megabyte + `{{ define "f" }}{{ . }}{{ end }}{{ range 100 }}{{ include "f" $m }}{{ end }}`, memory},
		"text that doubles":       {doubled(`"x"`, `print $x $x`), memory},
		"a format that doubles":   {doubled(`"x"`, `printf "%[1]s%[1]s" $x`), memory},
		"a list that doubles":     {doubled(`list 1`, `concat $x $x`), memory},
		"quotes that double":      {doubled(`"x"`, `quote $x`), memory},
		"JSON that doubles":       {doubled(`"x"`, `toJson $x`), memory},
		"a shared list, printed":  {sharedList + `{{ $x }}`, memory},
		"a shared list, encoded":  {sharedList + `{{ toYaml $x }}`, memory},
		"a shared list, copied":   {sharedList + `{{ $_ := deepCopy $x }}`, memory},
		"a cycle, printed":        {holdsItself + `{{ $d }}`, cycle},
		"a cycle in the values":   {holdsItself + `{{ .Values.keys }}`, cycle},
		"a cycle, quoted":         {holdsItself + `{{ .Values.keys | quote }}`, cycle},
		"a cycle, truncated":      {holdsItself + `{{ printf "%v" .Values.keys | trunc 63 }}`, cycle},
		"a cycle, encoded":        {holdsItself + `{{ toYaml $d }}`, cycle},
		"a cycle, copied":         {holdsItself + `{{ $_ := deepCopy $d }}`, cycle},
		"a cycle, merged":         {holdsItself + `{{ $_ := merge $d $d }}`, cycle},
		"one replace":             {megabyte + `{{ replace "x" $m $m }}`, "replace would write more than 32 MiB"},
		"one regular expression":  {megabyte + `{{ regexReplaceAll "x" $m $m }}`, "regexReplaceAll would write more than 32 MiB"},
		"one join":                {megabyte + `{{ join $m (until 1000) }}`, "join would write more than 32 MiB"},
		"one indent":              {`{{ indent 2000000000 "x" }}`, "indent would write more than 32 MiB"},
		"one random text":         {`{{ randAlpha 2000000000 }}`, "randAlpha would write more than 32 MiB"},
		"one seq":                 {`{{ seq 2000000000 }}`, "seq would count past 1000000"},
		"a count that goes round": {`{{ untilStep 0 9223372036854775807 4611686018427387904 }}`, "untilStep would count past"},
		"an alias of itself":      {`{{ fromYaml "a: &a [*a]" }}`, "aliases"},
	} {
		t.Run(name, func(t *testing.T) {
			c.template = "\n" + c.template
			// The bubble fails the test if a goroutine that the render started is still there at its end.
			synctest.Test(t, func(t *testing.T) {
				_, err := chartOf(t, c.template).Render(t.Context(), release())
				if !errors.Is(err, limit.ErrExceeded) || !strings.Contains(err.Error(), c.want) {
					t.Errorf("got %.300v, want %q", err, c.want)
				}
			})
		})
	}
}

func TestARefusalNamesTheTemplate(t *testing.T) {
	const template = "a: b\n\n{{ define \"f\" }}{{ until 2000000 }}{{ end }}\n{{ include \"f\" . }}"
	_, err := chartOf(t, template).Render(t.Context(), release())
	if want := "the template that starts at c/templates/a.yaml:3"; err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %q", err, want)
	}
}

func TestEachRenderHasABudgetOfItsOwn(t *testing.T) {
	t.Setenv(limit.StepsVariable, "1000")
	c := chartOf(t, `a: {{ range int .Values.repeat }}{{ end }}b`)
	for _, turns := range []int{900, 900, 1100, 900} {
		r := release()
		r.Values = map[string]any{"repeat": turns}
		if _, err := c.Render(t.Context(), r); (err != nil) != (turns > 1000) {
			t.Errorf("%d turns: got %v", turns, err)
		}
	}
}

func TestTemplatesThatHaveEndedDoNotCountTowardsTheDepth(t *testing.T) {
	const template = `{{ define "f" }}{{ if . }}{{ include "f" (sub . 1) }}{{ end }}{{ end }}{{ range 5 }}{{ include "f" 900 }}{{ end }}`
	if _, err := chartOf(t, template).Render(t.Context(), release()); err != nil {
		t.Error(err)
	}
}

func TestARenderStopsWhenItsContextEnds(t *testing.T) {
	t.Setenv(limit.StepsVariable, "1e15")
	ctx, cancel := context.WithCancel(t.Context())
	r := release()
	r.Inspect = func(map[string]any) { go cancel() }
	const template = `{{ define "f" }}{{ if . }}{{ template "f" (sub . 1) }}{{ template "f" (sub . 1) }}{{ end }}{{ end }}{{ template "f" 60 }}`
	if _, err := chartOf(t, template).Render(ctx, r); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

// The first few of these panic within a function.
func TestAFaultyTemplateGetsHelmsOwnError(t *testing.T) {
	for _, template := range []string{
		`{{ div 1 0 }}`,
		`{{ repeat -1 "x" }}`,
		`{{ first 1 }}`,
		`{{ deepCopy nil }}`,
		`{{ regexSplit "(" "a" -1 }}`,
		`{{ mustRegexReplaceAll "(" "a" "b" }}`,
		`{{ range .Values.list }}{{ upper . }} {{ .a.b }}{{ end }}`,
		`{{ toYaml .Values.missing.a | nindent 2 }}`,
		`{{ .Values.range | upper }}`,
		`{{ .Values.missing | indent 2 }}`,
		`{{ repeat 1 }}`,
		"a: {{ quote 1 }}\n\n{{ range 2 }}{{ upper \"é\" }} {{ keys .a.b }}{{ end }}",
		`{{ range 2 }}{{ required "give a" nil }}{{ end }}`,
		`{{ define "f" }}{{ printf "%s" . | fail }}{{ end }}{{ include "f" "no" }}`,
		`{{ tpl "{{ fail \"no\" }}" . }}`,
		`{{ quote 1 }} {{ unknown }}`,
		`{{ range 1 }}`,
		`{{ end }}`,
	} {
		c := chartOf(t, template)
		values, err := chartutil.ToRenderValues(c.chart, nil, chartutil.ReleaseOptions{}, nil)
		if err != nil {
			t.Fatal(err)
		}
		_, want := engine.Render(c.chart, values)
		_, got := c.Render(t.Context(), release())
		// Go quotes the arguments of a function that fails, but not those of a method of the meter.
		quotedCall := regexp.MustCompile(`<(\w+) .*>: error calling`)
		withoutArguments := func(err error) string { return quotedCall.ReplaceAllString(fmt.Sprint(err), "<$1>: error calling") }
		if want == nil || !errors.Is(got, ErrTemplate) || withoutArguments(got) != withoutArguments(want) {
			t.Errorf("%s:\n got %v\nwant %v", template, got, want)
		}
	}
}

func TestADeepCopySharesNothingThatATemplateCanChange(t *testing.T) {
	const template = `{{ $copy := deepCopy $ }}{{ $_ := set $copy.Values.keys "a" 2 }}{{ $_ := set $copy.Release "Name" "other" }}` +
		`a: {{ .Values.keys.a }} {{ $copy.Values.keys.a }} {{ .Release.Name }} {{ $copy.Chart.Name }} {{ len ($copy.Files.Glob "*") }}`
	documents, err := chartOf(t, template).Render(t.Context(), release())
	if want := "a: 1 2 r c 0\n"; err != nil || documents[0].Text != want {
		t.Errorf("got %v, %v, want %q", documents, err, want)
	}
}
