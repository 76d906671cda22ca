package rotation

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"

	"github.com/lanyard-dev/lanyard/internal/base/kube"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
)

// A rollout is the part of a pass during which an apply writes its workloads. That can take minutes,
// and a credential may be rotated meanwhile, so each of its steps reads the Secrets afresh.
type rollout struct {
	// mutex guards the syncer too, since components are applied side by side.
	mutex   sync.Mutex
	syncer  *syncer
	derived []*recipe.Recipe
	// late are the recipes that read a late Secret. Each step follows them, since a hook or a Job may be what needs them.
	late []*recipe.Recipe
	// atStart are the Secrets as they were before any workload was written.
	atStart map[string]*corev1.Secret
	// reached are the workloads, by Kind/name, that the apply has come to.
	// Each one's startsWith has the Secrets as they were when the pass last looked at it.
	reached map[string]Workload
	ended   bool
}

// rollOut hands the restarts over to the caller's Rollout.
func (s *syncer) rollOut(ctx context.Context, recipes []*recipe.Recipe) error {
	s.prefetch(ctx, consumedSecrets(s.Workloads))
	s.rollout = &rollout{
		syncer:  s,
		derived: slices.DeleteFunc(slices.Clone(recipes), func(r *recipe.Recipe) bool { return !isDerived(r) }),
		late:    slices.DeleteFunc(slices.Clone(recipes), func(r *recipe.Recipe) bool { return !s.readsLate(r) }),
		atStart: maps.Clone(s.secrets),
		reached: map[string]Workload{},
	}
	if err := s.Rollout(ctx, s.takeReport(), s.rollout.restart); err != nil {
		return err
	}
	return s.rollout.finish(ctx)
}

func (r *rollout) restart(ctx context.Context, workloads []Workload) Report {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	workloads = slices.Clone(workloads)
	for i := range workloads {
		workloads[i].startsWith = r.atStart
	}
	r.reach(ctx, workloads)
	r.syncer.restart(ctx, workloads)
	return r.syncer.takeReport()
}

// reach brings the Secrets that the workloads read up to date, and notes what they then hold.
func (r *rollout) reach(ctx context.Context, workloads []Workload) {
	for _, w := range workloads {
		r.reached[w.String()] = w
	}
	others := slices.DeleteFunc(recipesReadBy(r.derived, workloads), r.syncer.readsLate)
	r.deriveAfresh(ctx, slices.Concat(r.late, others))
	r.syncer.fillPullCopies(ctx, r.late)
	r.syncer.prefetch(ctx, consumedSecrets(workloads))
	present := maps.Clone(r.syncer.secrets)
	for _, w := range workloads {
		w.startsWith = present
		r.reached[w.String()] = w
	}
}

// finish removes the dropped keys that nothing reads any more, and passes on what was rotated since a workload's turn.
func (r *rollout) finish(ctx context.Context) error {
	s := r.syncer
	r.ended = true
	r.deriveAfresh(ctx, r.derived)
	s.expose(ctx, r.derived)
	s.prefetch(ctx, consumedSecrets(slices.Collect(maps.Values(r.reached))))

	var outdated []Workload
	for _, name := range manifest.SortedKeys(r.reached) {
		w := r.reached[name]
		if !slices.ContainsFunc(w.Consumed, func(c names.Consumed) bool { return w.startsWithout(s.secrets[c.Secret], c.Key) }) {
			continue
		}
		// It has been stamped since.
		w.Fresh = false
		w.replaced = nil
		live, err := kube.Fetch(ctx, func() (Workload, error) { return s.reread(ctx, w) })
		if err != nil {
			return fmt.Errorf("%s: %w", w, err)
		}
		outdated = append(outdated, live)
	}
	s.restart(ctx, outdated)
	return nil
}

// deriveAfresh forgets what the pass has read, and follows the recipes again.
func (r *rollout) deriveAfresh(ctx context.Context, recipes []*recipe.Recipe) {
	s := r.syncer
	clear(s.secrets)
	s.liveReaders = nil
	for _, again := range recipes {
		delete(s.behind, again.Target.Name)
	}
	s.follow(ctx, recipes)
}

// hasReached may be asked of a nil rollout, which has not begun.
func (r *rollout) hasReached(w Workload) bool {
	if r == nil {
		return false
	}
	_, reached := r.reached[w.String()]
	return reached
}

// hasEnded may be asked of a nil rollout too.
func (r *rollout) hasEnded() bool { return r != nil && r.ended }

// recipesReadBy returns the recipes whose Secrets the workloads read.
func recipesReadBy(recipes []*recipe.Recipe, workloads []Workload) []*recipe.Recipe {
	read := map[string]bool{}
	for _, w := range workloads {
		for _, place := range w.reads {
			read[place.secret] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(recipes), func(r *recipe.Recipe) bool { return !read[r.Target.Name] })
}

// takeReport returns what has been done since the last call.
func (s *syncer) takeReport() Report {
	report := s.report
	s.report = Report{}
	return report
}
