package testenv

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lanyard-dev/lanyard/internal/testing/short"
)

// These constants must agree with hack/labcluster.
const (
	// NodeIP is the node's address. Pods and the kubelet reach a server that a test runs on it.
	NodeIP = "10.88.0.1"
	// BusyboxImage is on the node from the start.
	BusyboxImage = "lab.test/busybox:1"
)

// NodeCluster is a whole cluster of one node: controllers, scheduler, kubelet, Services and DNS.
// A test reaches pods and Services by their IP addresses.
type NodeCluster struct {
	*Cluster
	workspace *workspace
}

// Node returns this test binary's one-node cluster, which is not the cluster of [APIServer].
func Node(t testing.TB) *NodeCluster {
	t.Helper()
	short.LeaveOut(t, "a node")
	env := current(t)
	node, err := env.node()
	env.require(t, err)
	return node
}

func startNode(w *workspace, notIsolated error) (*NodeCluster, error) {
	if notIsolated != nil {
		return nil, unavailable{group: "a node", reason: fmt.Sprintf("they need root on Linux (%v)", notIsolated)}
	}
	if reason, err := exec.Command(w.script("labcluster"), "check").CombinedOutput(); err != nil {
		return nil, unavailable{group: "a node", reason: strings.TrimSpace(string(reason))}
	}
	kubectl, err := w.findTool("kubectl")
	if err != nil {
		return nil, err
	}
	if _, err := output(exec.Command(w.script("labcluster"), "up", w.path("node"), "--this-network")); err != nil {
		return nil, err
	}
	cluster, err := connect(w.path("node", "kubeconfig"), kubectl)
	if err != nil {
		return nil, err
	}
	return &NodeCluster{Cluster: cluster, workspace: w}, nil
}

// Namespace creates a namespace that is ready for pods, and deletes it when the test ends.
// If the test failed, it first logs the namespace's pods, events and log tails.
func (n *NodeCluster) Namespace(t testing.TB) string {
	t.Helper()
	namespace := n.Cluster.Namespace(t)
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(n.report(namespace))
		}
		must(t, n.deleteNamespace(namespace))
	})
	must(t, await("the default service account", func(ctx context.Context) error {
		_, err := n.Client.CoreV1().ServiceAccounts(namespace).Get(ctx, "default", metav1.GetOptions{})
		return err
	}))
	return namespace
}

func (n *NodeCluster) deleteNamespace(namespace string) error {
	ctx := context.Background()
	core := n.Client.CoreV1()
	// The test may have deleted the namespace itself.
	stillActive := metav1.ListOptions{FieldSelector: "metadata.name=" + namespace + ",status.phase=Active"}
	namespaces, err := core.Namespaces().List(ctx, stillActive)
	if err != nil || len(namespaces.Items) == 0 {
		return err
	}
	if err := core.Namespaces().Delete(ctx, namespace, metav1.DeleteOptions{}); err != nil {
		return err
	}
	// Pods that ignore SIGTERM would otherwise crowd the next tests for half a minute.
	return core.Pods(namespace).DeleteCollection(ctx, *metav1.NewDeleteOptions(1), metav1.ListOptions{})
}

// HostPath returns a new folder for a volume. It lasts as long as the node, whereas
// t.TempDir would be removed while pods that are still ending write to it.
func (n *NodeCluster) HostPath(t testing.TB) string {
	t.Helper()
	folder, err := os.MkdirTemp(n.workspace.dir, "volume-")
	must(t, err)
	must(t, os.Chmod(folder, 0o755))
	return folder
}

// Logs returns the logs of all containers of target: a pod's name, or one such as deploy/web.
// It returns its error, so that a test can poll.
func (n *NodeCluster) Logs(namespace, target string) (string, error) {
	return n.kubectl("", "logs", "--namespace", namespace, target, "--all-containers")
}

// Exec runs a command in the default container of target, named as for Logs, and returns its stdout.
// The error holds its stderr.
func (n *NodeCluster) Exec(namespace, target string, command ...string) (string, error) {
	return n.kubectl("", append([]string{"exec", "--namespace", namespace, target, "--"}, command...)...)
}
