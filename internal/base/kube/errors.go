package kube

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"regexp"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilnet "k8s.io/apimachinery/pkg/util/net"
)

// Retry repeats an operation that is safe to repeat while it fails in a way that may pass, for about three seconds.
// The operation must read afresh whatever it bases a write on.
func Retry(ctx context.Context, operation func() error) error {
	for delay := 50 * time.Millisecond; ; delay *= 2 {
		err := operation()
		if err == nil || !mayPass(err) || delay > 2*time.Second {
			return err
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(delay):
		}
	}
}

// mayPass reports whether a request that failed with err could succeed a moment later.
func mayPass(err error) bool {
	lostRace := apierrors.IsConflict(err) && !apierrors.HasStatusCause(err, metav1.CauseTypeFieldManagerConflict) ||
		apierrors.IsAlreadyExists(err)
	serverIsBusy := apierrors.IsTooManyRequests(err) || apierrors.IsServiceUnavailable(err) ||
		apierrors.IsInternalError(err) || apierrors.IsServerTimeout(err) || apierrors.IsTimeout(err)
	connectionBroke := utilnet.IsConnectionReset(err) || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
	var network net.Error
	networkTimedOut := errors.As(err, &network) && network.Timeout() && !errors.Is(err, context.DeadlineExceeded)
	return lostRace || serverIsBusy || connectionBroke || networkTimedOut
}

// A discreetError has a message that is safe to show, and still answers apierrors.IsNotFound and the like.
type discreetError struct {
	message string
	cause   error
}

func (e *discreetError) Error() string { return e.message }
func (e *discreetError) Unwrap() error { return e.cause }

// echoedValue matches the input that validation quotes: a whole pod template, in a Job's case.
var echoedValue = regexp.MustCompile(
	`(?s)^(Invalid value|Unsupported value|Duplicate value): (?:"(?:[^"\\]|\\.)*"|[\[{].*[\]}]|[^:]*)(:|$)`)

// Discreet rewords the API server's answer to a write without the input that it echoes.
func Discreet(err error) error {
	causes := invalidFields(err)
	if len(causes) == 0 {
		return err
	}
	return &discreetError{message: "it is invalid: " + strings.Join(causes, "; "), cause: err}
}

// invalidFields describes each field that validation refused, without its value. It is empty for any other error.
func invalidFields(err error) (causes []string) {
	var status apierrors.APIStatus
	if !apierrors.IsInvalid(err) || !errors.As(err, &status) || status.Status().Details == nil {
		return nil
	}
	for _, cause := range status.Status().Details.Causes {
		causes = append(causes, cause.Field+": "+echoedValue.ReplaceAllString(cause.Message, "$1$2"))
	}
	return causes
}

// DiscreetAboutSecret is Discreet for the write of a Secret, which a webhook or the decoder might quote in any form.
func DiscreetAboutSecret(err error) error {
	var status apierrors.APIStatus
	switch {
	case !errors.As(err, &status), apierrors.IsConflict(err), apierrors.IsNotFound(err):
		return err
	case len(invalidFields(err)) > 0:
		return Discreet(err)
	case apierrors.IsForbidden(err) && !strings.Contains(err.Error(), "denied"):
		// RBAC and quotas have not seen the values. Only its wording tells an admission webhook's refusal from theirs.
		return err
	}
	answer := status.Status()
	message := fmt.Sprintf("the API server answered %d %s; its message is withheld, as it may quote the Secret", answer.Code, answer.Reason)
	return &discreetError{message: message, cause: err}
}

// IsAbsent reports a definite NotFound: the API server's own, not the bare 404 of a proxy in front of it.
func IsAbsent(err error) bool {
	return apierrors.IsNotFound(err) && !apierrors.IsUnexpectedServerError(err)
}
