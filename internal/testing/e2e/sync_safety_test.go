package e2e_test

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lanyard-dev/lanyard"
	"github.com/lanyard-dev/lanyard/internal/base/kube"
	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/render"
)

const (
	passwordField = "password: {type: secret}"
	// encodedPassword needs a derived key, where the password alone is read directly.
	encodedPassword = "${{ base64(config.password) }}"
)

func passwordFrom(secret string) string {
	return "password: {secretRef: {name: " + secret + ", key: pw}}"
}

func (s *site) trySync() error {
	_, err := s.Sync(s.t.Context(), s.target(), lanyard.SyncOptions{})
	return err
}

// before returns the site with something that happens once, just ahead of the first request that matches.
func (s *site) before(method, pathPart string, happen func()) *site {
	once := sync.OnceFunc(happen)
	return s.intercepted(func(r *http.Request, server http.RoundTripper) (*http.Response, error) {
		if r.Method == method && strings.Contains(r.URL.Path, pathPart) && !r.URL.Query().Has("dryRun") {
			once()
		}
		return server.RoundTrip(r)
	})
}

// holdLock holds the installation's lock as an apply would, until the returned function is called.
func (s *site) holdLock() (release func()) {
	ctx, cancel := context.WithCancel(context.Background())
	held := make(chan struct{})
	var holding sync.WaitGroup
	holding.Go(func() {
		_ = kube.InstallationLock(s.Client, s.namespace, "shop", "apply", nil).Hold(ctx, func(ctx context.Context) error {
			close(held)
			<-ctx.Done()
			return nil
		})
	})
	<-held
	release = func() {
		cancel()
		holding.Wait()
	}
	s.t.Cleanup(release)
	return release
}

func TestASyncThatAnApplyOvertakesDoesNotWriteFromTheReplacedSource(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.app(passwordField, siteDeployment("web", siteEnv("A", encodedPassword)))
	s.set("old", "pw", "first")
	s.set("new", "pw", "fresh")
	s.apply(passwordFrom("old"))
	s.set("old", "pw", "leaked")

	s.before(http.MethodGet, "/leases/", func() { s.apply(passwordFrom("new")) }).sync()

	s.equal("the derived value", s.sees("web", "A"), "ZnJlc2g=")
}

func TestASyncWaitsForTheLockOnlyIfItWritesAndNamesTheHolder(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.app(passwordField, siteDeployment("web", siteEnv("A", encodedPassword)))
	s.set("outside", "pw", "first")
	s.apply(passwordFrom("outside"))
	release := s.holdLock()

	idle, writes := s.logged()
	idle.sync()
	s.equal("the writes of a sync with nothing to do", writes(), []string{})

	s.set("outside", "pw", "second")
	var waitedFor, meanwhile string
	_, err := s.Sync(t.Context(), s.target(), lanyard.SyncOptions{Progress: func(e lanyard.Event) {
		waitedFor = e.Detail
		meanwhile = s.sees("web", "A")
		release()
	}})
	s.must(err)
	s.mentions("the wait", waitedFor, "lanyard apply by ")
	s.equal("the derived value during the wait, and after", []string{meanwhile, s.sees("web", "A")}, []string{"Zmlyc3Q=", "c2Vjb25k"})
}

func TestASyncWithoutTheRightToLockStillNoticesAReplacedRecipe(t *testing.T) {
	r := newRig(t, "url")
	r.install("first")
	r.setKey("new", "pw", "fresh")
	limited := r.limitedTo("app", "outside", "new", names.Object("rig", names.Ledger, ""))
	r.setPassword("leaked")
	var askedForLock atomic.Bool
	overtake := sync.OnceValue(func() error {
		r.config = passwordFrom("new")
		r.apply()
		return r.sync(lanyard.SyncOptions{})
	})
	limited.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return interceptor{next: next, before: func(request *http.Request) error {
			if strings.Contains(request.URL.Path, "/leases/") {
				askedForLock.Store(true)
			}
			if askedForLock.Load() && strings.HasSuffix(request.URL.Path, "/secrets/app") {
				return overtake()
			}
			return nil
		}}
	})

	r.fails(r.syncAs(limited, lanyard.SyncOptions{}), "has changed since it was read")
	r.equal("the URL", r.passwordInURL(r.data("app")["URL"]), "fresh")
}

func TestARotationDuringAnApplyGivesOneRollout(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.app(passwordField+", note: {type: string}",
		siteConfigMap("first", "note: '${{ config.note }}'"), siteDeployment("web", siteEnv("A", encodedPassword)))
	s.set("outside", "pw", "first")
	s.apply("note: one, " + passwordFrom("outside"))

	rotate := func() { s.set("outside", "pw", "second") }
	s.before(http.MethodPatch, "/configmaps/first", rotate).apply("note: two, " + passwordFrom("outside"))

	s.equal("the derived value", s.sees("web", "A"), "c2Vjb25k")
	s.equal("restarted by the apply", s.rotation("web") != "", true)
	s.equal("what a later sync does", s.sync().Changes, []lanyard.SyncChange{})
}

