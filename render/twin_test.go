package render_test

import (
	"strings"
	"testing"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/render"
	"github.com/lanyard-dev/lanyard/schema"
)

func yamlMailer(settings string) project {
	return project{settings: settings, fields: `
host: {type: string, format: hostname, required: true}
port: {type: integer, default: 587, maximum: 65535}
login: {type: basicAuth, required: true}
archive: {type: secret, parts: [id, key], required: true}`, manifests: `
apiVersion: v1
kind: Pod
metadata:
  name: ${{ installation.name }}
spec:
  containers:
    - name: mailer
      image: mailer:${{ app.version }}
      env:
        - {name: SMTP_SERVER, value: "${{ config.host }}:${{ config.port }}"}
        - {name: SMTP_PASSWORD, value: "${{ config.login.password }}"}
        - {name: ARCHIVE_KEY, value: "${{ config.archive.key }}"}`}
}

func TestAStructGivesTheSchemaOfItsYAMLTwin(t *testing.T) {
	fromGo, err := mailerApplication()
	noError(t, err)
	in, err := yamlMailer("").input()
	noError(t, err)
	schemaOf := func(app *config.Application) string {
		text, err := schema.ForInstallation(app)
		noError(t, err)
		return string(text)
	}
	same(t, schemaOf(fromGo), schemaOf(in.Application))
}

func TestAFunctionGivesTheOutputOfItsYAMLTwin(t *testing.T) {
	for _, settings := range []string{
		"login: {secretRef: {name: smtp}}\narchive: {serviceAccountRef: {name: archiver}}",
		"login: {username: ann, password: x}\narchive: {id: a, key: b}\nport: 25",
		"login: {generate: {}}\narchive: {workloadIdentity: {azure: {clientId: c}}}",
	} {
		twin := yamlMailer("host: smtp.example.com\n" + settings)
		in, err := twin.input()
		noError(t, err)
		in.Files = nil
		in.Application, err = mailerApplication()
		noError(t, err)
		renderer, err := render.New(in)
		noError(t, err)
		result, err := renderer.Render(t.Context(), render.Options{})
		noError(t, err)
		var got strings.Builder
		noError(t, result.WriteYAML(&got))
		same(t, got.String(), twin.render(t).text())
	}
}
