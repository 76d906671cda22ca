package yamldoc

import (
	"reflect"
	"strings"
	"testing"

	"github.com/lanyard-dev/lanyard/internal/base/problem"
)

type server struct {
	Name    string            `json:"name"`
	Port    int               `json:"port"`
	Ratio   float64           `json:"ratio"`
	Enabled bool              `json:"enabled"`
	Hosts   []string          `json:"hosts"`
	Labels  map[string]string `json:"labels"`
	Backup  *server           `json:"backup"`
}

func decode(t *testing.T, text string, discreet bool) (server, problem.List) {
	t.Helper()
	var decoded server
	var problems problem.List
	(&Decoder{Problems: &problems, Discreet: discreet}).Decode(mustParse(t, text), "", &decoded)
	return decoded, problems
}

func TestTheStructSaysWhatTypeAScalarHas(t *testing.T) {
	for text, want := range map[string]server{
		`name: 0123`:                 {Name: "0123"},
		`name: no`:                   {Name: "no"},
		`port: "80"`:                 {Port: 80},
		`ratio: 2`:                   {Ratio: 2},
		`enabled: On`:                {Enabled: true},
		`{hosts: [1.10], labels: ~}`: {Hosts: []string{"1.10"}},
		`labels: {a: true}`:          {Labels: map[string]string{"a": "true"}},
		`backup: {port: 0}`:          {Backup: &server{}},
	} {
		if got, problems := decode(t, text, false); len(problems) > 0 || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v; want %+v", text, got, problems, want)
		}
	}
}

func TestEveryFaultIsReportedWithItsPath(t *testing.T) {
	for text, wanted := range map[string][]string{
		`port: 080`:                 {"f:1:7: port: expected an integer"},
		`ratio: NaN`:                {"ratio: expected a number"},
		`{enabled: maybe, port: x}`: {"enabled: expected a boolean", "port: expected an integer"},
		`hosts: a`:                  {"hosts: expected a list, found a single value"},
		`hosts: [a, ~]`:             {"hosts[1]: the item is empty"},
		`backup: {name: [a]}`:       {"backup.name: expected a single value, found a list"},
		`enabeld: true`:             {`did you mean "enabled"?`},
		`backup.port: 1`:            {"write it nested, as backup: {port: …}"},
	} {
		_, problems := decode(t, text, false)
		if len(problems) != len(wanted) {
			t.Errorf("%s: got %v, want %q", text, problems, wanted)
			continue
		}
		for i, want := range wanted {
			if !strings.Contains(problems[i].String(), want) {
				t.Errorf("%s: got %q, want %q", text, problems[i], want)
			}
		}
	}
}

func TestADiscreetDecoderNamesAnUnknownKeyOnlyIfItIsAMisspelling(t *testing.T) {
	_, problems := decode(t, "{hunter2, enabeld: true}", true)
	if got := problems.Error(); len(problems) != 2 || strings.Contains(got, "hunter2") || !strings.Contains(got, "enabeld") {
		t.Errorf("got %s", got)
	}
}
