package e2e_test

import (
	"encoding/json"
	"fmt"
	"os"
	"testing"

	"github.com/lanyard-dev/lanyard"
	"github.com/lanyard-dev/lanyard/internal/cluster/history"
	"github.com/lanyard-dev/lanyard/internal/testing/sample"
)

func TestAVendorsStoredKeysAreStillRead(t *testing.T) {
	const folder = "../../../testdata/formats/vendor-v1/"
	app, err := lanyard.LoadApplication(folder + "app.yaml")
	sample.Must(t, err)
	text, err := os.ReadFile(folder + "state.json")
	sample.Must(t, err)
	var state history.State
	sample.Must(t, json.Unmarshal(text, &state))

	failed := state.Latest()
	got := fmt.Sprintln(app.Upgrade.From, app.Upgrade.AllowsRollback(), len(app.Checks), state.RunningVersion(), state.Floor(),
		failed.Reason, failed.Logs, state.Informers[0].ID, state.Informers[0].Version)
	const want = ">=1.0.0 false 2 1.0.0 2.0.0 component web: the pre-upgrade hook failed " +
		"[{migrate-x2k4f migrate cannot log in with [redacted]\n true }] Deployment/worker v1\n"
	if got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
