package agent

import (
	"maps"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

func TestWhichChangesCallForARound(t *testing.T) {
	lock := func(version, holder string) runtime.Object {
		return &coordinationv1.Lease{
			ObjectMeta: metav1.ObjectMeta{ResourceVersion: version},
			Spec:       coordinationv1.LeaseSpec{HolderIdentity: &holder, LeaseDurationSeconds: new(int32(15))},
		}
	}
	scaled := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{ResourceVersion: "2"}, Status: appsv1.DeploymentStatus{Replicas: 3}}
	for name, test := range map[string]struct {
		before, after runtime.Object
		want          bool
	}{
		"a workload's status":         {&appsv1.Deployment{}, scaled, false},
		"a workload is resumed":       {&appsv1.Deployment{Spec: appsv1.DeploymentSpec{Paused: true}}, &appsv1.Deployment{}, true},
		"an apply gives up the lock":  {lock("1", "apply"), lock("2", ""), true},
		"the agent takes the lock":    {lock("1", ""), lock("2", "me"), false},
		"the agent gives up the lock": {lock("1", "me"), lock("2", ""), false},
	} {
		v := &view{identity: "me"}
		if got := matters(v.summarise(test.before), v.summarise(test.after)); got != test.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestTheAgentWatchesWhatItsRoleLetsItWatch(t *testing.T) {
	role := &rbacv1.Role{Rules: []rbacv1.PolicyRule{
		{Resources: []string{"secrets"}, ResourceNames: []string{"watched"}, Verbs: []string{"get", "watch"}},
		{Resources: []string{"secrets"}, ResourceNames: []string{"login"}, Verbs: []string{"get"}},
		{Resources: []string{"events"}, Verbs: []string{"create"}},
	}}
	want := map[subject]bool{{resource: "roles", name: "agent"}: true, {resource: "secrets", name: "watched"}: true}
	if got := subjectsInRole("agent", role); !maps.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestHowLongTheAgentWaitsForMoreChanges(t *testing.T) {
	const ms = time.Millisecond
	start := time.Now()
	for name, test := range map[string]struct {
		changes   []time.Duration
		now, want time.Duration
	}{
		"no change":               {},
		"just after one":          {changes: []time.Duration{0}, now: 100 * ms, want: 400 * ms},
		"once it is quiet":        {changes: []time.Duration{0}, now: quiet},
		"another makes it longer": {changes: []time.Duration{0, 400 * ms}, now: quiet, want: 400 * ms},
		"but not without end":     {changes: []time.Duration{0, 400 * ms, 800 * ms, 1100 * ms}, now: longestWait},
	} {
		var b burst
		for _, at := range test.changes {
			b.note(start.Add(at))
		}
		if _, wait := b.take(start.Add(test.now)); wait != test.want {
			t.Errorf("%s: got %v, want %v", name, wait, test.want)
		}
	}
}
