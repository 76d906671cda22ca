package testenv

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/lanyard-dev/lanyard/internal/testing/short"
)

// APIServer returns this test binary's kube-apiserver and etcd. There are no controllers:
// no pod runs, nothing is garbage-collected, and a deleted namespace stays.
func APIServer(t testing.TB) *Cluster {
	t.Helper()
	short.LeaveOut(t, "an API server")
	env := current(t)
	cluster, err := env.apiServer()
	env.require(t, err)
	return cluster
}

type controlPlanePrograms struct{ etcd, apiServer, kubectl string }

func startAPIServer(w *workspace) (*Cluster, error) {
	programs, err := findControlPlane(w.checkout)
	if err != nil {
		return nil, err
	}
	log := w.path("control-plane.log")
	if err := startControlPlane(w, programs, log); err != nil {
		return nil, err
	}
	cluster, err := connect(w.path("kubeconfig"), programs.kubectl)
	if err != nil {
		return nil, err
	}
	err = await("the API server", func(ctx context.Context) error {
		return cluster.Client.Discovery().RESTClient().Get().AbsPath("/readyz").MaxRetries(0).Do(ctx).Error()
	})
	if err != nil {
		return nil, fmt.Errorf("%w\n%s", err, logTail(log))
	}
	return cluster, nil
}

// findControlPlane takes all three programs from one place, so that their versions go together.
func findControlPlane(checkout string) (controlPlanePrograms, error) {
	const onPath = ""
	tools := filepath.Join(checkout, ".tools")
	folders := []string{os.Getenv("KUBEBUILDER_ASSETS"), onPath, tools + "/kubernetes/bin", tools + "/envtest/bin"}
	for _, dir := range folders {
		etcd, etcdErr := exec.LookPath(filepath.Join(dir, "etcd"))
		apiServer, apiServerErr := exec.LookPath(filepath.Join(dir, "kube-apiserver"))
		kubectl, kubectlErr := exec.LookPath(filepath.Join(dir, "kubectl"))
		if errors.Join(etcdErr, apiServerErr, kubectlErr) == nil {
			return controlPlanePrograms{etcd: etcd, apiServer: apiServer, kubectl: kubectl}, nil
		}
	}
	return controlPlanePrograms{}, unavailable{
		group:  "an API server",
		reason: "etcd, kube-apiserver and kubectl were not found; run make test, or set KUBEBUILDER_ASSETS",
	}
}
