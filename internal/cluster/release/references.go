package release

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/cluster/history"
	"github.com/lanyard-dev/lanyard/internal/input/bind"
	"github.com/lanyard-dev/lanyard/internal/input/sourcekind"
	"github.com/lanyard-dev/lanyard/render"
)

// Referenced is the latest revision, with a secretRef to its Secret in the place of each inline value.
type Referenced struct {
	Revision history.Revision
	Input    render.Input
	// StillStored are the inline fields that keep the form which history has, because a secretRef would change an object.
	StillStored []string
}

// LatestWithReferences returns an input that renders the objects of the latest revision, and needs no inline value.
func (r Release) LatestWithReferences(ctx context.Context) (Referenced, error) {
	state, err := r.existingState(ctx)
	if err != nil {
		return Referenced{}, err
	}
	latest := *state.Latest()
	in, err := r.records().Input(ctx, latest)
	switch {
	case errors.Is(err, history.ErrHasFunctions):
		return Referenced{}, fmt.Errorf("revision %d has components that are Go functions, which no file can hold\n  %s",
			latest.Number, "keep the program that applied it; `lanyard backup` saves its values all the same")
	case errors.Is(err, history.ErrLost):
		return Referenced{}, fmt.Errorf("%w\n  restore a backup, or apply the Installation, which stores it again", err)
	case err != nil:
		return Referenced{}, err
	}
	stored, err := r.records().Config(ctx, latest)
	if err != nil {
		return Referenced{}, err
	}
	op, err := r.start(ctx, &journal{})
	if err != nil {
		return Referenced{}, err
	}

	var inline []render.Credential
	for _, c := range stored.Credentials {
		if c.Source.IsInline() {
			inline = append(inline, c)
		}
	}
	result := Referenced{Revision: latest.Revision, Input: in}
	if len(inline) == 0 {
		return result, nil
	}
	applied := op.digestsOf(ctx, in, state)
	rendersTheSame := func(other render.Input) bool {
		return applied != nil && maps.Equal(applied, op.digestsOf(ctx, other, state))
	}
	if all := withReferences(in, inline...); rendersTheSame(all) {
		result.Input = all
		return result, nil
	}
	for _, c := range inline {
		if tried := withReferences(result.Input, c); rendersTheSame(tried) {
			result.Input = tried
		} else {
			result.StillStored = append(result.StillStored, c.Field)
		}
	}
	return result, ctx.Err()
}

// digestsOf returns a digest of each object and of each component's input, or nil if the input does not render.
func (op operation) digestsOf(ctx context.Context, in render.Input, state *history.State) map[string]string {
	want, err := op.render(ctx, in, state, releasesAsRendered(state), nil)
	if err != nil {
		return nil
	}
	digests := map[string]string{}
	for _, o := range want.Objects {
		digests[o.Namespace+"/"+o.String()] += o.Digest
	}
	for _, component := range want.Result.Components {
		digests[component.Name] = component.Release.Input
	}
	return digests
}

// withReferences returns the input with each of those inline credentials as a secretRef to the Secret that holds it.
func withReferences(in render.Input, inline ...render.Credential) render.Input {
	in.Sources = maps.Clone(in.Sources)
	for _, c := range inline {
		var source struct{ Username string }
		_ = json.Unmarshal([]byte(in.Sources[c.Field]), &source) // Rendering wrote it.
		bound := bind.Credential{Field: &config.Field{Type: c.Type}, Keys: c.Keys, Username: source.Username}
		text, _ := json.Marshal(bound.Reference(c.Secret)) // It is only text.
		in.Sources[c.Field] = sourcekind.WithKeptAs(string(text), sourcekind.KeptAsIn(in.Sources[c.Field]))
	}
	return in
}

// readsSameKeys reports whether a credential finds each of its parts where it did before.
// An inline value's Secret may have more keys than a reference to it names, such as one for a literal username.
func readsSameKeys(before, now render.Credential) bool {
	for part, key := range now.Keys {
		if before.Keys[part] != key {
			return false
		}
	}
	return before.Secret == now.Secret
}
