package e2e_test

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/lanyard-dev/lanyard"
	"github.com/lanyard-dev/lanyard/internal/base/names"
)

const rotationJob = `{apiVersion: batch/v1, kind: Job, spec: {template: {spec: {containers: [{name: job, image: lab.test/busybox:1, env: [
  {name: NEW, value: '${{ config.password }}'}, {name: OLD, value: 'db://u:${{ previous(config.password) }}@h'}]}]}}}}`

// A server stands in for a database, and for the pods of the rotation Job that changes its password.
// TestNoLoginFailsWhileUsersTakeTurns has the real ones.
type server struct {
	mutex    sync.Mutex
	password string
	isDown   bool
	jobs     int
}

func (v *server) runJob(variables map[string]string) bool {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	v.jobs++
	mayLogIn := variables["OLD"] == "db://u:"+v.password+"@h" || variables["NEW"] == v.password
	if mayLogIn && !v.isDown {
		v.password = variables["NEW"]
	}
	return mayLogIn && !v.isDown
}

func (v *server) state() (password string, jobs int) {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	return v.password, v.jobs
}

func (v *server) setDown(isDown bool) {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	v.isDown = isDown
}

// withServer installs a Deployment that reads the password whole and in a URL. The server starts with the installed password.
func (s *site) withServer(settings string, more ...string) *server {
	s.set("outside", "pw", "first")
	s.app("password: {type: secret, rotation: {job: job.yaml}}",
		siteDeployment("web", siteEnv("URL", "db://u:${{ config.password }}@h", "PASSWORD", "${{ config.password }}")))
	s.write("job.yaml", rotationJob)
	s.apply(settings, more...)

	v := &server{password: s.sees("web", "PASSWORD")}
	s.runJobsWith(v.runJob)
	return v
}

// runJobsWith stands in for the pods of the namespace's Jobs, until the test ends.
func (s *site) runJobsWith(run func(variables map[string]string) (succeeds bool)) {
	ctx, stop := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() {
		for ; ctx.Err() == nil; time.Sleep(50 * time.Millisecond) {
			_ = s.FinishJobs(ctx, s.namespace, run) // A Job may be deleted meanwhile. Any other failure shows as one that never ends.
		}
	})
	s.t.Cleanup(func() { stop(); running.Wait() })
}

// derivedPassword returns the password that a new pod of withServer's Deployment would find in its URL.
func (s *site) derivedPassword() string {
	return s.sees("web", s.deployment("web").Spec.Template.Spec.Containers[0].Env[0].Name)
}

// isRotated wants the server and the Deployment to agree on a password other than the one before.
func (s *site) isRotated(v *server, before string) (password string) {
	s.t.Helper()
	password, _ = v.state()
	s.equal("the server has another password", password != before, true)
	s.equal("the variable", s.sees("web", "PASSWORD"), password)
	s.equal("the URL", s.derivedPassword(), password)
	s.equal("the Deployment is restarted", s.rotation("web") != "", true)
	s.equal("a further sync", s.sync().Changes, []lanyard.SyncChange{})
	return password
}

func (s *site) tryRotate(field string) error {
	_, err := s.Sync(s.t.Context(), s.target(), lanyard.SyncOptions{Rotate: field})
	return err
}

func (s *site) forceSync() {
	s.t.Helper()
	_, err := s.Sync(s.t.Context(), s.target(), lanyard.SyncOptions{Force: true})
	s.must(err)
}

func passwordJob() string { return names.RotationName("shop", "password") }

// dyingAfter returns the site with a connection that lets so many writes through, and nothing after them.
func (s *site) dyingAfter(writes int32) (dying *site, ctx context.Context, hasDied func() bool) {
	ctx, kill := context.WithCancel(s.t.Context())
	s.t.Cleanup(kill)
	var made atomic.Int32
	dying = s.intercepted(func(r *http.Request, server http.RoundTripper) (*http.Response, error) {
		if made.Load() >= writes {
			kill()
			return nil, errors.New("killed")
		}
		if siteIsWrite(r) && !strings.Contains(r.URL.Path, "/leases") {
			made.Add(1)
		}
		return server.RoundTrip(r.WithContext(context.WithoutCancel(r.Context())))
	})
	return dying, ctx, func() bool { return ctx.Err() != nil }
}
