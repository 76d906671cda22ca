package release

import (
	"testing"

	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/cluster/history"
	"github.com/lanyard-dev/lanyard/internal/rotation"
)

func TestAnyOneFaultMakesAnInstallationUnhealthy(t *testing.T) {
	faults := map[string]func(*Status){
		"none":                func(*Status) {},
		"an unfinished apply": func(s *Status) { s.Revision.Outcome = history.Pending },
		"an unready object":   func(s *Status) { s.Objects[0].Ready = false },
		"drift":               func(s *Status) { s.Objects[0].Drift = "someone has changed spec" },
		"a stale workload":    func(s *Status) { s.Credentials = []CredentialStatus{{Stale: []rotation.Stale{{}}}} },
		"a missing Secret":    func(s *Status) { s.Problems = problem.List{{}} },
	}
	for name, fault := range faults {
		status := &Status{Revision: history.Revision{Outcome: history.Succeeded}, Objects: []ObjectStatus{{Ready: true}}}
		fault(status)
		if got := status.isHealthy(); got != (name == "none") {
			t.Errorf("%s: healthy is %v", name, got)
		}
	}
}

func TestDriftNamesFieldsAndNoValues(t *testing.T) {
	wanted := manifest.Map{"spec": manifest.Map{"a": "1", "b": "1", "c": "1", "d": "1"}}
	cases := map[string]manifest.Map{
		"":                           {"a": "1", "b": "1", "c": "1", "d": "1"},
		"someone has changed spec.b": {"a": "1", "b": "hunter22", "c": "1", "d": "1"},
		"someone has changed spec.a, spec.b, spec.c and 1 more": {},
	}
	for want, spec := range cases {
		if got := describeDrift(manifest.Map{"spec": spec}, wanted); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
