package testenv

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/lanyard-dev/lanyard/internal/testing/short"
)

// startTimeout is generous because other packages compile and start their own servers meanwhile.
const startTimeout = 2 * time.Minute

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
	log, err := os.Create(w.path("control-plane.log"))
	if err != nil {
		return nil, err
	}
	defer log.Close()
	plane, err := configureControlPlane(w, programs, log)
	if err != nil {
		return nil, err
	}
	if err := plane.Start(); err != nil {
		return nil, fmt.Errorf("starting the API server: %w\n%s", err, logTail(log.Name()))
	}
	if err := writeAdminKubeconfig(plane, w.path("kubeconfig")); err != nil {
		return nil, err
	}
	return connect(w.path("kubeconfig"), programs.kubectl)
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

func configureControlPlane(w *workspace, programs controlPlanePrograms, log *os.File) (*envtest.ControlPlane, error) {
	etcdPath, etcdErr := w.guard(programs.etcd)
	serverPath, serverErr := w.guard(programs.apiServer)
	if err := errors.Join(etcdErr, serverErr, os.Mkdir(w.path("certs"), 0o700)); err != nil {
		return nil, err
	}
	etcd := &envtest.Etcd{Path: etcdPath, DataDir: w.path("etcd"), StartTimeout: startTimeout, Out: log, Err: log}
	apiServer := &envtest.APIServer{Path: serverPath, CertDir: w.path("certs"), StartTimeout: startTimeout, Out: log, Err: log}
	// Left to itself, the server looks for its address on the default route, and there may be none.
	apiServer.Configure().Set("advertise-address", "127.0.0.1").Set("endpoint-reconciler-type", "none")
	return &envtest.ControlPlane{Etcd: etcd, APIServer: apiServer}, nil
}

func writeAdminKubeconfig(plane *envtest.ControlPlane, path string) error {
	admin, err := plane.AddUser(envtest.User{Name: "admin", Groups: []string{"system:masters"}}, nil)
	if err != nil {
		return err
	}
	kubeconfig, err := admin.KubeConfig()
	if err != nil {
		return err
	}
	return os.WriteFile(path, kubeconfig, 0o600)
}
