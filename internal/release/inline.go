package release

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/lanyard-dev/lanyard/internal/kube"
	"github.com/lanyard-dev/lanyard/internal/names"
)

// settleInline decides which inline Secrets to write. Where someone else has
// changed one and the config has not, writing it would bring back an old credential.
func (p *plan) settleInline(ctx context.Context) (err error) {
	p.inline = map[string]string{}
	for _, c := range p.result.Credentials {
		// A rollback leaves the Secret alone, and the next apply must still know what the config gave it.
		if before := p.state.Inline[c.Secret]; c.Source.IsInline() && before != "" {
			p.inline[c.Secret] = before
		}
	}
	for _, o := range p.objects {
		if o.role() != names.Inline {
			continue
		}
		if o.live == nil {
			if o.live, err = o.get(ctx); err != nil {
				return err
			}
		}
		p.decideInline(o)
	}
	return nil
}

func (p *plan) decideInline(o *object) {
	desired, live := asSecret(o.desired), asSecret(o.live)
	p.inline[o.Name], p.secrets[o.Name] = fingerprint(p.state.Salt, desired.Data), desired
	credential := p.credentialIn(o.Name)
	differs, changedBy := compareData(desired, live)
	switch {
	case live == nil:
		o.action = Created
	case changedBy != "" && p.state.Inline[o.Name] == p.inline[o.Name]:
		p.secrets[o.Name] = live
		p.warnings.Add(credential.Position, credential.Field,
			fmt.Sprintf("%s has changed the Secret %q since the last apply and the config has not, so their value is kept", changedBy, o.Name),
			fmt.Sprintf("make that lasting with secretRef: {name: %s%s}; to overwrite it, change the value in the config", o.Name, keyClause(credential.Keys)))
	case p.state.Inline[o.Name] == "" && p.checkOwner(o) != nil:
		p.problems.AddError(credential.Position, credential.Field, p.checkOwner(o))
	case live.Type != desired.Type:
		o.action = Recreated
	case differs || p.recorded[o.id].Digest != o.digest:
		o.action = Updated
	}
}

// compareData also names who made a difference, unless Lanyard did.
func compareData(desired, live *corev1.Secret) (differs bool, changedBy string) {
	if live == nil {
		return true, ""
	}
	for key, value := range desired.Data {
		if current, has := live.Data[key]; !has || !bytes.Equal(current, value) {
			differs, changedBy = true, max(changedBy, kube.OtherManager(live, names.FieldManager, "data", key))
		}
	}
	return differs, changedBy
}

func keyClause(keys map[string]string) string {
	if key, whole := keys[""]; whole {
		return ", key: " + key
	}
	return ""
}

func fingerprint(salt string, data map[string][]byte) string {
	mac := hmac.New(sha256.New, []byte(salt))
	_ = json.NewEncoder(mac).Encode(data) // Neither can fail on bytes.
	return hex.EncodeToString(mac.Sum(nil))
}
