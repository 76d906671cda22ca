package model

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	applycorev1 "k8s.io/client-go/applyconfigurations/core/v1"
	"k8s.io/client-go/rest"

	"github.com/lanyard-dev/lanyard"
)

// A result is how a step ended.
type result struct {
	wasLeftOut bool
	err        error
	// wasStruck says that the step's fault came about. A command may end before the write that was to fail.
	wasStruck bool
	hasRunJob bool
	writes    int
	// printed is all that the user was told.
	printed string
	// release is what the cluster should now hold, after an apply or a rollback that succeeded.
	release release
}

func (r result) ending() string {
	switch {
	case r.wasLeftOut:
		return "left out"
	case r.wasStruck:
		return "struck by its fault"
	case r.err != nil:
		return "stopped"
	}
	return "succeeded"
}

// A faultyTransport passes requests on to the real API server until its fault strikes.
type faultyTransport struct {
	server http.RoundTripper
	step   step
	kill   context.CancelFunc
	writes *atomic.Int32
	// runJobs is called just before Lanyard looks at a Job.
	runJobs func() error
}

var errKilled = errors.New("killed")

func (f faultyTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	isWrite := r.Method != http.MethodGet && !r.URL.Query().Has("dryRun") &&
		!strings.Contains(r.URL.Path, "selfsubject") && !strings.Contains(r.URL.Path, "/leases")
	earlier := int(f.writes.Load())
	if isWrite {
		earlier = int(f.writes.Add(1)) - 1
	}
	switch {
	case f.step.fault == killed && earlier >= f.step.write:
		f.kill()
		return nil, errKilled
	case f.step.fault == refused && isWrite && earlier+1 == f.step.write:
		return &http.Response{StatusCode: http.StatusBadRequest, Body: http.NoBody, Request: r}, nil
	}
	if r.Method == http.MethodGet && strings.Contains(r.URL.Path, "/jobs/") {
		if err := f.runJobs(); err != nil {
			return nil, err
		}
	}
	// A write that is under way is completed, so that none arrives after the step.
	return f.server.RoundTrip(r.WithContext(context.WithoutCancel(r.Context())))
}

// command runs one of Lanyard's commands under the step's fault.
func (w *world) command(s *site, st step, run func(context.Context, *lanyard.Cluster, lanyard.Options) (any, error)) result {
	ctx, kill := context.WithCancel(w.t.Context())
	defer kill()
	var writes atomic.Int32
	var hasRunJob atomic.Bool
	runJobs := func() error {
		hasRun, err := w.runJobs(s, st.fault != jobFails)
		hasRunJob.CompareAndSwap(false, hasRun)
		return err
	}
	config := rest.CopyConfig(w.server.Config)
	config.Wrap(func(server http.RoundTripper) http.RoundTripper {
		return faultyTransport{server: server, step: st, kill: kill, writes: &writes, runJobs: runJobs}
	})
	cluster, err := lanyard.Connect(config)
	w.must(err)

	var events []lanyard.Event
	options := lanyard.Options{NoWait: true, By: "test", Progress: func(e lanyard.Event) { events = append(events, e) }}
	if st.fault == notReady {
		defer w.printValuesInAnEvent(s)()
		options.NoWait = false
		options.Timeout = time.Millisecond
	}
	report, failure := run(ctx, cluster, options)
	text, err := json.Marshal([]any{report, events, fmt.Sprint(failure)})
	w.must(err)

	// A Job goes on after the command that has started it.
	w.must(runJobs())

	r := result{err: failure, writes: int(writes.Load()), printed: string(text), hasRunJob: hasRunJob.Load()}
	switch st.fault {
	case notReady:
		r.wasStruck = true
	case jobFails:
		r.wasStruck = r.hasRunJob
	case killed, refused:
		r.wasStruck = r.writes >= st.write
	}
	if st.fault == killed {
		w.endLeases(s)
	}
	return r
}

// printValuesInAnEvent does what a failing probe does that prints its environment, and returns a function that removes the Event.
// What may be quoted after the values have changed depends on the pod and its age, and the model has no pods.
func (w *world) printValuesInAnEvent(s *site) (remove func()) {
	deployment := w.objects[s.key("deployments", "web")]
	if deployment == nil || s.hasLostValues || s.isDeletingData {
		return func() {}
	}
	printed := w.objects.newPodGets(s)
	// Until an apply has succeeded again, only a pod tells which Secret the token is in. Lanyard blanks a pod's Events by that.
	if s.hasLostState && !s.isWhole {
		delete(printed, "TOKEN")
	}
	about := applycorev1.ObjectReference().WithNamespace(s.namespace).WithUID(deployment.GetUID())
	warning := applycorev1.Event("probe", s.namespace).WithType("Warning").WithReason("Unhealthy").WithInvolvedObject(about).
		WithMessage(fmt.Sprint(printed))
	_, err := w.server.Client.CoreV1().Events(s.namespace).Apply(w.t.Context(), warning, metav1.ApplyOptions{FieldManager: "kubelet"})
	w.must(err)
	return func() {
		w.must(w.server.Client.CoreV1().Events(s.namespace).Delete(w.t.Context(), "probe", metav1.DeleteOptions{}))
	}
}

func (w *world) target(s *site) lanyard.Target {
	return lanyard.Target{Namespace: s.namespace, Name: w.name}
}

