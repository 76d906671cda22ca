package console

import (
	"net/http"
	"testing"

	"github.com/lanyard-dev/lanyard/internal/testing/testenv"
)

func TestTheConsoleGoesOnAfterAChartRunsAway(t *testing.T) {
	t.Parallel()
	kube := testenv.APIServer(t)
	r := newRig(t, kube, kube.Namespace(t))
	r.serve(Options{File: r.file("testdata/recursion/app.yaml", "config: {recurse: true}")})

	r.expect(http.StatusAccepted, "POST", "/deploy", object{"version": r.draft().Version})
	var refused operation
	eventually(t, "the deploy ends", func() bool {
		refused = call[operation](r, "GET", "/operation", nil)
		return refused.State != stateRunning
	})
	if refused.Failure == nil {
		t.Fatal("the deploy succeeded")
	}
	contains(t, refused.Failure.Message, "templates nest deeper than 1000 levels")

	r.change(object{"recurse": false})
	r.deploy()
	contains(t, r.kubectl("get", "configmaps"), "recursion")
}
