// Package inuse keeps an apply from replacing a value that is in use.
//
// KeepRotated serves the Secrets that are rendered with their values, in which someone may have rotated a key.
// Carry serves generated and chart-made values, which may be in use under another name, or in a Helm release.
package inuse

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/kube"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/cluster/apply"
	"github.com/lanyard-dev/lanyard/internal/cluster/desired"
	"github.com/lanyard-dev/lanyard/internal/cluster/history"
)

// Rendered is the result of KeepRotated.
type Rendered struct {
	// Objects are those of the render, with Secrets that lack the keys which are kept.
	Objects []apply.Object
	// Inline are the Secrets of inline fields as they will be.
	Inline []*corev1.Secret
	// Fingerprints take the place of the state's once the Secrets are written.
	Fingerprints map[string]map[string]string
	// Findings has a warning for each value that is kept. Its problems are where Lanyard cannot tell which value is the newer.
	Findings problem.Findings
}

// fingerprints is the content of names.FingerprintsAnnotation, a stored format. It is written together with
// the values, so that neither a kill nor an old state can make it describe other values than the last that were rendered.
type fingerprints struct {
	// SaltID tells whether the HMACs were made with the state's salt. The salt is not here, so that no one can test guesses.
	SaltID string            `json:"saltID"`
	Keys   map[string]string `json:"keys"`
}

// KeepRotated leaves out of each rendered Secret the keys that someone else has changed and the config has not.
// Writing those would bring back an old credential, or a chart's default.
//
// live are the installation's objects. It is nil if the caller only asks which values the Secrets hold.
func KeepRotated(ctx context.Context, clients *kube.Clients, want *desired.State, live apply.Live, state *history.State) (Rendered, error) {
	// A Secret may outlive the revisions that render it, so its fingerprints stay until it is handed over.
	result := Rendered{Objects: slices.Clone(want.Objects), Fingerprints: maps.Clone(state.Fingerprints)}
	for _, c := range want.Result.Credentials {
		if c.Source == config.SourceSecretRef {
			delete(result.Fingerprints, c.Secret)
		}
	}
	for i, o := range result.Objects {
		isInline := desired.RoleOf(o) == names.Inline
		isComponents := o.IsSecret() && o.Component != "" && !o.IsHook() && o.Namespace == want.Namespace
		if !isInline && !isComponents {
			continue
		}
		existing := desired.AsSecret(live[o.ID])
		if existing == nil && isInline {
			// Someone may have rotated it by deleting it and creating it again, without its labels.
			var err error
			if existing, err = clients.Secret(ctx, o.Namespace, o.Name); err != nil {
				return result, err
			}
		}
		secret := desired.AsSecret(o.Desired)
		now := fingerprintsOf(secret, state.Salt)
		rotated := rotatedKeys(secret, existing, state)
		if isInline {
			o.Claimed = state.Fingerprints[o.Name] != nil
			o.Replace = existing != nil && existing.Type != secret.Type
			result.Inline = append(result.Inline, secret)
			if len(rotated) > 0 && isLeftOver(existing, want, live, state) {
				result.Findings.Problems.Append(leftOverProblem(want, o.Name))
				continue
			}
		}
		o.Desired = o.Desired.DeepCopy()
		if o.Replace && len(rotated) > 0 {
			// A Secret's type cannot be changed in place, and a new Secret would not have the rotated value.
			o.Replace = false
			o.Desired.Object["type"] = string(existing.Type)
		}
		for _, key := range rotated {
			// A chart leaves a key empty for the application to fill, which is no news.
			if len(secret.Data[key]) > 0 {
				result.Findings.Warnings.Append(rotatedWarning(want, o, key, apply.WriterOfKey(existing, key)))
			}
			secret.Data[key] = existing.Data[key]
			o.KeptKeys = append(o.KeptKeys, key)
			delete(manifest.Get[manifest.Map](o.Desired.Object, "data"), key)
		}
		if len(now.Keys) > 0 {
			text, _ := json.Marshal(now) // It is only text.
			manifest.Ensure(o.Desired.Object, "metadata", "annotations")[names.FingerprintsAnnotation] = string(text)
			result.Fingerprints[o.Name] = now.Keys
		}
		result.Objects[i] = o
	}
	return result, nil
}

