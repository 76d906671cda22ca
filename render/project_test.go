package render_test

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"

	gocmp "github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"sigs.k8s.io/yaml"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/testing/podview"
	"github.com/lanyard-dev/lanyard/render"
)

// A project is an Application and an Installation in memory, given by just the parts that a test is about.
type project struct {
	// fields is the Application's config. It starts on line 6 of app.yaml.
	fields string
	// The one component is a chart with this template and these values, or else these manifests.
	template, values, manifests string
	// components replaces that component.
	components string
	// connections is that key of the Application, in flow style.
	connections string
	files       map[string]string

	// settings is the Installation's config. It starts on line 6 of install.yaml.
	settings string
	// extra has the Installation's other keys.
	extra string
	// outside has the operator's environment variables and files.
	outside map[string]string
	sources map[string]string
	options render.Options
}

const chartMetadata = "{apiVersion: v2, name: chart, version: 1.0.0}"

func indented(text string, spaces int) string {
	margin := strings.Repeat(" ", spaces)
	return margin + strings.ReplaceAll(strings.TrimPrefix(text, "\n"), "\n", "\n"+margin) + "\n"
}

func (p project) applicationText() string {
	component := "- {name: app, manifests: {path: app}}"
	if p.template != "" {
		component = "- name: app\n  helm:\n    chart: chart\n    values:\n" + indented(p.values, 6)
	}
	return "apiVersion: lanyard.dev/v1\nkind: Application\nname: demo\nversion: 1.10\nconfig:\n" + indented(p.fields, 2) +
		"components:\n" + indented(cmp.Or(p.components, component), 2) + "connections: " + cmp.Or(p.connections, "{}") + "\n"
}

func (p project) installationText() string {
	return "apiVersion: lanyard.dev/v1\nkind: Installation\nname: demo\nnamespace: apps\nconfig:\n" + indented(p.settings, 2) + indented(p.extra, 0)
}

func (p project) input() (render.Input, error) {
	files := fstest.MapFS{
		"app/all.yaml":             {Data: []byte(p.manifests)},
		"chart/Chart.yaml":         {Data: []byte(chartMetadata)},
		"chart/templates/all.yaml": {Data: []byte(p.template)},
	}
	for name, content := range p.files {
		files[name] = &fstest.MapFile{Data: []byte(content)}
	}
	in := render.Input{Files: files, Sources: p.sources, LookupEnv: p.lookupEnv, ReadFile: p.readFile}
	var err error
	if in.Application, err = config.ParseApplication("app.yaml", []byte(p.applicationText())); err == nil {
		in.Installation, err = config.ParseInstallation("install.yaml", []byte(p.installationText()))
	}
	return in, err
}

func (p project) lookupEnv(name string) (string, bool) {
	value, ok := p.outside[name]
	return value, ok
}

func (p project) readFile(name string) ([]byte, error) {
	if content, ok := p.outside[name]; ok {
		return []byte(content), nil
	}
	return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
}

func (p project) try(t *testing.T) (*render.Result, error) {
	in, err := p.input()
	if err != nil {
		return nil, err
	}
	renderer, err := render.New(in)
	if err != nil {
		return nil, err
	}
	return renderer.Render(t.Context(), p.options)
}

func (p project) render(t *testing.T) rendering {
	t.Helper()
	result, err := p.try(t)
	noError(t, err)
	objects, err := result.Objects()
	noError(t, err)
	return rendering{result, t, objects}
}

// canary is in every credential that must stay out of messages.
const canary = "hunter2"

// refused wants an error that has each of the texts.
func (p project) refused(t *testing.T, want ...string) {
	t.Helper()
	_, err := p.try(t)
	if err == nil {
		t.Fatalf("it rendered, want an error with %q", want)
	}
	mentions(t, err.Error(), want...)
	if strings.Contains(err.Error(), canary) {
		t.Errorf("the error shows a credential:\n%v", err)
	}
}

// A rendering is a Result with ways to look into it.
type rendering struct {
	*render.Result
	t       *testing.T
	objects []render.Object
}

func (r rendering) text() string {
	var text strings.Builder
	noError(r.t, r.WriteYAML(&text))
	return text.String()
}

// names returns each object's Kind/name, in order.
func (r rendering) names() []string {
	var names []string
	for _, o := range r.objects {
		names = append(names, o.GetKind()+"/"+o.GetName())
	}
	return names
}

// at returns the value that keys and indexes lead to in an object, or nil.
func (r rendering) at(object string, path ...any) any {
	r.t.Helper()
	for i, name := range r.names() {
		if name == object {
			return descend(r.objects[i].Object, path)
		}
	}
	r.t.Fatalf("there is no %s among %v", object, r.names())
	return nil
}

func descend(value any, path []any) any {
	for _, step := range path {
		fields, _ := value.(map[string]any)
		items, _ := value.([]any)
		if value = fields[fmt.Sprint(step)]; items != nil {
			value = items[step.(int)]
		}
	}
	return value
}

// has compares a part of an object with YAML.
func (r rendering) has(want, object string, path ...any) {
	r.t.Helper()
	text, err := yaml.Marshal(r.at(object, path...))
	noError(r.t, err)
	var wanted, got any
	noError(r.t, yaml.Unmarshal([]byte(want), &wanted))
	noError(r.t, yaml.Unmarshal(text, &got))
	if diff := gocmp.Diff(wanted, got); diff != "" {
		r.t.Errorf("%s %v (-want +got):\n%s", object, path, diff)
	}
}

func (r rendering) secretData(name string) map[string]string {
	data := map[string]string{}
	encoded, _ := r.at("Secret/"+name, "data").(map[string]any)
	for key, value := range encoded {
		decoded, err := base64.StdEncoding.DecodeString(value.(string))
		noError(r.t, err)
		data[key] = string(decoded)
	}
	return data
}

func (r rendering) credential(field string) render.Credential {
	r.t.Helper()
	for _, c := range r.Credentials {
		if c.Field == field {
			return c
		}
	}
	r.t.Fatalf("%s is not among the credentials", field)
	return render.Credential{}
}

// secrets are the data of Secrets, by name.
type secrets map[string]map[string]string

// applied returns the namespace after the output has joined the existing Secrets, and sync has run.
func (r rendering) applied(existing secrets) *podview.Cluster {
	r.t.Helper()
	cluster := podview.New()
	for name, data := range existing {
		cluster.Secrets[name] = data
	}
	for _, o := range r.objects {
		noError(r.t, cluster.Add(o.Object))
	}
	noError(r.t, cluster.Derive())
	return cluster
}

func (r rendering) containers(existing secrets) map[string]podview.Container {
	r.t.Helper()
	containers, err := r.applied(existing).Containers()
	noError(r.t, err)
	return containers
}

// podWith returns a Pod whose container, Pod/app/main, has these further lines.
func podWith(lines string) string {
	return "\n---\napiVersion: v1\nkind: Pod\nmetadata: {name: app}\nspec:\n  containers:\n    - name: main\n      image: app\n" + indented(lines, 6)
}

// thing returns a custom resource, Thing/app, with this spec.
func thing(spec string) string {
	return "\n---\napiVersion: example.com/v1\nkind: Thing\nmetadata: {name: app}\nspec:\n" + indented(spec, 2)
}

func noError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func same[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := gocmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func mentions(t *testing.T, text string, want ...string) {
	t.Helper()
	for _, part := range want {
		if !strings.Contains(text, part) {
			t.Errorf("want %q in:\n%s", part, text)
		}
	}
}
