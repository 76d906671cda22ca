package e2e_test

import (
	"strings"
	"testing"
)

func TestALogShowsNoValueThatAShellQuotesAndNoShortOne(t *testing.T) {
	t.Parallel()
	s, _ := newNodeSite(t)
	s.set("outside", "pw", "Tr0ub'4dor''h0rse'")
	s.chart(testedField, testedValues,
		`{apiVersion: v1, kind: Secret, metadata: {name: web},
  data: {PW: "{{ .Values.password | b64enc }}", PIN: "{{ randNumeric 5 | b64enc }}"} }`,
		siteTestPod("check", "", `envFrom: [{secretRef: {name: web} }], env: [{name: OWN, value: "{{ randAlphaNum 20 }}"}],
  command: [sh, -xc, 'true login "$PW"; export -p | grep PW=; echo "pin $PIN own $OWN"; printf "admin:%s" "$PW" | base64']`))
	s.apply(testedSettings)

	stdout, _ := s.command(0, "", "test", "-n", s.namespace)
	s.mentions("the log", stdout, "true login '[redacted]", "export PW='[redacted]", "pin [redacted] own [redacted]")
	for _, piece := range []string{"Tr0ub", "4dor", "h0rse"} {
		s.equal("whether the log shows "+piece, strings.Contains(stdout, piece), false)
	}

	s.set("outside", "pw", "ab'12")
	s.sync()
	stdout, _ = s.command(0, "", "test", "-n", s.namespace)
	s.mentions("the log with a short password", stdout, "export PW='[redacted]'", "YWRtaW46[redacted]=")
}
