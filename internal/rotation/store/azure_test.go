package store_test

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/keyvault/armkeyvault/v2"
	"github.com/Azure/azure-sdk-for-go/sdk/security/keyvault/azsecrets"
	corev1 "k8s.io/api/core/v1"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/event"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
	"github.com/lanyard-dev/lanyard/internal/input/storespec"
	"github.com/lanyard-dev/lanyard/internal/rotation"
	"github.com/lanyard-dev/lanyard/internal/testing/testenv"
)

func TestAzureHoldsASecretInItsStoredFormat(t *testing.T) {
	r := azureRig(t)
	r.publish("shop/db", "b", "\xff", "a", "<1>").is(event.Created)
	stored := r.azure.secrets["shop--db"]
	if got, want := *stored.Value+asJSON(stored.Tags), `{"a":"<1>","b:base64":"/w=="}{"lanyard-keys":"a,b","lanyard-owner":"prod/shop"}`; got != want || r.azure.challenges == 0 {
		t.Errorf("got %s after %d challenges, want %s", got, r.azure.challenges, want)
	}
	for _, name := range []string{"shop--db", "Shop/db", "shop-/db"} {
		r.publish(name, "a", "1").isRefused("could collide")
	}
	labels := map[string]string{}
	for i := range 13 {
		labels[fmt.Sprint("l", i)] = "x"
	}
	r.publishAs("shop", config.Publication{Name: "db", Labels: labels}, "a", "1").isRefused("16 tags")
}

func TestAzureReadsOthersSecretsWholeAndByMember(t *testing.T) {
	r := azureRig(t)
	for name, value := range map[string]string{"plain": "0123", "object": `{"port": 5432, "user": "app"}`} {
		r.azure.secrets[name] = &standInSecret{Secret: azsecrets.Secret{Value: &value}, state: "live"}
	}
	r.holds("Plain", "value", "0123")
	r.holds("object", "port", "5432", "user", "app", "value", `{"port": 5432, "user": "app"}`)
}

func withDeletedSecret(t *testing.T, mode config.CreateMode) *rig {
	r := azureRig(t)
	r.publish("db", "a", "1").is(event.Created)
	r.unpublish("shop", "db").is(event.Deleted)
	r.settings.CreateMode, r.azure.operations = mode, nil
	return r
}

func TestAzurePurgesOnlyWhenTold(t *testing.T) {
	r := withDeletedSecret(t, config.CreateModeCreateOrRecover)
	r.publish("db", "a", "2").is(event.Created)
	if got := fmt.Sprint(r.azure.operations); got != "[RecoverDeletedSecret SetSecret]" {
		t.Errorf("got %s", got)
	}
	r = withDeletedSecret(t, config.CreateModePurgeThenCreate)
	r.azure.vault.Properties.EnablePurgeProtection = new(true)
	r.publish("db", "a", "2").isRefused("purge protection")
}

func TestAzureNamesAMissingPermission(t *testing.T) {
	for _, c := range []struct {
		mode                  config.CreateMode
		operation, permission string
	}{
		{config.CreateModeRecover, "RecoverDeletedSecret", "secrets/recover"},
		{config.CreateModePurgeThenCreate, "PurgeDeletedSecret", "secrets/purge"},
		{config.CreateModeCreateOrRecover, "GetDeletedSecret", "secrets/get"},
	} {
		r := withDeletedSecret(t, c.mode)
		r.azure.refuse[c.operation] = http.StatusForbidden
		r.fails(r.publish("db", "a", "2").err, "the permission "+c.permission+" is missing")
	}
}

func TestAzureWaitsOutADeleteWithABound(t *testing.T) {
	r := withDeletedSecret(t, config.CreateModeCreateOrRecover)
	r.azure.secrets["db"].since = r.azure.clock + 7
	r.publish("db", "a", "2").is(event.Created)
	r.holds("db", "a", "2")
	r.azure.lag, r.env.Patience = 1<<30, 100*time.Millisecond
	r.fails(r.unpublish("shop", "db").err, "after 100ms", "deletion has not finished")
	r.fails(r.publish("db", "a", "3").err, "after 100ms", "ObjectIsBeingDeleted")
}

func managed(t *testing.T, mode config.CreateMode) *rig {
	r := azureRig(t)
	r.settings = config.Store{CreateMode: mode, AzureKeyVault: &config.AzureKeyVaultStore{Name: "shop", TenantID: "tenant", SubscriptionID: "sub", ResourceGroup: "group", Location: "westeurope"}}
	return r
}

