package console

import (
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/lanyard-dev/lanyard"
	"github.com/lanyard-dev/lanyard/internal/testing/testenv"
	"github.com/lanyard-dev/lanyard/render"
)

const inlineConfig = "{domain: shop.example, password: " + canary + "-1}"

func stored() object { return object{"stored": true} }

func TestAnUntouchedCredentialKeepsItsValue(t *testing.T) {
	t.Parallel()
	r := serveShop(t, inlineConfig)
	same(t, "the file's config", r.draft().Config, object{"domain": "shop.example", "password": stored()})
	r.deploy()
	same(t, "the file's value", r.password(), canary+"-1")

	const awkward = canary + "-2 \"${{ x }}\" \\ é😀\u2028\x7f\n"
	same(t, "an entered value, as shown", r.change(object{"password": awkward}).Config["password"], stored())
	r.change(object{"replicas": 3})
	r.expect(http.StatusOK, "PUT", "/config", object{"version": r.draft().Version, "config": object{"domain": "left-out.example"}})
	r.deploy()
	same(t, "the entered value", r.password(), awkward)
	same(t, "the draft after a deploy", r.draft().Saved.IsZero(), true)

	r.putSecret(r.secretOf("config.password").Name, corev1.SecretTypeOpaque, map[string]string{"value": canary + "-rotated"})
	r.stop()
	r.serve(Options{File: r.file(shop, "config: "+inlineConfig)})
	r.change(object{"domain": "moved.example"})
	r.deploy()
	r.run("/redeploy", nil)
	r.run("/rollback", object{"revision": 1})
	same(t, "the value after a restart, a deploy and a rollback", r.password(), canary+"-rotated")

	same(t, "a credential set to null", r.change(object{"password": nil}).Config["password"], nil)
	same(t, "the deployed value, taken up again", r.change(object{"password": stored()}).Config["password"], stored())
}

func TestValuesFollowTheKeysOfItems(t *testing.T) {
	t.Parallel()
	r := serveShop(t, inlineConfig)
	peer := func(id string, token any) object { return object{"id": id, "secure": true, "token": token} }
	r.change(object{"peers": []any{peer("a", canary+"-a"), peer("b", canary+"-b")}})
	r.change(object{"peers": []any{peer("b", stored()), peer("a", stored())}})
	r.deploy()
	same(t, "the value of a", string(r.secretOf("config.peers[a].token").Data["value"]), canary+"-a")
	draft := r.draft()
	draft.Config["peers"] = []any{peer("renamed", stored())}
	contains(t, r.expect(http.StatusUnprocessableEntity, "PUT", "/config", object{"version": draft.Version, "config": draft.Config}),
		"config.peers[renamed].token", "no stored value")
}

func TestTheAPIRefusesWhatWouldReadTheHostOrGainRights(t *testing.T) {
	t.Parallel()
	r := serveShop(t, inlineConfig)
	private := filepath.Join(t.TempDir(), "private.txt")
	must(t, os.WriteFile(private, []byte(canary), 0o600))
	version := r.draft().Version
	for _, settings := range []object{
		{"password": object{"fromFile": private}},
		{"password": object{"fromEnv": "LANYARD_TEST_UNSET"}},
		{"password": object{"stored": true, "fromFile": private}},
		{"login": object{"username": "u", "fromFile": object{"password": private}}},
		{"peers": []any{object{"id": "a", "token": object{"fromFile": private}}}},
	} {
		for method, path := range map[string]string{"PUT": "/config", "POST": "/config/evaluate"} {
			contains(t, r.expect(http.StatusUnprocessableEntity, method, path, object{"version": version, "config": settings}), "are refused here")
		}
	}
	for _, section := range []string{"application", "patches", "components", "stores"} {
		contains(t, r.expect(http.StatusForbidden, "PUT", "/config", object{"version": version, "config": object{}, section: object{}}), section+" cannot be changed")
		r.expect(http.StatusUnprocessableEntity, "PUT", "/config", object{"version": version, "config": object{section: object{}}})
	}
	for _, misplaced := range []any{object{"vaule": canary}, []any{canary}, object{"secretRef": canary}, object{"value": canary, "generate": object{}}} {
		r.expect(http.StatusUnprocessableEntity, "PUT", "/config", object{"version": version, "config": object{"password": misplaced}})
	}
	same(t, "the version after refused saves", r.draft().Version, version)
}

