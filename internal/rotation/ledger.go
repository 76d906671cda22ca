package rotation

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lanyard-dev/lanyard/internal/base/names"
)

// A ledger records which values have been made, so that one which goes missing
// is not quietly made anew. Like those values, it outlives an uninstall.
type ledger struct {
	Version int `json:"version"`
	// Made is by the name of the Secret.
	Made map[string]ledgerEntry `json:"made,omitempty"`
	// Unchecked says that no apply has kept this ledger yet. It may stand in the place of a lost one, and lack some of its entries.
	Unchecked bool `json:"unchecked,omitempty"`
}

type ledgerEntry struct {
	Field string   `json:"field,omitempty"`
	Keys  []string `json:"keys"`
	// InRecipe are those of a chart-made Secret's Keys that its recipe last had. The others are from earlier versions.
	InRecipe []string `json:"inRecipe,omitempty"`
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

// ListsAllValues reports whether a ledger can be trusted to list every value that has been made.
func ListsAllValues(secret *corev1.Secret) bool {
	var l ledger
	return json.Unmarshal(secret.Data[ledgerKey], &l) == nil && !l.Unchecked
}

// ledger returns the ledger and its Secret. The Secret is nil, and the ledger empty, if there is none yet.
func (s *syncer) ledger(ctx context.Context) (ledger, *corev1.Secret, error) {
	l := ledger{Version: ledgerVersion, Made: map[string]ledgerEntry{}}
	secret, err := s.own(ctx, LedgerName(s.Installation), names.Ledger)
	if secret == nil {
		return l, nil, err
	}
	if json.Unmarshal(secret.Data[ledgerKey], &l) != nil || l.Version != ledgerVersion {
		err = withRemedy(fmt.Errorf("the Secret %q is not a ledger of version %d", secret.Name, ledgerVersion),
			"use the version of Lanyard that wrote it")
	}
	return l, secret, err
}

// record enters what has been made, and creates the ledger if there is none.
func (s *syncer) record(ctx context.Context, entries map[string]ledgerEntry) error {
	l, current, err := s.ledger(ctx)
	if err != nil {
		return err
	}
	before := l
	before.Made = maps.Clone(l.Made)
	maps.Copy(l.Made, entries)
	l.Unchecked = !s.MayGenerate && (current == nil || l.Unchecked)
	stampKey := dataOf(current)[stampKeyKey]
	if len(stampKey) > 0 && reflect.DeepEqual(before, l) {
		return nil
	}
	if len(stampKey) == 0 {
		stampKey = []byte(rand.Text() + rand.Text())
	}
	text, err := json.Marshal(l)
	if err != nil {
		return err
	}
	desired := &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Name: LedgerName(s.Installation)},
		Data:       map[string][]byte{ledgerKey: text, stampKeyKey: stampKey},
	}
	s.report.Bookkeeping = true
	return s.write(ctx, desired, current, names.Ledger)
}

// loadStampKey returns the key of the stamps' HMACs, and creates the ledger for it if there is none.
func (s *syncer) loadStampKey(ctx context.Context) ([]byte, error) {
	if s.stampKey == nil {
		if err := s.retry(ctx, func() error { return s.record(ctx, nil) }); err != nil {
			return nil, err
		}
		s.stampKey = s.secrets[LedgerName(s.Installation)].Data[stampKeyKey]
	}
	return s.stampKey, nil
}