func (r *rig) provision() outcome {
	r.Helper()
	before := asJSON(r.settings)
	writes := r.writes.Load()
	preview, _ := r.as("shop").Provision(r.Context(), true)
	if r.writes.Load() != writes {
		r.Error("a dry run wrote")
	}
	done := r.do(func() (event.Action, error) { return r.as("shop").Provision(r.Context(), false) })
	if asJSON(r.settings) != before || done.err == nil && preview != done.action {
		r.Errorf("the settings changed, or the dry run said %q of %q", preview, done.action)
	}
	return done
}

func TestTheVaultItselfFollowsCreateMode(t *testing.T) {
	for mode, want := range map[config.CreateMode][2]event.Action{
		config.CreateModeDefault:         {event.Created, ""},
		config.CreateModeRecover:         {"", event.Recovered},
		config.CreateModeCreateOrRecover: {event.Created, event.Recovered},
		config.CreateModePurgeThenCreate: {event.Created, event.Created},
	} {
		t.Run(string(mode), func(t *testing.T) {
			r := managed(t, mode)
			r.provision().is(event.Unchanged)
			r.put("db", "value", "kept")
			r.azure.deleteVault("GROUP")
			switch done := r.provision(); want[1] {
			case "":
				done.isRefused("a deleted vault has this name")
			case event.Recovered:
				done.is(event.Recovered)
				r.holds("db", "value", "kept")
			default:
				done.is(event.Created)
				r.lacks("db")
			}
			if r.azure.vault, r.azure.deleted = nil, nil; want[0] == "" {
				r.provision().isRefused("no deleted vault")
				return
			}
			r.provision().is(want[0])
			r.provision().is(event.Unchanged)
		})
	}
}

// These are the steps of an apply, whose own entry point would use the default credential chain.
func TestARecoveredVaultIsReadInTheSamePass(t *testing.T) {
	r, server := managed(t, config.CreateModeCreateOrRecover), testenv.APIServer(t)
	namespace := server.Namespace(t)
	r.put("db", "pw", "kept")
	r.azure.deleteVault("group")
	stored, err := recipe.Recipe{Target: recipe.Target{Name: "copy"}, FromStore: &recipe.StoreCopy{Field: "config.password"}}.Secret("shop", namespace)
	r.must(err)
	stores := rotation.NewStores(storespec.Settings{
		Stores: map[string]config.Store{"corp": r.settings}, References: map[string]storespec.Reference{"copy": {Store: "corp", Name: "db", Keys: map[string]string{"value": "pw"}}},
	}, server.Client, namespace, "shop")
	stores.Env = r.env
	for _, pass := range []struct {
		dryRun bool
		copied string
	}{{true, ""}, {false, "a2VwdA=="}} {
		report, err := rotation.Pass{
			Client: server.Client, Namespace: namespace, Installation: "shop", DryRun: pass.dryRun,
			Recipes: []*corev1.Secret{stored}, Stores: stores, Provision: true,
		}.Run(t.Context())
		r.must(err)
		copied := server.Kubectl(t, "", "get", "secret", "copy", "-n", namespace, "--ignore-not-found", "-o", "jsonpath={.data.value}")
		if got := fmt.Sprint(report.Changes); got != "[{Store/corp recovered [] []} {Secret/copy created [value] [config.password]}]" || copied != pass.copied || pass.dryRun != (r.azure.vault == nil) {
			t.Errorf("with dryRun %v: got %s, and the copy %q", pass.dryRun, got, copied)
		}
	}
}

func TestADeletedVaultThatIsNotOursStays(t *testing.T) {
	for _, mode := range []config.CreateMode{config.CreateModeCreateOrRecover, config.CreateModePurgeThenCreate} {
		r := managed(t, mode)
		r.azure.deleteVault("elsewhere")
		r.provision().isRefused("resource group elsewhere")
	}
	r := managed(t, config.CreateModePurgeThenCreate)
	r.azure.vault.Tags = map[string]*string{"lanyard-owner": new("prod/other")}
	r.azure.deleteVault("group")
	r.provision().isRefused("prod/other")
}

func TestAFailedLookUpOfTheVaultDecidesNothing(t *testing.T) {
	for _, operation := range []string{"Get", "GetDeleted"} {
		for _, status := range []int{http.StatusForbidden, http.StatusNotFound, http.StatusNotImplemented} {
			r := managed(t, config.CreateModePurgeThenCreate)
			r.azure.deleteVault("group")
			r.azure.refuse[operation] = status
			r.provision().isRefused("cannot tell whether")
		}
	}
	r := managed(t, config.CreateModePurgeThenCreate)
	r.azure.deleteVault("group")
	r.azure.refuse["BeginPurgeDeleted"] = http.StatusForbidden
	r.fails(r.provision().err, "deletedVaults/purge/action is missing")
}

