package e2e_test

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/lanyard-dev/lanyard"
	"github.com/lanyard-dev/lanyard/internal/testing/testenv"
	"github.com/lanyard-dev/lanyard/render"
)

// A site is a folder with an Application named shop, and a namespace to install it in.
type site struct {
	t testing.TB
	*testenv.Cluster
	*lanyardCluster
	namespace, folder string
	options           lanyard.Options
}

type lanyardCluster = lanyard.Cluster

// newSite has an API server but no controllers, so it waits for nothing.
func newSite(t testing.TB) *site {
	server := testenv.APIServer(t)
	s := &site{t: t, Cluster: server, namespace: server.Namespace(t), folder: t.TempDir(), options: lanyard.Options{NoWait: true}}
	return s.through(server.Config)
}

func newNodeSite(t testing.TB) (*site, *testenv.NodeCluster) {
	node := testenv.Node(t)
	s := &site{t: t, Cluster: node.Cluster, namespace: node.Namespace(t), folder: t.TempDir(), options: lanyard.Options{Timeout: 2 * time.Minute}}
	return s.through(node.Config), node
}

// through returns the site as Lanyard reaches it with another config.
func (s site) through(config *rest.Config) *site {
	var err error
	s.lanyardCluster, err = lanyard.Connect(config)
	s.must(err)
	return &s
}

type siteTransport func(*http.Request) (*http.Response, error)

func (f siteTransport) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// intercepted puts a function between Lanyard and the real API server.
func (s *site) intercepted(intercept func(*http.Request, http.RoundTripper) (*http.Response, error)) *site {
	config := rest.CopyConfig(s.Config)
	config.Wrap(func(server http.RoundTripper) http.RoundTripper {
		return siteTransport(func(r *http.Request) (*http.Response, error) { return intercept(r, server) })
	})
	return s.through(config)
}

func siteIsWrite(r *http.Request) bool {
	return r.Method != http.MethodGet && !r.URL.Query().Has("dryRun") && !strings.Contains(r.URL.Path, "selfsubject")
}

// logged also returns a function that gives the writes made so far, and forgets them.
func (s *site) logged() (*site, func() []string) {
	var (
		mutex  sync.Mutex
		writes []string
	)
	logging := s.intercepted(func(r *http.Request, server http.RoundTripper) (*http.Response, error) {
		if siteIsWrite(r) {
			mutex.Lock()
			writes = append(writes, r.Method+" "+r.URL.Path)
			mutex.Unlock()
		}
		return server.RoundTrip(r)
	})
	return logging, func() (made []string) {
		mutex.Lock()
		defer mutex.Unlock()
		made, writes = writes, nil
		return made
	}
}

func (s *site) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *site) target() lanyard.Target { return lanyard.Target{Namespace: s.namespace} }

func (s *site) write(name, content string) string {
	path := filepath.Join(s.folder, name)
	s.must(os.MkdirAll(filepath.Dir(path), 0o755))
	s.must(os.WriteFile(path, []byte(content), 0o600))
	return path
}

// app writes an Application with these fields, whose one component is these manifests.
func (s *site) app(fields string, manifests ...string) {
	s.appWith("config: {" + fields + "}\ncomponents: [{name: main, manifests: {path: ./main}}]")
	s.write("main/all.yaml", strings.Join(manifests, "\n---\n"))
}

func (s *site) appWith(body string) {
	s.write("app.yaml", "apiVersion: lanyard.dev/v1\nkind: Application\nname: shop\nversion: 1.0.0\n"+body)
}

// chart writes an Application whose one component is a chart of these templates.
func (s *site) chart(fields, values string, templates ...string) {
	s.appWith("config: {" + fields + "}\ncomponents: [{name: main, helm: {chart: ./chart, values: {" + values + "}}}]")
	s.write("chart/Chart.yaml", "{apiVersion: v2, name: shop, version: 1.0.0}")
	s.write("chart/templates/all.yaml", strings.Join(templates, "\n---\n"))
}

// file writes an Installation with these settings, and any further top-level keys.
func (s *site) file(settings string, more ...string) string {
	return s.write("install.yaml", fmt.Sprintf("apiVersion: lanyard.dev/v1\nkind: Installation\nname: shop\nnamespace: %s\napplication: app.yaml\nconfig: {%s}\n%s",
		s.namespace, settings, strings.Join(more, "\n")))
}

func (s *site) load(settings string, more ...string) *lanyard.Installation {
	s.t.Helper()
	installation, err := lanyard.Load(s.file(settings, more...))
	s.must(err)
	return installation
}

func (s *site) tryApply(settings string, more ...string) (*lanyard.Outcome, error) {
	s.t.Helper()
	return s.Apply(s.t.Context(), s.load(settings, more...), s.options)
}

func (s *site) apply(settings string, more ...string) *lanyard.Outcome {
	s.t.Helper()
	outcome, err := s.tryApply(settings, more...)
	s.must(err)
	return outcome
}

func (s *site) rendered(options render.Options, settings string, more ...string) string {
	s.t.Helper()
	result, err := s.load(settings, more...).Render(s.t.Context(), options)
	s.must(err)
	var text strings.Builder
	s.must(result.WriteYAML(&text))
	return text.String()
}

func (s *site) rollBack(revision int) *lanyard.Outcome {
	s.t.Helper()
	outcome, err := s.Rollback(s.t.Context(), s.target(), revision, s.options)
	s.must(err)
	return outcome
}

