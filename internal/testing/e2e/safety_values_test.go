package e2e_test

import (
	"encoding/base64"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lanyard-dev/lanyard"
	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/render"
)

func TestARotatedInlineValueOutlivesAKillAndALostState(t *testing.T) {
	t.Parallel()
	mishaps := map[string]func(*site){
		"a kill":       func(s *site) { s.applyKilledAt("/deployments/web", "password: from-the-file") },
		"a lost state": func(s *site) { s.apply("password: from-the-file"); s.lose("state") },
	}
	for name, mishap := range mishaps {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			s.app("password: {type: secret}", siteDeployment("web", siteEnv("PASSWORD", "${{ config.password }}")))
			mishap(s)
			source := s.source("web", "PASSWORD")
			s.set(source.Name, source.Key, "rotated")
			for range 2 {
				s.mentions("the warnings", s.apply("password: from-the-file").Warnings, "their value is kept")
				s.equal("the password", s.sees("web", "PASSWORD"), "rotated")
			}
			s.apply("password: changed-in-the-file")
			s.equal("the password", s.sees("web", "PASSWORD"), "changed-in-the-file")
		})
	}
}

// madeChart has a component of that name, with a volume and a password that the chart makes.
func (s *site) madeChart(component string) {
	s.chart("", "", siteClaim,
		`{apiVersion: v1, kind: Secret, metadata: {name: own}, stringData: {password: "{{ randAlphaNum 16 }}"} }`,
		siteDeployment("web", "env: [{name: PASSWORD, valueFrom: {secretKeyRef: {name: own, key: password} } }]"))
	s.appWith("components: [{name: " + component + ", helm: {chart: ./chart} }]")
}

func TestARollbackOverARenameKeepsTheRotatedChartMadeValue(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.madeChart("old")
	s.apply("")
	first := s.sees("web", "PASSWORD")
	s.madeChart("new")
	s.apply("")
	_, err := s.SyncInstallation(t.Context(), s.load(""), lanyard.SyncOptions{Rotate: "components.new", Force: true})
	s.must(err)
	rotated := s.sees("web", "PASSWORD")
	s.equal("it was rotated", rotated != first, true)
	s.rollBack(1)
	s.equal("the password", s.sees("web", "PASSWORD"), rotated)
}

func TestAReinstallUnderAnotherComponentNameKeepsThePasswordOfTheKeptVolume(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.madeChart("old")
	s.apply("")
	password := s.sees("web", "PASSWORD")
	s.uninstall(false)
	s.madeChart("new")
	s.apply("")
	s.equal("the password", s.sees("web", "PASSWORD"), password)
}

func TestNothingIsGeneratedAnewBesideAVolumeWhenAllRecordsAreGone(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.app("key: {type: secret, default: {generate: {} } }", siteClaim, siteDeployment("web", siteEnv("KEY", "${{ config.key }}")))
	s.apply("")
	s.lose("state, history, ledger, generated")

	_, err := s.tryApply("")
	s.mentions("the apply", err, "config.key", "PersistentVolumeClaim/data", "--force")
	s.equal("the key after the apply", s.sees("web", "KEY"), "")

	s.lanyardCluster = s.WithPermissions(lanyard.Permissions{Force: true})
	s.apply("")
	s.equal("there is a key after --force", s.sees("web", "KEY") != "", true)

	s.lose("ledger, generated")
	for range 2 {
		_, err = s.Sync(t.Context(), s.target(), lanyard.SyncOptions{})
		s.mentions("the sync", err, "was generated before", "lanyard rotate key")
		s.equal("the key after the sync", s.sees("web", "KEY"), "")
	}
}

func TestASyncGeneratesNothingWhereAnApplysLedgerIsLost(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.app("key: {type: secret, default: {generate: {} } }", siteClaim, siteDeployment("web", siteEnv("KEY", "${{ config.key }}")))
	s.apply("")
	// Without its stamp, as after a kill, the workload does not show that it has had a value.
	s.kubectl("annotate", "deployment/web", names.StampAnnotation+"-")
	s.lose("state, history, ledger, generated")
	for range 2 {
		_, err := s.Sync(t.Context(), s.target(), lanyard.SyncOptions{})
		s.mentions("the sync", err, "no record says", "apply the Installation")
		s.equal("the key", s.sees("web", "KEY"), "")
	}
}

func TestASyncDoesNotHideThatAChartMadeValueIsLost(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.madeChart("main")
	s.apply("")
	password := s.sees("web", "PASSWORD")
	s.lose("state, history, ledger, chart-made")

	_, err := s.Sync(t.Context(), s.target(), lanyard.SyncOptions{})
	s.mentions("the sync", err, "keeps its last good value")
	_, err = s.SyncInstallation(t.Context(), s.load(""), lanyard.SyncOptions{})
	s.mentions("the sync with a file", err, "was drawn before")
	_, err = s.tryApply("")
	s.mentions("the apply", err, "was drawn before")
	s.madeChart("renamed")
	_, err = s.tryApply("")
	s.mentions("the apply under another name", err, "PersistentVolumeClaim/data")
	s.equal("the password", s.sees("web", "PASSWORD"), password)
}

