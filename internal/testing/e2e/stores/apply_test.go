package stores

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/lanyard-dev/lanyard"
	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
)

func TestAValueFlowsFromAStoreAndOnToOthers(t *testing.T) {
	s := newSite(t)
	lines := []string{strings.Replace(fromVault, "}}}", "}}, host: 'a{{b', login: {storeRef: {store: corp, name: team/db, keys: {username: user, password: pw}}}}", 1), s.stores(byToken), toVault}
	diff, err := s.cluster.Diff(t.Context(), s.load(lines...))
	s.must(err)
	s.mentions("the diff", diff.Changes, "Store/corp/shop/db created")
	s.omits("the diff", diff.Changes, "one@", "one%40")
	s.omits("Vault after a diff", s.vault.Do(t, "LIST", "secret/metadata", ""), "shop/")

	s.apply(lines...)
	s.equal("the pod", s.sees(), "one@ db://u:one%40@h")
	s.equal("the details", s.inVault("shop/db"), "map[code:0123 host:a{{b password:one@ port:5432 url:postgres://app:one%40@a{{b/shop]")
	before := s.versions()
	s.equal("a second apply", s.apply(lines...).Changes, "[]")
	report, err := s.sync()
	s.must(err)
	s.equal("an idle sync", []any{report.Changes, s.versions()}, []any{"[]", before})

	s.setInVault("team/db", "two@")
	report, err = s.sync()
	s.must(err)
	s.mentions("the sync", report.Changes, "Deployment/web restarted", "Store/corp/shop/db updated")
	s.equal("the pod", s.sees(), "two@ db://u:two%40@h")
	s.equal("the details", s.inVault("shop/db")["password"], "two@")

	s.setInVault("team/db", "three")
	_, err = s.cluster.SyncInstallation(t.Context(), s.load(lines...), lanyard.SyncOptions{})
	s.must(err)
	s.equal("after a sync with the file", []any{s.sees(), s.inVault("shop/db")["password"]}, "[three db://u:three@h three]")
	s.equal("versions in Vault", s.vault.Do(t, http.MethodGet, "secret/metadata/shop/db", "")["current_version"], 3)
	s.omits("what is no Secret", s.kubectl("get", "configmaps,deployments", "-o", "yaml"), "three", s.vault.Token)
}

func TestTheLastGoodValueOutlastsAnOutage(t *testing.T) {
	s := newSite(t)
	lines := []string{fromVault, s.stores(byToken), toVault}
	s.apply(lines...)
	problems := func() any {
		status, err := s.cluster.Status(t.Context(), s.target())
		s.must(err)
		s.equal("the status lacks a time", status.Credentials[0].Copied.IsZero(), false)
		return status.Problems
	}
	s.vault.Do(t, http.MethodDelete, "secret/data/team/db", "")
	_, err := s.sync()
	s.mentions("the sync", err, "config.password", "it is deleted", "last good value stays")
	s.mentions("the status", problems(), "last good one", "s old", "it is deleted")
	s.setInVault("team/db", "one@")
	_, err = s.sync()
	s.must(err)
	s.equal("the status afterwards", problems(), "")

	s.vault.Stop()
	_, err = s.sync()
	s.mentions("the sync", err, "cannot be reached", "is not published")
	before := s.versions()
	_, _ = s.sync()
	s.equal("a second failure's writes", s.versions(), before)
	s.mentions("the status", problems(), "last good one", "cannot be reached")
	lines[0] = strings.Replace(fromVault, "{password", "{port: 1, password", 1)
	s.mentions("an upgrade's warnings", s.apply(lines...).Warnings, "last good value stays", "is not published")
	s.equal("the pod", s.sees(), "one@ db://u:one%40@h")

	lines[0] = strings.Replace(fromVault, "team/db", "team/other", 1)
	_, err = s.cluster.Apply(t.Context(), s.load(lines...), s.options)
	s.mentions("an apply of another reference", err, "config.password", "cannot be reached")
}

func TestAStoreThatIsDownIsAskedOnce(t *testing.T) {
	s := newSite(t)
	var requests atomic.Int64
	down := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		w.WriteHeader(http.StatusNotImplemented)
	}))
	defer down.Close()
	s.vault.Address = down.URL
	publish := "publish:"
	for i := range 20 {
		publish += fmt.Sprintf("\n  - {connection: small, store: corp, name: n%d}", i)
	}
	_, err := s.cluster.Preflight(t.Context(), s.load(generated, s.stores(byToken), publish))
	s.mentions("preflight", err, "is not published: store corp: it cannot be reached")
	s.equal("requests", requests.Load(), 1)
}

func TestPreflightReadsTheStores(t *testing.T) {
	s := newSite(t)
	s.setInVault("shop/db", "theirs")
	before := s.versions()
	for lines, want := range map[string]string{
		strings.Replace(fromVault, "key: pw", "key: pass", 1): "it has: pw, user",
		strings.Replace(fromVault, "team/db", "team/x", 1):    "it does not exist",
		generated + "\n" + toVault:                            "no installation owns it",
	} {
		_, err := s.cluster.Apply(t.Context(), s.load(lines, s.stores(byToken)), s.options)
		s.mentions(lines, err, want)
	}
	s.equal("the cluster", s.versions(), before)
}

