package release

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/podspec"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
	"github.com/lanyard-dev/lanyard/internal/cluster/desired"
	"github.com/lanyard-dev/lanyard/render"
)

// This file works out the values that an apply would deliver, for a check's Job to try.

// secret returns a Secret as the apply would leave it, or nil if that cannot be told.
func (in *checkInputs) secret(ctx context.Context, name string) (*corev1.Secret, error) {
	if credential := in.plan.desired.CredentialIn(name); credential.Field != "" {
		return in.secretOf(ctx, credential)
	}
	for _, r := range slices.Concat(in.check.Recipes, in.plan.desired.Recipes) {
		if r.Target.Name == name && len(r.Keys) > 0 {
			return in.derive(ctx, r)
		}
	}
	if rendered := in.rendered(podspec.DataID{Kind: podspec.Secret, Name: name}); rendered != nil {
		return desired.AsSecret(rendered), nil
	}
	return in.plan.secrets.Get(ctx, name)
}

func (in *checkInputs) derive(ctx context.Context, r *recipe.Recipe) (*corev1.Secret, error) {
	var readErr error
	read := func(source recipe.Segment) ([]byte, error) {
		value, err := in.read(ctx, source)
		readErr = cmp.Or(readErr, err)
		return value, err
	}
	secret := &corev1.Secret{Data: map[string][]byte{}}
	for key, segments := range r.Keys {
		value, err := recipe.Evaluate(segments, read, nil)
		if err != nil {
			return nil, cmp.Or(readErr, err)
		}
		secret.Data[key] = value
	}
	hideEncoded(&in.redactor, []*recipe.Recipe{r}, in.plan.desired.Result.Credentials, read)
	return secret, nil
}

func (in *checkInputs) read(ctx context.Context, source recipe.Segment) ([]byte, error) {
	secret, err := in.plan.secrets.Get(ctx, source.Secret)
	if credential := in.plan.desired.CredentialIn(source.Secret); credential.Field != "" {
		secret, err = in.secretOf(ctx, credential)
	}
	if err != nil {
		return nil, err
	}
	if secret == nil {
		return nil, in.whyMissing(podspec.Reference{DataID: podspec.DataID{Kind: podspec.Secret, Name: source.Secret}})
	}
	value, has := secret.Data[source.Key]
	if !has {
		return nil, fmt.Errorf("the Secret %q has no key %q", source.Secret, source.Key)
	}
	in.hide(source.Secret, source.Key, value)
	return value, nil
}

// secretOf returns a credential's Secret with the values that the apply would deliver, or nil if they do not exist yet.
func (in *checkInputs) secretOf(ctx context.Context, credential render.Credential) (*corev1.Secret, error) {
	p := in.plan
	present, err := p.secrets.Get(ctx, credential.Secret)
	if err != nil {
		return nil, err
	}
	data := map[string][]byte{}
	if present != nil {
		maps.Copy(data, present.Data)
	}
	maps.Copy(data, p.carried[credential.Secret])
	if credential.Source == config.SourceStoreRef {
		maps.Copy(data, in.fromStore(ctx, credential.Secret))
	}
	if len(data) == 0 {
		return nil, nil
	}
	if err := in.allowForRotation(ctx, credential.Secret, data); err != nil {
		return nil, err
	}
	return &corev1.Secret{Data: data}, nil
}

// fromStore returns nothing where the store cannot be read. The plan has reported that, and the last copy serves.
func (in *checkInputs) fromStore(ctx context.Context, secret string) map[string][]byte {
	stores := in.plan.stores
	reference := stores.References[secret]
	from, err := stores.Open(reference.Store)
	if err != nil || stores.Pending[reference.Store] {
		return nil
	}
	values, _ := from.Fetch(ctx, reference.Name)
	data := map[string][]byte{}
	for key, storedKey := range reference.Keys {
		if value, has := values[storedKey]; has {
			data[key] = []byte(value.Reveal())
		}
	}
	return data
}

// allowForRotation notes the fields in a Secret whose values are not yet those in use, and puts those in if they are wanted.
func (in *checkInputs) allowForRotation(ctx context.Context, secret string, data map[string][]byte) error {
	for _, r := range in.plan.desired.Recipes {
		if !r.HasJob() || r.InUse.Secret != secret {
			continue
		}
		kept, err := in.plan.secrets.Get(ctx, r.Target.Name)
		if err != nil {
			return err
		}
		if kept == nil {
			continue
		}
		for part, key := range r.InUse.Keys {
			inUse, has := kept.Data[recipe.Previous.Key(part)]
			if !has || bytes.Equal(inUse, data[key]) {
				continue
			}
			in.rotating[r.InUse.Field] = true
			if in.wantsValuesInUse {
				data[key] = inUse
			}
		}
	}
	return nil
}

func (in *checkInputs) hide(secret, key string, value []byte) {
	if isPublic(in.plan.desired.Result.Credentials, secret, key) {
		return
	}
	desired.HideValue(&in.redactor, value)
	isOfCredential := in.plan.desired.CredentialIn(secret).Field != ""
	if isOfCredential && len(value) < longestUnknownPiece {
		in.redactor.AddHoweverShort(value)
	}
}
