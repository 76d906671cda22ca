package release

import (
	"context"
	"errors"
	"fmt"
	"maps"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
	"github.com/lanyard-dev/lanyard/internal/cluster/apply"
	"github.com/lanyard-dev/lanyard/internal/cluster/history"
	"github.com/lanyard-dev/lanyard/internal/rotation"
)

// neededByOthers returns what other installations use, in the owner's namespace and in each that has a Secret among the entries.
func (op operation) neededByOthers(ctx context.Context, entries []apply.Entry) (map[apply.ID]string, error) {
	needed, err := op.neededIn(ctx, op.Namespace)
	if err != nil {
		return nil, err
	}
	seen := map[string]bool{op.Namespace: true}
	for _, entry := range entries {
		if !entry.IsSecret() || seen[entry.Namespace] {
			continue
		}
		seen[entry.Namespace] = true
		// A user who may write one Secret there need not be allowed to see who else is there.
		elsewhere, err := op.neededIn(ctx, entry.Namespace)
		if err != nil && !apierrors.IsForbidden(err) {
			return nil, err
		}
		maps.Copy(needed, elsewhere)
	}
	return needed, nil
}

// neededIn returns the Secrets and accounts that other installations in a namespace use, each with the reason.
// It reads their recipes and workloads beside their states, since kubectl leaves no state and a state may be lost.
func (op operation) neededIn(ctx context.Context, namespace string) (map[apply.ID]string, error) {
	needed := map[apply.ID]string{}
	need := func(id apply.ID, by string) {
		if (apply.Owner{Namespace: namespace, Name: by}) != op.Owner {
			needed[id] = "the installation " + by + " refers to it"
		}
	}
	states, err := op.otherStates(ctx, namespace)
	if err != nil {
		return nil, err
	}
	for other, state := range states {
		for _, id := range state.References {
			need(id, other.Name)
		}
	}
	parts, err := rotation.ListParts(ctx, op.Clients.Typed, namespace, "")
	if err != nil && !apierrors.IsForbidden(err) {
		return nil, err
	}
	for _, stored := range parts.Recipes {
		if r, err := recipe.FromSecret(stored); err == nil {
			for _, source := range r.Sources() {
				need(apply.SecretID(namespace, source.Secret), stored.Labels[names.InstallationLabel])
			}
		}
	}
	for _, w := range parts.Workloads {
		// In another namespace, a workload with this installation's name is one of its own, or a namesake's that has a state.
		if w.Installation == op.Name {
			continue
		}
		for _, secret := range w.Secrets() {
			need(apply.SecretID(namespace, secret), w.Installation)
		}
	}
	return needed, nil
}

// neededInCluster returns those of the CRDs and Namespaces that other installations render too, each with the reason.
func (op operation) neededInCluster(ctx context.Context, shared []apply.Entry) (map[apply.ID]string, error) {
	needed := map[apply.ID]string{}
	if len(shared) == 0 {
		return needed, nil
	}
	states, err := op.otherStates(ctx, metav1.NamespaceAll)
	if apierrors.IsForbidden(err) {
		for _, entry := range shared {
			needed[entry.ID] = "you may not list the other installations, which may need it"
		}
		return needed, nil
	}
	for other, state := range states {
		for _, entry := range state.Inventory {
			if entry.IsShared() && !entry.Retained {
				needed[entry.ID] = fmt.Sprintf("the installation %s in namespace %s needs it", other.Name, other.Namespace)
			}
		}
	}
	return needed, err
}

// otherStates returns the states of the other installations that are installed. A damaged state is left out.
func (op operation) otherStates(ctx context.Context, namespace string) (map[apply.Owner]*history.State, error) {
	owners, err := history.Installations(ctx, op.Clients, namespace)
	if err != nil {
		return nil, err
	}
	states := map[apply.Owner]*history.State{}
	for _, other := range owners {
		if other == op.Owner {
			continue
		}
		state, err := history.Store{Clients: op.Clients, Owner: other}.Load(ctx)
		if errors.Is(err, history.ErrDamaged) {
			continue
		}
		if err != nil {
			return nil, fmt.Errorf("cannot tell what the installation %s in namespace %s needs: %w", other.Name, other.Namespace, err)
		}
		if state.IsInstalled() {
			states[other] = state
		}
	}
	return states, nil
}
