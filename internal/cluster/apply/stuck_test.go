package apply

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestOnlyAnUnreadyPodOfAnAbandonedUpdateMayBeDeleted(t *testing.T) {
	type scene struct {
		set appsv1.StatefulSet
		pod corev1.Pod
	}
	revision := func(name string) func(*scene) {
		return func(s *scene) { s.pod.Labels[appsv1.StatefulSetRevisionLabel] = name }
	}
	partition := func(at, firstOrdinal int32) func(*scene) {
		return func(s *scene) {
			s.set.Spec.UpdateStrategy.RollingUpdate = &appsv1.RollingUpdateStatefulSetStrategy{Partition: &at}
			s.set.Spec.Ordinals = &appsv1.StatefulSetOrdinals{Start: firstOrdinal}
		}
	}
	ready := []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
	tests := []struct {
		name   string
		change func(*scene)
		want   string
	}{
		{"a pod of an abandoned update", func(*scene) {}, "deleted"},
		{"at the partition", partition(1, 0), "deleted"},
		{"of the last complete rollout", revision("current"), "named"},
		{"of the wanted template", revision("wanted"), "left"},
		{"of no known template", revision(""), "left"},
		{"below the partition", partition(2, 0), "left"},
		{"below a partition that counts from a later ordinal", partition(1, 1), "left"},
		{"ready", func(s *scene) { s.pod.Status.Conditions = ready }, "left"},
		{"being deleted", func(s *scene) { s.pod.DeletionTimestamp = &metav1.Time{} }, "left"},
		{"of an earlier set of that name", func(s *scene) { s.set.UID = "later" }, "left"},
		{"of a set whose status is old", func(s *scene) { s.set.Generation++ }, "left"},
		{"of a set with OnDelete", func(s *scene) { s.set.Spec.UpdateStrategy.Type = appsv1.OnDeleteStatefulSetStrategyType }, "left"},
	}
	for _, test := range tests {
		var s scene
		s.set.ObjectMeta = metav1.ObjectMeta{Name: "db", UID: "set", Generation: 3}
		s.set.Spec.UpdateStrategy.Type = appsv1.RollingUpdateStatefulSetStrategyType
		s.set.Status = appsv1.StatefulSetStatus{ObservedGeneration: 3, Replicas: 2, CurrentRevision: "current", UpdateRevision: "wanted"}
		s.pod.ObjectMeta = metav1.ObjectMeta{
			Name:            "db-1",
			Labels:          map[string]string{appsv1.StatefulSetRevisionLabel: "abandoned"},
			OwnerReferences: []metav1.OwnerReference{{UID: "set", Controller: new(true)}},
		}
		test.change(&s)

		got := "left"
		if stuck := stuckAmong(&s.set, []corev1.Pod{s.pod}); isRollingOut(&s.set) && len(stuck) > 0 {
			got = map[bool]string{true: "deleted", false: "named"}[stuck[0].isSuperseded]
		}
		if got != test.want {
			t.Errorf("%s: it is %s, want %s", test.name, got, test.want)
		}
	}
}
