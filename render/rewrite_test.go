package render_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/render"
)

func TestTracingAddsNoDifferenceOfItsOwn(t *testing.T) {
	p := project{
		template: oneConfigMap + `data: {a: "{{ first .Chart.Keywords }}{{ sortAlpha .Chart.Keywords }}{{ randAlphaNum 0 }}{{ include "secret" . | decryptAES "k" }}"}`,
		files: map[string]string{
			"chart/Chart.yaml":       "{apiVersion: v2, name: chart, version: 1.0.0, keywords: [z, a]}",
			"chart/templates/_a.tpl": `{{ define "secret" }}{{ encryptAES "k" "hello" }}{{ end }}`,
		},
	}
	p.render(t).has("z[a z]hello", "ConfigMap/a", "data", "a")
}

func TestRenderFindsTheSamePlacesWithoutMakingKeys(t *testing.T) {
	p := project{template: `{{ $ca := genCA "a" 1 }}{{ $pair := genSignedCert "b" nil nil 1 $ca }}{{ $key := $pair.Key }}
apiVersion: v1
kind: Secret
metadata: {name: a}
stringData:
  both: {{ print $pair.Cert $ca.Cert | quote }}
  encoded: {{ $pair.Key | b64enc | quote }}
  digest: {{ $key | sha256sum }}
  body: {{ regexReplaceAll "-----.*-----\n" $ca.Key "" | quote }}
  a.json: {{ dict "ca" $ca.Cert "key" ($key | b64enc) "z" "end" | toJson | quote }}
  a.yaml: |
    key: |{{ nindent 6 $key }}
    z: end`}
	mocked := p.render(t)
	p.options = render.Options{Settle: func(_ string, drawn map[string]config.Sensitive) (map[string]config.Sensitive, error) {
		if key := drawn["a.a.yaml.key"].Reveal(); strings.Count(key, "\n") < 20 {
			t.Errorf("the key to keep is not the chart's own: %.30q", key)
		}
		return drawn, nil
	}}
	if drawn := p.render(t); mocked.text() != drawn.text() || fmt.Sprint(mocked.ChartMade) != fmt.Sprint(drawn.ChartMade) {
		t.Errorf("without keys:\n%v\nwith them:\n%v", mocked.ChartMade, drawn.ChartMade)
	}
}
