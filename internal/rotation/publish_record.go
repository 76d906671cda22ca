package rotation

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	applycorev1 "k8s.io/client-go/applyconfigurations/core/v1"

	"github.com/lanyard-dev/lanyard/internal/rotation/store"
)

// publishedKey, in the ledger's Secret, lists what has been published, so that what leaves the Installation can be unpublished.
// It is a stored format.
const publishedKey = "published.json"

type published struct {
	Location string `json:"location"`
	Name     string `json:"name"`
	// Store is the name that the store had, for messages.
	Store string `json:"store"`
}

func (p published) is(other published) bool {
	return p.Location == other.Location && p.Name == other.Name
}

// HasPublished reports whether a ledger, which may be nil, lists any publication.
func HasPublished(ledger *corev1.Secret) bool { return hasKey(ledger, publishedKey) }

func (s *syncer) publishedBefore(ctx context.Context) ([]published, error) {
	_, ledger, err := s.ledger(ctx)
	if err != nil || !HasPublished(ledger) {
		return nil, err
	}
	var entries []published
	if json.Unmarshal(ledger.Data[publishedKey], &entries) != nil {
		return nil, withRemedy(fmt.Errorf("key %s of Secret %q is not a list of publications", publishedKey, ledger.Name), "remove the key")
	}
	return entries, nil
}

func (s *syncer) recordPublished(ctx context.Context, added, removed []published) error {
	if len(added)+len(removed) == 0 {
		return nil
	}
	s.report.Bookkeeping = true
	if s.DryRun {
		return nil
	}
	return s.retry(ctx, func() error {
		if err := s.record(ctx, nil); err != nil {
			return err
		}
		entries, err := s.publishedBefore(ctx)
		if err != nil {
			return err
		}
		changed := slices.Concat(added, removed)
		entries = slices.DeleteFunc(entries, func(e published) bool { return slices.ContainsFunc(changed, e.is) })
		return s.writePublished(ctx, append(entries, added...))
	})
}

// writePublished has a field manager of its own, so that the ledger's other writes leave its key.
func (s *syncer) writePublished(ctx context.Context, entries []published) error {
	name := LedgerName(s.Installation)
	configuration := applycorev1.Secret(name, s.Namespace).WithResourceVersion(s.secrets[name].ResourceVersion)
	if len(entries) > 0 {
		text, _ := json.Marshal(entries) // It is only text.
		configuration.WithData(map[string][]byte{publishedKey: text})
	}
	return s.apply(ctx, configuration, store.FieldManager)
}
