package e2e_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/lanyard-dev/lanyard"
	"github.com/lanyard-dev/lanyard/internal/testing/testenv"
)

// release writes one version of an Application whose Deployment reads three credentials, at these paths.
func (s *site) release(version, sections string, paths ...string) {
	s.write("app.yaml", fmt.Sprintf("apiVersion: lanyard.dev/v1\nkind: Application\nname: shop\nversion: %s\n%s\n%s",
		version, "components: [{name: main, manifests: {path: ./main}}]", sections))
	read := func(i int) string { return "${{ config." + paths[i] + " }}" }
	s.write("main/all.yaml", siteDeployment("web", siteEnv("VERSION", version, "PASSWORD", read(0), "KEY", read(1), "TOKEN", read(2))))
}

func TestThreeVersionsWithRenamedCredentialsAndARequiredStop(t *testing.T) {
	t.Parallel()
	s, writes := newSite(t).logged()
	const renamed = `
config:
  database: {fields: {password: {type: secret, renamedFrom: [pw]}}}
  sessionKey: {type: secret, default: {generate: {}}, renamedFrom: [key]}
  apiToken: {type: secret, renamedFrom: [token]}
removedFields: {debug: Logs are always detailed.}`
	second := func() { s.release("2.0.0", renamed, "database.password", "sessionKey", "apiToken") }
	third := func(upgrade string) {
		s.release("3.0.0", upgrade+renamed, "database.password", "sessionKey", "apiToken")
	}
	values := func() string {
		return s.sees("web", "PASSWORD") + " " + s.sees("web", "KEY") + " " + s.sees("web", "TOKEN")
	}
	refuses := func(what string, err error, wants ...string) {
		t.Helper()
		s.mentions(what, err, wants...)
		s.equal("the writes of "+what, writes(), []string{})
	}

	const oldSettings = "pw: {secretRef: {name: db, key: pw}}, token: inline-token-one, debug: true"
	s.set("db", "pw", "first-password")
	s.release("1.0.0", "config: {pw: {type: secret}, key: {type: secret, default: {generate: {}}}, token: {type: secret}, debug: {type: boolean}}", "pw", "key", "token")
	s.apply(oldSettings)
	key := s.sees("web", "KEY")
	writes()

	third(`upgrade: {from: ">=2.0.0"}`)
	_, err := s.Preflight(t.Context(), s.load(oldSettings))
	refuses("preflight", err, "upgrade.from", "is at 1.0.0", "install 2.0.0 first")
	_, err = s.WithPermissions(lanyard.Permissions{Force: true}).Apply(t.Context(), s.load(oldSettings), s.options)
	refuses("a forced apply", err, "install 2.0.0 first")

	second()
	s.mentions("the warnings", s.apply(oldSettings).Warnings, "move it to config.database.password", "Logs are always detailed.")
	s.equal("the values in the second version", values(), "first-password "+key+" inline-token-one")

	third(`upgrade: {from: ">=2.0.0"}`)
	s.set("db-moved", "password", "second-password")
	const newSettings = "database: {password: {secretRef: {name: db-moved, key: password}}}, apiToken: inline-token-two"
	s.equal("the warnings of the new spelling", s.apply(newSettings).Warnings, "")
	latest := "second-password " + key + " inline-token-two"
	s.equal("the values in the third version", values(), latest)

	s.rollBack(1)
	s.equal("the version after the rollback", s.deployment("web").Spec.Template.Spec.Containers[0].Env[0].Value, "1.0.0")
	s.equal("the values under their first names", values(), latest)
	s.equal("the password's source", s.source("web", "PASSWORD").Name, "db-moved")
	writes()
	_, err = s.Rollback(t.Context(), s.target(), 3, s.options)
	refuses("a rollback that skips the stop", err, "install 2.0.0 first")

	s.rollBack(2)
	third(`upgrade: {from: ">=2.0.0", rollback: false}`)
	s.apply(newSettings)
	s.equal("the values at the end", values(), latest)
	writes()
	_, err = s.Rollback(t.Context(), s.target(), 0, s.options)
	refuses("a forbidden rollback", err, "3.0.0 allows no rollback")
	second()
	_, err = s.tryApply(newSettings)
	refuses("a forbidden downgrade", err, "3.0.0 allows no rollback")

	outcome, err := s.WithPermissions(lanyard.Permissions{IgnoreUpgradePath: true}).Apply(t.Context(), s.load(newSettings), s.options)
	s.must(err)
	s.mentions("the warnings of a downgrade on purpose", outcome.Warnings, "allows no rollback", "is ignored")
	s.release("1.5.0", renamed, "database.password", "sessionKey", "apiToken")
	s.mentions("the warnings of a downgrade", s.apply(newSettings).Warnings, "downgrade", "1.5.0 is older than 2.0.0")
}

