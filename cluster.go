package lanyard

import (
	"github.com/lanyard-dev/lanyard/internal/kube"
	"k8s.io/client-go/rest"
)

// A Cluster is a connection to an API server. It is safe for concurrent use.
type Cluster struct{ clients *kube.Clients }

// Connect prepares a connection. It makes no request.
func Connect(config *rest.Config) (*Cluster, error) {
	clients, err := kube.NewClients(config)
	if err != nil {
		return nil, err
	}
	return &Cluster{clients}, nil
}
