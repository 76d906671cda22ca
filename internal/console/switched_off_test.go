package console

import (
	"net/http"
	"testing"
)

func TestARedeployAndADiscardKeepAValueThatWasDeployedSwitchedOff(t *testing.T) {
	t.Parallel()
	r := deployMesh(t, `{federation: {password: $retired}}`)
	r.change(object{"federated": false, "federation": object{"password": canary + "-new"}})
	r.deploy()
	r.kubectl("delete", "cronjob/relay")
	same(t, "the redeploy has made a revision", r.run("/redeploy", nil).NewRevision, true)
	r.change(object{"motto": "a mistake"})
	r.change(object{"federation": object{"password": canary + "-mistake"}})
	r.expect(http.StatusOK, "POST", "/config/discard", object{"version": r.draft().Version})
	same(t, "the discarded motto", r.draft().Config["motto"], nil)
	same(t, "there is a draft", r.draft().Saved.IsZero(), true)
	r.change(object{"federated": true})
	r.deploy()
	same(t, "the values", r.delivered(), object{"federation": "$new"})
	same(t, "the draft's Secret", r.kubectl("get", "secrets", "--field-selector", "type=lanyard.dev/draft", "-o", "name"), "")
}
