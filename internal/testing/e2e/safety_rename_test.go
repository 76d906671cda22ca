package e2e_test

import (
	"testing"
	"time"

	"github.com/lanyard-dev/lanyard"
	"github.com/lanyard-dev/lanyard/internal/base/names"
)

// keyNamed makes a version of the Application whose one generated field has that name, and no renamedFrom.
func (s *site) keyNamed(name, more string) {
	s.app(name+": {type: secret, default: {generate: {}}, "+more+"}", siteDeployment("web", siteEnv("KEY", "${{ config."+name+" }}")))
}

func TestAForgottenRenameReplacesNoImmutableValue(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.keyNamed("old", "immutable: true")
	s.apply("")
	original := s.sees("web", "KEY")
	s.keyNamed("new", "immutable: true")
	for _, settings := range []string{"", "new: another"} {
		_, err := s.tryApply(settings)
		s.mentions("the apply", err, "config.new: takes the place of config.old", "immutable", "renamedFrom", "--force")
	}
	_, err := s.Preflight(t.Context(), s.load("new: {secretRef: {name: "+s.source("web", "KEY").Name+", key: value}}"))
	s.must(err)

	forced := *s
	forced.lanyardCluster = s.WithPermissions(lanyard.Permissions{Force: true})
	forced.apply("")
	second := s.sees("web", "KEY")
	_, err = s.Rollback(t.Context(), s.target(), 1, s.options)
	s.mentions("the rollback", err, "config.old: takes the place of config.new", "--force")
	forced.rollBack(1)
	s.equal("the key after a forced rollback", s.sees("web", "KEY"), original)
	s.equal("the other key", string(s.secret(names.Object("shop", names.Generated, "new")).Data["value"]), second)
}

func TestARollbackOverAForgottenRenameLosesNeitherValue(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.keyNamed("old", "")
	s.apply("")
	original := s.sees("web", "KEY")
	s.keyNamed("new", "")
	s.mentions("the apply's warnings", s.apply("").Warnings, "config.new: takes the place of config.old", "renamedFrom")
	inUse := s.sees("web", "KEY")

	s.mentions("the rollback's warnings", s.rollBack(1).Warnings, "config.old: keeps the value", "value.replaced")
	s.equal("the key", s.sees("web", "KEY"), inUse)
	s.sync()
	s.equal("the earlier key", string(s.secret(s.source("web", "KEY").Name).Data["value.replaced"]), original)
}

func TestAFailedUpgradeWithAForgottenRenameIsUndoneToTheValueThatWorked(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.keyNamed("old", "")
	s.apply("")
	original := s.sees("web", "KEY")
	s.keyNamed("new", "")
	// No pod becomes ready on a server without a node.
	_, err := s.Apply(t.Context(), s.load(""), lanyard.Options{Timeout: time.Second})
	s.mentions("the upgrade", err, "not ready")
	s.equal("whether it has brought another key", s.sees("web", "KEY") != original, true)
	s.rollBack(1)
	s.equal("the key", s.sees("web", "KEY"), original)
}
