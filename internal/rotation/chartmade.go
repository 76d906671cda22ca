package rotation

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
)

const regenerateRemedy = "draw all of the component's values anew with `lanyard rotate -f FILE --force components.NAME`"

// KeptValues returns the chart-made values that would hold in a Secret, given those that a chart has just made:
// the stored value of each key that has one. It writes nothing.
func (p Pass) KeptValues(ctx context.Context, secret string, made map[string]config.Sensitive) (map[string]config.Sensitive, error) {
	p.DryRun = true
	return newSyncer(p).keepChartMade(ctx, secret, made, false)
}

// storeChartMade stores the ChartMade values that their Secrets lack.
func (s *syncer) storeChartMade(ctx context.Context) (failures problem.List) {
	for _, secret := range manifest.SortedKeys(s.ChartMade) {
		made := s.ChartMade[secret]
		kept, err := s.keepChartMade(ctx, secret, made, secret == s.Rotate.ChartMadeSecret)
		// The objects that are about to be rolled out may hold the values themselves.
		if err == nil && s.Rollout != nil && !maps.EqualFunc(kept, made, sameValue) {
			err = fmt.Errorf("someone else has just drawn the chart-made values in Secret %q: apply again", secret)
		}
		failures.AddError(problem.Position{}, "", err)
	}
	return failures
}

func sameValue(a, b config.Sensitive) bool { return a.Reveal() == b.Reveal() }

// keepChartMade stores those of the values that the Secret lacks, and returns the values that then hold.
// With replace it stores them all.
func (s *syncer) keepChartMade(
	ctx context.Context, secret string, made map[string]config.Sensitive, replace bool,
) (map[string]config.Sensitive, error) {
	fresh := map[string][]byte{}
	for key, value := range made {
		fresh[key] = []byte(value.Reveal())
	}
	var data map[string][]byte
	err := s.retry(ctx, func() (err error) {
		data, err = s.writeChartMade(ctx, secret, fresh, replace, nil)
		return err
	})
	if errors.As(err, &remedyError{}) {
		return nil, problem.List{problemOf(nil, err)}
	}
	if err != nil {
		return nil, err
	}
	kept := map[string]config.Sensitive{}
	for key := range made {
		kept[key] = config.NewSensitive(string(data[key]))
	}
	return kept, nil
}

// writeChartMade is one attempt of keepChartMade. inRecipe is nil unless the fresh values come from a recipe, and then has its keys.
func (s *syncer) writeChartMade(
	ctx context.Context, name string, fresh map[string][]byte, replace bool, inRecipe []string,
) (map[string][]byte, error) {
	l, ledgerSecret, err := s.ledger(ctx)
	if err != nil {
		return nil, err
	}
	current, err := s.own(ctx, name, names.ChartMade)
	if err != nil {
		return nil, err
	}
	if _, isRecorded := l.Made[name]; current == nil && !isRecorded && !replace {
		if err := s.checkMayMake(name, ledgerSecret); err != nil {
			return nil, err
		}
	}
	data := s.withExisting(name, current)
	added := fresh
	if !replace {
		if added, err = missingValues(name, data, fresh, l.Made[name].Keys); err != nil {
			return nil, err
		}
	}
	maps.Copy(data, added)
	if changed := changedKeys(current, data); len(changed) > 0 {
		desired := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: name}, Data: data}
		if err := s.write(ctx, desired, current, names.ChartMade); err != nil {
			return nil, err
		}
		s.noteWrite(name, current, changed, nil)
	}
	keys := slices.DeleteFunc(manifest.SortedKeys(data), IsReplaced)
	entry := ledgerEntry{Keys: keys, InRecipe: inRecipe}
	if inRecipe == nil {
		entry.InRecipe = l.Made[name].InRecipe
	}
	return data, s.record(ctx, map[string]ledgerEntry{name: entry})
}

// missingValues returns a value for each fresh key that is not kept. A key that is on record and gone is an error.
func missingValues(secret string, kept, fresh map[string][]byte, recordedKeys []string) (map[string][]byte, error) {
	added := map[string][]byte{}
	for _, key := range manifest.SortedKeys(fresh) {
		if _, has := kept[key]; has {
			continue
		}
		if slices.Contains(recordedKeys, key) {
			return nil, withRemedy(fmt.Errorf("the chart-made value %s was drawn before, but is gone from Secret %q", key, secret),
				"restore the Secret; or, if nothing depends on the old value, "+regenerateRemedy)
		}
		value, err := fitting(key, fresh, kept)
		if err != nil {
			return nil, err
		}
		added[key] = value
	}
	return added, nil
}

// fitting returns the value for a new key. Where the chart puts the same value under a kept key too,
// perhaps in base64, the new key gets the kept value in that form.
func fitting(key string, fresh, kept map[string][]byte) ([]byte, error) {
	value := fresh[key]
	keptKeys := slices.DeleteFunc(manifest.SortedKeys(fresh), func(other string) bool { return kept[other] == nil })
	for _, other := range keptKeys {
		// A PEM block is stored without its final line break, which its base64 includes.
		switch otherValue := fresh[other]; {
		case bytes.Equal(value, otherValue):
			return kept[other], nil
		case bytes.Equal(bytes.TrimSpace(unwrapped(value)), otherValue):
			return base64.StdEncoding.AppendEncode(nil, bytes.Replace(unwrapped(value), otherValue, kept[other], 1)), nil
		case bytes.Equal(value, bytes.TrimSpace(unwrapped(otherValue))):
			return bytes.TrimSpace(unwrapped(kept[other])), nil
		}
	}
	for _, other := range keptKeys {
		if a, b := unwrapped(value), unwrapped(fresh[other]); belongsTo(a, b) || belongsTo(b, a) {
			err := fmt.Errorf("the chart now makes %s, which must fit the kept %s, and cannot be drawn without it", key, other)
			return nil, withRemedy(err, regenerateRemedy)
		}
	}
	return value, nil
}

// unwrapped takes off one layer of base64, as on a webhook's caBundle.
func unwrapped(value []byte) []byte {
	if decoded, err := base64.StdEncoding.DecodeString(string(value)); err == nil {
		return decoded
	}
	return value
}

// belongsTo reports whether value is the certificate's key, or a certificate that it signed.
func belongsTo(value, certificate []byte) bool {
	if _, err := tls.X509KeyPair(certificate, value); err == nil {
		return true
	}
	child, issuer := parseCertificate(value), parseCertificate(certificate)
	return child != nil && issuer != nil && child.CheckSignatureFrom(issuer) == nil
}

func parseCertificate(text []byte) *x509.Certificate {
	block, _ := pem.Decode(text)
	if block == nil {
		return nil
	}
	certificate, _ := x509.ParseCertificate(block.Bytes) // Nil where it is something else.
	return certificate
}
