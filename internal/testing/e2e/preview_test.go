package e2e_test

import (
	"strings"
	"testing"
)

func TestADryRunOfARollbackShowsItsChangesAndRefusalsAndWritesNothing(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	siteShop(s)
	s.set("outside", "pw", "a-password")
	s.apply(siteReference)
	_, stderr := s.command(1, "", "rollback", "-n", s.namespace, "--dry-run")
	s.mentions("a dry run with one revision", stderr, "no earlier revision succeeded")
	s.apply(siteReference + ", colour: blue")

	logging, writes := s.logged()
	_, err := logging.DiffRollback(t.Context(), s.target(), 0)
	s.must(err)
	s.equal("the writes", writes(), []string{})
	stdout, _ := s.command(2, "", "rollback", "-n", s.namespace, "--dry-run")
	s.mentions("the dry run", stdout, "updated   ConfigMap/look", "-  colour: blue", "+  colour: red")
	s.command(0, "", "rollback", "2", "-n", s.namespace, "--dry-run")

	s.kubectl("delete", "secret", "outside")
	_, previewed := s.DiffRollback(t.Context(), s.target(), 0)
	_, refused := s.Rollback(t.Context(), s.target(), 0, s.options)
	s.mentions("the refusal", previewed, `Secret "outside" does not exist`)
	s.equal("the dry run's refusal", previewed, refused)
}

func TestASummaryHasALineForEachChangeAndNoHunks(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.app("colour: {type: string}", siteConfigMap("look", "colour: '${{ config.colour }}'"))
	s.apply("colour: red")
	stdout, _ := s.command(0, "", "diff", "--summary", "-f", s.file("colour: red"))
	s.equal("a summary of no changes", stdout, "0 changes\n")

	file := s.file("colour: blue")
	stdout, _ = s.command(2, "", "diff", "--summary", "-f", file)
	s.equal("the summary", stdout, "updated   ConfigMap/look\n1 change\n")
	stdout, _ = s.command(2, "", "diff", "--summary", "-f", file, "-o", "json")
	s.mentions("the summary in JSON", stdout, "ConfigMap/look")
	s.equal("whether it has hunks", strings.Contains(stdout, "unified"), false)
}