func TestAFilesOwnFromFileIsKept(t *testing.T) {
	t.Parallel()
	private := filepath.Join(t.TempDir(), "password.txt")
	must(t, os.WriteFile(private, []byte(canary+"\xff"), 0o600))
	r := serveShop(t, "{domain: shop.example, password: {fromFile: "+private+"}}")
	same(t, "the field", r.change(object{"replicas": 1}).Config["password"], stored())
	r.deploy()
	same(t, "its bytes", []byte(r.password()), []byte(canary+"\xff"))
}

func TestOnlyOneOfSeveralSavesOfAVersionWins(t *testing.T) {
	t.Parallel()
	r := serveShop(t, inlineConfig)
	other := *r
	other.serve(Options{File: r.file(shop, "config: "+inlineConfig)})
	for _, round := range []string{"with no draft", "over a draft"} {
		version, statuses := r.draft().Version, make([]int, 6)
		var group sync.WaitGroup
		for i := range statuses {
			group.Go(func() {
				console := []*rig{r, &other}[i%2]
				body := object{"version": version, "config": object{"homepage": fmt.Sprint(round, i)}}
				got, _ := console.send("PUT", apiPrefix+"/config", body, "Authorization", "Bearer "+token)
				statuses[i] = got.status
			})
		}
		group.Wait()
		if text := fmt.Sprint(statuses); strings.Count(text, "200") != 1 || strings.Count(text, "409") != 5 {
			t.Errorf("%s: got %s, want one 200 and five 409", round, text)
		}
		r.expect(http.StatusConflict, "POST", "/deploy", object{"version": version})
		r.expect(http.StatusConflict, "POST", "/config/discard", object{"version": version})
	}
	discarded := call[lanyard.Draft](r, "POST", "/config/discard", object{"version": r.draft().Version})
	same(t, "the config after a discard", discarded.Config, object{"domain": "shop.example", "password": stored()})
}

func TestTheConsoleFollowsTheCommandLine(t *testing.T) {
	t.Parallel()
	r := serveShop(t, inlineConfig)
	r.deploy()
	stale := r.change(object{"domain": "draft.example", "password": canary + "-draft"})
	_, err := r.cluster.Apply(t.Context(), r.file(shop, "config: {domain: cli.example, password: "+canary+"-cli}"), lanyard.Options{By: "the command line"})
	must(t, err)
	draft := r.draft()
	same(t, "the domain after an apply", draft.Config["domain"], "cli.example")
	contains(t, draft.Notices.Error(), "set aside")
	r.expect(http.StatusConflict, "PUT", "/config", object{"version": stale.Version, "config": stale.Config})
	same(t, "a deploy with nothing to change makes a revision", r.deploy().NewRevision, false)
	same(t, "the value", r.password(), canary+"-cli")

	_, err = r.cluster.Rollback(t.Context(), r.target(), 1, lanyard.Options{By: "the command line"})
	must(t, err)
	same(t, "the domain after a rollback", r.draft().Config["domain"], "shop.example")
	r.change(object{"replicas": 5})
	r.deploy()
	same(t, "a default that looks like a number", r.kubectl("get", "configmap/shop", "-o", "jsonpath={.data.code}"), "0123")
	var authors []string
	for _, revision := range call[revisionsReply](r, "GET", "/revisions", nil).Revisions {
		authors = append(authors, revision.By)
	}
	same(t, "the authors", authors, []string{"console API", "the command line", "the command line", "console API"})
	contains(t, r.expect(http.StatusOK, "GET", "/revisions/diff?from=1&to=2", nil),
		"Installation/forge", "ConfigMap/shop", "-  domain: shop.example", "+  domain: cli.example")
	contains(t, r.expect(http.StatusUnprocessableEntity, "GET", "/revisions/diff?from=1&to=9", nil), "revision 9 is not in the history")
}

