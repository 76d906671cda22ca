package testenv

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func eventually(t *testing.T, check func() error) {
	t.Helper()
	must(t, await("the check to pass", func(context.Context) error { return check() }))
}

func eventuallyHolds(t *testing.T, want string, read func() (string, error)) {
	t.Helper()
	eventually(t, func() error {
		got, err := read()
		if err == nil && !strings.Contains(got, want) {
			return fmt.Errorf("got %q, want %q in it", got, want)
		}
		return err
	})
}

func runPod(t *testing.T, node *NodeCluster, namespace, name, image string, flags ...string) {
	t.Helper()
	node.Kubectl(t, "", append([]string{"run", name, "-n", namespace, "--image", image}, flags...)...)
	node.Kubectl(t, "", "wait", "-n", namespace, "--for=condition=Ready", "--timeout=90s", "pod/"+name)
}

func get(address string) (string, error) {
	client := http.Client{Transport: &http.Transport{}, Timeout: 2 * time.Second}
	response, err := client.Get("http://" + address)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return string(body), err
}

func TestTestsAndPodsReachAService(t *testing.T) {
	t.Parallel()
	node := Node(t)
	namespace := node.Namespace(t)
	image := node.Import(t, "lab.test/web:1", node.Build(t, Image{
		Files:      map[string]string{"/www/index.html": "hello"},
		Entrypoint: []string{"sh", "-c", "echo serving; exec httpd -f -h /www"},
	}))
	runPod(t, node, namespace, "web", image, "--port=80", "--expose")
	runPod(t, node, namespace, "client", BusyboxImage)

	for _, object := range []string{"pod/web", "service/web"} {
		address := node.Kubectl(t, "", "get", "-n", namespace, object, "-o=jsonpath={.status.podIP}{.spec.clusterIP}")
		eventuallyHolds(t, "hello", func() (string, error) { return get(address) })
	}
	eventuallyHolds(t, "hello", func() (string, error) {
		return node.Exec(namespace, "client", "timeout", "5", "wget", "-qO-", "http://web")
	})
	eventuallyHolds(t, "serving", func() (string, error) { return node.Logs(namespace, "web") })
	if report := node.report(namespace); !strings.Contains(report, "Running") || !strings.Contains(report, "] serving") {
		t.Errorf("the report lacks the pod's state or its log:\n%s", report)
	}
}

func TestAPodReachesTheTestsServerAndTheAPIServer(t *testing.T) {
	t.Parallel()
	node := Node(t)
	namespace := node.Namespace(t)
	listener, err := net.Listen("tcp", NodeIP+":0")
	must(t, err)
	server := &httptest.Server{Listener: listener, Config: &http.Server{
		Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "from the test") }),
	}}
	server.Start()
	defer server.Close()
	runPod(t, node, namespace, "client", node.Import(t, "lab.test/kubectl:1", node.Build(t, Image{Programs: []string{"kubectl"}})))

	eventuallyHolds(t, "from the test", func() (string, error) { return node.Exec(namespace, "client", "wget", "-qO-", server.URL) })
	eventuallyHolds(t, namespace+":default", func() (string, error) { return node.Exec(namespace, "client", "kubectl", "auth", "whoami") })
}

func TestAPodLogsInToPostgresWithThePresentPasswordOnly(t *testing.T) {
	t.Parallel()
	const first, second = "first", `@:/#%$"'\`
	node := Node(t)
	namespace := node.Namespace(t)
	postgres := node.Postgres(t, first)
	runPod(t, node, namespace, "psql", node.PsqlImage(t))
	logIn := func(password string) error {
		address := fmt.Sprintf("postgres://%s@%s:%d/%s", url.UserPassword(postgres.User, password), postgres.Host, postgres.Port, postgres.Database)
		_, err := node.Exec(namespace, "psql", "psql", address, "-c", "SELECT 1")
		return err
	}

	must(t, logIn(first))
	postgres.SetPassword(t, second)
	must(t, logIn(second))
	if err := logIn(first); err == nil || !strings.Contains(err.Error(), "password authentication failed") {
		t.Errorf("the old password: got %v, want a refusal", err)
	}
}

func TestTheKubeletPullsWithThePresentPasswordOnly(t *testing.T) {
	t.Parallel()
	node := Node(t)
	namespace := node.Namespace(t)
	registry := node.Registry(t, "first")
	image := registry.Push(t, "app:1", node.Build(t, Image{Files: map[string]string{"/pulled": "yes"}}))
	pullWithNewSecret := func(name string) []string {
		_, err := node.Client.CoreV1().Secrets(namespace).Create(t.Context(), &corev1.Secret{
			ObjectMeta: metav1.ObjectMeta{Name: name}, Type: corev1.SecretTypeDockerConfigJson,
			StringData: map[string]string{corev1.DockerConfigJsonKey: registry.DockerConfigJSON(t)},
		}, metav1.CreateOptions{})
		must(t, err)
		return []string{"--image-pull-policy=Always", `--overrides={"spec":{"imagePullSecrets":[{"name":"` + name + `"}]}}`}
	}

	old := pullWithNewSecret("old")
	runPod(t, node, namespace, "before", image, old...)
	registry.SetPassword(t, `@:/#%$"`)
	runPod(t, node, namespace, "after", image, pullWithNewSecret("new")...)
	node.Kubectl(t, "", append([]string{"run", "stale", "-n", namespace, "--image", image}, old...)...)
	eventuallyHolds(t, "401 Unauthorized", func() (string, error) { return node.kubectl("", "events", "-n", namespace, "--for=pod/stale") })
}
