package store

import (
	"context"
	"errors"
	"fmt"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/event"
	"github.com/lanyard-dev/lanyard/internal/input/storespec"
)

// A Source returns the values to publish; stored are those published before.
// It is called after each read of the store. With check-and-set, a slow writer then cannot put an older value over a newer.
type Source func(ctx context.Context, stored Values) (Values, error)

// Publish makes the secret p.Name hold the source's values and p's labels, beside any that others have added.
func (s *Store) Publish(ctx context.Context, p config.Publication, source Source, dryRun bool) (event.Action, error) {
	if err := errorOf(storespec.CheckPublication(s.settings, p)); err != nil {
		return "", s.about(p.Name, err)
	}
	w := &publisher{Store: s, Publication: p, source: source, dryRun: dryRun}
	if err := converge(ctx, s.env.Patience, func() error { return w.step(ctx) }); err != nil {
		return "", s.about(p.Name, err)
	}
	return w.action, nil
}

// A publisher brings one secret to its published state, a step at a time.
type publisher struct {
	*Store
	config.Publication
	source Source
	dryRun bool

	action event.Action
	// recovering and purged say what an earlier step did about a deleted secret of the same name.
	recovering, purged bool
}

func (w *publisher) step(ctx context.Context) error {
	current, err := w.backend.read(ctx, w.Name)
	if err != nil {
		return err
	}
	if err := current.checkOwner(w.env.owner()); err != nil {
		return err
	}
	next, err := w.plan(ctx, current)
	switch {
	case err != nil:
		return err
	case current.state != live && w.recovering:
		// A write now could drop the keys that others had added.
		return fmt.Errorf("%w: its recovery has not finished", errAgain)
	case current.state == deleted:
		return w.freeName(ctx, current)
	case current.state == absent && w.settings.CreateMode == config.CreateModeRecover:
		return errors.New("createMode is recover, and no deleted secret has this name\n  to create it, use createOrRecover")
	case current.state == absent || w.recovering:
		w.action = event.Created
	case current.sameAs(next):
		w.action = event.Unchanged
	default:
		w.action = event.Updated
	}
	if w.dryRun || current.state == live && current.sameAs(next) {
		return nil
	}
	return w.backend.write(ctx, w.Name, current, next)
}

// plan comes before any recovery or purge, so that bad input changes nothing.
func (w *publisher) plan(ctx context.Context, current *record) (*record, error) {
	stored, _ := current.own()
	values, err := w.source(ctx, stored)
	if err != nil {
		return nil, err
	}
	next, err := current.with(w.env.owner(), values, w.Publication)
	if err != nil {
		return nil, err
	}
	return next, w.backend.fits(next)
}

// freeName deals with a deleted secret of this installation's, as the store's createMode says.
func (w *publisher) freeName(ctx context.Context, current *record) (err error) {
	switch mode := w.settings.CreateMode; {
	case mode == "" || mode == config.CreateModeDefault:
		return errors.New("a deleted secret has this name\n" +
			"  set the store's createMode to createOrRecover; or to purgeThenCreate, which destroys its old versions")
	case w.dryRun:
		w.action = event.Created
		return nil
	case mode != config.CreateModePurgeThenCreate:
		err = w.backend.(softDeleter).recover(ctx, w.Name, current)
		w.recovering = err == nil
	case !w.purged:
		err = w.backend.(softDeleter).purge(ctx, w.Name)
		w.purged = err == nil
	}
	if err != nil {
		return err
	}
	return fmt.Errorf("%w: its name is not free yet", errAgain)
}

// Unpublish removes the keys and labels that this installation wrote, and the secret if no key is left. It never purges.
func (s *Store) Unpublish(ctx context.Context, name string, dryRun bool) (event.Action, error) {
	if err := errorOf(storespec.CheckName(s.settings, name)); err != nil {
		return "", s.about(name, err)
	}
	var action event.Action
	err := converge(ctx, s.env.Patience, func() (err error) {
		action, err = s.withdraw(ctx, name, dryRun)
		return err
	})
	if err != nil {
		return "", s.about(name, err)
	}
	return action, nil
}

func (s *Store) withdraw(ctx context.Context, name string, dryRun bool) (event.Action, error) {
	current, err := s.backend.read(ctx, name)
	if err != nil || current.state != live {
		return event.Unchanged, err
	}
	if err := current.checkOwner(s.env.owner()); err != nil {
		return "", err
	}
	switch next := current.withoutOwn(); {
	case len(next.values) == 0 && dryRun:
		return event.Deleted, nil
	case len(next.values) == 0:
		return event.Deleted, s.backend.delete(ctx, name, current)
	case next.sameAs(current):
		return event.Unchanged, nil
	case dryRun:
		return event.Updated, nil
	default:
		return event.Updated, s.backend.write(ctx, name, current, next)
	}
}

// Propagate copies what this installation published under name to another secret, which it must also own if it exists.
func (s *Store) Propagate(ctx context.Context, name string, to *Store, toName string) (event.Action, error) {
	if name == toName && storespec.Location(s.settings) == storespec.Location(to.settings) {
		return "", s.about(name, errors.New("it cannot be propagated to itself\n  name another store or secret"))
	}
	_, labels, err := s.published(ctx, name)
	if err != nil {
		return "", err
	}
	return to.Publish(ctx, config.Publication{Name: toName, Labels: labels}, func(ctx context.Context, _ Values) (Values, error) {
		values, _, err := s.published(ctx, name)
		return values, err
	}, false)
}

func (s *Store) published(ctx context.Context, name string) (Values, map[string]string, error) {
	found, err := s.readLive(ctx, name)
	if err == nil {
		err = found.checkOwner(s.env.owner())
	}
	if err != nil {
		return nil, nil, s.about(name, err)
	}
	values, labels := found.own()
	return values, labels, nil
}
