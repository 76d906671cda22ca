package editor

import (
	"context"
	"maps"
	"slices"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/input/bind"
)

// A Form says what to show beside each field. Fields are named as in a Problem: config.sso[github].id.
type Form struct {
	// Inactive are the fields and groups whose conditions do not hold.
	Inactive []string `json:"inactive"`
	// Defaults are the values of the plain fields that are not set.
	Defaults map[string]any  `json:"defaults"`
	Problems config.Problems `json:"problems,omitempty"`
	Warnings config.Problems `json:"warnings,omitempty"`

	draft       *Draft
	editable    bind.Editable
	credentials []*bind.Credential
}

// Evaluate binds settings, in the form that Save takes, just as a render would. It makes no request and saves nothing.
func (d *Draft) Evaluate(settings []byte) (*Form, error) {
	edit, err := d.edit(settings, nil)
	if err != nil {
		return nil, err
	}
	evaluated := d.base.evaluate(edit.Editable)
	// A setting that was left out for a fault would be reported a second time, as required.
	problems := slices.DeleteFunc(evaluated.Problems, func(p config.Problem) bool {
		return slices.ContainsFunc(edit.Faults, func(fault config.Problem) bool { return fault.Field == p.Field })
	})
	return &Form{
		Inactive:    evaluated.Inactive,
		Defaults:    evaluated.Defaults,
		Problems:    append(edit.Faults, problems...),
		Warnings:    evaluated.Warnings,
		draft:       d,
		editable:    edit.Editable,
		credentials: evaluated.Credentials,
	}, nil
}

// Fit runs preflight's checks of a Form's credentials.
func (e *Editor) Fit(ctx context.Context, form *Form) (problems, warnings config.Problems, err error) {
	credentials := form.credentials
	isUnread := func(held bind.Held) bool { return held.Rest != nil && held.RestValues == nil }
	if slices.ContainsFunc(slices.Collect(maps.Values(form.editable.Held)), isUnread) {
		completed, err := form.draft.withKeptParts(ctx, form.editable)
		if err != nil {
			return nil, nil, err
		}
		credentials = form.draft.base.evaluate(completed).Credentials
	}
	return e.releases.Fit(ctx, credentials)
}
