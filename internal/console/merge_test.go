package console

import (
	"net/http"
	"strings"
	"testing"
)

func TestASaveIsMergedAndAsksOnlyAboutClashes(t *testing.T) {
	t.Parallel()
	r := deployMesh(t, `{storage: {id: $id, key: $key}, signingKey: $signing}`)
	b := r.open("config")
	b.enter(at("motto"), "Motto", "mine")
	b.press(at("storage"), "Replace")
	b.enter(at("storage"), "Key", canary+"-my-key")
	r.change(object{"domain": "theirs.example", "storage": object{"id": canary + "-their-id"}})
	r.deploy()
	b.save()
	b.see(".bar", "Revision 2 was deployed after you loaded this form. That has changed: Domain")
	b.holds(at("domain"), "Domain", "theirs.example")

	b.enter(at("motto"), "Motto", "mine again")
	b.enter(at("federation.realm"), "Realm", "my realm")
	b.press(at("signingKey"), "Replace")
	b.enter(at("signingKey"), "Value", canary+"-mine")
	r.change(object{"motto": "theirs", "signingKey": canary + "-theirs"})
	b.press(".bar", "Save")
	b.press("dialog[open]", "Cancel")
	b.holds(at("motto"), "Motto", "mine again")
	b.press(".bar", "Save")
	b.see("dialog[open]", "Signing key")
	same(t, "the dialog asks about the realm", strings.Contains(b.text("dialog[open]"), "Realm"), false)
	b.press("dialog[open]", `Take the saved one: "theirs"`)
	b.press("dialog[open]", "Save the merged config")
	b.see(".bar", "Draft saved")
	b.inspect("merged")
	r.deploy()
	same(t, "the values", r.delivered(), object{"id": "$their-id", "key": "$my-key", "signingKey": "$mine"})
	settings := r.draft().Config
	same(t, "the settings", []any{settings["motto"], settings["federation"]}, []any{"theirs", object{"realm": "my realm"}})

	// That deploy was of the user's own draft, so there is nothing to tell or to ask.
	b.press(at("signingKey"), "Replace")
	b.enter(at("signingKey"), "Value", canary+"-later")
	b.save()
	b.gone(".bar .note")

	r.expect(http.StatusOK, "POST", "/config/discard", object{"version": r.draft().Version})
	b.see(".bar", "The config has changed since you loaded it")
	b.press(".bar", "Save and review")
	b.see(".bar", "The draft was discarded after you loaded this form")
	b.see(".bar", "As in revision 3")
}

func TestASaveWhoseReplyWasLostIsNoConflict(t *testing.T) {
	t.Parallel()
	r := deployMesh(t, "{}")
	// The form has no control for the apiVersion.
	generator := object{"externalSecret": object{"generatorRef": object{"apiVersion": "example.com/v1", "kind": "Token", "name": "a"}}}
	r.change(object{"login": generator})
	b := r.open("config")
	b.holds(at("login"), "Generator", "a")
	b.press(at("signingKey"), "Enter a value")
	b.enter(at("signingKey"), "Value", canary+"-typed")
	b.enter(at("motto"), "Motto", "first")
	b.waitUntil("a network that loses one reply", `() => {
		const { fetch } = window;
		window.fetch = async (address, options) => {
			const reply = await fetch(address, options);
			if (options.method !== 'PUT') return reply;
			window.fetch = fetch;
			throw new TypeError('lost');
		};
		return true;
	}`)
	b.press(".bar", "Save")
	b.see(".bar", "cannot be reached")
	b.enter(at("motto"), "Motto", "second")
	b.gone(".bar .note")
	b.save()
	b.gone(".bar .note")
	same(t, "the draft", r.draft().Config, object{"motto": "second", "signingKey": stored(), "login": generator})
}
