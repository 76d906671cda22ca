package lanyard

import (
	"context"
	"slices"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/cluster/release"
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

	credentials []*bind.Credential
}

// Evaluate binds settings, given as to Save, just as a render would. It makes no request and saves nothing.
func (d *Draft) Evaluate(settings []byte) (*Form, error) {
	edit, err := d.edit(settings)
	if err != nil {
		return nil, err
	}
	evaluated := d.base.evaluate(edit.Editable)
	// A setting that was left out for a fault would be reported again, as required.
	problems := slices.DeleteFunc(evaluated.Problems, func(p config.Problem) bool {
		return slices.ContainsFunc(edit.Faults, func(fault config.Problem) bool { return fault.Field == p.Field })
	})
	return &Form{evaluated.Inactive, evaluated.Defaults, append(edit.Faults, problems...), evaluated.Warnings, evaluated.Credentials}, nil
}

// Fit runs preflight's checks of a Form's credentials: that each Secret, key and account exists, and that the values suit their fields.
func (e *Editor) Fit(ctx context.Context, form *Form) (problems, warnings config.Problems, err error) {
	return e.site.Fit(ctx, form.credentials)
}

// Referents are the Secrets, with their keys, and the ServiceAccounts that a credential can refer to.
type Referents = release.Referents

// Referents lists those in the installation's namespace.
func (e *Editor) Referents(ctx context.Context) (*Referents, error) { return e.site.Referents(ctx) }

// Externalize moves the present value of an inline field into a new Secret, which
// is the operator's and which Lanyard never changes again, and saves a reference to it.
func (d *Draft) Externalize(ctx context.Context, field, secret string) (saved *Draft, err error) {
	c := d.base.evaluate(d.editable).Credential(field)
	switch {
	case c == nil || !c.Kind.IsInline():
		return nil, problem.New(problem.Position{}, field, "is not a credential with a complete inline value", "enter the value and save it first")
	case !slices.Contains(c.Field.AllowedSources(), config.SourceSecretRef):
		return nil, problem.New(problem.Position{}, field, "does not take the source secretRef", "leave it inline")
	}
	settings := d.base.declaration.Replace(d.editable, map[string]map[string]any{field: c.Reference(secret)})
	edit := d.base.declaration.Edit(bind.Editable{Settings: settings}.Node(), d.editable.Held, d.kept)
	err = d.editor.site.HandOver(ctx, c, secret, func() (err error) {
		saved, err = d.store(ctx, edit.Editable)
		return err
	})
	return saved, err
}
