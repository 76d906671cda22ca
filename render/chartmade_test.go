package render_test

import (
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
	"github.com/lanyard-dev/lanyard/render"
)

func chartSecret(prelude, lines string) string {
	return prelude + "\napiVersion: v1\nkind: Secret\nmetadata: {name: app}\nstringData:\n" + indented(lines, 2)
}

// drawn returns the Secrets as a sync would make them from the output alone.
func (r rendering) drawn() map[string]map[string]string {
	r.t.Helper()
	existing := secrets{}
	for _, o := range r.objects {
		var stored recipe.Recipe
		if o.GetKind() != "Secret" || json.Unmarshal([]byte(r.secretData(o.GetName())[recipe.DataKey]), &stored) != nil || stored.ChartMade == nil {
			continue
		}
		values, err := stored.ChartMade.Make(nil, time.Now())
		noError(r.t, err)
		existing[stored.Target.Name] = map[string]string{}
		for key, value := range values {
			existing[stored.Target.Name][key] = string(value)
		}
	}
	if len(existing) == 0 {
		r.t.Fatalf("there is no recipe for the chart-made values: %v", r.Warnings)
	}
	return r.applied(existing).Secrets
}

func TestARecipeMakesAValueOfTheFormThatTheChartWould(t *testing.T) {
	for pipeline, form := range map[string]string{
		`randAlphaNum 24`:                                   `[A-Za-z0-9]{24}`,
		`randAlpha 3`:                                       `[A-Za-z]{3}`,
		`randNumeric 6`:                                     `\d{6}`,
		`randAscii 30`:                                      `[!-~]{30}`,
		`randAlphaNum 12 | lower`:                           `[a-z0-9]{12}`,
		`randAlphaNum 32 | b64enc`:                          `[A-Za-z0-9]{43}=`,
		`randAlphaNum 32 | trunc 9 | b64enc`:                `[A-Za-z0-9]{12}`,
		`randAlphaNum 10 | b32enc`:                          `[A-Z2-7]{16}`,
		`randAlphaNum 9 | sha256sum | trunc 20`:             `[0-9a-f]{20}`,
		`randBytes 30`:                                      `[A-Za-z0-9+/]{40}`,
		`randBytes 300 | replace "+" "-" | replace "/" "_"`: `[\w-]{400}`,
		`uuidv4`:                                                    `[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`,
		`uuidv4 | replace "-" "" | upper`:                           `[0-9A-F]{32}`,
		`randInt 1000 100000000 | toString`:                         `\d{4,8}`,
		`printf "key_%s-%s" (randAlpha 8) (randNumeric 2)`:          `key_[A-Za-z]{8}-\d\d`,
		`printf "a1_%s" (randAlphaNum 20) | shuffle`:                `\w{23}`,
		`shuffle "abcdefghijklmnopqrst" | trunc 18`:                 `[a-t]{18}`,
		`include "hex" 40`:                                          `[0-9a-f]{40}`,
		`genPrivateKey "ecdsa"`:                                     `-----BEGIN EC PRIVATE KEY-----\n[^-]+-----END EC PRIVATE KEY-----\n`,
		`printf "%s at %s" (randAlpha 9) (now | date "2006-01-02")`: `[A-Za-z]{9} at 20\d\d-\d\d-\d\d`,
		`printf "%s at %s" (randAlpha 9) (now | unixEpoch)`:         `[A-Za-z]{9} at [12]\d{9}`,
	} {
		t.Run(pipeline, func(t *testing.T) {
			const hex = `{{ define "hex" }}{{ range until . }}{{ mod (randNumeric 4 | atoi) 16 | printf "%x" }}{{ end }}{{ end }}`
			p := project{template: chartSecret(hex, "value: {{ "+pipeline+" | quote }}")}
			r := p.render(t)
			same(t, p.render(t).text(), r.text())
			first := r.drawn()["app"]["value"]
			if !regexp.MustCompile("^" + form + "$").MatchString(first) {
				t.Errorf("got %q, want the form %s", first, form)
			}
			// The shortest of these values could come up twice by chance.
			for range 3 {
				if r.drawn()["app"]["value"] != first {
					return
				}
			}
			t.Errorf("each sync makes %q", first)
		})
	}
}

func TestTheValuesOfOneRecipeFitEachOther(t *testing.T) {
	const prelude = `{{ $word := randAlphaNum 16 }}{{ $ca := genCA "ca" 30 }}
{{ $cert := genSignedCertWithKey "web" (list "192.0.2.1") (list "web.apps.svc") 20 $ca (genPrivateKey "ecdsa") }}`
	data := project{template: chartSecret(prelude, `
word: {{ $word }}
basic: {{ printf "admin:%s" $word | b64enc }}
hash: {{ sha256sum $word }}
other: {{ randAlphaNum 16 }}
chain: {{ print $cert.Cert $ca.Cert | quote }}
key: {{ quote $cert.Key }}
file.yaml: |
  encoded: {{ b64enc $ca.Cert }}
  ca: |
    {{- $ca.Cert | nindent 4 | replace "\n" "\n  " }}`)}.render(t).drawn()["app"]

	same(t, data["basic"], base64.StdEncoding.EncodeToString([]byte("admin:"+data["word"])))
	same(t, data["hash"], fmt.Sprintf("%x", sha256.Sum256([]byte(data["word"]))))
	if data["other"] == data["word"] {
		t.Error("two draws have become one")
	}
	var file struct {
		Encoded []byte
		CA      string
	}
	noError(t, yaml.Unmarshal([]byte(data["file.yaml"]), &file))
	same(t, string(file.Encoded), file.CA)
	pair, err := tls.X509KeyPair([]byte(data["chain"]), []byte(data["key"]))
	noError(t, err)
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(file.CA))
	for _, name := range []string{"web.apps.svc", "192.0.2.1"} {
		_, err = pair.Leaf.Verify(x509.VerifyOptions{Roots: roots, DNSName: name})
		noError(t, err)
	}
	same(t, pair.Leaf.NotAfter.Sub(pair.Leaf.NotBefore).Round(time.Hour), 20*24*time.Hour)
}

