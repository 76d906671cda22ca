package bind_test

import (
	"testing"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/input/bind"
	"github.com/lanyard-dev/lanyard/internal/testing/sample"
)

func settings(t *testing.T, text string) *config.Node {
	t.Helper()
	return input(t, text).Installation.Config.Reveal()
}

func TestAFormIsShownNoInlineValue(t *testing.T) {
	declaration := declare(t, "pw: {type: secret}, login: {type: basicAuth}, size: {type: integer, renamedFrom: [old]}")
	for given, want := range map[string]struct {
		shown    string
		problems int
	}{
		"pw: {value: canary}":                               {"{pw: {stored: true}}", 0},
		"login: {username: app, value: {password: canary}}": {"{login: {username: app, stored: true}}", 0},
		"pw: {generate: {length: 20}}":                      {"{pw: {generate: {length: 20}}}", 0},
		"pw: canary":                                        {"{pw: {stored: true}}", 0},
		"pw: {secretRef: canary}":                           {"{}", 1},
		"unknown: canary":                                   {"{}", 1},
		"old: 3":                                            {"{size: 3}", 0},
		"size: many":                                        {"{size: many}", 0},
		"size: 9007199254740993":                            {"{size: '9007199254740993'}", 0},
	} {
		t.Run(given, func(t *testing.T) {
			editable, problems := declaration.Open(settings(t, given), nil)
			sample.Equal(t, editable.Settings, want.shown)
			if len(problems) != want.problems {
				t.Errorf("got the problems %v, want %d", problems, want.problems)
			}
		})
	}
}

func TestAnEditKeepsReplacesOrRemovesAnInlineValue(t *testing.T) {
	declaration := declare(t, "pw: {type: secret, renamedFrom: [old]}")
	inDraft := map[string]bind.Held{"config.pw": bind.Entered(`"draft"`)}
	deployed := map[string]bind.Held{"config.pw": bind.Entered(`"deployed"`)}
	for name, c := range map[string]struct {
		settings        string
		draft, deployed map[string]bind.Held
		want, problem   string
	}{
		"left out":                  {draft: inDraft, want: `"draft"`},
		"left out, only deployed":   {deployed: deployed},
		"stored":                    {settings: "pw: {stored: true}", draft: inDraft, deployed: deployed, want: `"draft"`},
		"stored, only deployed":     {settings: "pw: {stored: true}", deployed: deployed, want: `"deployed"`},
		"under a former name":       {draft: map[string]bind.Held{"config.old": bind.Entered(`"old"`)}, want: `"old"`},
		"a new value":               {settings: "pw: {value: new}", draft: inDraft, want: `"new"`},
		"null":                      {settings: "pw: null", draft: inDraft},
		"stored, with none":         {settings: "pw: {stored: true}", problem: "has no stored value to keep"},
		"stored beside a source":    {settings: "pw: {stored: true, generate: {}}", draft: inDraft, problem: "has another source beside it"},
		"the console's own machine": {settings: "pw: {fromEnv: HOME}", problem: "fromEnv and fromFile are refused here"},
	} {
		t.Run(name, func(t *testing.T) {
			edit := declaration.Edit(settings(t, c.settings), c.draft, c.deployed)
			if got := edit.Held["config.pw"].Body.Reveal(); got != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
			problems := append(edit.Faults, edit.Refused...)
			if c.problem == "" {
				sample.Must(t, problems.Err())
			} else {
				sample.Fails(t, problems.Err(), c.problem)
			}
		})
	}
}

func TestAnUnfinishedConfigStillHasItsDefaultsAndConditions(t *testing.T) {
	evaluation := declare(t, `missing: {type: string, required: true}, size: {type: integer, default: 2},
		g: {when: config.size > 2, fields: {a: {type: string}}},
		l: {type: array, key: id, items: {fields: {id: {type: string}, title: {type: string, default: '${{ item.id }}'}}}}`,
	).Evaluate(input(t, "l: [{title: unnamed}, {id: one}]"))
	sample.Equal(t, evaluation.Inactive, "[config.g, config.g.a]")
	sample.Equal(t, evaluation.Defaults, "{config.size: 2, 'config.l[one].title': one}")
	sample.Fails(t, evaluation.Problems.Err(), "config.missing: is required", "config.l[0].id: the key is missing")
}
