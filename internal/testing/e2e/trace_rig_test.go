package e2e_test

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	"github.com/lanyard-dev/lanyard"
	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/testing/podview"
	"github.com/lanyard-dev/lanyard/internal/testing/testenv"
	"github.com/lanyard-dev/lanyard/internal/tracing/marker"
	"github.com/lanyard-dev/lanyard/render"
)

// rigAwkward has something that each syntax must escape.
const rigAwkward = `p@s:/"o'r$$d\ #&<é$(HOME)+%;` + "`id`"

// A rig is one of testdata/charts, installed as kubectl and sync would install it.
// Its field `password` refers to the key pw of the Secret `outside`.
type rig struct {
	*testing.T
	server            *testenv.Cluster
	namespace, folder string
	secrets           typedcorev1.SecretInterface
	// These are YAML in flow style, and can be changed between renders.
	fields, config, values, component, patches string
}

func newRig(t *testing.T, chart string) *rig {
	t.Helper()
	t.Parallel()
	r := &rig{
		T: t, server: testenv.APIServer(t), folder: t.TempDir(),
		fields: "password: {type: secret}", config: "password: {secretRef: {name: outside, key: pw}}",
		values: `password: "${{ config.password }}"`,
	}
	r.namespace = r.server.Namespace(t)
	r.secrets = r.server.Client.CoreV1().Secrets(r.namespace)
	r.must(os.CopyFS(filepath.Join(r.folder, "chart"), os.DirFS(filepath.Join("testdata", "charts", chart))))
	return r
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) equal(what string, got, want any) {
	r.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		r.Errorf("%s: got %q, want %q", what, fmt.Sprint(got), fmt.Sprint(want))
	}
}

// fails checks that the error has each of the phrases, and neither a stand-in nor a value.
func (r *rig) fails(err error, phrases ...string) {
	r.Helper()
	if err == nil {
		r.Fatalf("got no error, want one with %q", phrases)
	}
	for _, phrase := range phrases {
		if !strings.Contains(err.Error(), phrase) {
			r.Errorf("the error lacks %q:\n%v", phrase, err)
		}
	}
	if marker.Appears(err.Error()) || strings.Contains(err.Error(), rigAwkward[:6]) {
		r.Errorf("the error shows a value:\n%v", err)
	}
}

func (r *rig) load() *lanyard.Installation {
	r.Helper()
	app := fmt.Sprintf("{apiVersion: lanyard.dev/v1, kind: Application, name: rig, version: 1.0.0, config: {%s}, components: [{name: app, helm: {chart: ./chart, values: {%s}}, %s}]}",
		r.fields, r.values, r.component)
	r.must(os.WriteFile(filepath.Join(r.folder, "app.yaml"), []byte(app), 0o600))
	installation, err := lanyard.Parse(filepath.Join(r.folder, "install.yaml"), fmt.Appendf(nil,
		"{apiVersion: lanyard.dev/v1, kind: Installation, name: rig, namespace: %s, application: ./app.yaml, config: {%s}, patches: [%s]}", r.namespace, r.config, r.patches))
	r.must(err)
	return installation
}

func (r *rig) render() (*render.Result, error) {
	return r.load().Render(r.Context(), render.Options{})
}

func (r *rig) rendered() string {
	r.Helper()
	result, err := r.render()
	r.must(err)
	var text strings.Builder
	r.must(result.WriteYAML(&text))
	return text.String()
}

func (r *rig) apply() {
	r.Helper()
	r.server.Kubectl(r.T, r.rendered(), "apply", "--server-side", "--validate=false", "-f", "-")
}

// install gives the field a value, applies the output, and syncs.
func (r *rig) install(password string) {
	r.Helper()
	r.setPassword(password)
	r.apply()
	r.must(r.syncFile(lanyard.SyncOptions{}))
}

// rotateTo changes the referenced Secret, and syncs with no file at hand.
func (r *rig) rotateTo(password string) error {
	r.Helper()
	r.setPassword(password)
	return r.sync(lanyard.SyncOptions{})
}

