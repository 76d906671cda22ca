package release

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/kube"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
)

// settleSecrets leaves out of each rendered Secret the keys that someone else has changed and the config has
// not. Writing those would bring back an old credential, or a chart's default.
func (p *plan) settleSecrets(ctx context.Context) (err error) {
	// A Secret may outlive the revisions that render it, so its fingerprints stay until it is handed over.
	p.given = maps.Clone(p.state.Given)
	for _, c := range p.result.Credentials {
		if c.Source == config.SourceSecretRef {
			delete(p.given, c.Secret)
		}
	}
	for _, o := range p.objects {
		inline := o.role() == names.Inline
		if !inline && (!o.isSecret() || o.component == "" || o.isHook() || o.Namespace != p.Namespace) {
			continue
		}
		if o.live == nil && inline {
			if o.live, err = o.get(ctx); err != nil {
				return err
			}
		}
		if effective := p.leaveTheirKeys(o); inline {
			p.decideInline(o, effective)
		}
	}
	return nil
}

// leaveTheirKeys returns the Secret as it will be.
func (p *plan) leaveTheirKeys(o *object) *corev1.Secret {
	effective, live := asSecret(o.desired), asSecret(o.live)
	before, now := p.state.Given[o.Name], map[string]string{}
	for _, key := range manifest.SortedKeys(effective.Data) {
		value := effective.Data[key]
		if now[key] = fingerprint(p.state.Salt, value); live == nil || bytes.Equal(live.Data[key], value) {
			continue
		}
		writer := kube.OtherManager(live, names.FieldManager, "data", key)
		if writer == "" || before[key] != now[key] && len(value) > 0 {
			continue
		}
		delete(manifest.Get[manifest.Map](o.desired.Object, "data"), key)
		// A chart leaves a key empty for the application to fill.
		if effective.Data[key] = live.Data[key]; len(value) > 0 {
			p.warnOfTheirKey(o, key, writer)
		}
	}
	if len(now) > 0 {
		p.given[o.Name] = now
	}
	return effective
}

func (p *plan) warnOfTheirKey(o *object, key, writer string) {
	message := fmt.Sprintf("%s has changed key %q of Secret %q since the last apply and the config has not, so their value is kept", writer, key, o.Name)
	c := p.credentialIn(o.Name)
	if c.Field == "" {
		p.warnings.Add(problem.Position{}, "component "+o.component, message, "if it is a credential, bind it to a field")
		return
	}
	reference := o.Name
	if c.Keys[""] != "" {
		reference += ", key: " + key
	}
	p.warnings.Add(c.Position, c.Field, message, "make that lasting with secretRef: {name: "+reference+"}; to overwrite it, change the value in the config")
}

func (p *plan) decideInline(o *object, effective *corev1.Secret) {
	live, credential := asSecret(o.live), p.credentialIn(o.Name)
	p.secrets[o.Name] = effective
	switch {
	case live == nil:
		o.action = Created
	case p.state.Given[o.Name] == nil && p.checkOwner(o) != nil:
		p.problems.AddError(credential.Position, credential.Field, p.checkOwner(o))
	case live.Type != effective.Type:
		o.action = Recreated
	case p.recorded[o.id].Digest != o.digest || differingKeys(effective.Data, live.Data) != "":
		o.action = Updated
	}
}

func differingKeys(wanted, live map[string][]byte) string {
	var keys []string
	for _, key := range manifest.SortedKeys(wanted) {
		if value, has := live[key]; !has || !bytes.Equal(value, wanted[key]) {
			keys = append(keys, key)
		}
	}
	return strings.Join(keys, ", ")
}

func fingerprint(salt string, value []byte) string {
	mac := hmac.New(sha256.New, []byte(salt))
	_, _ = mac.Write(value) // A hash never fails.
	return hex.EncodeToString(mac.Sum(nil)[:16])
}
