package e2e_test

import (
	"testing"

	"github.com/lanyard-dev/lanyard"
)

func TestAnUninstallWithItsDataReportsOnlyWhatFinallyHappens(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.app("", siteClaim, siteConfigMap("taken", ""),
		"{apiVersion: v1, kind: ConfigMap, metadata: {name: precious, annotations: {helm.sh/resource-policy: keep} } }")
	s.apply("")
	s.kubectl("delete", "configmap", "taken")
	s.kubectlApply(siteConfigMap("taken", "owner: someone"))

	outcome, err := s.Uninstall(t.Context(), s.target(), lanyard.UninstallOptions{Options: s.options, DeleteData: true})
	s.must(err)
	actions := map[string][]lanyard.Action{}
	for _, change := range outcome.Changes {
		actions[change.Object] = append(actions[change.Object], change.Action)
	}
	s.equal("the changes", actions, "map[ConfigMap/precious:[deleted] ConfigMap/taken:[kept] PersistentVolumeClaim/data:[deleted]]")
}

func TestCommandsThatAreGivenANamespaceSayThatItsStateIsLost(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.app("", siteConfigMap("look", ""))
	s.apply("")
	s.kubectl("delete", "secrets", "-l", "lanyard.dev/role=state")
	for _, command := range []string{"status", "history", "test", "rollback", "uninstall"} {
		_, stderr := s.command(1, "", command, "-n", s.namespace)
		s.mentions(command, stderr, "has revisions of shop, but the state that lists them is lost", "apply the Installation")
	}

	s.apply("")
	s.uninstall(true)
	_, stderr := s.command(1, "", "status", "-n", s.namespace)
	s.mentions("the status once all is removed", stderr, "has no installation")
}

func TestADryRunOfARollbackNamesItsRevision(t *testing.T) {
	t.Parallel()
	s := newAtomicSite(t)
	s.apply("colour: red")
	s.apply("colour: blue")
	_, stderr := s.command(2, "", "rollback", "-n", s.namespace, "--dry-run")
	s.equal("the summary", stderr, "a rollback to revision 1 would make 1 change\n")
	stdout, _ := s.command(2, "", "rollback", "-n", s.namespace, "--dry-run", "-o", "json")
	s.mentions("the JSON", stdout, `"restores": 1`)
	stdout, stderr = s.command(0, "", "rollback", "2", "-n", s.namespace, "--dry-run")
	s.equal("the diff of no changes", stdout, "")
	s.equal("the summary of no changes", stderr, "a rollback to revision 2 would change no object\n")
}

func TestAnAtomicApplyThatOnlyWaitsSaysThatNothingWasUndone(t *testing.T) {
	t.Parallel()
	s := newAtomicSite(t)
	s.command(0, "", "apply", "-f", s.file("colour: red, stuck: true"), "--wait=false")
	_, err := s.tryApply("colour: red, stuck: true")
	s.mentions("the error", err, "not ready", "nothing was undone")
	s.equal("the history", s.revisions(), "install succeeded")
}
