package testenv

import (
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
)

func TestMain(m *testing.M) { os.Exit(Main(m)) }

func TestKubectlAndClientShareTheServerButTestsDoNotShareNamespaces(t *testing.T) {
	cluster := APIServer(t)
	mine, other := cluster.Namespace(t), cluster.Namespace(t)
	cluster.Kubectl(t, "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}", "apply", "-n", mine, "-f", "-")

	_, err := cluster.Client.CoreV1().ConfigMaps(mine).Get(t.Context(), "a", metav1.GetOptions{})
	must(t, err)
	if _, err := cluster.Client.CoreV1().ConfigMaps(other).Get(t.Context(), "a", metav1.GetOptions{}); !apierrors.IsNotFound(err) {
		t.Errorf("the other namespace: got %v, want NotFound", err)
	}
}

func TestAServiceAccountHasOnlyTheRightsItIsGiven(t *testing.T) {
	cluster := APIServer(t)
	namespace := cluster.Namespace(t)
	cluster.Kubectl(t, "", "create", "role", "reader", "-n", namespace, "--verb=list", "--resource=configmaps")
	cluster.Kubectl(t, "", "create", "rolebinding", "reader", "-n", namespace, "--role=reader", "--serviceaccount="+namespace+":reader")
	client := kubernetes.NewForConfigOrDie(cluster.As(t, namespace, "reader")).CoreV1()

	eventually(t, func() error {
		_, err := client.ConfigMaps(namespace).List(t.Context(), metav1.ListOptions{})
		return err
	})
	if _, err := client.Secrets(namespace).List(t.Context(), metav1.ListOptions{}); !apierrors.IsForbidden(err) {
		t.Errorf("listing Secrets: got %v, want Forbidden", err)
	}
}

func TestLanyardIsBuiltStatic(t *testing.T) {
	binary := Lanyard(t)
	help, err := output(exec.Command(binary, "--help"))
	must(t, err)
	if !strings.Contains(help, "lanyard") {
		t.Errorf("--help printed %q", help)
	}
	if runtime.GOOS != "linux" {
		return
	}
	if loader, err := loaderOf(binary); loader != "" || err != nil {
		t.Errorf("got loader %q and error %v, want neither", loader, err)
	}
}
