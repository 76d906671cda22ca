package support

import (
	"context"
	"encoding/json"
	"regexp"

	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/base/redact"
	"github.com/lanyard-dev/lanyard/internal/cluster/history"
	"github.com/lanyard-dev/lanyard/internal/cluster/release"
)

// reports runs status and preflight now. The function that it returns redacts them, and is called once all values are known.
func (c *collector) reports(ctx context.Context, r records, values *values) func() []file {
	status := c.status(ctx, r, values)
	verdict := c.preflight(ctx, r, values)
	return func() (files []file) {
		if r.config != nil {
			files = append(files, configOf(configFile, r.config, values))
		}
		if r.latest != nil {
			files = append(files, jsonFile(historyFile, values.report(r.revisions)))
		}
		if status != nil {
			files = append(files, jsonFile(statusFile, values.report(status)))
		}
		if verdict != nil {
			files = append(files, jsonFile(preflightFile, values.report(verdict)))
		}
		if r.proposed != nil {
			files = append(files, configOf(proposedConfigFile, r.proposed, values))
		}
		return files
	}
}

func (c *collector) status(ctx context.Context, r records, values *values) *release.Status {
	if r.latest == nil {
		return nil
	}
	status, err := c.Status(ctx)
	if err != nil {
		c.miss(statusFile, reasonOf(err))
		return nil
	}
	if values.lacksAny() {
		// These quote what pods have printed.
		for i := range status.Objects {
			status.Objects[i].Detail = ""
		}
		for i := range status.Credentials {
			status.Credentials[i].FailedJob = nil
		}
	}
	return status
}

// A verdict has the form of `lanyard preflight -o json`.
type verdict struct {
	Valid    bool         `json:"valid"`
	Problems problem.List `json:"problems"`
	Warnings problem.List `json:"warnings"`
}

// preflight checks the proposed Installation, or else the latest revision. It runs no Job, as collecting writes nothing.
func (c *collector) preflight(ctx context.Context, r records, values *values) *verdict {
	in := c.options.Proposed
	if in == nil && r.latest == nil {
		c.miss(preflightFile, "no Installation is known; name its file with -f")
		return nil
	}
	if values.unreadable != "" {
		c.miss(preflightFile, values.unreadable)
		return nil
	}
	if in == nil {
		latest, err := r.store.Input(ctx, *r.latest)
		if err != nil {
			c.miss(preflightFile, reasonOf(err))
			return nil
		}
		in = &latest
	}
	for _, check := range in.Application.Checks {
		if check.Job != "" {
			c.miss("the result of check "+check.Name, "it is a Job, and collecting writes nothing; `lanyard preflight` runs it")
		}
	}
	warnings, err := c.PreflightWithoutJobs(ctx, *in)
	v := &verdict{Valid: err == nil, Problems: problem.List{}, Warnings: append(problem.List{}, warnings...)}
	v.Problems.AddError(problem.Position{}, "", err)
	return v
}

// configOf writes the Installation with its plain settings, and the source of each credential.
func configOf(path string, stored *history.Config, values *values) file {
	installation := manifest.Map{}
	_ = json.Unmarshal([]byte(stored.Installation), &installation) // It was marshalled from an Installation.
	installation["config"] = asTree(stored.Snapshot.Settings)
	blankSecretPatches(installation)
	sources := manifest.Map{}
	for field, text := range stored.Snapshot.Sources {
		var source any
		if json.Unmarshal([]byte(text), &source) == nil {
			sources[field] = source
		}
	}
	text, _ := manifest.Marshal(manifest.Map{"installation": values.settings(installation), "credentials": values.references(sources)})
	return file{path: path, content: text}
}

// touchesSecret matches a patch of either kind that may write a Secret's data, whether it is a text or a tree.
var touchesSecret = regexp.MustCompile(`stringData|kind\W+Secret\b|path\W+/data\b`)

// blankSecretPatches takes out each patch of a Secret. An install that has failed may not have written that Secret, so its values are not known.
func blankSecretPatches(installation manifest.Map) {
	for _, patch := range manifest.Maps(installation, "patches") {
		text, _ := json.Marshal(patch) // It has been decoded from JSON.
		if patch["patch"] != nil && touchesSecret.Match(text) {
			patch["patch"] = redact.Placeholder
		}
	}
}
