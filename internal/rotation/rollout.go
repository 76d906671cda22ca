package rotation

import (
	"context"
	"sync"

	"github.com/lanyard-dev/lanyard/internal/base/recipe"
)

// rollOut hands the restarts over to the caller's Rollout.
func (s *syncer) rollOut(ctx context.Context, _ []*recipe.Recipe) error {
	var mutex sync.Mutex
	return s.Rollout(ctx, s.takeReport(), func(ctx context.Context, workloads []Workload) Report {
		mutex.Lock()
		defer mutex.Unlock()
		s.restart(ctx, workloads)
		return s.takeReport()
	})
}

// takeReport returns what has been done since the last call.
func (s *syncer) takeReport() Report {
	report := s.report
	s.report = Report{}
	return report
}
