package support

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/lanyard-dev/lanyard/internal/base/kube"
)

const (
	mostLines = 20_000
	// mostBytesOfALog bounds the end that is kept of one log.
	mostBytesOfALog = 4 << 20
	// cutMargin is dropped from a log that starts in the middle of its only line. It may be a piece of a value that is too short to know.
	cutMargin = 64
)

// A log is the end of what one run of a container has printed. It is not yet redacted.
type log struct {
	namespace, pod, container string
	isPrevious                bool

	text   string
	isCut  bool
	isRead bool
}

func (l log) path(v *values) string {
	return logPath(l.namespace, v.name(l.pod), v.name(l.container), l.isPrevious)
}

func statusesOf(p pod) []corev1.ContainerStatus {
	return slices.Concat(p.Status.InitContainerStatuses, p.Status.ContainerStatuses, p.Status.EphemeralContainerStatuses)
}

// logsOf names the present and the previous log of each container that has them.
func logsOf(p pod) (logs []log) {
	for _, status := range statusesOf(p) {
		hasRunBefore := status.LastTerminationState.Terminated != nil
		if status.State.Waiting == nil || hasRunBefore {
			logs = append(logs, log{namespace: p.Namespace, pod: p.Name, container: status.Name})
		}
		if hasRunBefore {
			logs = append(logs, log{namespace: p.Namespace, pod: p.Name, container: status.Name, isPrevious: true})
		}
	}
	return logs
}

func (c *collector) readLogs(ctx context.Context, pods []pod, v *values) []log {
	var logs []log
	for _, p := range pods {
		logs = append(logs, logsOf(p)...)
	}
	// A few long logs may use the room that many short ones leave.
	const unevenness = 4
	keep := int(min(unevenness*c.options.MaxBytes/int64(max(len(logs), unevenness)), mostBytesOfALog))
	_ = kube.EachIndex(ctx, len(logs), func(ctx context.Context, i int) error {
		if reason := v.whyUnknown(logs[i].namespace, logs[i].pod); reason != "" {
			c.miss(logs[i].path(v), reason)
		} else if err := c.readLog(ctx, &logs[i], keep); err != nil {
			c.miss(logs[i].path(v), reasonOf(err))
		}
		return nil // One log that fails stops no other.
	})
	return slices.DeleteFunc(logs, func(l log) bool { return !l.isRead })
}

func (c *collector) readLog(ctx context.Context, l *log, keep int) error {
	options := &corev1.PodLogOptions{Container: l.container, Previous: l.isPrevious, TailLines: new(int64(mostLines))}
	stream, err := c.Clients.Typed.CoreV1().Pods(l.namespace).GetLogs(l.pod, options).Stream(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = stream.Close() }()
	end := &tail{keep: keep}
	if _, err := io.Copy(end, stream); err != nil {
		// A broken read may end within a value.
		return errors.Join(errors.New("the read broke off"), err)
	}
	l.text = string(end.bytes[max(len(end.bytes)-keep, 0):])
	l.isCut = end.written > keep || end.lines >= mostLines
	l.isRead = true
	return nil
}

// A tail keeps at least the last bytes that are written to it.
type tail struct {
	keep, written, lines int
	bytes                []byte
}

func (t *tail) Write(more []byte) (int, error) {
	t.written += len(more)
	t.lines += strings.Count(string(more), "\n")
	t.bytes = append(t.bytes, more...)
	if len(t.bytes) > 2*t.keep {
		t.bytes = slices.Clone(t.bytes[len(t.bytes)-t.keep:])
	}
	return len(more), nil
}

// addLogs shares the room that is left. A short log takes what it needs, and the long ones lose their starts alike.
func (c *collector) addLogs(a *archive, logs []log, v *values) {
	slices.SortStableFunc(logs, func(a, b log) int { return cmp.Compare(len(a.text), len(b.text)) })
	for i, l := range logs {
		// The values were read again, and that may have failed.
		if reason := v.whyUnknown(l.namespace, l.pod); reason != "" {
			c.miss(l.path(v), reason)
			continue
		}
		const leastUseful = 512
		share := min(max(a.room/int64(len(logs)-i), bytesPerEntry+leastUseful), a.room) - bytesPerEntry
		if share < leastUseful {
			c.miss(l.path(v), tooLarge)
			continue
		}
		text, isCut := l.end(v, int(share))
		if isCut {
			c.miss("the start of "+l.path(v), "the log is longer than the size limit allows")
		}
		a.add(file{path: l.path(v), content: []byte(text)})
	}
}

// end returns at most so many bytes. It redacts before it cuts, and drops the line in which the read itself has cut.
func (l log) end(v *values, most int) (text string, isCut bool) {
	text = v.text(l.text)
	if l.isCut {
		text = afterFirstLine(text)
	}
	if len(text) > most {
		return afterFirstLine(text[len(text)-most:]), true
	}
	return text, l.isCut
}

func afterFirstLine(text string) string {
	if _, rest, _ := strings.Cut(text, "\n"); rest != "" {
		return rest
	}
	return text[min(cutMargin, len(text)):]
}
