package bind_test

import (
	"fmt"
	"strings"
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
			edit := declaration.Edit(settings(t, c.settings), bind.Earlier{
				Present:  declaration.Resume(nil, c.draft, bind.Editable{}).Editable,
				Deployed: declaration.Resume(nil, c.deployed, bind.Editable{}).Editable,
			})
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

func TestAnEditGivesEachCredentialAnIdentityOfItsOwn(t *testing.T) {
	declaration := declare(t, "pw: {type: secret}, m: {type: map, items: {type: secret}}")
	deployed, _ := declaration.Open(settings(t, "pw: top, m: {a: first, b: second}"), nil)
	earlier := bind.Earlier{Present: deployed, Deployed: deployed, WasTaken: func(identity string) bool { return identity == "m[old]" }}
	for given, want := range map[string]string{
		"a: {stored: true}":                                    `{'config.m[a]': '{"value":"first"}'}`,
		"b: {stored: true, keptAs: 'm[a]'}":                    `{'config.m[b]': '{"keptAs":"m[a]","value":"first"}'}`,
		"a: {value: new, keptAs: ''}":                          `{'config.m[a]': '{"keptAs":"m[a]~2","value":"new"}'}`,
		"old: new":                                             `{'config.m[old]': '{"keptAs":"m[old]~2","value":"new"}'}`,
		"c: {stored: true, keptAs: pw}":                        `{}`,
		"a: {stored: true}, c: {stored: true, keptAs: 'm[a]'}": `{'config.m[c]': '{"keptAs":"m[a]","value":"first"}'}`,
	} {
		t.Run(given, func(t *testing.T) {
			sample.Equal(t, declaration.Edit(settings(t, "pw: null, m: {"+given+"}"), earlier).Sources(), want)
		})
	}
}

func TestTwoCredentialsCannotBeKeptAsOne(t *testing.T) {
	_, err := declare(t, "m: {type: map, items: {type: secret}}").Bind(input(t, "m: {a: {generate: {}}, b: {generate: {}, keptAs: 'm[a]'}}"))
	sample.Fails(t, err, "config.m[b]: would share its value with config.m[a]")
}

func TestASnapshotKeepsWhatIsSwitchedOffButNoValue(t *testing.T) {
	declaration := declare(t, "g: {when: 'false', fields: {text: {type: string}, a: {type: secret}, b: {type: secret}, c: {type: secret}}}")
	in := input(t, "g: {text: kept, a: canary, b: {stored: true}, c: {generate: {}}}")
	in.Sources = map[string]string{"config.g.b": `{"value": "canary"}`}
	bound, err := declaration.Bind(in)
	sample.Must(t, err)
	sample.Equal(t, bound.Snapshot.Settings, "{g: {text: kept}}")
	sources := fmt.Sprint(bound.Snapshot.Sources)
	if strings.Contains(sources, "canary") || strings.Count(sources, `"stored"`) != 2 || !strings.Contains(sources, "generate") {
		t.Errorf("the sources are %s", sources)
	}
}

// Whatever a form sends, no stored value comes back in what it is shown, and none goes to two credentials.
func FuzzEdit(f *testing.F) {
	f.Add(`{"m": {"b": {"stored": true, "keptAs": "m[a]"}, "a": {"value": "new", "keptAs": ""}}, "pw": null}`)
	f.Add(`{"login": {"stored": true, "username": "u", "value": {"password": null}}, "l": [{"id": "j", "s": {"stored": true, "keptAs": "l[i].s"}}]}`)
	f.Fuzz(func(t *testing.T, sent string) {
		node, err := config.ParseNode("config", sent)
		if err != nil || strings.Contains(sent, "canary") {
			return
		}
		declaration := declare(t, `pw: {type: secret, renamedFrom: [old]}, login: {type: basicAuth}, m: {type: map, items: {type: secret}},
			l: {type: array, key: id, items: {fields: {id: {type: string}, s: {type: secret}}}}`)
		deployed, _ := declaration.Open(settings(t, "pw: canary1, login: {username: a, password: canary2}, m: {a: canary3}, l: [{id: i, s: canary4}]"), nil)
		edit := declaration.Edit(node, bind.Earlier{Present: deployed, Deployed: deployed})
		if shown := fmt.Sprint(edit.Settings, edit.Faults, edit.Refused); strings.Contains(shown, "canary") {
			t.Errorf("a value is shown: %s", shown)
		}
		for _, value := range []string{"canary1", "canary2", "canary3", "canary4"} {
			if sources := fmt.Sprint(edit.Sources()); strings.Count(sources, value) > 1 {
				t.Errorf("two credentials have one value: %s", sources)
			}
		}
	})
}
