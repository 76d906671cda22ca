package render_test

import (
	"strings"
	"testing"
	"testing/fstest"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/testing/sample"
	"github.com/lanyard-dev/lanyard/render"
)

const plainCheckJob = `{apiVersion: batch/v1, kind: Job, metadata: {name: try}, spec: {template: {spec: {containers: [{name: try, image: "example.com/try:1",
  env: [{name: PASSWORD, value: '${{ config.password }}'}]}]}}}}`

func withChecks(t *testing.T, checks, job, installation string) (*render.Renderer, []render.Check, error) {
	t.Helper()
	app, err := config.ParseApplication("app.yaml", []byte("apiVersion: lanyard.dev/v1\nkind: Application\nname: shop\nversion: 1.0.0\n"+
		"config: {password: {type: secret}}\ncomponents: [{name: web, manifests: {path: web.yaml}}]\nchecks: ["+checks+"]"))
	sample.Must(t, err)
	settings, err := config.ParseInstallation("install.yaml", []byte("apiVersion: lanyard.dev/v1\nkind: Installation\nname: shop\nnamespace: shop\n"+
		"config: {password: {secretRef: {name: db, key: pw}}}\n"+installation))
	sample.Must(t, err)
	files := fstest.MapFS{"web.yaml": {Data: []byte("{apiVersion: v1, kind: ConfigMap, metadata: {name: web}}")}, "job.yaml": {Data: []byte(job)}}
	renderer, err := render.New(render.Input{Application: app, Installation: settings, Files: files})
	if err != nil {
		return nil, nil, err
	}
	rendered, err := renderer.Checks(t.Context(), render.Cluster{})
	return renderer, rendered, err
}

func TestAFaultyCheckIsRefused(t *testing.T) {
	const withJob = "{name: a, job: job.yaml}"
	for _, c := range []struct{ checks, job, want string }{
		{checks: "{name: a}", want: "needs exactly one of require and job"},
		{checks: "{name: a, require: 'true'}, {name: a, require: 'true'}", want: "another check has this name"},
		{checks: "{name: a, require: size(cluster.node) > 1}", want: `did you mean "nodes"`},
		{checks: "{name: a, require: size(cluster.nodes)}", want: "not true or false"},
		{checks: `{name: a, require: 'config.password == "x"'}`, want: "a credential cannot be compared"},
		{checks: "{name: a, require: 'true', when: size(cluster.nodes) > 1}", want: "checks[a].when"},
		{checks: `{name: a, require: 'quantity("16GB") > 1.0'}`, want: `"16GB" is no quantity`},
		{checks: `{name: a, require: 'versionIn(cluster.version, "newer")'}`, want: `"newer" is no version range`},
		{checks: "{name: a, require: 'true', timeout: 1m}", want: "only a job has a timeout"},
		{checks: "{name: a, require: 'true', severity: fatal}", want: "severity"},
		{checks: "{name: a, job: job.yaml, timeout: soon}", job: plainCheckJob, want: "is not a duration"},
		{checks: "{name: a, job: absent.yaml}", want: "cannot be read"},
		{checks: withJob, want: "is empty"},
		{checks: withJob, job: "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}", want: "the file has 0 Jobs"},
		{checks: withJob, job: plainCheckJob + "\n---\n{apiVersion: v1, kind: Service, metadata: {name: a}}", want: "a check may change nothing"},
		{checks: withJob, job: strings.Replace(plainCheckJob, "{name: try}", "{name: try, namespace: other}", 1), want: "namespace other"},
	} {
		if _, _, err := withChecks(t, c.checks, c.job, ""); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", c.checks, err, c.want)
		}
	}
}

func TestAChecksJobIsRenderedLikeAnyOtherAndStaysOutOfTheOutput(t *testing.T) {
	const settings = `images: {registry: mirror.test/shop, pullSecret: mirror}
patches:
  - {target: {kind: Job}, patch: [{op: add, path: /spec/template/spec/priorityClassName, value: low}]}
  - {target: {kind: ConfigMap, name: web}, patch: [{op: add, path: /data, value: {a: b}}]}`
	renderer, checks, err := withChecks(t, "{name: a, job: job.yaml}", plainCheckJob, settings)
	sample.Must(t, err)
	var job, output strings.Builder
	sample.Must(t, checks[0].Job.WriteYAML(&job))
	for _, want := range []string{"key: pw", "image: mirror.test/shop/", "- name: mirror", "priorityClassName: low"} {
		if !strings.Contains(job.String(), want) {
			t.Errorf("%q is not in:\n%s", want, &job)
		}
	}

	result, err := renderer.Render(t.Context(), render.Options{})
	sample.Must(t, err)
	sample.Must(t, result.WriteYAML(&output))
	if strings.Contains(output.String(), "Job") {
		t.Errorf("the output has the check:\n%s", &output)
	}

	renderer, _, err = withChecks(t, "{name: a, job: job.yaml}", plainCheckJob, strings.Replace(settings, "{kind: Job}", "{kind: Job, name: typo}", 1))
	sample.Must(t, err)
	if _, err := renderer.Render(t.Context(), render.Options{}); err == nil || !strings.Contains(err.Error(), "matches no object") {
		t.Errorf("a patch that matches nothing at all gives %v", err)
	}
}