func TestARotationThatAFailedUpgradeCarriedReachesThePodsOfTheRollback(t *testing.T) {
	t.Parallel()
	neverReady := func(s *site, step string) {
		_, err := s.Apply(t.Context(), s.load(siteReference+", step: "+step), lanyard.Options{Timeout: time.Millisecond})
		s.mentions("the upgrade", err, "not ready", "lanyard rollback")
	}
	rotate := func(s *site) { s.set("outside", "pw", "second") }
	cases := map[string]struct {
		upgrade  func(*site)
		restarts bool
	}{
		"never ready": {func(s *site) {
			rotate(s)
			neverReady(s, "two")
		}, true},
		"the second of two": {func(s *site) {
			neverReady(s, "two")
			rotate(s)
			neverReady(s, "three")
		}, true},
		"killed": {func(s *site) {
			rotate(s)
			s.applyKilledAt("/deployments/web", siteReference+", step: two")
		}, true},
		"no rotation": {func(s *site) { neverReady(s, "two") }, false},
		"the old pods are gone": {func(s *site) {
			rotate(s)
			s.apply(siteReference + ", step: two")
			s.markReady("web")
		}, false},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			s.set("outside", "pw", "first")
			s.app("password: {type: secret}, step: {type: string}",
				siteDeployment("web", siteEnv("PASSWORD", "${{ config.password }}", "STEP", "${{ config.step }}")))
			s.apply(siteReference + ", step: one")
			s.markReady("web")
			oldPods := s.deployment("web").Spec.Template

			c.upgrade(s)
			s.rollBack(1)
			s.equal("the first template's pods are replaced", !reflect.DeepEqual(s.deployment("web").Spec.Template, oldPods), c.restarts)
		})
	}
}

// The pods start as soon as the tool has written the template, which is before a sync has derived their Secret anew.
func TestAToolThatGoesBackToTheVersionBeforeAnApplyGetsItsPodsRestarted(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.set("outside", "pw", "first")
	s.chart("password: {type: secret}, step: {type: string}", "password: '${{ config.password }}', step: '${{ config.step }}'",
		"{apiVersion: v1, kind: Secret, metadata: {name: web}, stringData: {URL: 'db://u:{{ .Values.password }}@h/{{ .Values.step }}'} }",
		siteDeployment("web", "envFrom: [{secretRef: {name: web} }], "+siteEnv("STEP", "{{ .Values.step }}")))
	for _, step := range []string{"one", "two"} {
		s.apply(siteReference + ", step: " + step)
		s.markReady("web")
	}
	s.Kubectl(t, s.rendered(render.Options{}, siteReference+", step: one"), "apply", "--server-side", "--force-conflicts", "-f", "-")
	s.mentions("the changes", s.sync().Changes, "Secret/web updated", "Deployment/web restarted")
	s.equal("a second sync", s.sync().Changes, []lanyard.SyncChange{})
}

func TestAValueFromBeforeAFailedUpgradeIsNotShown(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	const value = "what-the-old-pods-have"
	s.set("outside", "pw", value)
	s.app("password: {type: secret}", siteDeployment("web", siteEnv("PASSWORD", "${{ config.password }}")))
	s.apply(siteReference)
	_, err := s.Apply(t.Context(), s.load("password: of-the-failed-upgrade"), lanyard.Options{Timeout: time.Millisecond})
	s.mentions("the upgrade", err, "not ready")
	probe := &corev1.Event{
		ObjectMeta:     metav1.ObjectMeta{Name: "probe"},
		InvolvedObject: corev1.ObjectReference{Namespace: s.namespace, UID: s.deployment("web").UID},
		Type:           corev1.EventTypeWarning,
		Message:        "probe said " + value,
	}
	_, err = s.Client.CoreV1().Events(s.namespace).Create(t.Context(), probe, metav1.CreateOptions{})
	s.must(err)
	s.mentions("status", s.status(), "probe said [redacted]")
}

func TestRelayedTextShowsNoValueInAnyForm(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	const value = "first line of it\nsecond  line  with  spaces"
	s.set("outside", "pw", value)
	s.chart("password: {type: secret}", "password: '${{ config.password }}'",
		`{apiVersion: v1, kind: Secret, metadata: {name: own}, stringData: {made: "{{ randAlphaNum 16 }}"} }`,
		siteDeployment("web", "env: [{name: PASSWORD, value: {{ .Values.password | quote }} }], envFrom: [{secretRef: {name: own} }]"))
	s.apply(siteReference)
	made := string(s.secret("own").Data["made"])
	probe := &corev1.Event{
		ObjectMeta:     metav1.ObjectMeta{Name: "probe"},
		InvolvedObject: corev1.ObjectReference{Namespace: s.namespace, UID: s.deployment("web").UID},
		Type:           corev1.EventTypeWarning,
		Reason:         "Unhealthy",
		Message:        fmt.Sprintf("probe said %s and %q and %s", value, value, base64.StdEncoding.EncodeToString([]byte("user:"+made))+" "+made),
	}
	_, err := s.Client.CoreV1().Events(s.namespace).Create(t.Context(), probe, metav1.CreateOptions{})
	s.must(err)

	_, err = s.Apply(t.Context(), s.load(siteReference), lanyard.Options{Timeout: time.Millisecond})
	for command, text := range map[string]string{"apply": fmt.Sprint(err), "status": fmt.Sprint(s.status())} {
		s.mentions(command, text, "probe said [redacted]")
		for _, part := range []string{"first line", "with", made, base64.StdEncoding.EncodeToString([]byte(made[1:13]))} {
			if _, relayed, _ := strings.Cut(text, "probe said"); strings.Contains(strings.SplitN(relayed, "\n", 2)[0], part) {
				t.Errorf("%s shows %q:\n%s", command, part, text)
			}
		}
	}
}