func TestALostRecordDoesNotOpenTheUpgradePath(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	const fields = "config: {a: {type: string, default: a}}\n"
	s.release("2.0.0", fields+`upgrade: {from: "1.x"}`, "a", "a", "a")
	s.apply("")
	s.lose("state")

	s.release("4.0.0", fields+`upgrade: {from: "3.x"}`, "a", "a", "a")
	_, err := s.tryApply("")
	s.mentions("the refusal", err, "which version runs is not known")
	s.release("2.0.0", fields+`upgrade: {from: "1.x"}`, "a", "a", "a")
	s.equal("the revision that repairs the record", s.apply("").Revision, 2)
}

func TestAnAtomicApplyDoesNotUndoAVersionThatAllowsNoRollback(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	const fields = "config: {a: {type: string, default: a}}\n"
	s.release("1.0.0", fields, "a", "a", "a")
	s.apply("")

	s.release("2.0.0", fields+"upgrade: {rollback: false}", "a", "a", "a")
	s.options = lanyard.Options{Atomic: true, Timeout: time.Millisecond}
	outcome, err := s.tryApply("")
	s.mentions("the failure", err, "was not undone: version 2.0.0 allows no rollback to 1.0.0")
	s.equal("the revision", outcome.Revision, 2)
}

func TestHistoryKeepsWhyARevisionFailed(t *testing.T) {
	t.Parallel()
	s, _ := newNodeSite(t)
	const password, unbound = "the-canary-password", "a-chart-default-canary"
	hook := strings.Replace(siteHookJob("migrate", "pre-install",
		`command: [sh, -c, 'seq 300; echo "cannot log in with $P or $U"; printf %s "$P" | base64; exit 3'],
  env: [{name: P, value: '{{ .Values.password }}'}, {name: U, valueFrom: {secretKeyRef: {name: other, key: u}}}]`),
		"annotations: {", "annotations: {helm.sh/hook-delete-policy: hook-failed, ", 1)
	s.set("other", "u", unbound)
	s.chart("password: {type: secret}", "password: '${{ config.password }}'", hook)
	outcome, err := s.tryApply("password: " + password)
	s.mentions("the error", err, "the pre-install hook failed")
	s.equal("the hook remains", s.has("job/migrate"), false)

	// History must not need the pods.
	blind := s.intercepted(func(r *http.Request, server http.RoundTripper) (*http.Response, error) {
		s.equal("history reads pods", strings.Contains(r.URL.Path, "/pods"), false)
		return server.RoundTrip(r)
	})
	revisions, err := blind.History(t.Context(), s.target())
	s.must(err)
	s.mentions("the reason", revisions[0].Reason, "the pre-install hook failed", "exited with code 3")
	s.equal("the logs of the outcome", outcome.Logs, revisions[0].Logs)
	s.mentions("the log", revisions[0].Logs, "300\ncannot log in with [redacted] or [redacted]\n[redacted]")
	s.equal("the log is cut", revisions[0].Logs[0].Truncated, true)
}

func TestStatusLooksAtTheInformersAndAnUninstallLeavesThem(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.appWith("components: [{name: main, manifests: {path: ./main.yaml}}]\nstatusInformers: ['svc/${{ installation.name }}-made-later']")
	s.write("main.yaml", siteConfigMap("settings", ""))
	s.apply("")
	s.mentions("the objects", s.status().Objects, "Service/shop-made-later false it does not exist")
	s.equal("healthy without it", s.status().Healthy, false)

	s.kubectl("create", "service", "clusterip", "shop-made-later", "--clusterip=None")
	s.equal("healthy with it", s.status().Healthy, true)
	s.uninstall(true)
	s.equal("it remains", s.has("service/shop-made-later"), true)
}

func TestNoReasonHoldsWhatAProbePrintsOfAChartsOwnSecret(t *testing.T) {
	t.Parallel()
	s, _ := newNodeSite(t)
	s.chart("password: {type: secret}", "password: '${{ config.password }}'",
		`{apiVersion: v1, kind: Secret, metadata: {name: own}, stringData: {U: a-chart-default-canary} }`,
		`{apiVersion: v1, kind: Pod, metadata: {name: web}, spec: {terminationGracePeriodSeconds: 1, containers: [{name: app, image: `+testenv.BusyboxImage+`,
  command: [sleep, "600"], envFrom: [{secretRef: {name: own} }], readinessProbe: {periodSeconds: 1, exec: {command: [sh, -c, 'echo probed $U; false'] } } }] } }`)
	s.options.NoWait = true
	s.apply("password: the-first-password")
	s.eventually("a probe has failed", func() bool { return strings.Contains(s.kubectl("get", "events"), "probed") })

	s.options = lanyard.Options{Timeout: time.Second}
	_, err := s.tryApply("password: the-second-password")
	s.mentions("the error", err, "probed [redacted]")
	s.mentions("the status", s.status().Objects, "probed [redacted]")
	revisions, err := s.History(t.Context(), s.target())
	s.must(err)
	s.mentions("the reasons", revisions, "probed [redacted]")

	// The pod goes on printing a value that no Secret has any more.
	s.kubectl("patch", "secret", "own", "-p", `{"stringData": {"U": "a-later-value"}}`)
	s.mentions("the status after a rotation", s.status().Objects, `its output is not shown, as Secret "own" has changed`)
}