func TestAValueThatNoRecipeCanMakeLeavesAllToTheChart(t *testing.T) {
	for _, pipeline := range []string{
		`encryptAES $word "text"`,
		`print $word (adler32sum $word)`,
		`printf "%06d" (randInt 0 999999)`,
		`(genSelfSignedCert $word nil nil 1).Cert`,
	} {
		r := project{template: chartSecret("{{ $word := randAlphaNum 16 }}", "word: {{ $word }}\nodd: {{ "+pipeline+" | quote }}")}.render(t)
		mentions(t, r.Warnings.Error(), "only the chart can make", "lanyard sync -f")
		same(t, len(r.names()), 1)
	}
}

func TestOnlyACABundleIsWrittenOutsideASecretUnasked(t *testing.T) {
	r := project{template: thing(`clientConfig: {caBundle: {{ (genCA "ca" 1).Cert | b64enc }} }`)}.render(t)
	r.has("{clientConfig: {}}", "Thing/app", "spec")
	mentions(t, fmt.Sprint(r.at("Thing/app", "metadata", "annotations")), "caBundle")

	project{template: thing("password: {{ randAlphaNum 20 }}")}.refused(t, "Thing/app at spec.password", "exposeIn: [Thing/app]")
}

func jobNamed(name, lines string) string {
	return "\n---\napiVersion: batch/v1\nkind: Job\nmetadata:\n  name: " + name + "\n" + indented(lines, 0)
}

func TestChanceAndTheClockInANameFollowTheConfiguration(t *testing.T) {
	for _, suffix := range []string{
		`now | date "20060102-150405"`, `now | unixEpoch`, `now.Unix`, `randAlphaNum 5 | lower`, `uuidv4 | sha1sum | trunc 8`,
	} {
		t.Run(suffix, func(t *testing.T) {
			p := project{
				values: "level: 1",
				template: "{{ $suffix := " + suffix + " }}" + jobNamed("setup-{{ $suffix }}", "") +
					podWith(`args: [wait, "job/setup-{{ $suffix }}"]`) + "---" + chartSecret("", "password: {{ randAlphaNum 20 }}"),
			}
			jobOf := func(r rendering) string { return r.names()[len(r.names())-1] }
			r := p.render(t)
			same(t, p.render(t).text(), r.text())
			r.has("[wait, "+strings.ToLower(jobOf(r))+"]", "Pod/app", "spec", "containers", 0, "args")
			same(t, len(r.ChartMade), 1)

			settled := p
			settled.options.Settle = func(_ string, drawn map[string]config.Sensitive) (map[string]config.Sensitive, error) {
				return drawn, nil
			}
			same(t, jobOf(settled.render(t)), jobOf(r))

			p.values = "level: 2"
			if jobOf(p.render(t)) == jobOf(r) {
				t.Error("the name does not change with the configuration")
			}
		})
	}
}

func TestTheClockInAnAnnotationOrAScheduleIsStable(t *testing.T) {
	p := project{template: jobNamed("app", `
  annotations: {deployed: {{ now | quote }}, day: {{ now | date "Mon, 2 Jan 2006" | quote }} }
spec: {schedule: "{{ now | date "4 15" }} * * {{ randInt 0 7 }}"}`)}
	r := p.render(t)
	time.Sleep(time.Second)
	same(t, p.render(t).text(), r.text())
	same(t, r.names(), []string{"Job/app"})
	mentions(t, fmt.Sprint(r.at("Job/app", "metadata", "annotations", "deployed"))[:2], "21")
}

func TestANameThatAnEarlierReleaseHasDrawnStays(t *testing.T) {
	kept := func(_ string, drawn map[string]config.Sensitive) (map[string]config.Sensitive, error) {
		for key := range drawn {
			drawn[key] = config.NewSensitive("setup-earlier")
		}
		return drawn, nil
	}
	r := project{template: jobNamed("setup-{{ now | unixEpoch }}", ""), options: render.Options{Settle: kept}}.render(t)
	same(t, r.names(), []string{"Job/setup-earlier"})
	same(t, len(r.ChartMade), 1)
}

func TestNoPasswordAndNoVolumesNameFollowsTheConfiguration(t *testing.T) {
	const word = "{{ $word := randAlpha 12 | lower }}"
	for _, template := range []string{
		word + jobNamed("{{ $word }}", "") + "---" + chartSecret("", "password: {{ $word }}"),
		word + jobNamed("a-{{ $word }}", "") + "---" + chartSecret("", "password: {{ adler32sum $word | quote }}"),
		word + "\napiVersion: v1\nkind: PersistentVolumeClaim\nmetadata: {name: data-{{ $word }} }",
		word + jobNamed("app", "  annotations: {token: {{ $word }} }"),
	} {
		project{template: template}.refused(t, "the chart makes this value up anew")
	}
}
