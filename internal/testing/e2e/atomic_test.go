package e2e_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/lanyard-dev/lanyard"
)

// newAtomicSite has a chart that never becomes ready if its setting stuck is true, as there is no controller.
func newAtomicSite(t *testing.T, templates ...string) *site {
	s := newSite(t)
	s.options = lanyard.Options{Atomic: true, Timeout: 300 * time.Millisecond}
	s.chart(`colour: {type: string}, stuck: {type: boolean, default: false}, password: {type: secret, default: {generate: {}}}`,
		`colour: '${{ config.colour }}', stuck: '${{ config.stuck }}', password: '${{ config.password }}'`,
		append(templates,
			siteConfigMap("look", "colour: '{{ .Values.colour }}'"),
			`{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {url: "db://app:{{ .Values.password }}@db"} }`,
			"{{ if .Values.stuck }}\n"+siteDeployment("stuck", "")+"\n{{ end }}")...)
	return s
}

func (s *site) colour() string {
	s.t.Helper()
	return s.kubectl("get", "configmap/look", "-o", "jsonpath={.data.colour}")
}

// revisions has the operation and the outcome of each revision.
func (s *site) revisions() string {
	s.t.Helper()
	revisions, err := s.History(s.t.Context(), s.target())
	s.must(err)
	var texts []string
	for _, r := range revisions {
		texts = append(texts, r.Operation+" "+r.Outcome)
	}
	return strings.Join(texts, ", ")
}

func TestAnAtomicUpgradeThatFailsIsRolledBackWithTheNewCredential(t *testing.T) {
	t.Parallel()
	s := newAtomicSite(t)
	s.apply("colour: red, password: {value: old-password}")

	var holders []string
	s.options.Progress = func(lanyard.Event) {
		holders = append(holders, s.kubectl("get", "leases", "-o", "jsonpath={.items[0].spec.holderIdentity}"))
	}
	outcome, err := s.tryApply("colour: blue, stuck: true, password: {value: new-password}")
	s.mentions("the error", err, "Deployment/stuck", "not ready", "revision 2 failed, and was rolled back to revision 1, as revision 3")
	s.equal("whether it advises a rollback", strings.Contains(fmt.Sprint(err), "lanyard rollback"), false)
	s.equal("the outcome", []any{outcome.Revision, outcome.Undone}, []any{3, true})
	s.equal("the history", s.revisions(), "install succeeded, upgrade failed, rollback succeeded")
	s.equal("the colour and the new Deployment", []any{s.colour(), s.has("deployment/stuck")}, []any{"red", false})
	s.equal("the URL", string(s.secret("login").Data["url"]), "db://app:new-password@db")
	s.equal("who held the lock at the end", holders[len(holders)-1], holders[0])
	s.equal("whether it is healthy", s.status().Healthy, true)
}

func TestAnAtomicInstallThatFailsIsUninstalledWithItsDataKept(t *testing.T) {
	t.Parallel()
	s := newAtomicSite(t, siteClaim)
	file := s.file("colour: red, stuck: true")
	_, stderr := s.command(1, "", "apply", "-f", file, "--atomic", "--wait=false")
	s.mentions("the refusal", stderr, "leave out --wait=false")

	// The second try finds what the first has kept.
	for _, revision := range []int{1, 3} {
		_, stderr = s.command(1, "", "apply", "-f", file, "--atomic", "--timeout", "300ms")
		s.mentions("the error", stderr, "not ready", fmt.Sprintf("revision %d failed, and was uninstalled; its data is kept", revision))
		left := []bool{s.has("deployment/stuck"), s.has("configmap/look"), s.has("secret/login"), s.has("pvc/data")}
		s.equal("what is left", left, []bool{false, false, false, true})
	}
	s.mentions("the generated value", s.kubectl("get", "secrets", "-o", "name"), "shop-password-generated")
}

func TestAnAtomicApplyIsRolledBackAfterAnInterrupt(t *testing.T) {
	t.Parallel()
	s := newAtomicSite(t)
	s.apply("colour: red")

	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	s.options.Timeout = time.Minute
	s.options.Progress = func(e lanyard.Event) {
		if e.Object == "Deployment/stuck" {
			interrupt()
		}
	}
	_, err := s.Apply(ctx, s.load("colour: blue, stuck: true"), s.options)
	s.mentions("the error", err, "interrupted", "rolled back to revision 1")
	s.equal("the colour and the new Deployment", []any{s.colour(), s.has("deployment/stuck")}, []any{"red", false})
}

