package schema_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/schema"
)

type Common struct {
	Debug *bool `json:"debug,omitempty"`
}

func TestAStructDeclaresWhatYAMLDoes(t *testing.T) {
	fields, err := schema.Fields[struct {
		Common
		Ignored  string                   `json:"-"`
		Ratio    float64                  `json:"ratio" lanyard:"default: 0.5, title: 'A, b'"`
		TLS      *config.TLS              `json:"tls"`
		Registry config.Registry          `json:"registry" lanyard:"pullSecret: true"`
		Tokens   map[string]config.Secret `json:"tokens"`
		Users    []struct {
			ID uint `json:"id"`
		} `json:"users" lanyard:"key: id"`
	}]()
	must(t, err)
	twin, err := config.ParseField("twin", `fields:
  debug: {type: boolean}
  ratio: {type: number, default: 0.5, title: "A, b"}
  tls: {type: tls}
  registry: {type: registry, pullSecret: true}
  tokens: {type: map, items: {type: secret}}
  users: {type: array, key: id, items: {fields: {id: {type: integer}}}}`)
	must(t, err)
	got, err := json.Marshal(fields)
	must(t, err)
	want, err := json.Marshal(twin.Fields)
	must(t, err)
	if string(got) != string(want) {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

type tree struct {
	Children []tree `json:"children"`
}

func TestAStructThatCannotBeAConfigIsRefused(t *testing.T) {
	for want, declare := range map[string]func() (config.Fields, error){
		"is not a struct": schema.Fields[string],
		"holds itself":    schema.Fields[tree],
		"with a json tag": schema.Fields[struct{ A string }],
		"cannot hold a": schema.Fields[struct {
			A any `json:"a"`
		}],
		`did you mean "required"?`: schema.Fields[struct {
			A string `json:"a" lanyard:"requird: true"`
		}],
		"the tag says secret": schema.Fields[struct {
			A string `json:"a" lanyard:"type: secret"`
		}],
		"must be a config.Secret": schema.Fields[struct {
			A Common `json:"a" lanyard:"type: secret"`
		}],
	} {
		if _, err := declare(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got error %v, want %q", err, want)
		}
	}
}