func (w *world) load(application, installation string) *lanyard.Installation {
	const head = "apiVersion: lanyard.dev/v1\n"
	path := filepath.Join(w.folder, "install.yaml")
	w.must(os.WriteFile(filepath.Join(w.folder, "app.yaml"), []byte(head+"kind: Application\nname: shop\nversion: 1.0.0\n"+application), 0o600))
	w.must(os.WriteFile(path, []byte(head+"kind: Installation\napplication: app.yaml\n"+installation), 0o600))
	loaded, err := lanyard.Load(path)
	w.must(err)
	return loaded
}

func (w *world) installation(s *site, r release) *lanyard.Installation {
	component, clusterRole, token := "main", "", s.inlineToken
	if r.isRenamed {
		component = "renamed"
	}
	if r.hasClusterRole {
		clusterRole = w.name
	}
	if s.referencedSecret != "" {
		token = "{secretRef: {name: " + s.referencedSecret + ", key: token}}"
	}
	return w.load(`
config:
  token: {type: secret`+w.rotationOf("token")+`}
  key: {type: secret, default: {generate: {}}`+w.rotationOf("key")+`}
  version: {type: string}
  clusterRole: {type: string, default: ""}
components:
  - name: `+component+`
    helm:
      chart: ./chart
      values:
        token: ${{ config.token }}
        key: ${{ config.key }}
        version: ${{ config.version }}
        clusterRole: ${{ config.clusterRole }}
`, fmt.Sprintf("name: %s\nnamespace: %s\nconfig: {token: %s, version: '%d', clusterRole: '%s'}", w.name, s.namespace, token, r.version, clusterRole))
}

func (w *world) apply(s *site, st step) result {
	installation := w.installation(s, st.release)
	r := w.command(s, st, func(ctx context.Context, cluster *lanyard.Cluster, options lanyard.Options) (any, error) {
		return cluster.Apply(ctx, installation, options)
	})
	r.release = st.release
	return r
}

func (w *world) rollback(s *site, st step) result {
	return w.command(s, st, func(ctx context.Context, cluster *lanyard.Cluster, options lanyard.Options) (any, error) {
		return cluster.Rollback(ctx, w.target(s), 0, options)
	})
}

func (w *world) sync(s *site, st step, rotate string) result {
	return w.command(s, st, func(ctx context.Context, cluster *lanyard.Cluster, _ lanyard.Options) (any, error) {
		return cluster.Sync(ctx, w.target(s), lanyard.SyncOptions{Rotate: rotate})
	})
}

func (w *world) statusAndDiff(s *site, st step) result {
	defer w.printValuesInAnEvent(s)()
	installation := w.installation(s, release{version: 1})
	return w.command(s, st, func(ctx context.Context, cluster *lanyard.Cluster, _ lanyard.Options) (any, error) {
		status, statusErr := cluster.Status(ctx, w.target(s))
		diff, diffErr := cluster.Diff(ctx, installation)
		return []any{status, diff}, errors.Join(statusErr, diffErr)
	})
}

// uninstall follows the advice to leave out the hooks where they cannot be rendered.
func (w *world) uninstall(s *site, st step) result {
	return w.command(s, st, func(ctx context.Context, cluster *lanyard.Cluster, options lanyard.Options) (any, error) {
		uninstall := lanyard.UninstallOptions{Options: options, DeleteData: st.variant}
		outcome, err := cluster.Uninstall(ctx, w.target(s), uninstall)
		if err != nil && strings.Contains(err.Error(), "--no-hooks") {
			uninstall.NoHooks = true
			return cluster.Uninstall(ctx, w.target(s), uninstall)
		}
		return outcome, err
	})
}

// installGuest makes a second installation in the namespace, which refers to the Secret of the first one's token.
func (w *world) installGuest(s *site, st step) result {
	source := w.objects.tokenSource(s)
	if source == nil || s.guestSecret != "" || w.objects[s.key("secrets", source.Name)] == nil {
		return result{wasLeftOut: true}
	}
	const manifests = "{apiVersion: v1, kind: Secret, metadata: {name: guest}, stringData: {header: 'Bearer ${{ config.token }}'}}"
	w.must(os.WriteFile(filepath.Join(w.folder, "guest.yaml"), []byte(manifests), 0o600))
	installation := w.load("config: {token: {type: secret}}\ncomponents: [{name: main, manifests: {path: ./guest.yaml}}]",
		fmt.Sprintf("name: guest\nnamespace: %s\nconfig: {token: {secretRef: {name: %s, key: %s}}}", s.namespace, source.Name, source.Key))
	s.guestSecret = source.Name
	return w.command(s, st, func(ctx context.Context, cluster *lanyard.Cluster, options lanyard.Options) (any, error) {
		return cluster.Apply(ctx, installation, options)
	})
}

// noteRevision learns what the latest revision asked for, if the step has made it, and returns that.
func (w *world) noteRevision(s *site, st step) release {
	cluster, err := lanyard.Connect(w.server.Config)
	w.must(err)
	revisions, err := cluster.History(w.t.Context(), w.target(s))
	if err != nil {
		return release{}
	}
	latest := revisions[len(revisions)-1]
	if _, isKnown := s.releases[latest.Number]; !isKnown {
		s.releases[latest.Number] = st.release
		if latest.Restores != 0 {
			s.releases[latest.Number] = s.releases[latest.Restores]
		}
	}
	return s.releases[latest.Number]
}
