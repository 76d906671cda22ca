package editor

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/airgap/bundle"
	"github.com/lanyard-dev/lanyard/internal/cluster/release"
	"github.com/lanyard-dev/lanyard/render"
)

// The tests of this package need no server. What the editor does in a cluster is tested through the console.

const application = `apiVersion: lanyard.dev/v1
kind: Application
name: shop
version: %s
config:
  domain: {type: string, required: true}
  replicas: {type: integer, default: 2, minimum: 1}
  mail: {type: boolean, default: false}
  mailHost: {type: string, when: config.mail}
  password: {type: secret}
  login: {type: basicAuth}
  registry: {type: registry}
  pin: {type: secret, sources: [value]}
components:
  - {name: web, manifests: {path: web}}
`

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newInput(t *testing.T, version, settings string) render.Input {
	t.Helper()
	app, err := config.ParseApplication("app.yaml", fmt.Appendf(nil, application, version))
	must(t, err)
	const header = "apiVersion: lanyard.dev/v1\nkind: Installation\nname: shop\nnamespace: prod\napplication: ./vendor\nconfig: "
	installation, err := config.ParseInstallation("install.yaml", []byte(header+settings))
	must(t, err)
	return render.Input{Application: app, Installation: installation, Files: fstest.MapFS{"web/web.yaml": {}}}
}

// draftOver returns the Draft that an Editor reads from a file with those settings, a history and a stored draft.
func draftOver(t *testing.T, settings string, head release.Head, stored *storedDraft) *Draft {
	t.Helper()
	file := newInput(t, "1.0.0", settings)
	b := &base{template: file}
	must(t, b.compile(render.Cluster{KubeVersion: "1.34.0"}))
	b.editable, b.notices = b.open(file)
	return (&Editor{file: &file}).newDraft(b, head, stored, "7")
}

func jsonOf(t *testing.T, value any) string {
	t.Helper()
	text, err := json.Marshal(value)
	must(t, err)
	return string(text)
}

// oneRevision is a history whose every revision rendered the same input.
type oneRevision struct {
	Releases
	in       render.Input
	complete bool
}

func (h oneRevision) Restore(context.Context, int) (render.Input, bool, error) {
	return h.in, h.complete, nil
}

func TestTheApplicationAndTheConfigComeFromTheNewestSource(t *testing.T) {
	file := newInput(t, "file", "{domain: file}")
	history := oneRevision{in: newInput(t, "history", "{domain: history}"), complete: true}
	withFunctions := oneRevision{in: history.in}
	uploadAt := func(version string, revision int) *upload {
		return &upload{source: bundle.Source{Input: newInput(t, version, "{}")}, baseRevision: revision}
	}
	for _, test := range []struct {
		name                string
		editor              *Editor
		uninstalled         bool
		application, config string
	}{
		{"nothing is installed", &Editor{file: &file}, true, "file", "file"},
		{"there is no file", &Editor{releases: history}, false, "history", "history"},
		{"the file is current", &Editor{releases: history, file: &file, fileRevision: 3}, false, "file", "history"},
		{"someone else has applied", &Editor{releases: history, file: &file, fileRevision: 2}, false, "history", "history"},
		{"only the file has the Go functions", &Editor{releases: withFunctions, file: &file}, false, "file", "history"},
		{"a bundle was deployed", &Editor{releases: history, deployed: uploadAt("old", 3)}, false, "old", "history"},
		{"another is offered", &Editor{releases: history, deployed: uploadAt("old", 3), offered: uploadAt("new", 3)}, false, "new", "history"},
		{"a revision came after the offer", &Editor{releases: history, offered: uploadAt("new", 2)}, false, "history", "history"},
	} {
		t.Run(test.name, func(t *testing.T) {
			b, configured, err := test.editor.chooseInputs(t.Context(), release.Head{Latest: 3, Installed: !test.uninstalled})
			must(t, err)
			if got := b.template.Application.Version; got != test.application {
				t.Errorf("the Application is %s, want %s", got, test.application)
			}
			if got := configured.Installation.Config.Reveal().Get("domain").Text(); got != test.config {
				t.Errorf("the config is %s, want %s", got, test.config)
			}
			if b.isOffered != (test.application == "new") {
				t.Errorf("isOffered is %t", b.isOffered)
			}
		})
	}

	_, _, err := (&Editor{releases: withFunctions}).chooseInputs(t.Context(), release.Head{Latest: 3, Installed: true})
	if !strings.Contains(fmt.Sprint(err), "revision 3 has components that are Go functions") {
		t.Errorf("Go functions and no file: got %v", err)
	}
}

