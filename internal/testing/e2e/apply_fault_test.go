package e2e_test

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lanyard-dev/lanyard"
	"github.com/lanyard-dev/lanyard/internal/testing/short"
)

// A siteTrial installs two versions of a chart with every kind of value, through a connection that fails.
type siteTrial struct {
	*site
	// made has each generated and chart-made value as it was first seen.
	made map[string]string
}

func newSiteTrial(t *testing.T) *siteTrial {
	s := newSite(t)
	s.set("outside", "pw", "referenced")
	s.chart(`password: {type: secret}, token: {type: secret}, key: {type: secret, default: {generate: {}}}, step: {type: string}`,
		`password: '${{ config.password }}', token: '${{ config.token }}', key: '${{ config.key }}', step: '${{ config.step }}'`,
		`{apiVersion: v1, kind: Secret, metadata: {name: own}, stringData: {id: "{{ randAlphaNum 16 }}", url: "db://u:{{ .Values.password }}@host"} }`,
		`{apiVersion: v1, kind: ConfigMap, metadata: {name: hook, annotations: {helm.sh/hook: "pre-install,pre-upgrade"} } }`,
		siteConfigMap(`"only-in-{{ .Values.step }}"`, ""),
		siteDeployment("web", siteEnv("TOKEN", "{{ .Values.token }}", "KEY", "{{ .Values.key }}")+", envFrom: [{secretRef: {name: own} }]"))
	return &siteTrial{s, map[string]string{}}
}

func (*siteTrial) settings(step string) string {
	return siteReference + ", token: token-" + step + ", step: " + step
}

// noteMade fails if a value that was ever in the cluster is now another, or gone.
func (s *siteTrial) noteMade() {
	s.t.Helper()
	list, err := s.Client.CoreV1().Secrets(s.namespace).List(s.t.Context(), metav1.ListOptions{LabelSelector: "lanyard.dev/role in (generated, chart-made)"})
	s.must(err)
	now := map[string]string{}
	for _, secret := range list.Items {
		for key, value := range secret.Data {
			now[secret.Name+"/"+key] = string(value)
		}
	}
	for key, value := range s.made {
		s.equal(key, now[key], value)
	}
	s.made = now
}

// converge is the next apply, over a sound connection. It stands in for the 15 seconds in which a dead holder's Lease expires.
func (s *siteTrial) converge(step string) {
	s.t.Helper()
	s.noteMade()
	s.must(s.Client.CoordinationV1().Leases(s.namespace).DeleteCollection(s.t.Context(), metav1.DeleteOptions{}, metav1.ListOptions{}))
	s.apply(s.settings(step))
	s.noteMade()
	s.equal("values made", len(s.made), 2)
	s.equal("the token", s.sees("web", "TOKEN"), "token-"+step)
	s.equal("the URL", s.sees("web", "url"), "db://u:referenced@host")
	list, err := s.Client.CoreV1().ConfigMaps(s.namespace).List(s.t.Context(), metav1.ListOptions{})
	s.must(err)
	var names []string
	for _, configMap := range list.Items {
		names = append(names, configMap.Name)
	}
	s.equal("ConfigMaps", names, []string{"hook", "only-in-" + step})
	s.equal("changes of a further apply", s.apply(s.settings(step)).Changes, []string{})
}

// killedAfter lets so many writes reach the server. The answer to the last is
// lost, and nothing gets through after it, as when the process is killed.
func (s *siteTrial) killedAfter(writes int32, step string) (killed bool) {
	ctx, kill := context.WithCancel(s.t.Context())
	defer kill()
	var made atomic.Int32
	errKilled := errors.New("killed")
	dying := s.intercepted(func(r *http.Request, server http.RoundTripper) (*http.Response, error) {
		n := made.Load()
		if siteIsWrite(r) && (r.Method == http.MethodPost || !strings.Contains(r.URL.Path, "/leases")) {
			n = made.Add(1) - 1
		}
		if n >= writes {
			return nil, errKilled
		}
		response, err := server.RoundTrip(r)
		if made.Load() >= writes && err == nil {
			kill()
			return nil, errors.Join(errKilled, response.Body.Close())
		}
		return response, err
	})
	_, _ = dying.Apply(ctx, s.load(s.settings(step)), s.options)
	return made.Load() >= writes
}

