package desired

import (
	"context"
	"sync"

	corev1 "k8s.io/api/core/v1"

	"github.com/lanyard-dev/lanyard/internal/base/kube"
)

// Secrets are a namespace's Secrets as they will be once an apply has written the inline ones.
// Each is read at most once. It is safe for concurrent use.
type Secrets struct {
	clients   *kube.Clients
	namespace string

	mutex sync.Mutex
	known map[string]*corev1.Secret
}

// NewSecrets makes no request.
func NewSecrets(clients *kube.Clients, namespace string) *Secrets {
	return &Secrets{clients: clients, namespace: namespace, known: map[string]*corev1.Secret{}}
}

// Get returns nil for a Secret that does not exist.
func (s *Secrets) Get(ctx context.Context, name string) (*corev1.Secret, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if secret, known := s.known[name]; known {
		return secret, nil
	}
	secret, err := s.clients.Secret(ctx, s.namespace, name)
	if err == nil {
		s.known[name] = secret
	}
	return secret, err
}

// Expect has Get return a Secret as the apply will leave it.
func (s *Secrets) Expect(secret *corev1.Secret) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.known[secret.Name] = secret
}
