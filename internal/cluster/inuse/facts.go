package inuse

import (
	"context"
	"fmt"
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/kube"
	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/cluster/apply"
	"github.com/lanyard-dev/lanyard/internal/cluster/desired"
	"github.com/lanyard-dev/lanyard/internal/rotation"
)

// facts are all that the decisions go by.
type facts struct {
	Input
	// stored has every generated and chart-made value that the installation has kept, in use or not.
	stored map[location]storedValue
	// rendered are the locations that the render uses, and read those that a live recipe or pod reads.
	rendered, read map[location]bool
	// hasLedger is false also where the ledger may lack entries.
	hasLedger bool
	// hasAnyLedger is true of one that may lack entries, too.
	hasAnyLedger bool
	isAdopting   bool
	sightings    map[location]*sighting
	// volumes are the installation's claims that exist.
	volumes []string
}

type storedValue struct {
	value       string
	isChartMade bool
	// field is the one that a generated value was made for.
	field string
}

func gatherFacts(ctx context.Context, in Input, locations []location) (*facts, error) {
	f := &facts{Input: in, stored: map[location]storedValue{}, rendered: map[location]bool{}, read: readLocations(in.Desired, in.Live)}
	for _, at := range locations {
		f.rendered[at] = true
	}
	selector := fmt.Sprintf("%s,%s in (%s,%s,%s)",
		names.Selector(in.Desired.Input.Installation.Name, ""), names.RoleLabel, names.ChartMade, names.Generated, names.Ledger)
	list, err := kube.Fetch(ctx, func() (*corev1.SecretList, error) {
		return in.Clients.Typed.CoreV1().Secrets(in.Desired.Namespace).List(ctx, metav1.ListOptions{LabelSelector: selector})
	})
	if err != nil {
		return nil, fmt.Errorf("cannot list Secrets: %w", err)
	}
	for _, secret := range list.Items {
		role := names.Role(secret.Labels[names.RoleLabel])
		if role == names.Ledger {
			f.hasAnyLedger = true
			f.hasLedger = rotation.ListsAllValues(&secret)
			continue
		}
		for key, value := range secret.Data {
			f.stored[location{secret: secret.Name, key: key}] = storedValue{
				value:       string(value),
				isChartMade: role == names.ChartMade,
				field:       secret.Annotations[names.FieldAnnotation],
			}
		}
	}
	return f, nil
}

// readLocations leaves out hooks and Jobs, which may be left from a revision long ago.
func readLocations(want *desired.State, live apply.Live) map[location]bool {
	running := maps.Clone(live)
	maps.DeleteFunc(running, func(id apply.ID, _ *unstructured.Unstructured) bool { return id.Group != "apps" && !id.IsSecret() })
	read := map[location]bool{}
	for secret, keys := range want.NeedsOfLive(running).Keys {
		for key := range keys {
			read[location{secret: secret, key: key}] = true
		}
	}
	return read
}

// remainingVolumes returns the claims that the installation has made, or would take up.
func remainingVolumes(ctx context.Context, in Input) ([]string, error) {
	claims, err := apply.Claims(ctx, in.Clients, in.Desired.Namespace)
	var prefixes, volumes []string
	for _, o := range in.Desired.Objects {
		prefixes = append(prefixes, apply.ClaimPrefixes(o.Desired)...)
	}
	for _, claim := range claims {
		isOwn := claim.Labels[names.InstallationLabel] == in.Desired.Input.Installation.Name
		if claim.DeletionTimestamp == nil && (isOwn || apply.IsClaimOf(prefixes, claim.Name)) {
			volumes = append(volumes, claim.Name)
		}
	}
	return volumes, err
}

// isInUse is true of a stored value that nothing can have superseded.
func (f *facts) isInUse(at location) bool {
	_, isStored := f.stored[at]
	return isStored && (f.read[at] || f.wasInPrevious(at))
}

func (f *facts) wasInPrevious(at location) bool {
	if f.Previous == nil {
		return false
	}
	for _, made := range f.Previous.ChartMade {
		if keptAt(made) == at {
			return true
		}
	}
	for _, c := range f.Previous.Credentials {
		if c.Source == config.SourceGenerate && c.Secret == at.secret {
			return true
		}
	}
	return false
}

func (f *facts) isChartMade(at location) bool { return f.Desired.ChartMade[at.secret] != nil }

func (f *facts) droppedFields() string {
	if f.Previous == nil {
		return ""
	}
	return strings.Join(f.Previous.FieldsDroppedBy(f.Config), ", ")
}

func (f *facts) fieldOf(at location) string {
	for _, made := range f.Desired.Result.ChartMade {
		if made.Secret == at.secret {
			return "components." + made.Component
		}
	}
	return f.Desired.CredentialIn(at.secret).Field
}

func (f *facts) placeOf(at location) string {
	for _, made := range f.Desired.Result.ChartMade {
		if keptAt(made) == at {
			return made.Object + " at " + made.Path
		}
	}
	return "Secret/" + at.secret
}

func (f *facts) describeVolumes() string {
	return "the data in PersistentVolumeClaim/" + strings.Join(f.volumes[:min(len(f.volumes), 3)], ", ")
}