func TestWhatLeavesTheInstallationIsUnpublished(t *testing.T) {
	s := newSite(t)
	other := s.server.Namespace(t)
	stores := s.stores(byToken, "reports: {kubernetes: {namespace: "+other+"}}")
	both := "publish: [{connection: small, store: corp, name: a}, {connection: small, store: reports, name: b}]"
	inOther := func() string {
		return s.server.Kubectl(t, "", "get", "secrets", "-n", other, "-o", "jsonpath={.items[*].metadata.name}")
	}
	s.apply(generated, stores, both)
	first := s.inVault("a")["password"]
	_, err := s.cluster.Sync(t.Context(), s.target(), lanyard.SyncOptions{Rotate: "password"})
	s.must(err)
	if rotated := s.inVault("a")["password"]; rotated == first || !strings.HasPrefix(s.sees(), fmt.Sprint(rotated, " ")) {
		t.Error("the rotation was not published")
	}
	s.mentions("dropping the stores too", s.apply(generated).Changes, "Store/corp/a deleted", "Store/reports/b deleted")
	s.equal("the stores", []any{s.inVault("a"), inOther()}, "[map[] ]")
	s.omits("the Secrets", s.kubectl("get", "secrets,configmaps", "-o", "name"), "connection", "stores")

	_, err = s.cluster.Rollback(t.Context(), s.target(), 1, s.options)
	s.must(err)
	uninstall := func(deleteData bool) {
		_, err := s.cluster.Uninstall(t.Context(), s.target(), lanyard.UninstallOptions{Options: s.options, DeleteData: deleteData})
		s.must(err)
	}
	uninstall(false)
	s.equal("after a rollback and an uninstall", []any{len(s.inVault("a")), inOther()}, "[1 b]")
	s.omits("a reinstall", s.apply(generated, stores, both).Changes, "Store/")
	uninstall(true)
	s.equal("after deleting the data", []any{s.inVault("a"), inOther()}, "[map[] ]")
}

func TestAStoreThatIsReachedAnotherWayKeepsWhatIsPublished(t *testing.T) {
	s := newSite(t)
	other := s.server.Namespace(t)
	both := "publish: [{connection: small, store: corp, name: a}, {connection: small, store: reports, name: a}]"
	s.apply(generated, s.stores(byToken, "reports: {kubernetes: {namespace: "+other+"}}"), both)

	s.vault.Address = strings.Replace(s.vault.Address, "127.0.0.1", "localhost", 1)
	moved := s.apply(generated, s.stores(byToken, fmt.Sprintf("reports: {kubernetes: {namespace: %s, kubeconfig: %s}}", other, s.server.Kubeconfig)), both)
	s.omits("the changes", moved.Changes, "Store/")
	s.equal("the warnings", len(moved.Warnings), 0)
	s.equal("the stores", []any{len(s.inVault("a")), s.server.Kubectl(t, "", "get", "secrets", "-n", other, "-o", "jsonpath={.items[*].metadata.name}")}, "[1 a]")
}

func TestARollbackReadsTheStoreWhereItIsNow(t *testing.T) {
	s := newSite(t)
	s.apply(fromVault, s.stores(byToken))
	s.vault.Do(t, http.MethodPut, "sys/mounts/moved", `{"type": "kv"}`)
	s.vault.Do(t, http.MethodPut, "moved/team/db", `{"pw": "new"}`)
	s.apply(fromVault, s.stores(byToken+", mount: moved"))
	_, err := s.cluster.Rollback(t.Context(), s.target(), 1, s.options)
	s.must(err)
	s.equal("the pod", s.sees(), "new db://u:new@h")
	_, err = s.cluster.SyncInstallation(t.Context(), s.load(fromVault, s.stores(byToken)), lanyard.SyncOptions{})
	s.must(err)
	s.equal("after a sync with an outdated file", s.sees(), "new db://u:new@h")
}

func TestARecipeAloneReadsNothingFromAStore(t *testing.T) {
	s := newSite(t)
	s.apply(fromVault, s.stores(byToken))
	stored, err := recipe.Recipe{Target: recipe.Target{Name: "extra"}, FromStore: &recipe.StoreCopy{Field: "config.password"}}.Secret("shop", s.namespace)
	s.must(err)
	s.kubectl("create", "secret", "generic", stored.Name, "--from-literal="+recipe.DataKey+"="+string(stored.Data[recipe.DataKey]))
	s.kubectl("label", "secret", stored.Name, names.InstallationLabel+"=shop", names.RoleLabel+"=recipe")
	_, err = s.sync()
	s.mentions("the sync", err, `settings say nothing of Secret "extra"`)
	s.equal("the Secret", s.kubectl("get", "secret", "extra", "--ignore-not-found"), "")
}
