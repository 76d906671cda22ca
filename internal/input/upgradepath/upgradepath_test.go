package upgradepath_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/lanyard-dev/lanyard/internal/input/upgradepath"
)

func TestARangeAdmitsVersions(t *testing.T) {
	for _, c := range []struct {
		from, installed string
		want            bool
	}{
		{"", "nightly", true},
		{">=2.0.0", "2.0.0", true},
		{">=2.0.0", "v2.1", true},
		{">=2.0.0", "10.0.0", true},
		{">=2.0.0", "2.1.0-rc.1", true},
		{">=2.0.0", "2.0.0-rc.1", false},
		{">=2.0.0", "1.10.0", false},
		{">=2.0.0", "nightly", false},
	} {
		if got := upgradepath.Admits(c.from, c.installed); got != c.want {
			t.Errorf("%q admits %s: got %t", c.from, c.installed, got)
		}
	}
}

func TestTheFirstStopIsTheLowestVersionAhead(t *testing.T) {
	for _, c := range []struct{ from, installed, want string }{
		{">=2.0.0", "1.0.0", "2.0.0 true"},
		{"^2.3", "1.0.0", "2.3.0 true"},
		{"2.x", "nightly", "2.0.0 true"},
		{"<3, >=2.1", "1.0.0", "2.1.0 true"},
		{"~1.4 || >=2.2", "2.0.0", "2.2.0 true"},
		{">2.0.0", "1.0.0", "2.0.0 false"},
		{">=2.0 <2.5", "2.7.0", " false"},
	} {
		stop, isNamed := upgradepath.FirstStop(c.from, c.installed)
		if got := fmt.Sprintf("%s %t", stop, isNamed); got != c.want {
			t.Errorf("%s from %s: got %q, want %q", c.from, c.installed, got, c.want)
		}
	}
}

func TestARouteStopsAtTheLatestRelease(t *testing.T) {
	routes := upgradepath.Routes("1.0.0", []upgradepath.Step{
		{Version: "3.0.0", From: ">=2.0.0"},
		{Version: "2.0.0"},
		{Version: "2.1.0"},
		{Version: "2.2.0-rc.1"},
		{Version: "0.9.0"},
		{Version: "5.0.0", From: ">=4.0.0"},
	})
	for version, want := range map[string]string{"2.0.0": "2.0.0", "3.0.0": "2.1.0 3.0.0", "5.0.0": "", "0.9.0": ""} {
		if got := strings.Join(routes[version], " "); got != want {
			t.Errorf("to %s: got %q, want %q", version, got, want)
		}
	}
}

func TestEachRouteCanBeFollowedAndNoneIsMissed(t *testing.T) {
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		from := map[string]string{}
		var steps []upgradepath.Step
		for _, major := range random.Perm(9)[:6] {
			step := upgradepath.Step{Version: fmt.Sprint(major+2, ".0.0"), From: fmt.Sprint(">=", 1+random.IntN(major+1))}
			steps = append(steps, step)
			from[step.Version] = step.From
		}

		routes := upgradepath.Routes("1.0.0", steps)
		for version := range from {
			at := "1.0.0"
			for _, next := range routes[version] {
				if !upgradepath.IsOlder(at, next) || !upgradepath.Admits(from[next], at) {
					t.Fatalf("seed %d: the route %v cannot go from %s to %s", seed, routes[version], at, next)
				}
				at = next
			}
			for reached, route := range routes {
				if upgradepath.IsOlder(reached, version) && upgradepath.Admits(from[version], reached) && (at != version || len(routes[version]) > len(route)+1) {
					t.Fatalf("seed %d: %s has the route %v, though %v leads to it", seed, version, routes[version], route)
				}
			}
		}
	}
}
