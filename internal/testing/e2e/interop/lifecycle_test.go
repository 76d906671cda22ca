//go:build interop

package interop_test

import (
	"fmt"
	"os"
	"strings"
)

const shopInstallation = `
apiVersion: lanyard.dev/v1
kind: Installation
name: shop
namespace: %s
application: ./app.yaml
agent: {enabled: true, image: %s}
config: {release: %d, password: {secretRef: {name: db, key: password}}}
images: {pullSecret: mirror}
copyPullSecretsTo: [%[1]s-jobs]
`

// lifeCycle takes testdata/shop through a tool's hands, back to `lanyard apply`, and to the tool again.
func lifeCycle(s *site, deployer tool) {
	must(s, os.CopyFS(s.folder, os.DirFS("testdata/shop")))
	configure := func(release int) {
		s.write("install.yaml", fmt.Sprintf(shopInstallation, s.namespace, agentImage, release))
	}
	publish := func(release int) string {
		configure(release)
		s.run("lanyard", "render", "-f", "install.yaml", "--for", deployer.name(), "--output-dir", "out")
		return s.commit()
	}
	setPassword := func(password string) {
		s.apply("{apiVersion: v1, kind: Secret, metadata: {name: db, namespace: %s}, stringData: {password: %s}}", s.namespace, password)
		s.apply(`{apiVersion: v1, kind: Secret, metadata: {name: mirror, namespace: %s}, type: kubernetes.io/dockerconfigjson,
  stringData: {.dockerconfigjson: '{"auths":{"%s":{}}}'}}`, s.namespace, password)
	}
	s.apply("{apiVersion: v1, kind: Namespace, metadata: {name: %s-jobs}}", s.namespace)
	copied := watchCopy(s, s.namespace+"-jobs")
	awaitProcess := func(want string) { await(s, "the process has "+want, want, func() string { return s.served("url") }) }
	rollouts := func() string {
		return s.get("deployment/web", `{.metadata.annotations.deployment\.kubernetes\.io/revision}`)
	}
	caBundle := func() string {
		return s.get("validatingwebhookconfiguration/"+s.namespace, "{.webhooks[0].clientConfig.caBundle}")
	}
	jobs := func() string { return s.get("jobs", "{.items[*].metadata.uid}") }

	s.Log("from a commit to healthy")
	revision := publish(1)
	deployer.start()
	await(s, "the tool has made the namespace", "Active", func() string { return s.get("namespace/"+s.namespace, "{.status.phase}") })
	setPassword("first")
	deployer.awaitHealthy(revision)
	awaitProcess("1 db://app:first@db/1")
	ca := s.get("secret/web-ca", `{.data.ca\.crt}`)
	await(s, "the webhook has the CA", ca, caBundle)
	session := s.served("session")
	equal(s, "the length of the chart-made password", len(session), 24)
	keepsValues := func(when string) {
		s.Helper()
		equal(s, "the chart-made password "+when, s.served("session"), session)
		equal(s, "the caBundle "+when, caBundle(), ca)
	}

	s.Log("ten reconciles")
	jobsBefore := jobs()
	for range 10 {
		deployer.reconcile()
	}
	deployer.awaitHealthy(revision)
	equal(s, "rollouts and Jobs after ten reconciles", rollouts()+" "+jobs(), "1 "+jobsBefore)
	s.run("kubectl", "patch", "-n", s.namespace, "configmap/plain", "-p", `{"data":{"note":"drifted"}}`)
	deployer.reconcile()
	await(s, "drift is healed", "rendered", func() string { return s.get("configmap/plain", "{.data.note}") })

	s.Log("a rotation")
	setPassword("second")
	awaitProcess("1 db://app:second@db/1")
	for range 3 {
		deployer.reconcile()
	}
	deployer.awaitHealthy(revision)
	equal(s, "rollouts after a rotation", rollouts(), 2)

	s.Log("an upgrade")
	deployer.awaitHealthy(publish(2))
	awaitProcess("2 db://app:second@db/2")
	keepsValues("after an upgrade")
	ofFirstRelease := s.get("replicasets", "{.items[*].kind}", "-l", "release=1")
	equal(s, "the ReplicaSets of the old release", ofFirstRelease, "ReplicaSet ReplicaSet")
	s.Log("rollouts so far:", rollouts())

	s.Log("a revert")
	deployer.awaitHealthy(s.git("revert", "--no-edit", "HEAD"))
	awaitProcess("1 db://app:second@db/1")
	keepsValues("after a revert")

	s.Log("back to apply")
	deployer.stop()
	configure(2)
	s.run("lanyard", "apply", "-f", "install.yaml")
	awaitProcess("2 db://app:second@db/2")
	keepsValues("after an apply")
	equal(s, "what only release 1 has, after an apply", s.get("configmap/plain", "{.data.only1}"), "")
	if left := s.get("deployment/web", "{.metadata.labels}{.metadata.annotations}"); strings.Contains(left, "fluxcd") || strings.Contains(left, "argoproj") {
		s.Errorf("the tool's marks are left: %s", left)
	}

	s.Log("and over again")
	rolloutsBefore := rollouts()
	revision = publish(2)
	deployer.start()
	deployer.awaitHealthy(revision)
	s.run("lanyard", "hand-over", "-n", s.namespace)
	keepsValues("after a hand-over")
	equal(s, "rollouts after a hand-over", rollouts(), rolloutsBefore)
	deployer.awaitHealthy(publish(1))
	awaitProcess("1 db://app:second@db/1")
	equal(s, "what only release 2 has, after a hand-over", s.get("configmap/plain", "{.data.only2}"), "")
	setPassword("third")
	await(s, "the copy of the pull Secret has had each login, and was empty only at first", "none first second third", copied)
}
