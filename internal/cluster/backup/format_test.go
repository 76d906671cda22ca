package backup

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/cluster/history"
	"github.com/lanyard-dev/lanyard/internal/rotation"
	"github.com/lanyard-dev/lanyard/internal/testing/sample"
)

// Whatever a file decrypts to, a refusal shows no value, and what is accepted can be restored to the installation's own Secrets alone.
func FuzzParse(f *testing.F) {
	const canary = "a value in a backup"
	seed, err := json.Marshal(document{
		Format:    formatName,
		Version:   formatVersion,
		Namespace: "prod",
		Name:      "shop",
		Secrets: []secret{
			{Name: names.Object("shop", names.Inline, "token"), Role: names.Inline, Type: "Opaque", Data: values{"value": []byte(canary)}},
			{Name: rotation.LedgerName("shop"), Role: names.Ledger, Type: "Opaque", Data: values{"ledger.json": []byte(`{"version": 1, "made": {}}`)}},
		},
		History: &history.Copy{State: &history.State{Salt: "salt", Namespace: "prod", Revisions: []history.Record{{}}}},
	})
	sample.Must(f, err)
	_, err = parse(seed)
	sample.Must(f, err)
	f.Add(seed)

	f.Fuzz(func(t *testing.T, text []byte) {
		read, err := parse(text)
		if err != nil {
			// A name that a mutation has copied from the data may be quoted.
			encoded := base64.StdEncoding.EncodeToString([]byte(canary))
			isOnlyInData := bytes.Count(text, []byte(encoded)) == 1 && bytes.Contains(text, []byte(`"data":{"value":"`+encoded))
			if strings.Contains(err.Error(), canary) || isOnlyInData && strings.Contains(err.Error(), encoded) {
				t.Errorf("the error shows the value: %v", err)
			}
			return
		}
		for _, s := range read.Secrets {
			if !slices.Contains(heldRoles(), s.Role) || s.Name[0] != read.Name[0] {
				t.Errorf("%s has the Secret %s, of role %s", read.Name, s.Name, s.Role)
			}
		}
		if read.History != nil {
			read.History.PrepareFor("elsewhere")
			if got := read.History.State.Namespace; got != "elsewhere" {
				t.Errorf("the history is of namespace %s", got)
			}
		}
	})
}
