//go:build interop

package interop_test

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// watchCopy returns a function that lists the registries which the one Secret of a namespace has had a login for, in turn.
// Polling would miss a copy that a tool empties and the agent fills again.
func watchCopy(s *site, namespace string) (history func() string) {
	watcher, err := s.node.Client.CoreV1().Secrets(namespace).Watch(s.Context(), metav1.ListOptions{})
	must(s, err)
	var (
		mutex sync.Mutex
		seen  []string
	)
	go func() {
		for change := range watcher.ResultChan() {
			var config struct{ Auths map[string]json.RawMessage }
			if secret, isSecret := change.Object.(*corev1.Secret); isSecret {
				_ = json.Unmarshal(secret.Data[corev1.DockerConfigJsonKey], &config) // The API server has checked it.
			}
			registries := slices.Sorted(maps.Keys(config.Auths))
			if len(registries) == 0 {
				registries = []string{"none"}
			}
			mutex.Lock()
			seen = slices.Compact(append(seen, registries...))
			mutex.Unlock()
		}
	}()
	return func() string {
		mutex.Lock()
		defer mutex.Unlock()
		return strings.Join(seen, " ")
	}
}
