package rotation

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
)

// A LedgerBackup is what a restore knows of the values that have been made.
type LedgerBackup struct {
	// Data is that of the backup's ledger. It is nil if the backup has none.
	Data map[string][]byte
	// Made are the generated and chart-made Secrets, of the backup and of the cluster.
	Made []*corev1.Secret
	// IsBehind says that values may have been made since the backup.
	IsBehind bool
	// IsCopy says that the backup is of another namespace. What that installation has published stays its own.
	IsCopy bool
}

func parseLedger(data map[string][]byte) (ledger, error) {
	l := ledger{Made: map[string]ledgerEntry{}}
	if json.Unmarshal(data[ledgerKey], &l) != nil || l.Version != ledgerVersion {
		return l, fmt.Errorf("it is not a ledger of version %d", ledgerVersion)
	}
	return l, nil
}

// CheckLedger fails for the data of a ledger that this Lanyard cannot read.
func CheckLedger(data map[string][]byte) error {
	_, err := parseLedger(data)
	return err
}

// LostValues names the Secrets that a ledger lists, and that lack one of their keys. secrets has the data of those that exist.
func LostValues(ledgerData map[string][]byte, secrets map[string]map[string][]byte) (lost []string) {
	l, _ := parseLedger(ledgerData) // One that cannot be read lists nothing.
	for _, name := range manifest.SortedKeys(l.Made) {
		isGone := func(key string) bool { return secrets[name][key] == nil }
		if entry := l.Made[name]; entry.MovedTo == "" && slices.ContainsFunc(entry.Keys, isGone) {
			lost = append(lost, name)
		}
	}
	return lost
}

// RestoreLedger has the ledger list all that the backup or the cluster has made, so that no pass makes any of it anew.
// A live ledger keeps its entries and its stamp key. It reports whether it had anything to write.
func (p Pass) RestoreLedger(ctx context.Context, backup LedgerBackup) (changed bool, err error) {
	if backup.Data == nil && len(backup.Made) == 0 {
		return false, nil
	}
	s := newSyncer(p)
	err = s.retry(ctx, func() error {
		changed, err = s.restoreLedger(ctx, backup)
		return err
	})
	return changed, err
}

func (s *syncer) restoreLedger(ctx context.Context, backup LedgerBackup) (changed bool, _ error) {
	l, current, err := s.ledger(ctx)
	if err != nil {
		return false, problem.List{problemOf(nil, err)}
	}
	saved, err := parseLedger(backup.Data)
	stampKey := dataOf(current)[stampKeyKey]
	if current == nil {
		l.Unchecked = err != nil || saved.Unchecked || backup.IsBehind
		stampKey = backup.Data[stampKeyKey]
	}
	entries := map[string]ledgerEntry{}
	for _, secret := range backup.Made {
		keys := slices.DeleteFunc(manifest.SortedKeys(secret.Data), IsReplaced)
		entries[secret.Name] = ledgerEntry{Field: secret.Annotations[names.FieldAnnotation], Keys: keys}
	}
	maps.Copy(entries, saved.Made)
	maps.Copy(entries, l.Made)

	if current == nil || len(entries) > len(l.Made) {
		changed = true
		l.Made = entries
		text, _ := json.Marshal(l) // It is only text.
		desired := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: LedgerName(s.Installation)}, Data: map[string][]byte{ledgerKey: text}}
		if len(stampKey) > 0 {
			desired.Data[stampKeyKey] = stampKey
		}
		if err := s.write(ctx, desired, current, names.Ledger); err != nil {
			return false, err
		}
	}

	var publications []published
	if backup.IsCopy || HasPublished(current) || json.Unmarshal(backup.Data[publishedKey], &publications) != nil {
		return changed, nil
	}
	if s.DryRun {
		return true, nil
	}
	return true, s.writePublished(ctx, publications)
}
