package lanyard

import (
	"context"

	"github.com/lanyard-dev/lanyard/internal/cluster/release"
)

type (
	// TestOptions vary Test: Timeout and Progress.
	TestOptions = release.TestOptions
	// A TestReport is the Revision that was tested, its Tests, and Warnings.
	TestReport = release.TestReport
	// A TestResult is the Outcome of one test hook, which is passed, failed or skipped, with its Logs.
	TestResult = release.TestResult
	// A TestLog is the Text that one Container of a Pod has printed, less the installation's values.
	TestLog = release.TestLog
)

// Test runs the Helm test hooks of the latest revision. If one fails, it returns both the report and an error.
func (c *Cluster) Test(ctx context.Context, target Target, options TestOptions) (*TestReport, error) {
	target, err := c.Find(ctx, target)
	if err != nil {
		return nil, err
	}
	return c.release(target).Test(ctx, options)
}