func TestApplyConvergesAfterAKillAtEveryWrite(t *testing.T) {
	// The count at the end would fail if only the subtests were left out.
	short.LeaveOut(t, "an API server")
	t.Parallel()
	var installs, upgrades atomic.Int32
	const beyondTheLastWrite = 24
	t.Run("boundaries", func(t *testing.T) {
		for writes := range int32(beyondTheLastWrite) {
			t.Run(fmt.Sprint(writes+1), func(t *testing.T) {
				t.Parallel()
				s := newSiteTrial(t)
				if s.killedAfter(writes+1, "a") {
					installs.Add(1)
				}
				// The next apply is of another version, so what the killed one created has to be on record.
				s.converge("b")
				if s.killedAfter(writes+1, "c") {
					upgrades.Add(1)
				}
				s.converge("c")
				if s.rotation("web") == "" {
					t.Error("the token changed, and its workload was not restarted")
				}
			})
		}
	})
	t.Logf("killed at %d boundaries of an install and %d of an upgrade", installs.Load(), upgrades.Load())
	if installs.Load()+upgrades.Load() < 20 || max(installs.Load(), upgrades.Load()) >= beyondTheLastWrite {
		t.Errorf("%d and %d kills do not cover every write of both applies", installs.Load(), upgrades.Load())
	}
}

func siteStatusResponse(code int, reason metav1.StatusReason) *http.Response {
	body, _ := json.Marshal(metav1.Status{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}, Status: "Failure", Code: int32(code), Reason: reason, Message: "injected"})
	return &http.Response{StatusCode: code, Header: http.Header{"Content-Type": {"application/json"}}, Body: io.NopCloser(strings.NewReader(string(body)))}
}

func TestApplyConvergesThroughSeededFailures(t *testing.T) {
	t.Parallel()
	for seed := range uint64(6) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			s := newSiteTrial(t)
			var (
				mutex    sync.Mutex
				injected int
			)
			random := rand.New(rand.NewPCG(seed, 0))
			flaky := s.intercepted(func(r *http.Request, server http.RoundTripper) (*http.Response, error) {
				mutex.Lock()
				fault := random.IntN(30)
				if fault < 5 {
					injected++
				}
				mutex.Unlock()
				switch fault {
				case 0:
					return siteStatusResponse(http.StatusConflict, metav1.StatusReasonConflict), nil
				case 1:
					return siteStatusResponse(http.StatusTooManyRequests, metav1.StatusReasonTooManyRequests), nil
				case 2:
					return siteStatusResponse(http.StatusInternalServerError, metav1.StatusReasonInternalError), nil
				case 3:
					return nil, os.ErrDeadlineExceeded
				case 4:
					// The request takes effect, and its answer times out.
					if response, err := server.RoundTrip(r); err == nil {
						_ = response.Body.Close()
					}
					return siteStatusResponse(http.StatusGatewayTimeout, metav1.StatusReasonTimeout), nil
				}
				return server.RoundTrip(r)
			})
			for _, step := range []string{"a", "b"} {
				if _, err := flaky.tryApply(s.settings(step)); err != nil {
					t.Logf("the flaky apply failed: %v", err)
				}
				s.converge(step)
			}
			if injected < 5 {
				t.Errorf("only %d failures were injected", injected)
			}
		})
	}
}

