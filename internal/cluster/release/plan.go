package release

import (
	"context"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lanyard-dev/lanyard/internal/base/event"
	"github.com/lanyard-dev/lanyard/internal/base/kube"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/cluster/apply"
	"github.com/lanyard-dev/lanyard/internal/cluster/desired"
	"github.com/lanyard-dev/lanyard/internal/cluster/history"
	"github.com/lanyard-dev/lanyard/internal/cluster/inuse"
	"github.com/lanyard-dev/lanyard/internal/rotation"
	"github.com/lanyard-dev/lanyard/render"
)

// A request is what the caller wants the cluster to hold.
type request struct {
	input render.Input
	// rollbackTo is the revision that is being restored, or 0.
	rollbackTo int
}

// A plan is all that an apply will do. Making one writes nothing.
type plan struct {
	operation
	request
	comparison
	// content is what the revision would store.
	content *history.Content
	// carried are values in use that take the place of new or older ones.
	carried inuse.Values
	// adoptedSecrets are another installer's, and are to be derived from now on.
	adoptedSecrets []*corev1.Secret
	stores         *rotation.Stores
	// proved has the fingerprint of each component's proof.
	proved map[string]string
	// late are the Secrets that are yet to appear after some component.
	late []desired.LateSecret
	// sync is what the rotation pass would do.
	sync             rotation.Report
	removals         []apply.Removal
	createsNamespace bool
	// checkJobs are the Application's checks that are Jobs. Making the plan has not run them.
	checkJobs []render.Check
	informers []apply.Entry
}

// plan returns an error only where it cannot go on. What would make the apply fail is in the plan's findings.
func (op operation) plan(ctx context.Context, req request, state *history.State) (*plan, error) {
	compared, err := op.compareAsUpgrade(ctx, req.input, state)
	if err != nil {
		return nil, err
	}
	content, err := history.NewContent(req.input, compared.desired.Result)
	if err != nil {
		return nil, err
	}
	unknown, err := op.records().UnknownReferences(ctx, compared.record.condition)
	if err != nil {
		return nil, err
	}
	referenced := slices.Concat(state.References, unknown, content.Config.References(op.Namespace))
	op.keepHiding(ctx, credentialsOf(content.Config, compared.record.previous), referenced)

	carried, found, err := op.findValuesInUse(ctx, req, compared, content)
	if err != nil {
		return nil, err
	}
	if len(carried) > 0 {
		// A render may hold chart-made values themselves, as in a webhook's caBundle.
		if compared, err = op.compareAgain(ctx, compared, carried); err != nil {
			return nil, err
		}
	}
	want := compared.desired
	p := &plan{operation: op, request: req, comparison: compared, content: content, carried: carried}
	p.findings.Add(found)
	p.findings.Add(p.checkUpgradePath())

	if p.adoptedSecrets, found, err = op.planAdoption(ctx, compared); err != nil {
		return nil, err
	}
	p.findings.Add(found)

	if found, err = op.runPreflight(ctx, compared, content); err != nil {
		return nil, err
	}
	p.findings.Add(found)

	if p.proved, found, err = op.prove(ctx, want.Result, compared.secrets, compared.record.state); err != nil {
		return nil, err
	}
	p.findings.Add(found)

	if p.stores, err = op.openStores(compared); err != nil {
		return nil, err
	}
	p.late = findLateSecrets(ctx, compared)
	p.sync = p.previewPass(ctx)
	p.findings.Add(passFindings(p.sync, p.stores, p.findings.Problems))

	if p.removals, err = op.planPrune(ctx, want, unwantedEntries(compared.record.inventory, want)); err != nil {
		return nil, err
	}
	if !p.makesRevision() {
		p.removals = nil
	}
	if err := p.checkNoRotationIsCutShort(ctx); err != nil {
		return nil, err
	}
	if p.createsNamespace, err = op.lacksNamespace(ctx); err != nil {
		return nil, err
	}
	if p.informers, err = p.planInformers(ctx); err != nil {
		return nil, err
	}
	if p.checkJobs, found, err = p.planChecks(ctx); err != nil {
		return nil, err
	}
	p.findings.Add(found)
	p.findings.Warnings.Append(p.historyWarnings()...)
	return p, ctx.Err()
}

