package e2e_test

import (
	"encoding/base64"
	"testing"
)

func TestGoingBackAfterAKilledUpgradeRestoresTheObjects(t *testing.T) {
	t.Parallel()
	ways := map[string]func(*site){
		"rollback":     func(s *site) { s.rollBack(0) },
		"the old file": func(s *site) { s.apply("step: good") },
	}
	for name, goBack := range ways {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			s.app("step: {type: string}", siteConfigMap("'in-${{ config.step }}'", ""), siteDeployment("web", siteEnv("STEP", "${{ config.step }}")))
			s.apply("step: good")
			s.applyKilledAt("/deployments/web", "step: bad")
			goBack(s)
			s.equal("the variable", s.deployment("web").Spec.Template.Spec.Containers[0].Env[0].Value, "good")
			s.equal("the killed upgrade's ConfigMap is left", s.has("configmap/in-bad"), false)
		})
	}
}

func TestRestoredObjectsAreChangedPrunedAndUninstalled(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.app("", siteConfigMap("dropped", ""), siteDeployment("web", siteEnv("KEPT", "a", "DROPPED", "b")))
	s.apply("")
	s.restoreInto(s)

	s.app("", siteDeployment("web", siteEnv("KEPT", "a")))
	s.apply("")
	s.equal("variables", len(s.deployment("web").Spec.Template.Spec.Containers[0].Env), 1)
	s.equal("the ConfigMap is left", s.has("configmap/dropped"), false)

	s.restoreInto(s)
	s.uninstall(true)
	s.equal("what is left", s.resourceVersions(), "")
}

// outdatedSite has the objects of revision 3, and the state of revision 2.
func outdatedSite(t *testing.T) *site {
	s := newSite(t)
	s.app("step: {type: string}", siteConfigMap("'in-${{ config.step }}'", ""))
	s.apply("step: one")
	s.apply("step: two")
	name := s.kubectl("get", "secrets", "-l", "lanyard.dev/role=state", "-o", "jsonpath={.items[0].metadata.name}")
	old := string(s.secret(name).Data["state.json.gz"])
	s.apply("step: three")
	s.kubectl("patch", "secret", name, "-p", `{"data": {"state.json.gz": "`+base64.StdEncoding.EncodeToString([]byte(old))+`"}}`)
	return s
}

func TestAnUninstallDoesNotMakeAnOldStateFitForARollback(t *testing.T) {
	t.Parallel()
	s := outdatedSite(t)
	s.uninstall(false)
	_, err := s.Rollback(t.Context(), s.target(), 0, s.options)
	s.mentions("the rollback", err, "nothing was changed", "lacks the revisions")
	s.apply("step: four")
	s.rollBack(2)
	s.equal("the older ConfigMap is back", s.has("configmap/in-two"), true)
}

func TestAnOldStateIsNoticedAndStopsARollback(t *testing.T) {
	t.Parallel()
	s := outdatedSite(t)
	s.mentions("status", s.status().Problems, "ends at revision 2", "revision 3")
	_, err := s.Rollback(t.Context(), s.target(), 0, s.options)
	s.mentions("the rollback", err, "nothing was changed", "ends at revision 2")
	s.equal("the next revision", s.apply("step: four").Revision, 4)
	s.equal("the unrecorded ConfigMap is left", s.has("configmap/in-three"), false)
}

func TestStatusCheckFindsDriftStalePodsAndAMissingSecret(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.set("outside", "pw", "first")
	s.app("password: {type: secret}", siteDeployment("web", siteEnv("PASSWORD", "${{ config.password }}")))
	check := func(wantCode int, wants ...string) {
		t.Helper()
		s.markReady("web")
		for flag, code := range map[string]int{"--check": wantCode, "--check=false": 0} {
			stdout, stderr := s.command(code, "", "status", "-n", s.namespace, flag)
			s.mentions("status", stdout+stderr, wants...)
		}
	}
	s.apply(siteReference)
	s.kubectl("label", "deployment/web", "team=theirs")
	check(0, "\nhealthy")

	s.kubectl("set", "image", "deployment/web", "app=lab.test/other:1")
	check(2, "not healthy", "has drifted", "image")
	s.apply(siteReference)

	s.set("outside", "pw", "second")
	check(2, "not healthy", "Deployment/web (`lanyard sync` has not run")
	s.sync()
	check(0, "\nhealthy")

	s.kubectl("delete", "secret/outside")
	check(2, "not healthy", `the Secret "outside" does not exist`)
}

func TestLostHistoryBlocksNeitherAnUpgradeNorAnUninstall(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.app("step: {type: string}", siteConfigMap("main", "step: '${{ config.step }}'"))
	s.apply("step: one")

	s.lose("history")
	s.mentions("status", s.status().Problems, "the history of revision 1 is lost")
	s.equal("the same file makes a revision", s.apply("step: one").NewRevision, false)
	s.equal("problems once the history is back", len(s.status().Problems), 0)

	s.lose("history")
	s.apply("step: two")
	_, err := s.Rollback(t.Context(), s.target(), 1, s.options)
	s.mentions("the rollback", err, "is lost", "apply the Installation")

	s.lose("history")
	s.uninstall(false)
	s.equal("the ConfigMap is left", s.has("configmap/main"), false)
}

func TestAnInstallationMayBeJustOneDerivedSecret(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.set("outside", "pw", "referenced")
	s.app("password: {type: secret}", "{apiVersion: v1, kind: Secret, metadata: {name: only}, stringData: {url: 'db://u:${{ config.password }}@host'} }")
	s.apply(siteReference)
	s.equal("the URL", string(s.secret("only").Data["url"]), "db://u:referenced@host")
}