func TestAFileUpgradesTheApplicationAndKeepsARenamedFieldsValue(t *testing.T) {
	t.Parallel()
	kube := testenv.APIServer(t)
	r := newRig(t, kube, kube.Namespace(t))
	r.apply("config: {domain: shop.example, homepage: dropped, password: " + canary + "}")
	folder := t.TempDir()
	must(t, os.CopyFS(folder, os.DirFS("testdata/shop")))
	for _, name := range []string{"app.yaml", "base/objects.yaml"} {
		text, err := os.ReadFile(filepath.Join(folder, name))
		must(t, err)
		upgraded := strings.NewReplacer(
			"version: 1.0.0", "version: 2.0.0",
			"config.password", "config.phrase",
			"homepage", "site",
			"password: {type: secret,", "phrase: {type: secret, renamedFrom: [password],",
		).Replace(string(text))
		must(t, os.WriteFile(filepath.Join(folder, name), []byte(upgraded), 0o600))
	}
	r.serve(Options{File: r.file(folder, "")})
	draft := r.draft()
	same(t, "the config", draft.Config, object{"domain": "shop.example", "phrase": stored()})
	contains(t, draft.Notices.Error(), "homepage")
	r.deploy()
	same(t, "the version", call[statusReply](r, "GET", "/status", nil).Status.Revision.Version, "2.0.0")
	same(t, "the value", string(r.secretOf("config.phrase").Data["value"]), canary)
}

func TestEvaluationGivesConditionsDefaultsAndProblemsByField(t *testing.T) {
	t.Parallel()
	r := serveShop(t, "{}")
	form := call[lanyard.Form](r, "POST", "/config/evaluate", object{"config": object{
		"domain": "a.example", "worker": true, "replicas": "0", "limits": object{"cpu": "many"},
		"peers": []any{object{"secure": true}, object{"id": "open"}, object{"id": "closed", "secure": true}},
	}})
	same(t, "inactive", form.Inactive, []string{"config.peers[0].token", "config.peers[open].token"})
	same(t, "the computed default", form.Defaults["config.queue"], "jobs.a.example")
	contains(t, form.Problems.Error(), "config.replicas: ", "config.limits[cpu]: ", "config.password: is required", "config.peers[0].id: ")
	same(t, "inactive in an empty form", call[lanyard.Form](r, "POST", "/config/evaluate", `{"config": {}}`).Inactive, []string{"config.queue"})
}

func TestASecretThatDoesNotFitIsNotedAtOnce(t *testing.T) {
	t.Parallel()
	r := serveShop(t, inlineConfig)
	r.deploy()
	r.putSecret("old", corev1.SecretTypeTLS, keyPair(t, "other.example", -time.Hour))
	r.putSecret("db", corev1.SecretTypeOpaque, map[string]string{"pw": canary + "\n"})
	same(t, "the Secrets to pick from", call[lanyard.Referents](r, "GET", "/secrets", nil).Secrets,
		object{"db": []string{"pw"}, "old": []string{"tls.crt", "tls.key"}})
	found := call[findings](r, "POST", "/config/fit", object{"config": object{
		"domain": "shop.example", "replicas": "not yet a number",
		"tls":        object{"secretRef": object{"name": "old"}},
		"login":      object{"secretRef": object{"name": "db"}},
		"password":   object{"secretRef": object{"name": "db", "key": "pw"}},
		"signingKey": object{"serviceAccountRef": object{"name": "nobody"}},
	}})
	contains(t, found.Problems.Error(), "expired at", "does not cover shop.example", `has no key "password"`, `"nobody" does not exist`)
	contains(t, found.Warnings.Error(), "ends in a newline")
}

func TestAnInlineValueMovesIntoASecretOfTheOperators(t *testing.T) {
	t.Parallel()
	r := serveShop(t, inlineConfig)
	r.deploy()
	inline := r.secretOf("config.password").Name
	r.putSecret(inline, corev1.SecretTypeOpaque, map[string]string{"value": canary + "-rotated"})
	r.putSecret("taken", corev1.SecretTypeOpaque, map[string]string{"value": "theirs"})
	r.change(object{"login": object{"username": "app", "password": canary + "-entered"}})
	move := func(status int, field, secret string) string {
		return r.expect(status, "POST", "/config/externalize", object{"version": r.draft().Version, "field": field, "secret": secret})
	}
	contains(t, move(http.StatusUnprocessableEntity, "config.password", "taken"), "exists already")
	contains(t, move(http.StatusUnprocessableEntity, "config.signingKey", "key"), "inline value")
	contains(t, move(http.StatusUnprocessableEntity, "config.password", "Not a name"), "not a valid name")
	contains(t, move(http.StatusOK, "config.password", "mine"), `"password":{"secretRef":{"key":"value","name":"mine"}}`)
	contains(t, move(http.StatusOK, "config.login", "login"), `"login":{"secretRef":{"name":"login"},"username":"app"}`)
	r.deploy()
	same(t, "the present value", r.password(), canary+"-rotated")
	same(t, "an entered value", string(r.secret("login").Data["password"]), canary+"-entered")
	// It was not pruned, as it has another writer now.
	r.kubectl("delete", "secret", inline)

	r.change(object{"replicas": 9})
	_, err := r.cluster.Uninstall(t.Context(), r.target(), lanyard.UninstallOptions{DeleteData: true})
	must(t, err)
	same(t, "what outlives the installation", r.kubectl("get", "secrets", "-o", "name"), "secret/login\nsecret/mine\nsecret/taken\n")
}

