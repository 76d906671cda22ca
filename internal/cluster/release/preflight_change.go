package release

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/render"
)

// checkChanges compares each credential with what it was in the latest revision, and shows neither value.
func (p *plan) checkChanges(ctx context.Context) error {
	if !p.Force {
		p.problems.Append(p.unseeded...)
	}
	if p.state.latest() == nil || !p.isNewInput() && reflect.DeepEqual(p.given, p.state.Given) {
		return nil
	}
	before, err := p.loadConfig(ctx, p.state.latest())
	if err != nil {
		return err
	}
	for _, c := range p.result.Credentials {
		paths := append([]string{c.Field}, p.result.Snapshot.FormerPaths[c.Field]...)
		if i := slices.IndexFunc(before.Credentials, func(old render.Credential) bool { return slices.Contains(paths, old.Field) }); i >= 0 {
			if err := p.checkChange(ctx, before.Credentials[i], c); err != nil {
				return err
			}
		}
	}
	p.checkRevival(before)
	return nil
}

func (p *plan) checkChange(ctx context.Context, old, c render.Credential) error {
	staysGenerated := old.Source == config.SourceGenerate && c.Source == config.SourceGenerate
	if old.Secret == "" || c.Secret == "" || staysGenerated || isWrittenByController(c) || old.Secret == c.Secret && !c.Source.IsInline() && maps.Equal(old.Keys, c.Keys) {
		return nil
	}
	was, err := p.secret(ctx, old.Secret)
	if was == nil {
		return err
	}
	same := p.secrets[c.Secret] != nil
	for part, key := range c.Keys {
		if oldKey := old.Keys[part]; same && oldKey != "" {
			same = bytes.Equal(was.Data[oldKey], p.secrets[c.Secret].Data[key])
		}
	}
	switch becomesReference := old.Source.IsInline() && c.Source == config.SourceSecretRef && p.secrets[c.Secret] != nil; {
	case !same && c.Immutable && !p.Force:
		p.problems.Add(c.Position, c.Field, fmt.Sprintf("is immutable, and would get another value than the one in Secret %q: data that depends on that may be lost", old.Secret),
			"give it the same value, or refer to that Secret; if you are sure, apply with --force")
	case becomesReference && same:
		p.warnings.Add(c.Position, c.Field, "its new reference holds the same value as the inline one did", "")
	case becomesReference:
		p.warnings.Add(c.Position, c.Field, "its new reference holds a different value from the inline one", "check that whatever it logs in to knows the new one")
	}
	return nil
}

// checkRevival stops a rollback to a time when a chart made up what a credential field now supplies.
func (p *plan) checkRevival(present *storedConfig) {
	if p.rollbackTo == 0 || p.Force {
		return
	}
	var dropped []string
	for _, c := range present.Credentials {
		paths := append([]string{c.Field}, present.Snapshot.FormerPaths[c.Field]...)
		if !slices.ContainsFunc(p.result.Credentials, func(kept render.Credential) bool { return slices.Contains(paths, kept.Field) }) {
			dropped = append(dropped, c.Field)
		}
	}
	for _, made := range p.result.ChartMade {
		if len(dropped) > 0 && !slices.Contains(present.ChartMade, made) {
			p.problems.Add(problem.Position{}, strings.Join(dropped, ", "), fmt.Sprintf("revision %d has no such field, and would put its old chart-made value back into %s at %s", p.rollbackTo, made.Object, made.Path),
				"apply an Application that has the field; if the old value is right, roll back with --force")
		}
	}
}
