package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/kube"
	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
	"github.com/lanyard-dev/lanyard/internal/input/storespec"
)

// FieldManager owns what publishing writes in a cluster.
const FieldManager = "lanyard-publish"

// A namespace is the Secrets of a Kubernetes namespace. It keeps marks in annotations, and labels in labels.
type namespace struct {
	settings config.Store
	env      Environment

	mutex   sync.Mutex
	secrets typedcorev1.SecretInterface
}

func newNamespace(settings config.Store, env Environment) (backend, error) {
	return &namespace{settings: settings, env: env}, nil
}

func (n *namespace) connect(ctx context.Context) error {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	if n.secrets != nil {
		return nil
	}
	cluster, err := n.env.clusterOf(ctx, n.settings)
	if err != nil {
		return unavailable(err)
	}
	n.secrets = cluster.CoreV1().Secrets(n.settings.Kubernetes.Namespace)
	return nil
}

func (n *namespace) read(ctx context.Context, name string) (*record, error) {
	if err := n.connect(ctx); err != nil {
		return nil, err
	}
	secret, err := kube.FetchOne(ctx, func() (*corev1.Secret, error) { return n.secrets.Get(ctx, name, metav1.GetOptions{}) })
	if err != nil {
		return nil, n.explain(err)
	}
	if secret == nil {
		return &record{version: kube.CreateOnly}, nil
	}
	found := &record{
		state:    live,
		values:   Values{},
		metadata: map[string]string{},
		version:  secret.ResourceVersion,
		identity: string(secret.UID),
	}
	for key, value := range secret.Data {
		found.values[key] = config.NewSensitive(string(value))
	}
	maps.Copy(found.metadata, secret.Labels)
	maps.DeleteFunc(found.metadata, func(key, _ string) bool { return isMark(key) })
	for key, value := range secret.Annotations {
		if isMark(key) {
			found.metadata[key] = value
		}
	}
	found.withheld = n.checkShared(secret, found)
	return found, nil
}

func isMark(key string) bool { return strings.HasPrefix(key, markPrefix) }

// checkShared keeps whoever runs sync from lending their own, wider rights to the installation.
func (n *namespace) checkShared(secret *corev1.Secret, found *record) error {
	role := names.Role(secret.Labels[names.RoleLabel])
	readers := found.list(sharedMark)
	isOwnNamespace := storespec.IsThisCluster(n.settings) && secret.Namespace == n.env.Namespace
	isShared := slices.Contains(readers, n.env.owner()) || slices.Contains(readers, n.env.Namespace+"/*")
	switch {
	case recipe.IsToken(secret.Type):
		return errors.New("it is a token of the cluster, which Lanyard does not copy\n  use serviceAccountRef")
	case slices.Contains([]names.Role{names.Recipe, names.Ledger, names.State, names.History}, role):
		return errors.New("it is one of Lanyard's records, which Lanyard does not copy")
	case isOwnNamespace, isShared, found.metadata[ownerMark] == n.env.owner():
		return nil
	}
	return fmt.Errorf("it is not shared with this installation\n  its owner can share it with the annotation %s=%s",
		sharedMark, n.env.owner())
}

func (*namespace) fits(next *record) error {
	size := 0
	for _, value := range next.values {
		size += len(value.Reveal())
	}
	if size > corev1.MaxSecretSize {
		return errors.New("it would be larger than 1 MiB, the most that a Secret holds\n  publish fewer or shorter details")
	}
	return nil
}

// A secretPatch has nil for what is removed.
type secretPatch struct {
	metav1.TypeMeta
	Metadata struct {
		Name            string             `json:"name"`
		ResourceVersion string             `json:"resourceVersion"`
		Labels          map[string]*string `json:"labels,omitempty"`
		Annotations     map[string]*string `json:"annotations,omitempty"`
	} `json:"metadata"`
	Data map[string][]byte `json:"data,omitempty"`
}

func patchOf(name string, current, next *record) secretPatch {
	patch := secretPatch{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"}, Data: map[string][]byte{}}
	meta := &patch.Metadata
	meta.Name = name
	meta.ResourceVersion = current.version
	meta.Labels = map[string]*string{}
	meta.Annotations = map[string]*string{}
	placeOf := func(key string) map[string]*string {
		if isMark(key) {
			return meta.Annotations
		}
		return meta.Labels
	}
	for key := range current.metadata {
		placeOf(key)[key] = nil
	}
	for key, value := range next.metadata {
		placeOf(key)[key] = &value
	}
	for key := range current.values {
		patch.Data[key] = nil
	}
	for key, value := range next.values {
		patch.Data[key] = append([]byte{}, value.Reveal()...)
	}
	return patch
}

// write merges into a Secret that exists: applying would leave a key that someone else has once set.
func (n *namespace) write(ctx context.Context, name string, current, next *record) error {
	patchType := types.MergePatchType
	if current.state == absent {
		patchType = types.ApplyPatchType
	}
	patch, err := json.Marshal(patchOf(name, current, next))
	if err != nil {
		return err
	}
	_, err = n.secrets.Patch(ctx, name, patchType, patch, metav1.PatchOptions{FieldManager: FieldManager})
	if current.state == live && kube.IsAbsent(err) {
		return errAgain
	}
	return n.explain(kube.DiscreetAboutSecret(err))
}

func (n *namespace) delete(ctx context.Context, name string, current *record) error {
	err := n.secrets.Delete(ctx, name, metav1.DeleteOptions{Preconditions: &metav1.Preconditions{ResourceVersion: &current.version}})
	if kube.IsAbsent(err) {
		return nil
	}
	return n.explain(err)
}

func (n *namespace) explain(err error) error {
	var status apierrors.APIStatus
	switch {
	case err == nil:
		return nil
	case apierrors.IsConflict(err), apierrors.IsAlreadyExists(err):
		return errAgain
	case apierrors.IsForbidden(err):
		return fmt.Errorf("%w\n  grant that with a Role in namespace %s", err, n.settings.Kubernetes.Namespace)
	case !errors.As(err, &status), status.Status().Code >= 500, apierrors.IsTooManyRequests(err), apierrors.IsUnauthorized(err):
		return unavailable(err)
	}
	return err
}
