package kube

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

func TestOnlyWhatMayPassIsRetried(t *testing.T) {
	secrets := corev1.Resource("secrets")
	for name, test := range map[string]struct {
		err  error
		want bool
	}{
		"a conflict of versions":  {apierrors.NewConflict(secrets, "a", nil), true},
		"a conflict of managers":  {apierrors.NewApplyConflict([]metav1.StatusCause{{Type: metav1.CauseTypeFieldManagerConflict}}, ""), false},
		"throttling":              {apierrors.NewTooManyRequests("", 1), true},
		"a connection that broke": {fmt.Errorf("reading: %w", io.ErrUnexpectedEOF), true},
		"a refusal":               {apierrors.NewForbidden(secrets, "a", nil), false},
		"the caller's deadline":   {context.DeadlineExceeded, false},
	} {
		if got := mayPass(test.err); got != test.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestAnAnswerAboutASecretShowsNoValue(t *testing.T) {
	secrets := corev1.Resource("secrets")
	invalid := func(value any) error {
		return apierrors.NewInvalid(schema.GroupKind{Kind: "Secret"}, "a", field.ErrorList{field.Invalid(field.NewPath("data"), value, "is bad")})
	}
	for name, test := range map[string]struct {
		err  error
		want string
	}{
		"an invalid string": {invalid(`a "canary": b`), "data: Invalid value: is bad"},
		"an invalid object": {invalid(map[string]string{"a": "canary"}), "data: Invalid value: is bad"},
		"a webhook":         {apierrors.NewForbidden(secrets, "a", errors.New("admission webhook denied the request: canary")), "withheld"},
		"the decoder":       {apierrors.NewBadRequest("cannot parse canary"), "400 BadRequest"},
		"a missing right":   {apierrors.NewForbidden(secrets, "a", errors.New("cannot patch")), "cannot patch"},
	} {
		got := DiscreetAboutSecret(test.err)
		if strings.Contains(got.Error(), "canary") || !strings.Contains(got.Error(), test.want) || !errors.Is(got, test.err) {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestOnlyTheAPIServersOwnNotFoundMeansAbsent(t *testing.T) {
	secrets := corev1.Resource("secrets")
	ofProxy := apierrors.NewGenericServerResponse(http.StatusNotFound, http.MethodGet, secrets, "a", "", 0, true)
	if !IsAbsent(apierrors.NewNotFound(secrets, "a")) || IsAbsent(ofProxy) {
		t.Error("a proxy's 404 and the API server's are not told apart")
	}
}