func TestASavedDraftCountsUntilSomeoneElseDeploys(t *testing.T) {
	for _, test := range []struct {
		name                       string
		through, latest, succeeded int
		want                       string
	}{
		{"nothing has happened", 2, 2, 2, "saved"},
		{"its own deploy failed", 3, 3, 2, "saved"},
		{"its own deploy succeeded", 3, 3, 3, "deployed"},
		{"another deploy failed", 2, 3, 2, "deployed"},
		{"another deploy succeeded", 2, 3, 3, "deployed"},
		{"the history was deleted", 2, 0, 0, "deployed"},
	} {
		stored := &storedDraft{After: 2, Through: test.through, Saved: time.Now(), Settings: `{"domain": "saved"}`}
		d := draftOver(t, "{domain: deployed}", release.Head{Latest: test.latest, Succeeded: test.succeeded}, stored)
		wasSetAside := strings.Contains(d.Notices.Error(), "was set aside")
		if d.Config()["domain"] != test.want || wasSetAside != (test.want == "deployed") || d.Saved.IsZero() != wasSetAside {
			t.Errorf("%s: got %v, saved at %v, with the notices %q", test.name, d.Config(), d.Saved, d.Notices)
		}
	}
}

func TestAStoredDraftIsCheckedLikeAForm(t *testing.T) {
	stored := &storedDraft{
		Settings: `{"domain": "a", "password": {"fromEnv": "NAME"}, "pin": {"stored": true}, "other": 1}`,
		Values:   map[string]string{"config.pin": `"1234"`},
	}
	d := draftOver(t, "{}", release.Head{}, stored)
	if got, want := jsonOf(t, d.Config()), `{"domain":"a","pin":{"stored":true}}`; got != want || len(d.Notices) != 2 {
		t.Errorf("got %s with the notices %q; want %s and two", got, d.Notices, want)
	}
}

func TestOnlyAValueThatWasEnteredIsStoredInTheDraft(t *testing.T) {
	d := draftOver(t, "{password: from-the-file}", release.Head{}, nil)
	for settings, want := range map[string]struct{ shown, stored string }{
		`{}`:                             {`{"password":{"stored":true}}`, `{}`},
		`{"password": {"stored": true}}`: {`{"password":{"stored":true}}`, `{}`},
		`{"password": null}`:             {`{}`, `{}`},
		`{"password": "typed"}`:          {`{"password":{"stored":true}}`, `{"config.password":"\"typed\""}`},
	} {
		edit, err := d.edit([]byte(settings), nil)
		must(t, err)
		var saved storedDraft
		must(t, saved.fill(edit.Editable))
		if shown, stored := jsonOf(t, edit.Settings), jsonOf(t, saved.Values); shown != want.shown || stored != want.stored {
			t.Errorf("%s: shows %s and stores %s, want %v", settings, shown, stored, want)
		}
	}
}

func TestAFormShowsConditionsDefaultsAndEachProblemOnce(t *testing.T) {
	d := draftOver(t, "{}", release.Head{}, nil)
	for settings, want := range map[string]string{
		`{"domain": "a"}`: "inactive [config.mailHost], defaults map[config.mail:false config.replicas:2], problems []",
		`{"domain": "a", "mail": true, "replicas": 0}`:   "inactive [], defaults map[], problems [config.replicas]",
		`{"mail": true, "replicas": 1}`:                  "inactive [], defaults map[], problems [config.domain]",
		`{"domain": ["a"], "mail": true, "replicas": 1}`: "inactive [], defaults map[], problems [config.domain]",
	} {
		form, err := d.Evaluate([]byte(settings))
		must(t, err)
		var faulty []string
		for _, problem := range form.Problems {
			faulty = append(faulty, problem.Field)
		}
		if got := fmt.Sprintf("inactive %v, defaults %v, problems %v", form.Inactive, form.Defaults, faulty); got != want {
			t.Errorf("%s:\n got %s\nwant %s", settings, got, want)
		}
	}
	if _, err := d.Evaluate([]byte(`{"password": {"fromFile": "password.txt"}}`)); !strings.Contains(fmt.Sprint(err), "are refused here") {
		t.Errorf("fromFile: got %v", err)
	}
}

