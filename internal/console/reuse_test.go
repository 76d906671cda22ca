package console

import (
	"net/http"
	"testing"
)

func TestARollbackGivesARemovedItemNoValueOfItsNamesake(t *testing.T) {
	t.Parallel()
	r := deployMesh(t, `{mirrors: {a: {owner: ann, token: $ann}}}`)
	r.change(object{"mirrors": object{}})
	r.deploy()
	r.change(object{"mirrors": object{"a": object{"owner": "bob", "token": canary + "-bob"}}})
	r.deploy()
	same(t, "the rollback is refused", r.finish("/rollback", object{"revision": 1}).Failure != nil, true)
	same(t, "the values", r.delivered(), object{"bob": "$bob"})
}

func TestAStaleFormDoesNotTakeANamesakeForItsItem(t *testing.T) {
	t.Parallel()
	r := deployMesh(t, "{}")
	r.change(object{"mirrors": object{"a": object{"owner": "ann", "token": canary + "-ann"}}})
	b := r.open("config")
	b.press(at("mirrors[a].token"), "Replace")
	b.enter(at("mirrors[a].token"), "Value", canary+"-ann-new")
	r.expect(http.StatusOK, "POST", "/config/discard", object{"version": r.draft().Version})
	r.change(object{"mirrors": object{"a": object{"owner": "bob", "token": canary + "-bob"}}})
	b.markForm()
	b.press(".bar", "Save")
	b.press("dialog[open]", "Save the merged config")
	b.gone("[data-old]")
	r.deploy()
	same(t, "the values", r.delivered(), object{"ann": "$ann-new", "bob": "$bob"})
}
