package e2e_test

import (
	"bytes"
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

	s.mentions("the rollback's warnings", s.rollBack(1).Warnings, "config.old: keeps the value", ".replaced")
	s.equal("the key", s.sees("web", "KEY"), inUse)
	s.sync()
	s.equal("the earlier key", string(s.secret(s.source("web", "KEY").Name).Data["value.replaced"]), original)

	s.apply("")
	s.must(s.tryRotate("new"))
	s.rollBack(1)
	s.equal("the earlier key after a second rollback", string(s.secret(s.source("web", "KEY").Name).Data["value.replaced"]), original)
}

func TestARenameThatIsDeclaredLateKeepsTheValueInUse(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.keyNamed("old", "")
	s.apply("")
	s.keyNamed("new", "")
	s.apply("")
	inUse := s.sees("web", "KEY")
	s.keyNamed("new", "renamedFrom: [old], immutable: true")
	s.apply("")
	s.equal("the key", s.sees("web", "KEY"), inUse)
}

func TestARollbackOverAForgottenRenameKeepsACertificateWithItsKeys(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	for _, name := range []string{"old", "new"} {
		s.app(name+": {type: tls, dnsNames: [a.test], default: {generate: {}}}", siteDeployment("web", siteEnv("CERT", "${{ config."+name+".cert }}")))
		s.apply("")
	}
	inUse := s.secret(s.source("web", "CERT").Name).Data
	s.rollBack(1)
	for key, value := range inUse {
		s.equal("whether it keeps "+key, bytes.Equal(s.secret(s.source("web", "CERT").Name).Data[key], value), true)
	}
}

func TestTwoFieldsThatTakeTurnsInOnePlaceKeepTheirOwnValues(t *testing.T) {
	t.Parallel()
	for _, more := range []string{"", "immutable: true"} {
		s := newSite(t)
		s.app(`ext: {type: boolean, default: false}, own: {type: secret, when: '!config.ext', default: {generate: {}}, `+more+`},
			theirs: {type: secret, when: config.ext, default: {generate: {}}}`,
			siteDeployment("web", siteEnv("KEY", "${{ config.ext ? config.theirs : config.own }}")))
		s.apply("")
		own := s.sees("web", "KEY")
		s.apply("ext: true")
		s.apply("")
		s.equal("the key", s.sees("web", "KEY"), own)
	}
}

func TestAFailedUpgradeWithAForgottenRenameIsUndoneToTheValueThatWorked(t *testing.T) {
	t.Parallel()
	for _, more := range []string{"", "immutable: true"} {
		s := newSite(t)
		s.keyNamed("old", more)
		s.apply("")
		original := s.sees("web", "KEY")
		s.keyNamed("new", more)
		// No pod becomes ready on a server without a node.
		_, err := s.WithPermissions(lanyard.Permissions{Force: true}).Apply(t.Context(), s.load(""), lanyard.Options{Timeout: time.Second})
		s.mentions("the upgrade", err, "not ready")
		s.equal("whether it has brought another key", s.sees("web", "KEY") != original, true)
		s.rollBack(1)
		s.equal("the key", s.sees("web", "KEY"), original)
	}
}
