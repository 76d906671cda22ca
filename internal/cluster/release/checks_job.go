package release

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"

	"github.com/lanyard-dev/lanyard/internal/base/event"
	"github.com/lanyard-dev/lanyard/internal/base/kube"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/cluster/apply"
	"github.com/lanyard-dev/lanyard/internal/cluster/desired"
	"github.com/lanyard-dev/lanyard/render"
)

// Kubernetes removes the Job of a command that was killed, and with it all that the Job owns.
const (
	// deadlineMargin lets the command's own time-out come first, since the Job's deadline deletes the pods with their logs.
	deadlineMargin = 30 * time.Second
	// secondsAfterFinished is how long a Job that has ended stays.
	secondsAfterFinished = 60
)

// runCheck runs a check's Job with the values that the apply would bring.
func (p *plan) runCheck(ctx context.Context, check render.Check) checkResult {
	if p.createsNamespace {
		return checkResult{postponed: fmt.Sprintf("namespace %s does not exist yet; the apply creates it, and runs this check before all else", p.Namespace)}
	}
	rendered, err := desired.New(p.input, check.Job, nil, p.apis)
	if err != nil {
		return checkResult{obstacle: err.Error()}
	}
	coming := p.newCheckInputs(rendered)
	result := p.tryCheck(ctx, check, coming)
	if result.failure == "" || len(coming.rotating) == 0 {
		return result
	}

	// The server may not know a new value until the field's rotation Job has told it, which is a step of the apply.
	inUse := p.newCheckInputs(rendered)
	inUse.wantsValuesInUse = true
	if p.tryCheck(ctx, check, inUse) != (checkResult{}) {
		return result
	}
	return checkResult{postponed: fmt.Sprintf("it passes only with the value of %s that is in use; the rotation Job has yet to set the new one",
		strings.Join(manifest.SortedKeys(coming.rotating), " and "))}
}

func (p *plan) tryCheck(ctx context.Context, check render.Check, inputs *checkInputs) checkResult {
	rendered := inputs.job()
	// A random name keeps two commands out of each other's way, and the Job off any object that exists.
	name := names.Object(p.Name, names.Check, check.Declared.Name+"-"+strings.ToLower(rand.Text()[:5]))
	job := asCheckJob(rendered.Desired, name, check.Timeout)
	supplies, err := inputs.supply(ctx, job)
	if notYet, isNotYet := errors.AsType[notYetError](err); isNotYet {
		return checkResult{postponed: notYet.Error()}
	}
	if err != nil {
		return checkResult{obstacle: err.Error()}
	}

	run := &checkRun{operation: p.operation, check: check, job: apply.Change{Object: rendered, Action: event.Created}}
	run.job.Name = name
	run.job.Component = ""
	defer run.cleanUp(ctx)
	if err := run.start(ctx, job, supplies); err != nil {
		return checkResult{obstacle: err.Error()}
	}
	return run.await(ctx, secretsInLogs{installed: p.desired, referenced: p.record.state.References, alsoHide: &inputs.redactor})
}

// asCheckJob returns a copy of the Job that runs once, and ends by itself. It has no label by which a sync or a prune would find it.
func asCheckJob(rendered *unstructured.Unstructured, name string, timeout time.Duration) *unstructured.Unstructured {
	job := rendered.DeepCopy()
	renameForCheck(job, name)
	spec := manifest.Ensure(job.Object, "spec")
	spec["activeDeadlineSeconds"] = int64((timeout + deadlineMargin).Seconds())
	spec["ttlSecondsAfterFinished"] = int64(secondsAfterFinished)
	if own := manifest.Get[int64](rendered.Object, "spec", "activeDeadlineSeconds"); own > 0 {
		spec["activeDeadlineSeconds"] = min(own, spec["activeDeadlineSeconds"].(int64))
	}
	delete(spec, "suspend")
	pod := manifest.Ensure(spec, "template", "spec")
	setDefault(spec, "backoffLimit", int64(0))
	setDefault(pod, "restartPolicy", string(corev1.RestartPolicyNever))
	setDefault(pod, "terminationGracePeriodSeconds", int64(1))
	return job
}

func setDefault(fields manifest.Map, key string, value any) {
	if fields[key] == nil {
		fields[key] = value
	}
}

func renameForCheck(object *unstructured.Unstructured, name string) {
	object.SetName(name)
	object.SetGenerateName("")
	labels := manifest.Ensure(object.Object, "metadata", "labels")
	delete(labels, names.InstallationLabel)
	labels[names.RoleLabel] = string(names.Check)
}