func TestAnAtomicApplyIsRolledBackAfterAFailedHook(t *testing.T) {
	t.Parallel()
	s := newAtomicSite(t, `{apiVersion: v1, kind: ConfigMap, metadata: {name: refused, annotations: {helm.sh/hook: post-upgrade} }, data: {a b: c} }`)
	s.apply("colour: red")
	_, err := s.tryApply("colour: blue")
	s.mentions("the error", err, "the post-upgrade hook failed", "rolled back to revision 1")
	s.equal("the colour", s.colour(), "red")
}

func TestAnAtomicApplySaysWhenTheUndoingFailsToo(t *testing.T) {
	t.Parallel()
	s := newAtomicSite(t)
	s.apply("colour: red")

	var writes atomic.Int32
	failing := s.intercepted(func(r *http.Request, server http.RoundTripper) (*http.Response, error) {
		if siteIsWrite(r) && strings.HasSuffix(r.URL.Path, "/configmaps/look") && writes.Add(1) > 1 {
			return nil, errors.New("the write was refused")
		}
		return server.RoundTrip(r)
	})
	outcome, err := failing.tryApply("colour: blue, stuck: true")
	s.mentions("the error", err, "Deployment/stuck", "undoing it failed too", "the write was refused")
	s.equal("the outcome", []any{outcome.Revision, outcome.Undone}, []any{3, false})
	s.equal("the history", s.revisions(), "install succeeded, upgrade failed, rollback failed")
}

func TestAnAtomicApplyThatFailsPreflightWritesNothing(t *testing.T) {
	t.Parallel()
	s := newAtomicSite(t)
	s.apply("colour: red")
	logging, writes := s.logged()
	_, err := logging.tryApply("colour: blue, password: {secretRef: {name: absent, key: pw}}")
	s.mentions("the error", err, `Secret "absent" does not exist`)
	s.equal("the writes", writes(), []string{})
}

func TestAnAtomicApplyNeverRemovesWhatWasThereBeforeIt(t *testing.T) {
	t.Parallel()
	const helmsDeployment = `{apiVersion: apps/v1, kind: Deployment,
  metadata: {name: stuck, labels: {app.kubernetes.io/managed-by: Helm}, annotations: {meta.helm.sh/release-name: main, meta.helm.sh/release-namespace: %s} },
  spec: {selector: {matchLabels: {app: stuck} }, template: {metadata: {labels: {app: stuck} }, spec: {containers: [{name: app, image: old}]} } } }`
	adopt := func(s *site) {
		s.kubectlApply(fmt.Sprintf(helmsDeployment, s.namespace))
		s.lanyardCluster = s.WithPermissions(lanyard.Permissions{Adopt: true})
	}
	scenes := map[string]func(*site){
		"an install that adopts": adopt,
		"an upgrade that adopts": func(s *site) {
			s.apply("colour: red")
			adopt(s)
		},
		"a lost record": func(s *site) {
			s.apply("colour: red")
			s.lose("state,history")
		},
	}
	for name, prepare := range scenes {
		t.Run(name, func(t *testing.T) {
			s := newAtomicSite(t)
			prepare(s)
			_, err := s.tryApply("colour: blue, stuck: true")
			s.mentions("the error", err, "not ready", "was not undone")
			s.equal("what is left", []bool{s.has("deployment/stuck"), s.has("configmap/look")}, []bool{true, true})
		})
	}

	t.Run("an adoption by an earlier upgrade that failed", func(t *testing.T) {
		s := newAtomicSite(t, "{{ if .Values.stuck }}\n"+siteDeployment("other", "")+"\n{{ end }}")
		s.apply("colour: red")
		adopt(s)
		_, err := s.tryApply("colour: blue, stuck: true")
		s.mentions("the first error", err, "was not undone")
		s.markReady("stuck")
		_, err = s.tryApply("colour: green, stuck: true")
		s.mentions("the second error", err, "would delete Deployment/stuck, which was running before")
		s.equal("the Deployment", s.has("deployment/stuck"), true)
	})
}
