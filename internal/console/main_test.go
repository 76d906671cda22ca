package console

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	applycorev1 "k8s.io/client-go/applyconfigurations/core/v1"
	"k8s.io/klog/v2"

	"github.com/lanyard-dev/lanyard"
	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/testing/testenv"
)

func TestMain(m *testing.M) {
	log.SetOutput(io.Discard)
	klog.SetLogger(logr.Discard())
	os.Exit(testenv.Main(m))
}

const (
	token = "the-token-of-these-tests"
	// canary starts every credential of these tests, and is looked for in every reply and page.
	canary = "canary-value"
	shop   = "testdata/shop/app.yaml"
)

type object = map[string]any

// A rig is a namespace of a real cluster, and a client of a console for it.
type rig struct {
	testing.TB
	kube      *testenv.Cluster
	cluster   *lanyard.Cluster
	namespace string
	url       string
	token     string
	client    *http.Client
	// stop ends the console, as a signal does.
	stop      func()
	isStopped bool
}

func newRig(t testing.TB, kube *testenv.Cluster, namespace string) *rig {
	cluster, err := lanyard.Connect(kube.Config)
	must(t, err)
	return &rig{TB: t, kube: kube, cluster: cluster, namespace: namespace, token: token, client: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 50}}}
}

// nodeInParallel starts the node before any parallel test runs, as a browser drops its requests when the node's network appears.
func nodeInParallel(t *testing.T) *testenv.NodeCluster {
	node := testenv.Node(t)
	t.Parallel()
	return node
}

// serveShop serves the shop from a file with this config.
func serveShop(t testing.TB, settings string) *rig {
	kube := testenv.APIServer(t)
	r := newRig(t, kube, kube.Namespace(t))
	r.serve(Options{File: r.file(shop, "config: "+settings)})
	return r
}

func (r *rig) file(application, sections string) *lanyard.Installation {
	r.Helper()
	text := fmt.Sprintf("apiVersion: lanyard.dev/v1\nkind: Installation\nname: forge\nnamespace: %s\napplication: %s\n%s\n", r.namespace, application, sections)
	installation, err := lanyard.Parse("install.yaml", []byte(text))
	must(r, err)
	return installation
}

func (r *rig) target() lanyard.Target { return lanyard.Target{Namespace: r.namespace, Name: "forge"} }

func (r *rig) serve(options Options) {
	r.Helper()
	options.Cluster, options.Target, options.Token = r.cluster, r.target(), config.NewSensitive(token)
	ctx, cancel := context.WithCancel(context.Background())
	r.Cleanup(cancel)
	console, err := New(ctx, options)
	must(r, err)
	// A console that is started again takes its old address, so that an open page finds it.
	address := "127.0.0.1:0"
	if r.isStopped {
		address = strings.TrimPrefix(r.url, "http://")
	}
	r.isStopped = false
	r.client.CloseIdleConnections()
	listener, err := net.Listen("tcp", address)
	must(r, err)
	served := make(chan error, 1)
	go func() { served <- console.Serve(ctx, listener) }()
	r.url, r.stop = "http://"+listener.Addr().String(), sync.OnceFunc(func() {
		cancel()
		must(r, <-served)
		r.isStopped = true
	})
	r.Cleanup(r.stop)
}

type reply struct {
	status int
	header http.Header
	body   string
}

