package console

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/lanyard-dev/lanyard"
	"github.com/lanyard-dev/lanyard/internal/testing/testenv"
)

// serveLargeForm has 200 fields in 20 groups: 160 with conditions, 40 with computed defaults, 40 credentials, and one mistake.
func serveLargeForm(t testing.TB) (*rig, object) {
	var app strings.Builder
	app.WriteString("apiVersion: lanyard.dev/v1\nkind: Application\nname: large\nversion: v1\ncomponents: [{name: a, manifests: {path: a}}]\nconfig:\n")
	settings := object{}
	for i := range 20 {
		name := fmt.Sprint("group", i)
		app.WriteString(strings.ReplaceAll(`  GROUP:
    fields:
      enabled: {type: boolean, default: true}
      mode: {type: string, enum: [a, b], default: a}
      host: {type: string, format: hostname, required: true, when: config.GROUP.enabled}
      port: {type: integer, minimum: 1, maximum: 65535, when: config.GROUP.enabled}
      url: {type: string, when: config.GROUP.enabled, default: "https://${{ config.GROUP.host }}"}
      label: {type: string, pattern: "^[a-z-]+$", when: config.GROUP.enabled, default: "${{ config.GROUP.mode }}-x"}
      extra: {type: string, when: config.GROUP.mode == "b"}
      tags: {type: array, when: config.GROUP.enabled}
      password: {type: secret, when: config.GROUP.enabled}
      login: {type: basicAuth, when: config.GROUP.mode == "a"}
`, "GROUP", name))
		settings[name] = object{"host": "a.example", "port": i, "tags": []string{"a", "b"}, "password": canary, "login": object{"secretRef": object{"name": "login"}}}
	}
	folder := t.TempDir()
	must(t, os.Mkdir(filepath.Join(folder, "a"), 0o700))
	must(t, os.WriteFile(filepath.Join(folder, "a", "a.yaml"), []byte("{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}"), 0o600))
	must(t, os.WriteFile(filepath.Join(folder, "app.yaml"), []byte(app.String()), 0o600))
	kube := testenv.APIServer(t)
	r := newRig(t, kube, kube.Namespace(t))
	r.serve(Options{File: r.file(folder, "")})
	request := object{"version": r.draft().Version, "config": settings}
	form := call[lanyard.Form](r, "POST", "/config/evaluate", request)
	same(t, "inactive fields and problems", []int{len(form.Inactive), len(form.Problems)}, []int{20, 1})
	return r, request
}

// fiftyClients has each load the form and evaluate it.
func (r *rig) fiftyClients(request object) error {
	var group errgroup.Group
	for range 50 {
		group.Go(func() error {
			for _, step := range [][2]string{{"GET", "/application"}, {"GET", "/config"}, {"GET", "/secrets"}, {"POST", "/config/evaluate"}, {"GET", "/status"}} {
				var body any
				if step[0] == "POST" {
					body = request
				}
				if got, err := r.send(step[0], apiPrefix+step[1], body, "Authorization", "Bearer "+token); err != nil || got.status != http.StatusOK {
					return fmt.Errorf("%s: %d %s %v", step, got.status, got.body, err)
				}
			}
			return nil
		})
	}
	return group.Wait()
}

func TestFiftyClientsGetNoErrors(t *testing.T) {
	r, request := serveLargeForm(t)
	must(t, r.fiftyClients(request))
}

func BenchmarkEvaluate200Fields(b *testing.B) {
	r, request := serveLargeForm(b)
	var times []time.Duration
	for b.Loop() {
		start := time.Now()
		r.expect(http.StatusOK, "POST", "/config/evaluate", request)
		times = append(times, time.Since(start))
	}
	slices.Sort(times)
	b.ReportMetric(times[len(times)*95/100].Seconds()*1000, "p95-ms")
}

func BenchmarkFiftyClients(b *testing.B) {
	r, request := serveLargeForm(b)
	for b.Loop() {
		must(b, r.fiftyClients(request))
	}
}