func (s *site) uninstall(deleteData bool) {
	s.t.Helper()
	_, err := s.Uninstall(s.t.Context(), s.target(), lanyard.UninstallOptions{Options: s.options, DeleteData: deleteData})
	s.must(err)
}

func (s *site) sync() *lanyard.SyncReport {
	s.t.Helper()
	report, err := s.Sync(s.t.Context(), s.target(), lanyard.SyncOptions{})
	s.must(err)
	return report
}

func (s *site) kubectl(args ...string) string {
	s.t.Helper()
	return s.Kubectl(s.t, "", append([]string{"-n", s.namespace}, args...)...)
}

func (s *site) kubectlApply(manifests string) {
	s.t.Helper()
	s.Kubectl(s.t, manifests, "-n", s.namespace, "apply", "--server-side", "-f", "-")
}

// secret returns nil for one that does not exist.
func (s *site) secret(name string) *corev1.Secret {
	s.t.Helper()
	secret, err := s.Client.CoreV1().Secrets(s.namespace).Get(context.Background(), name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil
	}
	s.must(err)
	return secret
}

// set writes keys and values as someone else would, and leaves the Secret's other keys.
func (s *site) set(name string, pairs ...string) {
	s.t.Helper()
	s.setTyped(name, "", pairs...)
}

func (s *site) setTyped(name string, kind corev1.SecretType, pairs ...string) {
	s.t.Helper()
	existing := s.secret(name)
	secret := cmp.Or(existing, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: name}, Type: kind})
	secret.StringData = map[string]string{}
	for i := 0; i < len(pairs); i += 2 {
		secret.StringData[pairs[i]] = pairs[i+1]
	}
	var err error
	if secrets := s.Client.CoreV1().Secrets(s.namespace); existing == nil {
		_, err = secrets.Create(context.Background(), secret, metav1.CreateOptions{FieldManager: "rotator"})
	} else {
		_, err = secrets.Update(context.Background(), secret, metav1.UpdateOptions{FieldManager: "rotator"})
	}
	s.must(err)
}

func (s *site) deployment(name string) *appsv1.Deployment {
	s.t.Helper()
	deployment, err := s.Client.AppsV1().Deployments(s.namespace).Get(context.Background(), name, metav1.GetOptions{})
	s.must(err)
	return deployment
}

// rotation changes each time that Lanyard restarts the Deployment.
func (s *site) rotation(name string) string {
	s.t.Helper()
	return s.deployment(name).Spec.Template.Annotations["lanyard.dev/rotation"]
}

// source returns the Secret and key behind a Deployment's variable.
func (s *site) source(deployment, variable string) *corev1.SecretKeySelector {
	s.t.Helper()
	for _, env := range s.deployment(deployment).Spec.Template.Spec.Containers[0].Env {
		if env.Name == variable && env.ValueFrom != nil {
			return env.ValueFrom.SecretKeyRef
		}
	}
	s.t.Fatalf("%s reads no Secret into %s", deployment, variable)
	return nil
}

// sees returns what a new pod of the Deployment would get in a variable.
func (s *site) sees(deployment, variable string) string {
	s.t.Helper()
	source := s.source(deployment, variable)
	if secret := s.secret(source.Name); secret != nil {
		return string(secret.Data[source.Key])
	}
	return ""
}

// has takes an object as kubectl does: configmap/a. One that is being deleted counts as gone.
func (s *site) has(object string) bool {
	s.t.Helper()
	state := s.kubectl("get", object, "--ignore-not-found", "-o", "jsonpath={.metadata.name} {.metadata.deletionTimestamp}")
	return len(strings.Fields(state)) == 1
}

func (s *site) equal(what string, got, want any) {
	s.t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		s.t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func (s *site) mentions(what string, got any, wants ...string) {
	s.t.Helper()
	for _, want := range wants {
		if text := fmt.Sprint(got); !strings.Contains(text, want) {
			s.t.Errorf("%s does not mention %q:\n%s", what, want, text)
		}
	}
}

func (s *site) eventually(what string, holds func() bool) {
	s.t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.t.Fatalf("it never happened that %s", what)
		}
	}
}

// siteDeployment has one container with the given fields, and a pod with any others.
func siteDeployment(name, container string, pod ...string) string {
	return siteWorkload("Deployment", name, "", container, pod...)
}

func siteWorkload(kind, name, spec, container string, pod ...string) string {
	if !strings.Contains(container, "image:") {
		container = "image: " + testenv.BusyboxImage + ", " + container
	}
	return fmt.Sprintf(`apiVersion: apps/v1
kind: %s
metadata: {name: %s}
spec: {%s selector: {matchLabels: {app: %[2]s} }, template: {metadata: {labels: {app: %[2]s} },
  spec: {terminationGracePeriodSeconds: 1, containers: [{name: app, %[4]s}], %[5]s} } }`, kind, name, spec, container, strings.Join(pod, ", "))
}

// siteEnv makes a variable of each pair of a name and a value.
func siteEnv(pairs ...string) string {
	var entries []string
	for i := 0; i < len(pairs); i += 2 {
		entries = append(entries, fmt.Sprintf("{name: %s, value: '%s'}", pairs[i], pairs[i+1]))
	}
	return "env: [" + strings.Join(entries, ", ") + "]"
}

func siteConfigMap(name, data string) string {
	return "{apiVersion: v1, kind: ConfigMap, metadata: {name: " + name + "}, data: {" + data + "} }"
}