// send makes a request with just these headers, given as name and value in turn.
func (r *rig) send(method, path string, body any, headers ...string) (reply, error) {
	text, isText := body.(string)
	if !isText && body != nil {
		encoded, err := json.Marshal(body)
		if err != nil {
			return reply{}, err
		}
		text = string(encoded)
	}
	request, err := http.NewRequest(method, r.url+path, strings.NewReader(text))
	if err != nil {
		return reply{}, err
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	response, err := r.client.Do(request)
	if err != nil {
		return reply{}, err
	}
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	if bytes.Contains(content, []byte(canary)) || bytes.Contains(content, []byte(base64.StdEncoding.EncodeToString([]byte(canary)))) {
		r.Errorf("%s %s shows a credential: %s", method, path, content)
	}
	return reply{response.StatusCode, response.Header, string(content)}, err
}

func (r *rig) expectWith(status int, method, path string, body any, headers ...string) reply {
	r.Helper()
	got, err := r.send(method, path, body, headers...)
	if must(r, err); got.status != status {
		r.Fatalf("%s %s: got %d, want %d: %s", method, path, got.status, status, got.body)
	}
	return got
}

func (r *rig) expect(status int, method, path string, body any) string {
	r.Helper()
	return r.expectWith(status, method, apiPrefix+path, body, "Authorization", "Bearer "+r.token).body
}

func call[T any](r *rig, method, path string, body any) (decoded T) {
	r.Helper()
	must(r, json.Unmarshal([]byte(r.expect(http.StatusOK, method, path, body)), &decoded))
	return decoded
}

func (r *rig) draft() *lanyard.Draft { return call[*lanyard.Draft](r, "GET", "/config", nil) }

// change saves the present config with some fields replaced.
func (r *rig) change(fields object) *lanyard.Draft {
	r.Helper()
	draft := r.draft()
	for name, value := range fields {
		draft.Config[name] = value
	}
	return call[*lanyard.Draft](r, "PUT", "/config", object{"version": draft.Version, "config": draft.Config})
}

func (r *rig) deploy() *lanyard.Outcome {
	r.Helper()
	return r.run("/deploy", object{"version": r.draft().Version})
}

// finish starts an operation, and returns it when it has ended.
func (r *rig) finish(path string, body any) (latest operation) {
	r.Helper()
	r.expect(http.StatusAccepted, "POST", path, body)
	eventually(r, "the operation ends", func() bool {
		latest = call[operation](r, "GET", "/operation", nil)
		return latest.State != stateRunning
	})
	return latest
}

func (r *rig) run(path string, body any) *lanyard.Outcome {
	r.Helper()
	latest := r.finish(path, body)
	if latest.Failure != nil {
		r.Fatal(latest.Failure.Message)
	}
	return latest.Outcome
}

func (r *rig) apply(sections string) {
	r.Helper()
	r.applyFile(r.file(shop, sections))
}

func (r *rig) applyFile(file *lanyard.Installation) {
	r.Helper()
	_, err := r.cluster.Apply(r.Context(), file, lanyard.Options{By: "the command line"})
	must(r, err)
}

// putSecret writes as someone other than Lanyard.
func (r *rig) putSecret(name string, kind corev1.SecretType, data map[string]string) {
	r.Helper()
	secret := applycorev1.Secret(name, r.namespace).WithType(kind)
	for key, value := range data {
		secret.WithData(map[string][]byte{key: []byte(value)})
	}
	_, err := r.kube.Client.CoreV1().Secrets(r.namespace).Apply(r.Context(), secret, metav1.ApplyOptions{FieldManager: "rotator", Force: true})
	must(r, err)
}

func (r *rig) secret(name string) *corev1.Secret {
	r.Helper()
	secret, err := r.kube.Client.CoreV1().Secrets(r.namespace).Get(r.Context(), name, metav1.GetOptions{})
	must(r, err)
	return secret
}

// secretOf returns the Secret that a deployed credential is in.
func (r *rig) secretOf(field string) *corev1.Secret {
	r.Helper()
	for _, c := range call[statusReply](r, "GET", "/status", nil).Status.Credentials {
		if c.Field == field {
			return r.secret(c.Secret)
		}
	}
	r.Fatalf("%s is not deployed", field)
	return nil
}

func (r *rig) password() string { return string(r.secretOf("config.password").Data["value"]) }

func (r *rig) kubectl(args ...string) string {
	r.Helper()
	return r.kube.Kubectl(r, "", append(args, "--namespace", r.namespace)...)
}

// writeFiles returns a new folder with those files.
func writeFiles(t testing.TB, files map[string]string) string {
	folder := t.TempDir()
	for name, text := range files {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(folder, name)), 0o755))
		must(t, os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600))
	}
	return folder
}

// unpacked returns what a Secret holds, with any gzip undone.
func unpacked(secret *corev1.Secret) string {
	var text []byte
	for _, value := range secret.Data {
		if reader, err := gzip.NewReader(bytes.NewReader(value)); err == nil {
			value, _ = io.ReadAll(reader)
		}
		text = append(text, value...)
	}
	return string(text)
}

func keyPair(t testing.TB, name string, validFor time.Duration) map[string]string {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	template := &x509.Certificate{DNSNames: []string{name}, NotBefore: time.Now().Add(-48 * time.Hour), NotAfter: time.Now().Add(validFor)}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	must(t, err)
	private, err := x509.MarshalPKCS8PrivateKey(key)
	must(t, err)
	return map[string]string{
		"tls.crt": string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})),
		"tls.key": string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})),
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// same compares as JSON.
func same(t testing.TB, what string, got, want any) {
	t.Helper()
	gotText, _ := json.Marshal(got)
	if wantText, _ := json.Marshal(want); !bytes.Equal(gotText, wantText) {
		t.Errorf("%s: got %s, want %s", what, gotText, wantText)
	}
}

func contains(t testing.TB, text string, wanted ...string) {
	t.Helper()
	for _, part := range wanted {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(90 * time.Second); !holds(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("waited in vain until " + what)
		}
	}
}
