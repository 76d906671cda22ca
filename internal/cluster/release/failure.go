package release

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/lanyard-dev/lanyard/internal/base/podspec"
	"github.com/lanyard-dev/lanyard/internal/base/redact"
	"github.com/lanyard-dev/lanyard/internal/cluster/apply"
	"github.com/lanyard-dev/lanyard/internal/cluster/desired"
	"github.com/lanyard-dev/lanyard/internal/cluster/history"
	"github.com/lanyard-dev/lanyard/render"
)

// These bound what a failed revision adds to the state, which every command reads.
const (
	longestReason   = 4 << 10
	mostLogsKept    = 4
	longestLogKept  = 8 << 10
	mostLinesOfLogs = 100
)

// reasonPatience keeps a cluster that has stopped answering from holding up the record of a failure.
const reasonPatience = 5 * time.Second

// keepLogsOfFailures returns an apply.Options.HookEnded. It reads a failed hook's logs at once, before a delete policy removes its pods.
func (op operation) keepLogsOfFailures(ctx context.Context, known secretsInLogs) func(apply.Change, error) {
	return func(hook apply.Change, failure error) {
		var logs []TestLog
		if failure != nil {
			logs = op.lastLogsOf(ctx, hook, known)
		}
		op.journal.noteHookLogs(hook.ID, logs)
	}
}

// lastLogsOf returns the last lines of a Pod, or of a Job's latest pod that has a log.
// It also hides what the pod mounts from Secrets that belong to no field, such as a password in a chart's own values.
func (op operation) lastLogsOf(ctx context.Context, hook apply.Change, known secretsInLogs) []TestLog {
	known.alsoHide = cmp.Or(known.alsoHide, &redact.Redactor{})
	op.hideMounted(ctx, hook, known)
	logs := op.logsOf(ctx, hook, known)
	hasText := func(log TestLog) bool { return log.Text != "" }
	if slices.ContainsFunc(logs, hasText) {
		logs = slices.DeleteFunc(logs, func(log TestLog) bool { return !hasText(log) })
	}

	var kept []TestLog
	for _, log := range logs {
		if log.Pod != logs[len(logs)-1].Pod {
			continue
		}
		end := lastLines(log.Text)
		log.Truncated = log.Truncated || end != log.Text
		log.Text = end
		kept = append(kept, log)
	}
	return kept
}

func (op operation) hideMounted(ctx context.Context, hook apply.Change, known secretsInLogs) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), windUpPatience)
	defer cancel()
	secrets := desired.NewSecrets(op.Clients, hook.Namespace)
	for _, pod := range podspec.Pods(hook.Manifest()) {
		// A Secret that cannot be read here has not reached the pod, or has its own error in the plan.
		_ = eachValueRead(ctx, secrets, pod, func(secret, key string, value []byte) {
			if !isPublic(known.installed.Result.Credentials, secret, key) {
				desired.HideValue(known.alsoHide, value)
			}
		})
	}
}

// eachValueRead visits what a pod reads from Secrets. It goes on past a Secret that cannot be read, and returns that error.
func eachValueRead(ctx context.Context, secrets *desired.Secrets, pod podspec.Pod, visit func(secret, key string, value []byte)) (failure error) {
	for _, read := range desired.Reads(pod) {
		if read.Kind != podspec.Secret {
			continue
		}
		secret, err := secrets.Get(ctx, read.Name)
		failure = cmp.Or(failure, err)
		if secret == nil {
			continue
		}
		for key, value := range secret.Data {
			if read.Key == desired.WholeSecret || read.Key == key {
				visit(read.Name, key, value)
			}
		}
	}
	return failure
}

// lastLines cuts a text that has been redacted.
func lastLines(text string) string {
	lines := slices.Collect(strings.Lines(text))
	text = strings.Join(lines[max(len(lines)-mostLinesOfLogs, 0):], "")
	return strings.ToValidUTF8(text[max(len(text)-longestLogKept, 0):], "")
}

// noteHookLogs replaces the logs of a hook's earlier run.
func (j *journal) noteHookLogs(hook apply.ID, logs []TestLog) {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	if j.hookLogs == nil {
		j.hookLogs = map[apply.ID][]TestLog{}
	}
	j.hookLogs[hook] = logs
}

// failedLogs must be called with the mutex held.
func (j *journal) failedLogs() (logs []TestLog) {
	for _, hook := range slices.SortedFunc(maps.Keys(j.hookLogs), apply.CompareIDs) {
		logs = append(logs, j.hookLogs[hook]...)
	}
	return logs[max(len(logs)-mostLogsKept, 0):]
}

// explain records in a revision why it has failed. The reason may quote what a probe has printed, and it is stored, so it is filtered as a log is.
func (op operation) explain(ctx context.Context, revision *history.Revision, credentials []render.Credential, failure error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), reasonPatience)
	defer cancel()
	j := op.journal
	hide := op.logFilter(ctx, secretsInLogs{installed: &desired.State{Result: &render.Result{Credentials: credentials}}})
	reason := hide(j.failure(failure).Error())
	if len(reason) > longestReason {
		reason = strings.ToValidUTF8(reason[:longestReason], "") + " …"
	}

	j.mutex.Lock()
	defer j.mutex.Unlock()
	revision.Reason = reason
	revision.Logs = j.failedLogs()
	j.logs = append(j.logs, revision.Logs...)
	// An atomic apply goes on to another revision, which has failures of its own.
	clear(j.hookLogs)
}
