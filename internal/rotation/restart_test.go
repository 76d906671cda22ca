package rotation

import (
	"context"
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/lanyard-dev/lanyard/internal/base/names"
)

func ledgerWithKey() *corev1.Secret {
	return secretOf(LedgerName("shop"), names.Ledger, ledgerKey, `{"version": 1}`, stampKeyKey, "key")
}

// runningWith returns a Deployment that reads outside/pw into a variable, and is stamped with that value.
func runningWith(value string) Workload {
	key := []byte("key")
	return Workload{
		Kind:     "Deployment",
		Name:     "web",
		Consumed: []names.Consumed{{Secret: "outside", Key: "pw", Fields: []string{"config.password"}}},
		reads:    []secretRead{{secret: "outside", key: "pw", isVariable: true}},
		stamp:    stamp{KeyID: mac(key, "id")[:8], Values: map[string]string{"outside/pw": mac(key, "outside/pw", value)}},
	}
}

func TestWhatAWorkloadNeeds(t *testing.T) {
	const restarted = "restarted Deployment/web"
	holding := func(value string) *corev1.Secret { return secretOf("outside", "", "pw", value) }
	for name, test := range map[string]struct {
		secret                  *corev1.Secret
		vary                    func(*Workload)
		awaited                 bool
		changes, stale, problem string
		stamped                 bool
	}{
		"the same value":  {secret: holding("old")},
		"a new value":     {secret: holding("new"), changes: restarted},
		"no stamp yet":    {secret: holding("new"), vary: func(w *Workload) { w.stamp = stamp{} }, stamped: true},
		"a lost HMAC key": {secret: holding("new"), vary: func(w *Workload) { w.stamp.KeyID = "other" }, stamped: true},
		"a new template":  {secret: holding("new"), vary: func(w *Workload) { w.Fresh = true }, stamped: true},
		"a value that changed after the new template": {secret: holding("new"), changes: restarted, vary: func(w *Workload) {
			w.Fresh = true
			w.startsWith = map[string]*corev1.Secret{"outside": holding("old")}
		}},
		"paused":   {secret: holding("new"), vary: func(w *Workload) { w.paused = true }, stale: "it is paused"},
		"OnDelete": {secret: holding("new"), vary: func(w *Workload) { w.onDelete = true }, changes: "updated Deployment/web", stale: "OnDelete"},

		"a missing Secret":  {secret: secretOf("another", ""), problem: `config.password: the Secret "outside" does not exist`},
		"a missing key":     {secret: secretOf("outside", ""), problem: `has no key "pw"`},
		"an awaited Secret": {secret: secretOf("another", ""), awaited: true},
		"an optional key":   {secret: secretOf("outside", ""), vary: func(w *Workload) { w.reads[0].optional = true }},

		"a NUL in a variable": {secret: holding("a\x00"), stale: "could not start", problem: "config.password: the value has a NUL byte"},
		"a NUL in a file":     {secret: holding("a\x00"), vary: func(w *Workload) { w.reads[0].isVariable = false }, changes: restarted},
	} {
		t.Run(name, func(t *testing.T) {
			w := runningWith("old")
			if test.vary != nil {
				test.vary(&w)
			}
			pass := dryPass(ledgerWithKey(), test.secret)
			pass.Workloads = []Workload{w}
			pass.Awaited = map[string]bool{"outside": test.awaited}

			report, err := pass.Run(t.Context())

			if got := describe(report); got != test.changes || (len(report.Stamped) > 0) != test.stamped {
				t.Errorf("got the changes %q, and stamps for %v", got, report.Stamped)
			}
			if (len(report.Stale) > 0) != (test.stale != "") || !strings.Contains(fmt.Sprint(report.Stale), test.stale) {
				t.Errorf("got %v as stale, want %q", report.Stale, test.stale)
			}
			if (err != nil) != (test.problem != "") || !strings.Contains(fmt.Sprint(err), test.problem) {
				t.Errorf("got %v, want %q", err, test.problem)
			}
		})
	}
}