func TestTheFileRefersToEachInlineValueAndHoldsNone(t *testing.T) {
	d := draftOver(t, "{domain: a, password: hunter2, login: {username: ann, password: hunter3}}", release.Head{}, nil)
	text, err := d.File()
	must(t, err)
	if strings.Contains(string(text), "hunter") {
		t.Fatalf("it holds a value:\n%s", text)
	}
	const start = "does not hold it.\napiVersion: lanyard.dev/v1\nkind: Installation\nname: shop\nnamespace: prod\napplication: ./vendor\n"
	if !strings.Contains(string(text), start) {
		t.Errorf("it does not start as people write it:\n%s", text)
	}
	written, err := config.ParseInstallation("install.yaml", text)
	must(t, err)
	for _, field := range []string{"password", "login"} {
		got := written.Config.Reveal().Get(field).Get("secretRef").Get("name").Text()
		if want := d.base.evaluate(d.editable).Credential("config." + field).Secret; got != want {
			t.Errorf("%s refers to %q, want %q", field, got, want)
		}
	}
}

// Clusters hold drafts in this form. Where this test fails, change the code.
func TestADraftIsStoredAsItWasAndNeverPrinted(t *testing.T) {
	const stored = `{"after":1,"through":2,"overFile":true,"saved":"2026-01-02T03:04:05Z","settings":"{}","values":{"config.a":"hunter2"}}`
	var draft storedDraft
	must(t, json.Unmarshal([]byte(stored), &draft))
	packed, err := packDraft(&draft)
	must(t, err)
	unpacked, err := unpackDraft(packed)
	must(t, err)
	if got := jsonOf(t, unpacked); got != stored || !reflect.DeepEqual(unpacked, &draft) {
		t.Errorf("it comes back as %s", got)
	}
	if _, err := unpackDraft(packed[:len(packed)/2]); err == nil {
		t.Error("half a draft was unpacked")
	}
	if printed := fmt.Sprintf("%v %+v %#v", draft, &draft, draft); strings.Contains(printed, "hunter2") {
		t.Errorf("it prints as %s", printed)
	}
	if got := (store{installation: "shop"}).draftName(); got != "shop-draft-console-1914d53e" {
		t.Errorf("its Secret is named %s", got)
	}
}

func TestAFileIsOutdatedWhereDeployingItWouldUndoSomething(t *testing.T) {
	// Each input is a version, and then the other sections.
	parse := func(text string) render.Input {
		version, sections, _ := strings.Cut(text, " ")
		return newInput(t, version, "{}\n"+sections)
	}
	for _, test := range []struct {
		file      string
		revisions []string
		want      bool
	}{
		{"1.0.0", []string{"1.0.0"}, false},
		{"1.0.0", []string{"2.0.0"}, true},
		{"2.0.0", []string{"1.0.0", "2.0.0", "1.0.0"}, false},
		{"spring", []string{"spring", "summer"}, true},
		{"autumn", []string{"spring", "summer"}, false},
		{"1.0.0 images: {registry: b}", []string{"1.0.0 images: {registry: a}"}, false},
		{"1.0.0 images: {registry: a}", []string{"1.0.0 images: {registry: a}", "1.0.0 images: {registry: b}"}, true},
		{"2.0.0 verify: {key: old}", []string{"1.0.0 verify: {key: old}", "1.0.0 verify: {key: new}"}, true},
	} {
		var revisions []render.Input
		for _, revision := range test.revisions {
			revisions = append(revisions, parse(revision))
		}
		if got := isOutdated(parse(test.file), revisions); got != test.want {
			t.Errorf("%s after %q: got %t", test.file, test.revisions, got)
		}
	}
}
