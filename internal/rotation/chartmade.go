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

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
)

const redrawRemedy = "draw all of the component's values anew with `lanyard rotate -f FILE --force components.NAME`"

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

func (s *syncer) keepChartMade(ctx context.Context, name string, drawn map[string]config.Sensitive, redraw bool) (map[string]config.Sensitive, error) {
	fresh := map[string][]byte{}
	for key, value := range drawn {
		fresh[key] = []byte(value.Reveal())
	}
	var data map[string][]byte
	err := s.retry(ctx, func() (err error) {
		data, err = s.keep(ctx, name, fresh, redraw)
		return err
	})
	var known remedied
	if errors.As(err, &known) {
		return nil, problem.New(problem.Position{}, "", known.Error(), known.remedy)
	}
	if err != nil {
		return nil, err
	}
	settled := map[string]config.Sensitive{}
	for key := range drawn {
		settled[key] = config.NewSensitive(string(data[key]))
	}
	return settled, nil
}

func (s *syncer) keep(ctx context.Context, name string, fresh map[string][]byte, redraw bool) (map[string][]byte, error) {
	l, _, err := s.ledger(ctx)
	if err != nil {
		return nil, err
	}
	current, err := s.own(ctx, name, names.ChartMade)
	if err != nil {
		return nil, err
	}
	data := map[string][]byte{}
	if current != nil {
		maps.Copy(data, current.Data)
	}
	if redraw {
		maps.Copy(data, fresh)
	} else if err := addMissing(data, fresh, name, l.Made[name].Keys); err != nil {
		return nil, err
	}
	if changed := changedKeys(current, data); len(changed) > 0 {
		desired := &corev1.Secret{Data: data}
		desired.Name, desired.Labels = name, names.Labels(s.Installation, names.ChartMade)
		if err := s.write(ctx, desired, current, names.ChartMade); err != nil {
			return nil, err
		}
		s.noteWrite(name, current, changed, nil)
	}
	return data, s.record(ctx, map[string]made{name: {Keys: manifest.SortedKeys(data)}})
}

func addMissing(data, fresh map[string][]byte, secret string, recorded []string) error {
	kept := maps.Clone(data)
	for _, key := range manifest.SortedKeys(fresh) {
		if _, has := kept[key]; has {
			continue
		}
		if slices.Contains(recorded, key) {
			return remedied{fmt.Errorf("the chart-made value %s was drawn before, but is gone from Secret %q", key, secret), "restore the Secret; or, if nothing depends on the old value, " + redrawRemedy}
		}
		value, err := fitting(key, fresh, kept)
		if err != nil {
			return err
		}
		data[key] = value
	}
	return nil
}

// fitting returns the value for a new place. If the chart puts there what it
// also puts in a kept place, that is the kept value.
func fitting(key string, fresh, kept map[string][]byte) ([]byte, error) {
	others := slices.DeleteFunc(manifest.SortedKeys(fresh), func(other string) bool { return kept[other] == nil })
	for _, other := range others {
		// A PEM block is drawn without its final line break, which its base64 includes.
		switch mine, theirs := fresh[key], fresh[other]; {
		case bytes.Equal(mine, theirs):
			return kept[other], nil
		case bytes.Equal(bytes.TrimSpace(unwrapped(mine)), theirs):
			return base64.StdEncoding.AppendEncode(nil, bytes.Replace(unwrapped(mine), theirs, kept[other], 1)), nil
		case bytes.Equal(mine, bytes.TrimSpace(unwrapped(theirs))):
			return bytes.TrimSpace(unwrapped(kept[other])), nil
		}
	}
	for _, other := range others {
		if a, b := unwrapped(fresh[key]), unwrapped(fresh[other]); belongsTo(a, b) || belongsTo(b, a) {
			return nil, remedied{fmt.Errorf("the chart now makes %s, which must fit the kept %s, and cannot be drawn without it", key, other), redrawRemedy}
		}
	}
	return fresh[key], nil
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
