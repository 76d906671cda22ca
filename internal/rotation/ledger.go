package rotation

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"

	corev1 "k8s.io/api/core/v1"

	"github.com/lanyard-dev/lanyard/internal/base/names"
)

// A ledger records which values have been made, so that one which goes missing
// is not quietly made anew. Like those values, it outlives an uninstall.
type ledger struct {
	Version int `json:"version"`
	// Made is by the name of the Secret.
	Made map[string]made `json:"made,omitempty"`
}

type made struct {
	Field string   `json:"field,omitempty"`
	Keys  []string `json:"keys"`
	// MovedTo names the Secret that has taken over the values.
	MovedTo string `json:"movedTo,omitempty"`
}

const (
	ledgerVersion = 1
	ledgerKey     = "ledger.json"
	// stampKeyKey holds the key of the HMACs on workloads. A plain hash there would let anyone test guesses of a password.
	stampKeyKey = "stamp-key"
)

// LedgerName returns the name of an installation's ledger.
func LedgerName(installation string) string { return names.Object(installation, names.Ledger, "") }

func (s *syncer) ledger(ctx context.Context) (ledger, *corev1.Secret, error) {
	l := ledger{Version: ledgerVersion, Made: map[string]made{}}
	secret, err := s.own(ctx, LedgerName(s.Installation), names.Ledger)
	if secret != nil && (json.Unmarshal(secret.Data[ledgerKey], &l) != nil || l.Version != ledgerVersion) {
		err = remedied{fmt.Errorf("the Secret %q is not a ledger of version %d", secret.Name, ledgerVersion), "use the version of Lanyard that wrote it"}
	}
	return l, secret, err
}

// record enters what has been made, and creates the ledger if there is none.
func (s *syncer) record(ctx context.Context, entries map[string]made) error {
	l, current, err := s.ledger(ctx)
	if err != nil {
		return err
	}
	before := maps.Clone(l.Made)
	if maps.Copy(l.Made, entries); current != nil && reflect.DeepEqual(before, l.Made) && len(current.Data[stampKeyKey]) > 0 {
		return nil
	}
	text, err := json.Marshal(l)
	if err != nil {
		return err
	}
	desired := &corev1.Secret{Data: map[string][]byte{ledgerKey: text, stampKeyKey: []byte(rand.Text() + rand.Text())}}
	if desired.Name = LedgerName(s.Installation); current != nil && len(current.Data[stampKeyKey]) > 0 {
		desired.Data[stampKeyKey] = current.Data[stampKeyKey]
	}
	desired.Labels = names.Labels(s.Installation, names.Ledger)
	s.report.Bookkeeping = true
	return s.write(ctx, desired, current, names.Ledger)
}

func (s *syncer) stampKey(ctx context.Context) ([]byte, error) {
	if secret := s.secrets[LedgerName(s.Installation)]; secret == nil || !s.ledgerChecked {
		if err := s.record(ctx, nil); err != nil {
			return nil, err
		}
		s.ledgerChecked = true
	}
	return s.secrets[LedgerName(s.Installation)].Data[stampKeyKey], nil
}
