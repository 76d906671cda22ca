package preflight

import (
	"bytes"
	"context"
	"fmt"
	"maps"

	corev1 "k8s.io/api/core/v1"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/input/sourcekind"
	"github.com/lanyard-dev/lanyard/render"
)

// checkChangedCredentials compares each credential with what it was in the latest revision, and shows neither value.
func checkChangedCredentials(ctx context.Context, s Subject) (found problem.Findings, _ error) {
	if s.Previous == nil {
		return found, nil
	}
	for _, c := range s.Desired.Result.Credentials {
		old, existed := s.Previous.Credential(s.Config.Paths(c.Field))
		if !existed || !mayHaveChanged(old, c) {
			continue
		}
		oldSecret, err := s.Clients.Secret(ctx, s.Desired.Namespace, old.Secret)
		if err != nil {
			return found, err
		}
		if oldSecret == nil {
			continue
		}
		newSecret, _ := s.Secrets.Get(ctx, c.Secret) // checkSecrets reports a failure.
		found.Add(compareCredential(old, c, oldSecret, newSecret, s.Force))
	}
	return found, nil
}

func mayHaveChanged(old, c render.Credential) bool {
	staysGenerated := old.Source == config.SourceGenerate && c.Source == config.SourceGenerate
	isSameReference := !c.Source.IsInline() && old.Secret == c.Secret && maps.Equal(old.Keys, c.Keys)
	// Only an immutable field cares whether an inline value has changed.
	isUnguardedInline := c.Source.IsInline() && !c.Immutable
	return old.Secret != "" && c.Secret != "" && !staysGenerated && !isSameReference && !isUnguardedInline && !sourcekind.IsWrittenByController(c.Source)
}

// compareCredential takes a nil newSecret for one that is yet to be made.
func compareCredential(old, c render.Credential, oldSecret, newSecret *corev1.Secret, force bool) (found problem.Findings) {
	same := newSecret != nil
	for part, key := range c.Keys {
		if oldKey := old.Keys[part]; same && oldKey != "" {
			same = bytes.Equal(oldSecret.Data[oldKey], newSecret.Data[key])
		}
	}
	becomesReference := old.Source.IsInline() && c.Source == config.SourceSecretRef && newSecret != nil
	switch {
	case !same && c.Immutable && !force:
		found.Problems.Add(c.Position, c.Field,
			fmt.Sprintf("is immutable, and would get another value than the one in Secret %q: data that depends on that may be lost", old.Secret),
			"give it the same value, or refer to that Secret; if you are sure, apply with --force")
	case becomesReference && same:
		found.Warnings.Add(c.Position, c.Field, "its new reference holds the same value as the inline one did", "")
	case becomesReference:
		found.Warnings.Add(c.Position, c.Field, "its new reference holds a different value from the inline one",
			"check that whatever it logs in to knows the new one")
	}
	return found
}