func TestGoingBackToAnEarlierValueGivesANewTemplate(t *testing.T) {
	seen := map[string]bool{}
	rotation := ""
	for _, value := range []string{"a", "b", "a", "b"} {
		rotation = nextRotation([]byte("key"), rotation, runningWith(value).stamp)
		if seen[rotation] {
			t.Fatalf("the template of %q has been there before", value)
		}
		seen[rotation] = true
	}
}

func TestWhichValuesFitWhereTheyAreRead(t *testing.T) {
	reference := corev1.LocalObjectReference{Name: "s"}
	variable := corev1.EnvVar{Name: "PW", ValueFrom: &corev1.EnvVarSource{
		SecretKeyRef: &corev1.SecretKeySelector{LocalObjectReference: reference, Key: "key"},
	}}
	whole := corev1.EnvFromSource{Prefix: "P_", SecretRef: &corev1.SecretEnvSource{LocalObjectReference: reference}}
	for name, test := range map[string]struct {
		container corev1.Container
		around    string
	}{
		"a variable":       {corev1.Container{Env: []corev1.EnvVar{variable}}, "PW="},
		"envFrom":          {corev1.Container{EnvFrom: []corev1.EnvFromSource{whole}}, "P_key="},
		"an argument":      {corev1.Container{Env: []corev1.EnvVar{variable}, Args: []string{"--password=$(PW)"}}, "--password="},
		"another variable": {corev1.Container{Env: []corev1.EnvVar{variable, {Name: "URL", Value: "u:$(PW)@h"}}}, "URL=u:@h"},
	} {
		reads := secretReads(&corev1.PodSpec{InitContainers: []corev1.Container{test.container}})
		longest := strings.Repeat("x", maxVariable-len(test.around))
		for value, wantFit := range map[string]bool{longest: true, longest + "x": false, "a\x00": false, "a\n\tb": true} {
			if err := checkFits(reads, "s", "key", []byte(value)); (err == nil) != wantFit {
				t.Errorf("%s, %d bytes: got %v", name, len(value), err)
			}
		}
	}
}

func TestWhenADroppedKeyStays(t *testing.T) {
	byName := []secretRead{{secret: "app", key: "old"}}
	whole := []secretRead{{secret: "app"}}
	consumed := []names.Consumed{{Secret: "app", Key: "old"}}
	web := func(reads []secretRead, consumed []names.Consumed) readers {
		return readers{workloads: []Workload{{Kind: "Deployment", Name: "web", reads: reads, Consumed: consumed}}}
	}
	reached := &rollout{reached: map[string]Workload{"Deployment/web": {}}}
	for name, test := range map[string]struct {
		readers readers
		rollout *rollout
		want    bool
	}{
		"nothing reads it":                     {readers: web([]secretRead{{secret: "app", key: "new"}}, nil)},
		"a template names it":                  {readers: web(byName, nil), rollout: reached, want: true},
		"a pod names it":                       {readers: readers{others: byName}, want: true},
		"the readers cannot be listed":         {readers: readers{incomplete: true}, want: true},
		"an outdated workload reads all keys":  {readers: web(whole, consumed), want: true},
		"a current workload reads all keys":    {readers: web(whole, nil)},
		"an apply has yet to reach the reader": {readers: web(whole, nil), rollout: &rollout{}, want: true},
		"an apply is replacing the reader":     {readers: web(whole, consumed), rollout: reached},
		"an apply has ended":                   {readers: web(whole, nil), rollout: &rollout{ended: true}},
	} {
		s := newSyncer(dryPass())
		s.liveReaders = &test.readers
		s.rollout = test.rollout
		if test.rollout != nil {
			s.Rollout = func(context.Context, Report, Restart) error { return nil }
		}
		if got := s.isStillRead(t.Context(), "app", "old"); got != test.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