// credentialsOf returns the credentials of the configs that are not nil.
func credentialsOf(configs ...*history.Config) []render.Credential {
	var credentials []render.Credential
	for _, stored := range configs {
		if stored == nil {
			continue
		}
		for _, c := range stored.Credentials {
			isKnown := slices.ContainsFunc(credentials, func(known render.Credential) bool {
				return known.Secret == c.Secret && maps.Equal(known.Keys, c.Keys)
			})
			if !isKnown {
				credentials = append(credentials, c)
			}
		}
	}
	return credentials
}

func (op operation) findValuesInUse(ctx context.Context, req request, c comparison, content *history.Content) (inuse.Values, problem.Findings, error) {
	carried, found, err := inuse.Carry(ctx, inuse.Input{
		Clients:    op.Clients,
		Desired:    c.desired,
		Secrets:    c.secrets,
		Live:       c.live,
		Changes:    c.changes,
		State:      c.record.state,
		Config:     content.Config,
		Previous:   c.record.previous,
		RollbackTo: req.rollbackTo,
		Redactor:   &op.journal.redactor,
	})
	if op.Permissions.Force {
		found.Problems = nil
	}
	return carried, found, err
}

// planAdoption returns the Secrets that the rotation pass is to take over, and has the later steps see them as they will be.
func (op operation) planAdoption(ctx context.Context, c comparison) ([]*corev1.Secret, problem.Findings, error) {
	if !op.Permissions.Adopt {
		return nil, problem.Findings{}, nil
	}
	adopter := op.adopter(c.desired)
	secrets, err := adopter.Secrets(ctx, c.secrets)
	if err != nil {
		return nil, problem.Findings{}, err
	}
	for _, secret := range secrets {
		c.secrets.Expect(secret)
	}
	advice, err := adopter.Advise(ctx, c.changes, c.record.state.Latest() == nil && !c.record.isBehind())
	return secrets, problem.Findings{Warnings: advice}, err
}

// lacksNamespace is false for a user whose rights end at the namespace: they cannot read it, and it exists.
func (op operation) lacksNamespace(ctx context.Context) (bool, error) {
	namespace, err := kube.FetchOne(ctx, func() (*corev1.Namespace, error) {
		return op.Clients.Typed.CoreV1().Namespaces().Get(ctx, op.Namespace, metav1.GetOptions{})
	})
	if apierrors.IsForbidden(err) {
		return false, nil
	}
	return namespace == nil, err
}

func (p *plan) historyWarnings() (warnings problem.List) {
	latest := p.record.state.Latest()
	switch {
	case p.record.isBehind():
		warnings.Add(problem.Position{}, "", p.record.describeBehind(), "the apply finds them by their owner marks, and records them again")
	case latest != nil && latest.Operation == history.Rollback && p.rollbackTo == 0 && !latest.Holds(p.content):
		warnings.Add(problem.Position{}, "",
			fmt.Sprintf("this undoes the rollback to revision %d, which was made at %s", latest.Restores, latest.Time.Format("2006-01-02 15:04 MST")),
			"to stay on it, change the Installation and its Application to match it")
	}
	return warnings
}

// hookOperation names the hooks that a component runs. It is empty for one that has not changed.
func (p *plan) hookOperation(component string) string {
	switch {
	case p.installed[component] == "":
		return history.Install
	case p.upgrades[component] == 0:
		return ""
	case p.rollbackTo != 0:
		return history.Rollback
	}
	return history.Upgrade
}

// makesRevision is false where an apply at most passes on a rotation, or repairs a record.
func (p *plan) makesRevision() bool {
	state := p.record.state
	latest := state.Latest()
	if latest == nil || !latest.CanBeRestored() || !latest.Holds(p.content) || p.rollbackTo != 0 || p.record.isBehind() {
		return true
	}
	hasNewValue := !maps.EqualFunc(p.fingerprints, state.Fingerprints, maps.Equal)
	runsHooks := slices.ContainsFunc(p.desired.Result.Components, func(c render.Component) bool { return p.hookOperation(c.Name) != "" })
	changes := p.changes.Any(func(c apply.Change) bool { return c.Action != event.Unchanged })
	// A hook with a generated name stays until there is another reason for a revision.
	prunes := slices.ContainsFunc(p.removals, func(r apply.Removal) bool { return r.Action != event.Unchanged && !r.Hook })
	return hasNewValue || runsHooks || changes || prunes
}

// writes is false where the cluster already holds all that the plan asks for.
func (p *plan) writes() bool {
	return p.makesRevision() || p.sync.Writes() || p.changes.Any(apply.Change.Writes) || p.record.condition.LatestIsLost || len(p.late) > 0
}