// rotatedKeys returns the keys whose existing values must stay.
func rotatedKeys(rendered, existing *corev1.Secret, state *history.State) []string {
	if existing == nil {
		return nil
	}
	last, isKnown := lastRendered(existing, state)
	// Without fingerprints there is no telling whether the config has changed, so another writer's value is taken to be the newer.
	isLost := !isKnown && (existing.Annotations[names.FingerprintsAnnotation] != "" || apply.WasApplied(existing))
	var rotated []string
	for _, key := range manifest.SortedKeys(rendered.Data) {
		value := rendered.Data[key]
		present, has := existing.Data[key]
		if !has || bytes.Equal(present, value) || apply.WriterOfKey(existing, key) == "" {
			continue
		}
		configIsUnchanged := last[key] == fingerprint(state.Salt, value)
		if configIsUnchanged || len(value) == 0 || isLost {
			rotated = append(rotated, key)
		}
	}
	return rotated
}

// lastRendered returns the fingerprints of the values that were last applied to a Secret.
func lastRendered(existing *corev1.Secret, state *history.State) (keys map[string]string, isKnown bool) {
	var onObject fingerprints
	if json.Unmarshal([]byte(existing.Annotations[names.FingerprintsAnnotation]), &onObject) == nil {
		return onObject.Keys, onObject.SaltID == saltID(state.Salt)
	}
	// The first release kept them in the state alone, and a Secret that was created again has lost them.
	keys = state.Fingerprints[existing.Name]
	return keys, keys != nil
}

// isLeftOver is true of an inline field's Secret that nothing reads, and of which no record says what it was given.
// Its value may be a rotation that is newer than the config's, or one from before the field had another source.
func isLeftOver(existing *corev1.Secret, want *desired.State, live apply.Live, state *history.State) bool {
	_, isKnown := lastRendered(existing, state)
	isNeeded := want.Needs.Keys[existing.Name] != nil
	return !isKnown && isNeeded && live != nil && want.NeedsOfLive(live).Keys[existing.Name] == nil
}

func leftOverProblem(want *desired.State, secret string) problem.Problem {
	c := want.CredentialIn(secret)
	return problem.Problem{
		Position: c.Position,
		Field:    c.Field,
		Message:  fmt.Sprintf("the Secret %q is left from an earlier install with another value, and no record says which is the newer", secret),
		Remedy: fmt.Sprintf("to use the config's value, run `kubectl -n %s delete secret %s`; to use the Secret's, refer to it with secretRef",
			want.Namespace, secret),
	}
}

func rotatedWarning(want *desired.State, o apply.Object, key, writer string) problem.Problem {
	warning := problem.Problem{
		Field:   "component " + o.Component,
		Message: fmt.Sprintf("%s has changed key %q of Secret %q since the last apply and the config has not, so their value is kept", writer, key, o.Name),
		Remedy:  "if it is a credential, bind it to a field",
	}
	if c := want.CredentialIn(o.Name); c.Field != "" {
		reference := o.Name
		if c.Keys[""] != "" {
			reference += ", key: " + key
		}
		warning.Position = c.Position
		warning.Field = c.Field
		warning.Remedy = "make that lasting with secretRef: {name: " + reference + "}; to overwrite it, change the value in the config"
	}
	return warning
}

func fingerprintsOf(secret *corev1.Secret, salt string) fingerprints {
	all := fingerprints{SaltID: saltID(salt), Keys: map[string]string{}}
	for key, value := range secret.Data {
		all.Keys[key] = fingerprint(salt, value)
	}
	return all
}

func saltID(salt string) string { return fmt.Sprintf("%.4x", sha256.Sum256([]byte(salt))) }

func fingerprint(salt string, value []byte) string {
	mac := hmac.New(sha256.New, []byte(salt))
	_, _ = mac.Write(value) // A hash never fails.
	return hex.EncodeToString(mac.Sum(nil)[:16])
}
