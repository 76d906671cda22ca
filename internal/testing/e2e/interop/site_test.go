//go:build interop

package interop_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/lanyard-dev/lanyard/internal/testing/testenv"
)

// A site is a Git repository, and the namespace that it is deployed to. The test does not make that namespace.
type site struct {
	*testing.T
	node      *testenv.NodeCluster
	namespace string
	// folder is the repository's work tree, and url is where the tools fetch it.
	folder, url string
}

func newSite(t *testing.T, node *testenv.NodeCluster, namespace string) *site {
	s := &site{T: t, node: node, namespace: namespace, folder: t.TempDir()}
	s.run("git", "init", "--initial-branch", "main")
	git, err := exec.LookPath("git")
	must(t, err)
	server := httptest.NewServer(&cgi.Handler{
		Path: git,
		Args: []string{"http-backend"},
		Env:  []string{"GIT_PROJECT_ROOT=" + s.folder, "GIT_HTTP_EXPORT_ALL=1"},
	})
	t.Cleanup(server.Close)
	s.url = server.URL + "/.git"
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(s.try("kubectl", "get", "pods,jobs", "-n", namespace))
			t.Log(s.try("kubectl", "events", "-n", namespace, "--types=Warning"))
			t.Log(s.try("kubectl", "logs", "-n", namespace, "-l", "lanyard.dev/role=agent", "--tail=30"))
		}
	})
	return s
}

// try runs a program in the repository, and returns all that it prints.
func (s *site) try(program string, args ...string) (string, error) {
	switch program {
	case "lanyard":
		program = testenv.Lanyard(s)
	case "kubectl":
		program = s.node.KubectlPath
	}
	cmd := exec.Command(program, args...)
	cmd.Dir = s.folder
	cmd.Env = s.node.Environment()
	output, err := cmd.CombinedOutput()
	return strings.TrimSpace(string(output)), err
}

func (s *site) run(program string, args ...string) string {
	s.Helper()
	output, err := s.try(program, args...)
	if err != nil {
		s.Fatalf("%s %v: %v\n%s", program, args, err, output)
	}
	return output
}

func (s *site) write(name, content string) {
	must(s, os.WriteFile(filepath.Join(s.folder, name), []byte(content), 0o644))
}

func (s *site) git(args ...string) string {
	s.run("git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...)
	return s.run("git", "rev-parse", "HEAD")
}

// commit returns the new revision.
func (s *site) commit() string {
	s.run("git", "add", "--all")
	return s.git("commit", "--allow-empty", "--message", "Deploy")
}

// get returns a part of some objects, or the error's text.
func (s *site) get(objects, jsonPath string, args ...string) string {
	output, _ := s.try("kubectl", append([]string{"get", "-n", s.namespace, objects, "-o", "jsonpath=" + jsonPath}, args...)...)
	return output
}

func (s *site) apply(format string, args ...any) {
	s.Helper()
	s.node.Kubectl(s, fmt.Sprintf(format, args...), "apply", "--server-side", "-f", "-")
}

// served returns a file of the web server's, which writes there what it has started with. It is empty until the server answers.
func (s *site) served(file string) string {
	address := s.get("service/web", "{.spec.clusterIP}")
	response, err := client.Get("http://" + address + "/" + file)
	if err != nil {
		return ""
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body) // The caller polls.
	return strings.TrimSpace(string(text))
}

// client makes a connection for each request, as the pod behind the Service changes.
var client = &http.Client{Timeout: 2 * time.Second, Transport: &http.Transport{DisableKeepAlives: true}}