func TestADroppedKeyStaysForAsLongAsAWorkloadReadsIt(t *testing.T) {
	t.Parallel()
	for how, container := range map[string]string{
		"by name":       "env: [{name: A, valueFrom: {secretKeyRef: {name: web, key: '{{ .Values.key }}'} } }]",
		"with the rest": "envFrom: [{secretRef: {name: web} }], args: ['{{ .Values.key }}']",
	} {
		t.Run(how, func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			s.chart(passwordField+", key: {type: string}", `key: "${{ config.key }}", password: "${{ config.password }}"`,
				"{apiVersion: v1, kind: Secret, metadata: {name: web}, stringData: {'{{ .Values.key }}': 'db://u:{{ .Values.password }}@h'} }",
				siteDeployment("web", container))
			s.set("outside", "pw", "first")
			s.apply("key: old, " + passwordFrom("outside"))
			hasKeys := func() []bool {
				data := s.secret("web").Data
				return []bool{data["old"] != nil, data["new"] != nil}
			}

			hookFails := "{apiVersion: v1, kind: Pod, metadata: {name: hook, annotations: {helm.sh/hook: pre-upgrade} }, spec: {containers: []} }"
			refusing := s.intercepted(func(r *http.Request, server http.RoundTripper) (*http.Response, error) {
				if siteIsWrite(r) && strings.Contains(r.URL.Path, "/pods") {
					return nil, errors.New("the hook fails")
				}
				return server.RoundTrip(r)
			})
			s.write("chart/templates/hook.yaml", strings.Replace(hookFails, "[]", "[{name: a, image: a}]", 1))
			_, err := refusing.tryApply("key: new, " + passwordFrom("outside"))
			s.mentions("the upgrade's error", err, "the hook fails")
			s.sync()
			s.equal("the old and the new key after a failed upgrade and a sync", hasKeys(), []bool{true, true})

			s.options.NoHooks = true
			s.apply("key: new, " + passwordFrom("outside"))
			s.equal("the old and the new key after the upgrade", hasKeys(), []bool{false, true})
			unchanged, writes := s.logged()
			unchanged.options = s.options
			unchanged.apply("key: new, " + passwordFrom("outside"))
			s.equal("the writes of the next apply", writes(), []string{})
		})
	}
}

func TestAValueThatNoVariableCanHoldIsHeldBack(t *testing.T) {
	t.Parallel()
	const secret = "{apiVersion: v1, kind: Secret, metadata: {name: web}, stringData: {A: 'x-{{ .Values.password }}'} }"
	for name, test := range map[string]struct {
		templates     []string
		value, reason string
	}{
		"NUL, read directly": {[]string{siteDeployment("web", siteEnv("A", "{{ .Values.password }}"))}, "canary\x00", "NUL"},
		"too long":           {[]string{siteDeployment("web", siteEnv("A", "{{ .Values.password }}"))}, strings.Repeat("canary", 22_000), "128 KiB"},
		"NUL, derived":       {[]string{secret, siteDeployment("web", "envFrom: [{secretRef: {name: web} }]")}, "canary\x00", "NUL"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			s.chart("", "", test.templates...)
			s.appWith("config: {" + passwordField + `}
components: [{name: main, syntax: {A: raw}, helm: {chart: ./chart, values: {password: "${{ config.password }}"} } }]`)
			s.set("outside", "pw", "first")
			s.apply(passwordFrom("outside"))
			s.set("outside", "pw", test.value)

			_, applyErr := s.tryApply(passwordFrom("outside"))
			status, err := s.Status(t.Context(), s.target())
			s.must(err)
			for command, err := range map[string]error{"sync": s.trySync(), "apply": applyErr, "status": status.Problems.Err()} {
				s.mentions(command, err, "config.password", test.reason)
				s.equal(command+" shows the value", err != nil && strings.Contains(err.Error(), "canary"), false)
			}
			s.equal("the restart", s.rotation("web"), "")
			if derived := s.secret("web"); derived != nil {
				s.equal("the derived value", string(derived.Data["A"]), "x-first")
			}

			s.set("outside", "pw", "second")
			s.sync()
			s.equal("restarted for a good value", s.rotation("web") != "", true)
		})
	}
}

func TestSyncReportsAConsumedSecretThatIsGone(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.app(passwordField, siteDeployment("web", siteEnv("A", "${{ config.password }}")))
	s.set("outside", "pw", "first")
	s.apply(passwordFrom("outside"))

	s.kubectl("delete", "secret/outside")
	s.mentions("the error", s.trySync(), `config.password: the Secret "outside" does not exist`)
	s.set("outside", "other", "first")
	s.mentions("the error", s.trySync(), `config.password: the Secret "outside" has no key "pw"`)
}

func TestTheAgentGoesOnAfterTheAPIServerHasPausedForLongerThanItsLease(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.apply(siteWatched(s, ""))
	var paused atomic.Bool
	agent := s.intercepted(func(r *http.Request, server http.RoundTripper) (*http.Response, error) {
		for paused.Load() {
			select {
			case <-r.Context().Done():
				return nil, r.Context().Err()
			case <-time.After(50 * time.Millisecond):
			}
		}
		return server.RoundTrip(r)
	})
	page, _ := agent.runAgent()
	s.settle()

	paused.Store(true)
	s.eventually("the agent stands by", func() bool { return strings.Contains(page("/metrics"), "lanyard_leader 0") })
	paused.Store(false)

	s.settle()
}

func TestTheAgentWritesUnderTheLockAndWithoutItUnderAnEarlierRole(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.kubectlApply(s.rendered(render.Options{}, siteWatched(s, ""), siteAgent))
	name := names.AgentName("shop")
	s.through(s.As(t, s.namespace, name)).runAgent()
	s.settle()
	s.equal("the lock was taken", s.has("lease/"+names.LockName("shop")), true)

	roles := s.Client.RbacV1().Roles(s.namespace)
	role, err := roles.Get(t.Context(), name, metav1.GetOptions{})
	s.must(err)
	for i, rule := range role.Rules {
		if len(rule.ResourceNames) == 1 && rule.ResourceNames[0] == names.LockName("shop") {
			role.Rules[i].Verbs = []string{"get", "list", "watch"}
		}
	}
	_, err = roles.Update(t.Context(), role, metav1.UpdateOptions{})
	s.must(err)

	s.settle()
	s.eventually("it says so", func() bool { return strings.Contains(s.kubectl("get", "events"), "goes on without it") })
}
