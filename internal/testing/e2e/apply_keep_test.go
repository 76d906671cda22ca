package e2e_test

import (
	"strings"
	"testing"

	"github.com/lanyard-dev/lanyard"
)

func TestAnImmutableFieldKeepsItsValueWhateverItsSource(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.app(`key: {type: secret, immutable: true, default: {generate: {}}}`, siteDeployment("web", siteEnv("KEY", "${{ config.key }}")))
	s.apply("key: encrypts-the-data")

	for _, settings := range []string{"", "key: another"} {
		_, err := s.tryApply(settings)
		s.mentions("the error", err, "config.key: is immutable", "--force")
	}
	s.set("outside", "key", "encrypts-the-data")
	s.apply("key: {secretRef: {name: outside, key: key}}")
	_, err := s.WithPermissions(lanyard.Permissions{Force: true}).Apply(t.Context(), s.load("key: another"), s.options)
	s.must(err)
	s.equal("after --force", s.sees("web", "KEY"), "another")
}

func TestKeysThatOthersChangedStayOneByOne(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.app(`pair: {type: secret, parts: [a, b]}`, siteDeployment("web", siteEnv("A", "${{ config.pair.a }}", "B", "${{ config.pair.b }}")),
		`{apiVersion: v1, kind: Secret, metadata: {name: own}, stringData: {filled: "", shipped: changeme}}`)
	s.apply("pair: {a: a1, b: b1}")
	s.set(s.source("web", "B").Name, "b", "rotated")
	s.set("own", "filled", "by-the-application", "shipped", "by-an-admin")

	s.apply("pair: {a: a2, b: b1}")

	own := s.secret("own").Data
	s.equal("the values", []string{s.sees("web", "A"), s.sees("web", "B"), string(own["filled"]), string(own["shipped"])}, "[a2 rotated by-the-application by-an-admin]")
	s.equal("the next apply", s.apply("pair: {a: a2, b: b1}").NewRevision, false)
}

func TestAChartMadeValueSurvivesARenameAndABindingAndIsNotRevived(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.chart("", "", `{apiVersion: v1, kind: Secret, metadata: {name: own}, stringData: {PW: "{{ .Values.pw | default (randAlphaNum 16) }}"} }`,
		siteDeployment("web", "envFrom: [{secretRef: {name: own} }]"))
	s.apply("")
	drawn := s.sees("web", "PW")

	s.appWith("components: [{name: renamed, releaseName: main, helm: {chart: chart}}]")
	s.apply("")
	s.equal("after the component is renamed", s.sees("web", "PW"), drawn)

	s.appWith("config: {pw: {type: secret, default: {generate: {}}}}\ncomponents: [{name: renamed, releaseName: main, helm: {chart: chart, values: {pw: '${{ config.pw }}'}}}]")
	s.apply("")
	s.equal("after it is bound to a generated field", s.sees("web", "PW"), drawn)

	s.apply("pw: its-successor")
	_, err := s.Rollback(t.Context(), s.target(), 2, s.options)
	s.mentions("a rollback to before the field", err, "config.pw", "old chart-made value")
}

func TestAStatefulSetsClaimsOutliveItAndNoOthersAreDeleted(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	const storage = "spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi} } }"
	s.app("", siteWorkload("StatefulSet", "db", "persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}, volumeClaimTemplates: [{metadata: {name: data}, "+storage+"}],", ""))
	s.apply("")
	// As its controller would.
	owner := "ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: db, uid: " + s.kubectl("get", "statefulset/db", "-o", "jsonpath={.metadata.uid}") + "}]"
	s.kubectlApply("{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data-db-0, " + owner + "}, " + storage + "}")

	s.uninstall(false)
	s.equal("the claim's owners", s.kubectl("get", "pvc/data-db-0", "-o", "jsonpath={.metadata.ownerReferences}"), "")
	s.kubectlApply("{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data-db-1}, " + storage + "}")
	s.uninstall(true)

	s.equal("its claim, and a later one of someone else's", []bool{s.has("pvc/data-db-0"), s.has("pvc/data-db-1")}, []bool{false, true})
}

func TestAnOutdatedFileAndARecreatedSecretLeaveNoOldValue(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	siteShop(s)
	s.set("outside", "pw", "present", "old", "retired")
	outdated := s.load("password: {secretRef: {name: outside, key: old}}")
	s.apply(siteReference)
	derived, hash := s.source("web", "HASH").Name, s.sees("web", "HASH")
	s.kubectl("delete", "secret", derived)

	_, err := s.SyncInstallation(t.Context(), outdated, lanyard.SyncOptions{})
	s.must(err)
	s.equal("the derived value", s.sees("web", "HASH"), hash)

	s.uninstall(false)
	s.equal("the derived Secret remains", s.has("secret/"+derived), false)
}

func TestAChartMadePasswordInAURLStaysWhenTheUserBeforeItChanges(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.chart("user: {type: string}", "user: '${{ config.user }}'",
		`{apiVersion: v1, kind: Secret, metadata: {name: own}, stringData: {url: "postgres://{{ .Values.user }}:{{ randAlphaNum 24 }}@db"} }`)
	url := func() string { return string(s.secret("own").Data["url"]) }
	s.apply("user: app")
	first := url()

	s.apply("user: shop")
	s.equal("the URL", url(), strings.Replace(first, "//app:", "//shop:", 1))
	s.apply("user: app")
	s.equal("the URL of the first user", url(), first)
}