func TestACanaryAppearsInNoReportErrorOrRecord(t *testing.T) {
	t.Parallel()
	const canary = `Canary7Qz"&/x`
	s := newSite(t)
	var seen []any
	s.options.Progress = func(event lanyard.Event) { seen = append(seen, event) }
	job := func(colour string) string {
		return `{apiVersion: batch/v1, kind: Job, metadata: {name: job}, spec: {template: {spec: {restartPolicy: Never, containers: [{name: a, image: ` + colour + `, ` + siteEnv("A", "${{ config.password }}") + `}]}}}}`
	}
	fields := "password: {type: secret}, inline: {type: secret}, file: {type: secret}"
	web := siteDeployment("web", siteEnv("A", "db://u:${{ config.password }}@h", "B", "${{ config.inline }}", "C", "${{ config.file }}", "D", "plain"))
	s.app(fields, web, job("red"))
	s.write("main/token.yaml", "# "+canary)
	// Client-side apply keeps the whole Secret in an annotation.
	s.Kubectl(t, `{"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "outside"}, "stringData": {"pw": `+fmt.Sprintf("%q", canary)+`}}`, "-n", s.namespace, "apply", "-f", "-")
	settings := siteReference + ", file: {fromFile: main/token.yaml}, inline: '" + canary
	observe := func(settings string) {
		installation := s.load(settings)
		warnings, preflightErr := s.Preflight(t.Context(), installation)
		diff, diffErr := s.Diff(t.Context(), installation)
		outcome, applyErr := s.Apply(t.Context(), installation, s.options)
		status, statusErr := s.Status(t.Context(), s.target())
		history, historyErr := s.History(t.Context(), s.target())
		seen = append(seen, warnings, diff, outcome, status, history, fmt.Sprint(preflightErr, diffErr, applyErr, statusErr, historyErr), fmt.Sprintf("%+v %#v", installation, installation))
	}
	observe(settings + "'")
	inline := s.source("web", "B").Name
	s.Kubectl(t, s.kubectl("get", "secret", inline, "-o", "json"), "apply", "-f", "-")
	s.kubectl("set", "env", "deployment/web", "D="+canary)
	s.app(fields, web, job("blue"))
	observe(settings + "2'")
	// The server's refusal of a pod quotes the pod, and here someone has pasted the value into one.
	pod := `{apiVersion: v1, kind: Pod, metadata: {name: pod, labels: {lanyard.dev/installation: shop}}, spec: {containers: [{name: a, image: a, %s}]}}`
	s.kubectl("create", "serviceaccount", "default")
	s.kubectlApply(fmt.Sprintf(pod, siteEnv("A", canary)))
	s.app(fields, web, fmt.Sprintf(pod, siteEnv("A", "other")))
	observe(settings + "2'")
	seen = append(seen, s.rollBack(1), s.kubectl("get", "events,leases,configmaps,jobs", "-o", "json"), siteRecords(s))

	text, err := json.Marshal(seen)
	s.must(err)
	s.mentions("what was observed", string(text), "recreated", "Pod/pod: it is invalid", "[redacted]", "(hidden: new value)", "kind: Application")
	for _, form := range []string{"Canary7Qz", base64.StdEncoding.EncodeToString([]byte("Canary7Qz")), base64.StdEncoding.EncodeToString([]byte("# Canary7"))} {
		if before, _, found := strings.Cut(string(text), form); found {
			t.Errorf("the canary shows after …%s", before[max(len(before)-300, 0):])
		}
	}
}

// siteRecords returns the state and the history, unpacked.
func siteRecords(s *site) []string {
	list, err := s.Client.CoreV1().Secrets(s.namespace).List(s.t.Context(), metav1.ListOptions{LabelSelector: "lanyard.dev/role in (state, history, recipe, ledger)"})
	s.must(err)
	var texts []string
	add := func(r io.Reader) {
		text, err := io.ReadAll(r)
		s.must(err)
		texts = append(texts, string(text))
	}
	for _, secret := range list.Items {
		for _, value := range secret.Data {
			if unzipped, err := gzip.NewReader(bytes.NewReader(value)); err == nil {
				add(unzipped)
			} else if archive, err := zip.NewReader(bytes.NewReader(value), int64(len(value))); err == nil {
				for _, entry := range archive.File {
					file, err := entry.Open()
					s.must(err)
					add(file)
				}
			} else {
				add(bytes.NewReader(value))
			}
		}
	}
	return texts
}