// A checkRun is one Job in the cluster, with its supplies.
type checkRun struct {
	operation
	check render.Check
	// job.Live is set once the Job exists.
	job      apply.Change
	supplied []*unstructured.Unstructured
}

func (r *checkRun) client(kind string) dynamic.ResourceInterface {
	group := corev1.SchemeGroupVersion
	if kind == "Job" {
		group = batchv1.SchemeGroupVersion
	}
	return r.Clients.Dynamic.Resource(group.WithResource(strings.ToLower(kind) + "s")).Namespace(r.Namespace)
}

// start creates the Job first, so that no supply ever exists without an owner that will be removed. Its pod waits for them.
func (r *checkRun) start(ctx context.Context, job *unstructured.Unstructured, supplies []*unstructured.Unstructured) error {
	// An interrupt must not hide whether an object was created.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), windUpPatience)
	defer cancel()
	options := metav1.CreateOptions{FieldManager: names.FieldManager}
	created, err := r.client("Job").Create(ctx, job, options)
	if err != nil {
		return fmt.Errorf("its Job cannot be created: %w", err)
	}
	r.job.Live = created

	owner := metav1.OwnerReference{APIVersion: created.GetAPIVersion(), Kind: "Job", Name: created.GetName(), UID: created.GetUID()}
	for _, supply := range supplies {
		supply.SetOwnerReferences([]metav1.OwnerReference{owner})
		created, err := r.client(supply.GetKind()).Create(ctx, supply, options)
		if err != nil {
			return fmt.Errorf("a %s for its Job cannot be created: %w", supply.GetKind(), kube.DiscreetAboutSecret(err))
		}
		r.supplied = append(r.supplied, created)
	}
	return nil
}

func (r *checkRun) await(ctx context.Context, known secretsInLogs) checkResult {
	r.journal.note(event.Event{Object: r.job.String(), Action: event.Waiting, Detail: "check " + r.check.Declared.Name})
	err := r.engine.Wait(ctx, apply.ChangeSet{r.job}, r.check.Timeout, r.engine.Ready(ctx))
	if err == nil || ctx.Err() != nil {
		return checkResult{}
	}

	// Pods that cannot be listed are taken to have run.
	pods, listErr := r.podsOfHook(ctx, r.job)
	_, isLate := errors.AsType[*apply.TimeoutError](err)
	if isLate && listErr == nil && !slices.ContainsFunc(pods, hasStarted) {
		return checkResult{obstacle: "its pod has not started: " + known.alsoHide.Text(err.Error())}
	}
	var failure strings.Builder
	if isLate {
		fmt.Fprintf(&failure, "its Job timed out after %s", r.check.Timeout)
	} else {
		failure.WriteString("its Job failed")
	}
	for _, log := range r.lastLogsOf(ctx, r.job, known) {
		if log.Text != "" {
			fmt.Fprintf(&failure, "\nthe log of container %s ends with:\n  %s", log.Container, strings.ReplaceAll(strings.TrimSpace(log.Text), "\n", "\n  "))
		}
	}
	return checkResult{failure: failure.String()}
}

func hasStarted(pod corev1.Pod) bool {
	return slices.ContainsFunc(slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses), func(c corev1.ContainerStatus) bool {
		return c.State.Running != nil || c.State.Terminated != nil || c.LastTerminationState.Terminated != nil
	})
}

// cleanUp deletes the Job, its supplies and its pods, also after an interrupt.
func (r *checkRun) cleanUp(ctx context.Context) {
	if r.job.Live == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), windUpPatience)
	defer cancel()
	var failures []error
	for _, object := range append(r.supplied, r.job.Live) {
		failures = append(failures, apply.DeleteByUID(ctx, r.client(object.GetKind()), object.GetName(), object.GetUID()))
	}
	if err := errors.Join(failures...); err != nil {
		r.journal.warn(problem.Problem{
			Field:   r.check.Field(),
			Message: fmt.Sprintf("%s cannot be removed: %v", r.job.ID, err),
			Remedy:  "Kubernetes removes it a minute after it has ended",
		})
		return
	}
	r.awaitEndOfPods(ctx)
}

// awaitEndOfPods waits a little, so that no pod still tries a login once the command has gone on. The garbage collector deletes them.
func (r *checkRun) awaitEndOfPods(ctx context.Context) {
	const patience, pause = 10 * time.Second, 100 * time.Millisecond
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(pause) {
		if pods, err := r.podsOfHook(ctx, r.job); err != nil || len(pods) == 0 {
			return
		}
	}
}
