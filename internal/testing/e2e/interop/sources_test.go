//go:build interop

package interop_test

import (
	"encoding/base64"
	"fmt"
	"os"
	"strconv"

	"github.com/lanyard-dev/lanyard/internal/testing/testenv"
)

const sourcesInstallation = `
apiVersion: lanyard.dev/v1
kind: Installation
name: sources
namespace: %s
application: ./app.yaml
agent: {enabled: true, image: %s}
config:
  vault: {address: %q, ca: %s}
  password: {externalSecret: {secretStoreRef: {name: vault}, key: db, property: password, refreshInterval: 2s}}
  registry: {externalSecret: {generatorRef: {kind: Fake, name: login}, server: registry.example.com}}
  tls: {certificate: {issuerRef: {name: self}}}
stores: {vault: {externalSecrets: {secretStoreRef: {name: vault}}, refreshInterval: 2s}}
publish: [{connection: database, store: vault, name: published}]
patches:
  # cert-manager renews this certificate 45 seconds after it has issued it.
  - target: {kind: Certificate}
    patch: |
      - {op: add, path: /spec/duration, value: 1h}
      - {op: add, path: /spec/renewBefore, value: 59m15s}
`

// sourcesReachTheProcess has Argo CD render testdata/sources by the plugin. A component brings the store, the issuer and the generator.
func sourcesReachTheProcess(s *site) {
	vault := testenv.Vault(s, "127.0.0.1")
	vault.Do(s, "POST", "secret/data/db", `{"data": {"password": "first"}}`)
	s.run("kubectl", "create", "namespace", s.namespace)
	s.run("kubectl", "create", "secret", "generic", "vault", "-n", s.namespace, "--from-literal=token="+vault.Token)
	must(s, os.CopyFS(s.folder, os.DirFS("testdata/sources")))
	ca := base64.StdEncoding.EncodeToString([]byte(vault.CACert))
	s.write("install.yaml", fmt.Sprintf(sourcesInstallation, s.namespace, agentImage, vault.Address, ca))
	deployer := argoCD{site: s, usesPlugin: true}
	revision := s.commit()
	deployer.start()
	deployer.awaitHealthy(revision)

	version, err := s.node.Client.Discovery().ServerVersion()
	must(s, err)
	equal(s, "what the plugin is told of the cluster", s.get("configmap/cluster", "{.data.minor} {.data.hasIssuers}"), version.Minor+" true")
	login := `{"auths":{"registry.example.com":{"auth":"QVdTOnQiaw==","password":"t\"k","username":"AWS"}}}`
	await(s, "the process has the generator's login", login, func() string { return s.served("registry") })

	published := func() string { return fmt.Sprint(vault.Do(s, "GET", "secret/data/published", "")["data"]) }
	await(s, "the process has Vault's value", "db://app:first@db", func() string { return s.served("url") })
	equal(s, "what is published", published(), "map[url:db://app:first@db]")
	vault.Do(s, "POST", "secret/data/db", `{"data": {"password": "second"}}`)
	await(s, "the process has Vault's new value", "db://app:second@db", func() string { return s.served("url") })
	await(s, "the new value is published", "map[url:db://app:second@db]", published)

	certificate := ""
	await(s, "the process has a certificate", "true", func() string {
		certificate = s.served("certificate")
		return strconv.FormatBool(certificate != "")
	})
	await(s, "the process has a renewed one", "true", func() string {
		present := s.served("certificate")
		return strconv.FormatBool(present != "" && present != certificate)
	})

	s.Log("deleting the Application")
	s.run("kubectl", "patch", "-n", "argocd", "application/"+s.namespace, "--type=json",
		"-p", `[{"op": "add", "path": "/metadata/finalizers/-", "value": "resources-finalizer.argocd.argoproj.io"}]`)
	s.run("kubectl", "delete", "-n", "argocd", "application/"+s.namespace, "--timeout=3m")
	equal(s, "the workloads", s.get("deployments", "{.items[*].metadata.name}"), "")
	await(s, "the delete hook has run", "Completed", func() string {
		return s.get("events", "{.items[*].reason}", "--field-selector=involvedObject.name=goodbye,reason=Completed")
	})
	equal(s, "what stays published", published(), "map[url:db://app:second@db]")
}