func TestAVaultKeepsItsAccessPolicies(t *testing.T) {
	r := managed(t, config.CreateModeCreateOrRecover)
	r.azure.vault.Properties.EnableRbacAuthorization = new(false)
	r.azure.vault.Properties.AccessPolicies = []*armkeyvault.AccessPolicyEntry{{ObjectID: new("reader")}}
	r.settings.AzureKeyVault.EnablePurgeProtection = new(true)
	r.provision().is(event.Updated)
	r.azure.deleteVault("group")
	r.provision().is(event.Recovered)
	if now := r.azure.vault.Properties; *now.EnableRbacAuthorization || len(now.AccessPolicies) != 1 {
		t.Errorf("its access is now %s", asJSON(now))
	}
}

func TestAnIdentityOfAResourceGroupCreatesAVaultAndLearnsWhatARecoveryNeeds(t *testing.T) {
	for _, mode := range []config.CreateMode{config.CreateModeDefault, config.CreateModeCreateOrRecover} {
		r := managed(t, mode)
		r.azure.refuse["GetDeleted"] = http.StatusForbidden
		r.azure.vault = nil
		r.provision().is(event.Created)
		r.azure.deleteVault("group")
		r.fails(r.provision().err, "deletedVaults/read at the subscription")
	}
	r := managed(t, config.CreateModePurgeThenCreate)
	r.azure.deleteVault("group")
	r.azure.refuse["follow"] = http.StatusForbidden
	r.provision().is(event.Created)
}

func TestEachAzureStoreLogsInWithItsOwnClientID(t *testing.T) {
	r := azureRig(t)
	r.put("db", "value", "kept")
	tokenFile := filepath.Join(t.TempDir(), "token")
	r.must(os.WriteFile(tokenFile, []byte("the pod's"), 0o600))
	var clientIDs []string
	r.env = environment(map[string]string{"AZURE_FEDERATED_TOKEN_FILE": tokenFile, "AZURE_TENANT_ID": "tenant"})
	r.env.AzureTransport = &http.Client{Transport: roundTrip(func(request *http.Request) (*http.Response, error) {
		if request.URL.Host != "login.microsoftonline.com" {
			return r.azure.Do(request)
		}
		if clientID := request.PostFormValue("client_id"); clientID != "" {
			clientIDs = append(clientIDs, clientID)
		}
		// One answer serves for the discovery and for the token.
		const tenant = "https://login.microsoftonline.com/tenant/"
		body := asJSON(map[string]any{
			"tenant_discovery_endpoint": tenant + "v2.0/.well-known/openid-configuration", "issuer": tenant + "v2.0",
			"authorization_endpoint": tenant + "authorize", "token_endpoint": tenant + "token", "access_token": "t", "expires_in": 3600,
		})
		return &http.Response{Request: request, StatusCode: http.StatusOK, Header: http.Header{}, Body: io.NopCloser(strings.NewReader(body))}, nil
	})}
	for _, clientID := range []string{"first", "second"} {
		r.settings.AzureKeyVault.ClientID = clientID
		r.holds("db", "value", "kept")
	}
	if fmt.Sprint(clientIDs) != "[first second]" {
		t.Errorf("it logged in as %v", clientIDs)
	}
}

func TestPurgeProtectionOnlyEverComesOn(t *testing.T) {
	r := managed(t, config.CreateModeCreateOrRecover)
	settings := r.settings.AzureKeyVault
	r.azure.vault, settings.EnablePurgeProtection, settings.SoftDeleteRetentionInDays = nil, new(false), 7
	r.provision().is(event.Created)
	settings.SoftDeleteRetentionInDays = 30
	r.provision().isRefused("7 days, which cannot change")
	settings.EnablePurgeProtection, settings.SoftDeleteRetentionInDays = new(true), 7
	r.provision().is(event.Updated)
	r.provision().is(event.Unchanged)
	settings.EnablePurgeProtection = new(false)
	r.provision().isRefused("can never be turned off")
	r.azure.deleteVault("group")
	r.provision().isRefused("can never be turned off")
	settings.EnablePurgeProtection, r.settings.CreateMode = nil, config.CreateModePurgeThenCreate
	r.provision().isRefused("forbids purging")
}

func TestARecoveredVaultGetsThePurgeProtectionThatIsAskedFor(t *testing.T) {
	r := managed(t, config.CreateModeCreateOrRecover)
	r.azure.deleteVault("group")
	r.settings.AzureKeyVault.EnablePurgeProtection = new(true)
	r.provision().is(event.Recovered)
	r.provision().is(event.Unchanged)
}
