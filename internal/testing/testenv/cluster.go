package testenv

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

const kubectlTimeout = 5 * time.Minute

// Cluster is an administrator's access to a real API server that enforces RBAC.
type Cluster struct {
	// Config has no rate limit. It is shared: change only a [rest.CopyConfig] of it.
	Config *rest.Config
	// Kubeconfig is the path of a file that gives the same access.
	Kubeconfig string
	Client     kubernetes.Interface
	// KubectlPath is that of a kubectl of the server's version.
	KubectlPath string
}

func connect(kubeconfig, kubectlPath string) (*Cluster, error) {
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	if err != nil {
		return nil, err
	}
	config.QPS = -1
	client, err := kubernetes.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	return &Cluster{Config: config, Kubeconfig: kubeconfig, Client: client, KubectlPath: kubectlPath}, nil
}

// Namespace creates a namespace that no other test uses.
func (c *Cluster) Namespace(t testing.TB) string {
	t.Helper()
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "test-"}}
	namespace, err := c.Client.CoreV1().Namespaces().Create(t.Context(), namespace, metav1.CreateOptions{})
	must(t, err)
	return namespace.Name
}

// As returns a config that holds a real token of the service account, which it creates if need be.
func (c *Cluster) As(t testing.TB, namespace, serviceAccount string) *rest.Config {
	t.Helper()
	accounts := c.Client.CoreV1().ServiceAccounts(namespace)
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: serviceAccount}}
	if _, err := accounts.Create(t.Context(), account, metav1.CreateOptions{}); !apierrors.IsAlreadyExists(err) {
		must(t, err)
	}
	request, err := accounts.CreateToken(t.Context(), serviceAccount, &authenticationv1.TokenRequest{}, metav1.CreateOptions{})
	must(t, err)
	config := rest.AnonymousClientConfig(c.Config)
	config.BearerToken = request.Status.Token
	return config
}

// Kubectl runs a kubectl of the server's version and returns its stdout. If it fails, so does the test.
func (c *Cluster) Kubectl(t testing.TB, stdin string, args ...string) string {
	t.Helper()
	stdout, err := c.kubectl(stdin, args...)
	must(t, err)
	return stdout
}

// kubectl does not use the test's context, which has ended by the time that clean-ups run.
func (c *Cluster) kubectl(stdin string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), kubectlTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, c.KubectlPath, args...)
	cmd.Stdin = strings.NewReader(stdin)
	cmd.Env = c.Environment()
	return output(cmd)
}

// Environment returns this process's variables, and those that point kubectl and lanyard at the cluster.
func (c *Cluster) Environment() []string {
	return append(os.Environ(), "KUBECONFIG="+c.Kubeconfig, "KUBERC=off",
		"KUBECACHEDIR="+filepath.Join(filepath.Dir(c.Kubeconfig), "kubectl-cache"))
}
