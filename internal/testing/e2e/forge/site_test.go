//go:build forge

package forge

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lanyard-dev/lanyard/internal/testing/testenv"
)

const domain = "forge.test"

// A site is a copy of the example, and a namespace that has all that the example needs.
type site struct {
	t                 *testing.T
	node              *testenv.NodeCluster
	namespace, folder string
	// version is that of the Gitea that the example names.
	version string
}

func newSite(t *testing.T) *site {
	node := testenv.Node(t)
	s := &site{t: t, node: node, namespace: node.Namespace(t), folder: t.TempDir(), version: importGitea(t, node, currentTools)}
	must(t, os.CopyFS(s.folder, os.DirFS(repository+"examples/forge")))
	if !strings.Contains(read(t, s.folder+"/charts/server/values.yaml"), "gitea:"+s.version+"-") {
		t.Fatalf("hack/tools fetches Gitea %s, and the example names another", s.version)
	}
	// No image is pulled, so a longer wait would only put off a failure.
	s.edit("app.yaml", "timeout: 10m", "timeout: 2m")
	importPostgres(t, node)
	s.provideVolumes(3)
	s.startS3()
	return s
}

// edit changes a file in the copy of the example.
func (s *site) edit(file, old, replacement string) {
	s.t.Helper()
	path := filepath.Join(s.folder, file)
	text := read(s.t, path)
	mentions(s.t, file, text, old)
	must(s.t, os.WriteFile(path, []byte(strings.ReplaceAll(text, old, replacement)), 0o600))
}

// apply installs or upgrades. Each setting is a line under config.
func (s *site) apply(settings ...string) {
	s.t.Helper()
	s.configure(settings...)
	s.lanyard("apply", "-f", "install.yaml", "--timeout", "2m")
}

// configure writes install.yaml.
func (s *site) configure(settings ...string) {
	s.t.Helper()
	must(s.t, os.WriteFile(s.folder+"/install.yaml", fmt.Appendf(nil, `apiVersion: lanyard.dev/v1
kind: Installation
name: forge
namespace: %s
application: ./app.yaml
patches: [%s]
config:
  domain: %s
  %s
  %s
`, s.namespace, trustS3, domain, storageSettings, strings.Join(settings, "\n  ")), 0o600))
}

func (s *site) tryLanyard(args ...string) (string, error) {
	s.t.Helper()
	cmd := exec.Command(testenv.Lanyard(s.t), append(args, "--namespace", s.namespace)...)
	cmd.Dir, cmd.Env = s.folder, s.node.Environment()
	output, err := cmd.CombinedOutput()
	s.t.Logf("$ lanyard %s\n%s", strings.Join(args, " "), output)
	return string(output), err
}

func (s *site) lanyard(args ...string) string {
	s.t.Helper()
	output, err := s.tryLanyard(args...)
	must(s.t, err)
	return output
}

func (s *site) kubectl(args ...string) string {
	s.t.Helper()
	return s.node.Kubectl(s.t, "", append([]string{"--namespace", s.namespace}, args...)...)
}

func (s *site) create(object string) {
	s.t.Helper()
	// Without the separator, kubectl would take the braces for JSON.
	s.node.Kubectl(s.t, "---\n"+object, "--namespace", s.namespace, "apply", "--filename", "-")
}

func (s *site) exec(target string, command ...string) string {
	s.t.Helper()
	output, err := s.node.Exec(s.namespace, target, command...)
	must(s.t, err)
	return output
}

func (s *site) setSecret(name string, values map[string]string) {
	s.t.Helper()
	data, err := json.Marshal(values)
	must(s.t, err)
	s.create(fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {name: %s}, stringData: %s}", name, data))
}

// credential returns a part of a field's value, found as an operator would find it: in the Secret that status names.
func (s *site) credential(field, key string) string {
	s.t.Helper()
	row := regexp.MustCompile(`(?m)^config\.` + regexp.QuoteMeta(field) + ` .*Secret/(\S+)`).FindStringSubmatch(s.lanyard("status"))
	if row == nil {
		s.t.Fatalf("status names no Secret for %s", field)
	}
	secret, err := s.node.Client.CoreV1().Secrets(s.namespace).Get(s.t.Context(), row[1], metav1.GetOptions{})
	must(s.t, err)
	return string(secret.Data[key])
}

func (s *site) serviceIP(name string) string {
	s.t.Helper()
	return s.kubectl("get", "service", name, "--output=jsonpath={.spec.clusterIP}")
}

// pod waits until the server or postgres has one pod, which is ready, and returns it.
func (s *site) pod(name string) (pod corev1.Pod) {
	s.t.Helper()
	s.eventually(name+" has one ready pod", func() bool {
		pods, err := s.node.Client.CoreV1().Pods(s.namespace).List(s.t.Context(), metav1.ListOptions{LabelSelector: "app.kubernetes.io/name=" + name})
		must(s.t, err)
		if len(pods.Items) != 1 {
			return false
		}
		pod = pods.Items[0]
		return pod.DeletionTimestamp == nil && len(pod.Status.ContainerStatuses) == 1 && pod.Status.ContainerStatuses[0].Ready
	})
	return pod
}

// replacesServer runs a step, and waits until a new pod of Gitea answers behind its Service.
func (s *site) replacesServer(step func()) {
	s.t.Helper()
	before := s.pod("server").UID
	step()
	s.eventually("the server has a new pod", func() bool { return s.pod("server").UID != before })
	s.visitor().awaitServer()
}

func (s *site) eventually(what string, holds func() bool) {
	s.t.Helper()
	for deadline := time.Now().Add(3 * time.Minute); !holds(); time.Sleep(250 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.t.Fatalf("it never happened that %s", what)
		}
	}
}
