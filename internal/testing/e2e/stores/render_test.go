package stores

import (
	"strings"
	"testing"

	"github.com/lanyard-dev/lanyard/internal/input/storespec"
)

func TestBadSettingsAreRefusedOffline(t *testing.T) {
	const (
		vault = "stores: {corp: {vault: {address: 'https://vault.test'}}}\n"
		azure = "name: shop, tenantId: t, subscriptionId: s, resourceGroup: g, location: l"
	)
	for settings, want := range map[string]string{
		"stores: {corp: {}}": "install.yaml:7:16: stores.corp: needs exactly one kind",
		"stores: {corp: {vault: {address: 'https://u:hunter2@vault.test'}}}":                                         "stores.corp.vault.address: is not an address",
		"stores: {corp: {vault: {address: 'https://v', mount: ../sys}}}":                                             "vault.mount: is not a path",
		"stores: {corp: {vault: {address: 'https://v', caCert: ca.pem}}}":                                            "is not certificates alone",
		"stores: {corp: {vault: {address: 'https://v'}, createMode: recovr}}":                                        "is not one of the choices",
		"stores: {corp: {vault: {address: 'https://v'}, refreshInterval: 1ms}}":                                      "at least 1s",
		"stores: {corp: {kubernetes: {namespace: a}, createMode: recover}}":                                          "has meaning only for vault",
		"stores: {corp: {azureKeyVault: {name: a.test/x}}}":                                                          "is not a vault's name",
		"stores: {corp: {azureKeyVault: {name: shop, location: l}}}":                                                 "needs subscriptionId",
		"stores: {corp: {azureKeyVault: {" + azure + ", softDeleteRetentionInDays: 3}}}":                             "softDeleteRetentionInDays",
		"stores: {corp: {createMode: purgeThenCreate, azureKeyVault: {" + azure + ", enablePurgeProtection: true}}}": "purgeThenCreate cannot work",
		"stores: {corp: {azureKeyVault: {name: shop}}}\npublish: [{connection: small, store: corp, name: a_b}]":      "publish[0].name: is not a name that Azure",
		vault + "publish: [{connection: databse, store: corp, name: a}]":                                             "database",
		vault + "publish: [{connection: small, store: crop, name: a}]":                                               `has no store "crop"`,
		vault + "publish: [{connection: badKey, store: corp, name: a}]":                                              "connections.badKey.a/b: is not a valid key",
		vault + "publish: [{connection: nothing, store: corp, name: a}]":                                             "nothing to publish",
		vault + "publish: [{connection: small, store: corp, name: a, sharedWith: [a/b]}]":                            "only in a kubernetes store",
		vault + "publish: [{connection: small, store: corp, name: a}, {connection: database, store: corp, name: a}]": "publish[1].name: another publication",
	} {
		s := offline(t)
		_, _, err := s.render(generated, settings)
		s.mentions(settings, err, want)
		s.omits(settings, err, "hunter2")
	}
	for lines, want := range map[string]string{
		vault + "config: {password: {storeRef: {store: corp, name: ../a}}}":                "config.password.storeRef.name",
		vault + "config: {password: x, login: {storeRef: {store: corp, name: a, key: k}}}": "one key cannot hold the parts",
		vault + fromVault + "\npublish: [{connection: small, store: corp, name: team/db}]": "also publishes",
		"stores: {corp: {externalSecrets: {secretStoreRef: {name: aws}}}}\n" + fromVault:   "use externalSecret",
	} {
		s := offline(t)
		_, _, err := s.render(lines)
		s.mentions(lines, err, want)
	}
}

func TestOtherCloudsGetAPushSecret(t *testing.T) {
	s := offline(t)
	text, _, err := s.render(generated, "stores: {aws: {externalSecrets: {secretStoreRef: {name: aws}}}}", "publish: [{connection: small, store: aws, name: shop/db}]")
	s.must(err)
	s.mentions("the output", text, "external-secrets.io/v1alpha1", "kind: PushSecret", "deletionPolicy: None", "lanyard.dev/unpublish", "remoteKey: shop/db", "name: shop-small-connection-")
	s.omits("the output", text, `"publications"`, "property:", "secretKey:")
	renamed, _, err := s.render(generated, "stores: {cloud: {externalSecrets: {secretStoreRef: {name: aws}}}}", "publish: [{connection: small, store: cloud, name: shop/db}]")
	s.must(err)
	s.mentions("the output with the store renamed", renamed, text[strings.Index(text, "kind: PushSecret"):])
}

func TestTheAgentIsPreparedForItsStores(t *testing.T) {
	s := offline(t)
	text, result, err := s.render(fromVault, "agent: {enabled: true, image: lanyard.test/lanyard:1}",
		"stores: {corp: {vault: {address: 'http://vault.test'}}, cloud: {azureKeyVault: {name: shop, clientId: me}}}")
	s.must(err)
	s.mentions("the output", text, "azure.workload.identity/client-id: me", `azure.workload.identity/use: "true"`)
	s.mentions("the warnings", result.Warnings, "stores.corp: the agent cannot reach it", "unencrypted")
}

func TestAnAzureStoreWithNoTenantDoesNotGetAnothers(t *testing.T) {
	s := offline(t)
	text, _, err := s.render(fromVault, "agent: {enabled: true, image: lanyard.test/lanyard:1}", `stores: {corp: {vault: {address: 'https://vault.test'}},
  home: {azureKeyVault: {name: home, clientId: a}}, partner: {azureKeyVault: {name: partner, clientId: b, tenantId: theirs}}}`)
	s.must(err)
	s.equal("whether the agent's account names a tenant", strings.Contains(text, "azure.workload.identity/tenant-id"), false)
}

// Clusters hold settings in this form for as long as nobody applies again.
func TestSettingsOfVersion1Open(t *testing.T) {
	s := offline(t)
	settings, err := storespec.Parse(map[string]string{"stores.json": `{"version": 1,
		"stores": {"corp": {"vault": {"address": "https://vault.test/", "namespace": "a", "auth": {"kubernetes": {"role": "r"}}}, "createMode": "recover"}},
		"references": {"copy": {"store": "corp", "name": "db", "keys": {"value": "pw"}}},
		"publications": [{"connection": "c", "store": "corp", "name": "n", "labels": {"a": "b"}, "secret": "s", "keys": ["k"]}]}`})
	s.must(err)
	s.equal("the location", storespec.Location(settings.Stores["corp"]), "vault https://vault.test a/secret")
	s.equal("the rest", []any{settings.References, settings.Publications}, "[map[copy:{corp db map[value:pw]}] [{{c corp n map[a:b] []} s [k]}]]")
	s.equal("the ConfigMap", storespec.SettingsName("shop"), "shop-stores-a256554f")
	_, err = storespec.Parse(map[string]string{"stores.json": `{"version": 2}`})
	s.mentions("a later version", err, "version 1")
}
