package stores

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lanyard-dev/lanyard"
	"github.com/lanyard-dev/lanyard/internal/testing/testenv"
	"github.com/lanyard-dev/lanyard/render"
)

func TestMain(m *testing.M) {
	// No login of the developer's may be used.
	for _, name := range []string{"VAULT_TOKEN", "VAULT_ADDR", "VAULT_CACERT", "VAULT_SECRET_ID"} {
		_ = os.Unsetenv(name)
	}
	os.Exit(testenv.Main(m))
}

const application = `apiVersion: lanyard.dev/v1
kind: Application
name: shop
version: 1.0.0
config:
  host: {type: string, default: db}
  port: {type: integer, default: 5432}
  replica: {type: string}
  password: {type: secret, required: true}
  login: {type: basicAuth}
components: [{name: main, manifests: {path: ./main}}]
connections:
  database:
    host: ${{ config.host }}
    port: ${{ config.port }}
    replica: ${{ config.replica }}
    code: "0123"
    password: ${{ config.password }}
    url: postgres://app:${{ config.password }}@${{ config.host }}/shop
  small: {password: "${{ config.password }}"}
  badKey: {a/b: x}
  nothing: {replica: "${{ config.replica }}"}
`

const deployment = `apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web} }
  template:
    metadata: {labels: {app: web} }
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: app
          image: ` + testenv.BusyboxImage + `
          env:
            - {name: PASSWORD, value: "${{ config.password }}"}
            - {name: URL, value: "db://u:${{ config.password }}@h"}
`

const (
	fromVault = "config: {password: {storeRef: {store: corp, name: team/db, key: pw}}}"
	generated = "config: {password: {generate: {}}}"
	toVault   = "publish: [{connection: database, store: corp, name: shop/db, labels: {team: red}}]"
)

// A site is an Application, and where there are any, a namespace and a Vault.
type site struct {
	*testing.T
	folder, namespace string
	server            *testenv.Cluster
	cluster           *lanyard.Cluster
	vault             *testenv.VaultServer
	options           lanyard.Options
}

func offline(t *testing.T) *site {
	s := &site{T: t, folder: t.TempDir(), namespace: "prod", options: lanyard.Options{NoWait: true}}
	s.write("app.yaml", application)
	s.write("main/web.yaml", deployment)
	return s
}

func newSite(t *testing.T) *site {
	t.Parallel()
	server := testenv.APIServer(t)
	s := offline(t).on(server, server.Namespace(t), "127.0.0.1")
	s.kubectl("create", "secret", "generic", "vault", "--from-literal=token="+s.vault.Token)
	return s
}

func (s *site) on(server *testenv.Cluster, namespace, host string) *site {
	var err error
	s.server, s.namespace, s.vault = server, namespace, testenv.Vault(s.T, host)
	s.cluster, err = lanyard.Connect(server.Config)
	s.must(err)
	s.setInVault("team/db", "one@")
	return s
}

func (s *site) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *site) write(name, content string) string {
	path := filepath.Join(s.folder, name)
	s.must(os.MkdirAll(filepath.Dir(path), 0o755))
	s.must(os.WriteFile(path, []byte(content), 0o600))
	return path
}

func (s *site) file(lines ...string) string {
	return s.write("install.yaml", "apiVersion: lanyard.dev/v1\nkind: Installation\nname: shop\nnamespace: "+s.namespace+"\napplication: app.yaml\n"+strings.Join(lines, "\n"))
}

func (s *site) load(lines ...string) *lanyard.Installation {
	s.Helper()
	installation, err := lanyard.Load(s.file(lines...))
	s.must(err)
	return installation
}

func (s *site) render(lines ...string) (string, *render.Result, error) {
	installation, err := lanyard.Load(s.file(lines...))
	if err != nil {
		return "", nil, err
	}
	result, err := installation.Render(s.Context(), render.Options{})
	if err != nil {
		return "", nil, err
	}
	var text strings.Builder
	err = result.WriteYAML(&text)
	return text.String(), result, err
}

const byToken = "auth: {tokenRef: {name: vault, key: token}}"

// stores declares corp, with more settings for Vault, and any further stores.
func (s *site) stores(vault string, more ...string) string {
	return fmt.Sprintf("stores:\n  corp: {refreshInterval: 1s, createMode: createOrRecover, vault: {address: %q, caCert: %q, %s}}\n  %s", s.vault.Address, s.vault.CACert, vault, strings.Join(more, "\n  "))
}

func (s *site) apply(lines ...string) *lanyard.Outcome {
	s.Helper()
	outcome, err := s.cluster.Apply(s.Context(), s.load(lines...), s.options)
	s.must(err)
	return outcome
}

func (s *site) target() lanyard.Target { return lanyard.Target{Namespace: s.namespace} }

func (s *site) sync() (*lanyard.SyncReport, error) {
	return s.cluster.Sync(s.Context(), s.target(), lanyard.SyncOptions{})
}

func (s *site) kubectl(args ...string) string {
	s.Helper()
	return s.server.Kubectl(s.T, "", append([]string{"-n", s.namespace}, args...)...)
}

func (s *site) setInVault(path, password string) {
	s.vault.Do(s.T, http.MethodPut, "secret/data/"+path, fmt.Sprintf(`{"data": {"pw": %q, "user": "app"}}`, password))
}

func (s *site) inVault(path string) map[string]any {
	s.Helper()
	metadata := s.vault.Do(s.T, http.MethodGet, "secret/metadata/"+path, "")
	if version := metadata["versions"].(map[string]any)[fmt.Sprint(metadata["current_version"])]; version.(map[string]any)["deletion_time"] != "" {
		return nil
	}
	return s.vault.Do(s.T, http.MethodGet, "secret/data/"+path, "")["data"].(map[string]any)
}

// sees returns what a new pod would get in its variables.
func (s *site) sees() string {
	s.Helper()
	web, err := s.server.Client.AppsV1().Deployments(s.namespace).Get(s.Context(), "web", metav1.GetOptions{})
	s.must(err)
	values := map[string]string{}
	for _, env := range web.Spec.Template.Spec.Containers[0].Env {
		for name, value := range values {
			env.Value = strings.ReplaceAll(env.Value, "$("+name+")", value)
		}
		if values[env.Name] = env.Value; env.ValueFrom != nil {
			secret, err := s.server.Client.CoreV1().Secrets(s.namespace).Get(s.Context(), env.ValueFrom.SecretKeyRef.Name, metav1.GetOptions{})
			s.must(err)
			values[env.Name] = string(secret.Data[env.ValueFrom.SecretKeyRef.Key])
		}
	}
	return values["PASSWORD"] + " " + values["URL"]
}

func (s *site) versions() string {
	return s.kubectl("get", "secrets,configmaps,deployments", "-o", "jsonpath={.items[*].metadata.resourceVersion}")
}

func (s *site) equal(what string, got, want any) {
	s.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		s.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func (s *site) mentions(what string, got any, wants ...string) {
	s.Helper()
	for _, want := range wants {
		if text := fmt.Sprint(got); !strings.Contains(text, want) {
			s.Errorf("%s does not mention %q:\n%s", what, want, text)
		}
	}
}

func (s *site) omits(what string, got any, unwanted ...string) {
	s.Helper()
	for _, word := range unwanted {
		if text := fmt.Sprint(got); strings.Contains(text, word) {
			s.Errorf("%s mentions %q:\n%s", what, word, text)
		}
	}
}

func (s *site) eventually(what string, holds func() bool) {
	s.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(200 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.Fatalf("it never happened that %s", what)
		}
	}
}
