package e2e_test

import (
	"io"
	"net/http"
	"strings"
	"testing"
	"time"
)

// newStatefulSite has installed a StatefulSet whose pod never gets ready if the setting note is bad.
func newStatefulSite(t *testing.T) *site {
	s, _ := newNodeSite(t)
	s.app("note: {type: string}", siteWorkload("StatefulSet", "db", "serviceName: db,",
		`command: [sleep, '9999'], readinessProbe: {periodSeconds: 1, exec: {command: [test, '${{ config.note }}', '!=', bad]} }`))
	s.apply("note: good")
	return s
}

func TestAnAtomicRollbackDeletesThePodThatHoldsUpAStatefulSet(t *testing.T) {
	t.Parallel()
	s := newStatefulSite(t)
	_, stderr := s.command(1, "", "apply", "-f", s.file("note: bad"), "--atomic", "--timeout", "30s")
	s.mentions("the report", stderr, "deleted   Pod/db-0", "revision 2 failed, and was rolled back to revision 1")
	s.equal("whether it is healthy", s.status().Healthy, true)
}

func TestAPodThatHoldsUpAStatefulSetIsNamedWithTheCommandThatHelps(t *testing.T) {
	t.Parallel()
	s := newStatefulSite(t)
	advice := "`kubectl -n " + s.namespace + " delete pod db-0`"

	s.options.Atomic, s.options.Timeout = true, 15*time.Second
	withoutTheRight := s.intercepted(func(r *http.Request, server http.RoundTripper) (*http.Response, error) {
		if r.Method == http.MethodDelete && strings.Contains(r.URL.Path, "/pods/") {
			return &http.Response{StatusCode: http.StatusForbidden, Body: io.NopCloser(strings.NewReader(""))}, nil
		}
		return server.RoundTrip(r)
	})
	_, err := withoutTheRight.tryApply("note: bad")
	s.mentions("an undo that may not delete pods", err, "undoing it failed too", advice)
	stdout, _ := s.command(0, "", "status", "-n", s.namespace)
	s.mentions("the status", stdout, advice)

	s.options.Atomic, s.options.Timeout = false, 5*time.Second
	_, err = s.tryApply("note: corrected")
	s.mentions("a corrected apply", err, advice)

	s.kubectl("delete", "pod", "db-0")
	s.options.Timeout = 2 * time.Minute
	s.apply("note: corrected")
}