func TestCredentialsOfEveryTypeMoveAndStillFit(t *testing.T) {
	t.Parallel()
	kube := testenv.APIServer(t)
	r := newRig(t, kube, kube.Namespace(t))
	r.serve(Options{File: r.file("../../examples/forge", "config: {domain: forge.example.com}")})
	pair := keyPair(t, "forge.example.com", 1000*time.Hour)
	draft := r.change(object{
		"tls":      object{"cert": pair["tls.crt"], "key": pair["tls.key"], "ca": pair["tls.crt"]},
		"registry": object{"server": "registry.example", "username": "puller", "password": canary},
		"database": object{"login": object{"value": object{"username": canary, "password": canary}}},
		"storage":  object{"bucket": "bucket", "credentials": object{"accessKeyId": canary, "secretAccessKey": canary}},
	})
	for field, keys := range map[string]string{
		"tls":                 "[ca.crt tls.crt tls.key]",
		"registry":            "[.dockerconfigjson]",
		"database.login":      "[password username]",
		"storage.credentials": "[accessKeyId secretAccessKey]",
	} {
		draft = call[*lanyard.Draft](r, "POST", "/config/externalize", object{"version": draft.Version, "field": "config." + field, "secret": field})
		same(t, "the keys of "+field, fmt.Sprint(slices.Sorted(maps.Keys(r.secret(field).Data))), keys)
	}
	same(t, "what does not fit", call[findings](r, "POST", "/config/fit", object{"config": draft.Config}), findings{})
	installation, err := lanyard.Parse("install.yaml", []byte(r.expect(http.StatusOK, "GET", "/config/download", nil)))
	must(t, err)
	_, err = installation.Render(t.Context(), render.Options{NoInline: true})
	must(t, err)
}

func TestTheDownloadIsAnInstallationThatApplies(t *testing.T) {
	t.Parallel()
	r := serveShop(t, inlineConfig)
	r.change(object{"code": "0777", "banner": "yes\n${{ no }}", "signingKey": object{"generate": object{"length": 12}}})
	r.deploy()
	before := r.draft().Config
	installation, err := lanyard.Parse("install.yaml", []byte(r.expect(http.StatusOK, "GET", "/config/download", nil)))
	must(t, err)
	_, err = r.cluster.Apply(t.Context(), installation, lanyard.Options{})
	must(t, err)
	same(t, "the value", r.password(), canary+"-1")
	after := r.draft().Config
	delete(before, "password")
	delete(after, "password")
	same(t, "the other fields", after, before)
}

func TestLinksAreWebAddressesOfTheDeployedConfig(t *testing.T) {
	t.Parallel()
	r := serveShop(t, inlineConfig)
	r.change(object{"homepage": "javascript://x/%0Aalert(1)"})
	r.deploy()
	r.change(object{"domain": "draft.example"})
	same(t, "the links", call[statusReply](r, "GET", "/status", nil).Links, []object{{"title": "Storefront", "url": "https://shop.example"}})

	app := filepath.Join(t.TempDir(), "app.yaml")
	must(t, os.WriteFile(app, []byte(`apiVersion: lanyard.dev/v1
kind: Application
name: a
version: v
config: {key: {type: secret}}
links: [{title: t, url: 'https://a/${{ config.key }}'}]`), 0o600))
	_, err := lanyard.LoadApplication(app)
	contains(t, fmt.Sprint(err), "links[0].url: this would show a credential")
}