func (r *rig) connect(config *rest.Config) *lanyard.Cluster {
	cluster, err := lanyard.Connect(cmp.Or(config, r.server.Config))
	r.must(err)
	return cluster
}

func (r *rig) syncAs(config *rest.Config, options lanyard.SyncOptions) error {
	_, err := r.connect(config).Sync(r.Context(), lanyard.Target{Namespace: r.namespace}, options)
	return err
}

func (r *rig) sync(options lanyard.SyncOptions) error { return r.syncAs(nil, options) }

func (r *rig) syncFile(options lanyard.SyncOptions) error {
	options.Cluster.KubeVersion = "1.34.0"
	_, err := r.connect(nil).SyncInstallation(r.Context(), r.load(), options)
	return err
}

func (r *rig) setPassword(value string) { r.Helper(); r.setKey("outside", "pw", value) }

// setKey writes as someone other than Lanyard.
func (r *rig) setKey(name, key, value string) {
	r.Helper()
	secret := r.secret(name)
	if secret == nil {
		_, err := r.secrets.Create(r.Context(), &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: name}, StringData: map[string]string{key: value}}, metav1.CreateOptions{})
		r.must(err)
		return
	}
	secret.StringData = map[string]string{key: value}
	_, err := r.secrets.Update(r.Context(), secret, metav1.UpdateOptions{FieldManager: "other"})
	r.must(err)
}

func (r *rig) deleteSecret(name string) {
	r.Helper()
	r.must(r.secrets.Delete(r.Context(), name, metav1.DeleteOptions{}))
}

func (r *rig) allSecrets() []corev1.Secret {
	r.Helper()
	list, err := r.secrets.List(r.Context(), metav1.ListOptions{})
	r.must(err)
	return list.Items
}

// secret returns nil if there is none.
func (r *rig) secret(name string) *corev1.Secret {
	r.Helper()
	for _, secret := range r.allSecrets() {
		if secret.Name == name {
			return &secret
		}
	}
	return nil
}

func (r *rig) data(name string) map[string]string {
	r.Helper()
	data := map[string]string{}
	for key, value := range cmp.Or(r.secret(name), &corev1.Secret{}).Data {
		data[key] = string(value)
	}
	return data
}

// nameOf returns the name of the one Secret in a role.
func (r *rig) nameOf(role names.Role) string {
	r.Helper()
	list, err := r.secrets.List(r.Context(), metav1.ListOptions{LabelSelector: names.Selector("rig", role)})
	if r.must(err); len(list.Items) != 1 {
		r.Fatalf("got %d Secrets in the role %s, want one", len(list.Items), role)
	}
	return list.Items[0].Name
}

func (r *rig) versions() map[string]string {
	versions := map[string]string{}
	for _, secret := range r.allSecrets() {
		versions[secret.Name] = secret.ResourceVersion
	}
	return versions
}

func (r *rig) secondSyncWritesNothing() {
	r.Helper()
	before := r.versions()
	r.must(r.syncFile(lanyard.SyncOptions{}))
	r.must(r.sync(lanyard.SyncOptions{}))
	if after := r.versions(); !maps.Equal(before, after) {
		r.Errorf("a second sync wrote:\nbefore %v\nafter  %v", before, after)
	}
}

// view holds the rendered objects and the cluster's Secrets.
func (r *rig) view() *podview.Cluster {
	r.Helper()
	result, err := r.render()
	r.must(err)
	objects, err := result.Objects()
	r.must(err)
	view := podview.New()
	for _, o := range objects {
		r.must(view.Add(o.Object))
	}
	for _, secret := range r.allSecrets() {
		secret.APIVersion, secret.Kind = "v1", "Secret"
		object, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&secret)
		r.must(err)
		r.must(view.Add(object))
	}
	return view
}

// container returns what the chart's one container would start with now.
func (r *rig) container() podview.Container {
	r.Helper()
	containers, err := r.view().Containers()
	r.must(err)
	return containers["Deployment/app/app"]
}

func (r *rig) podWaits() {
	r.Helper()
	if _, err := r.view().Containers(); err == nil {
		r.Error("the pod can start, though a value is missing")
	}
}
