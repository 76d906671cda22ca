package release

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	applycorev1 "k8s.io/client-go/applyconfigurations/core/v1"

	"github.com/lanyard-dev/lanyard/internal/base/kube"
	"github.com/lanyard-dev/lanyard/internal/base/names"
)

const (
	// chunkSize leaves room below a Secret's 1 MiB.
	chunkSize = 768 << 10
	// maxUnpacked bounds what a stored state may expand to.
	maxUnpacked = 256 << 20

	versionKey = "version"
	stateKey   = "state.json.gz"
	// spilledKey holds a blob in place of a state that is too large for one Secret.
	spilledKey = "spilled.json"
	chunkKey   = "chunk"
)

// A blob is bytes in one or more Secrets, named by their digest so that revisions share them.
type blob struct {
	SHA256 string `json:"sha256"`
	Chunks int    `json:"chunks"`
}

func blobOf(data []byte) blob {
	return blob{fmt.Sprintf("%x", sha256.Sum256(data)), (len(data) + chunkSize - 1) / chunkSize}
}

func (s Site) chunkNames(b blob) []string {
	chunks := make([]string, b.Chunks)
	for i := range chunks {
		chunks[i] = names.Object(s.Name, names.History, fmt.Sprintf("%.12s/%d", b.SHA256, i))
	}
	return chunks
}

func (s Site) stateName() string { return names.Object(s.Name, names.State, "") }

func (s Site) secret(ctx context.Context, name string) (*corev1.Secret, error) {
	secret, err := fetchOne(ctx, func() (*corev1.Secret, error) {
		return s.Typed.CoreV1().Secrets(s.Namespace).Get(ctx, name, metav1.GetOptions{})
	})
	if err != nil {
		return nil, fmt.Errorf("cannot read Secret %q: %w", name, err)
	}
	return secret, nil
}

func (s Site) store(ctx context.Context, name string, role names.Role, data map[string][]byte) error {
	secret := applycorev1.Secret(name, s.Namespace).WithLabels(names.Labels(s.Name, role)).WithType(corev1.SecretType("lanyard.dev/" + role)).WithData(data)
	_, err := fetch(ctx, func() (*corev1.Secret, error) {
		return s.Typed.CoreV1().Secrets(s.Namespace).Apply(ctx, secret, metav1.ApplyOptions{FieldManager: names.FieldManager, Force: true})
	})
	if err != nil {
		return fmt.Errorf("cannot record the installation's %s: %w", role, kube.DiscreetAboutSecret(err))
	}
	return nil
}

func (s Site) storeBlob(ctx context.Context, data []byte) error {
	for i, name := range s.chunkNames(blobOf(data)) {
		if err := s.store(ctx, name, names.History, map[string][]byte{chunkKey: data[i*chunkSize : min((i+1)*chunkSize, len(data))]}); err != nil {
			return err
		}
	}
	return nil
}

func (s Site) loadBlob(ctx context.Context, b blob) ([]byte, error) {
	var data []byte
	for _, name := range s.chunkNames(b) {
		secret, err := s.secret(ctx, name)
		if err != nil {
			return nil, err
		}
		if secret == nil {
			return nil, fmt.Errorf("the Secret %q, which is part of the history, is gone", name)
		}
		data = append(data, secret.Data[chunkKey]...)
	}
	if blobOf(data) != b {
		return nil, fmt.Errorf("the history in Secret %q has been altered", s.chunkNames(b))
	}
	return data, nil
}

// loadState also returns the resourceVersion, which is empty if nothing is recorded.
func (s Site) loadState(ctx context.Context) (loaded *state, version string, err error) {
	loaded = &state{Salt: rand.Text(), Components: map[string]string{}, Given: map[string]map[string]string{}}
	secret, err := s.secret(ctx, s.stateName())
	if secret == nil {
		return loaded, "", err
	}
	if found := string(secret.Data[versionKey]); found != strconv.Itoa(stateVersion) {
		return nil, "", fmt.Errorf("the state in Secret %q is of version %q, and this Lanyard reads version %d\n  use the Lanyard that wrote it", secret.Name, found, stateVersion)
	}
	packed := secret.Data[stateKey]
	if spilled := (blob{}); json.Unmarshal(secret.Data[spilledKey], &spilled) == nil {
		if packed, err = s.loadBlob(ctx, spilled); err != nil {
			return nil, "", err
		}
	}
	if err := unpack(packed, loaded); err != nil {
		return nil, "", fmt.Errorf("the state in Secret %q is damaged: %w\n  restore it; or delete it, and lose the history and the record of what to prune", secret.Name, err)
	}
	return loaded, secret.ResourceVersion, nil
}

// saveState returns the blob that the state has spilled into, if any.
func (s Site) saveState(ctx context.Context, saved *state) (spilled blob, err error) {
	packed, err := pack(saved)
	if err != nil {
		return blob{}, err
	}
	data := map[string][]byte{versionKey: []byte(strconv.Itoa(stateVersion))}
	if len(packed) <= chunkSize {
		data[stateKey] = packed
	} else {
		spilled = blobOf(packed)
		data[spilledKey], _ = json.Marshal(spilled) // A string and a number.
		if err := s.storeBlob(ctx, packed); err != nil {
			return blob{}, err
		}
	}
	return spilled, s.store(ctx, s.stateName(), names.State, data)
}

// dropUnusedBlobs deletes the history that no revision refers to.
func (s Site) dropUnusedBlobs(ctx context.Context, saved *state, spilled blob) error {
	used := s.chunkNames(spilled)
	for _, r := range saved.Revisions {
		used = slices.Concat(used, s.chunkNames(r.Archive), s.chunkNames(r.Config))
	}
	return s.deleteSecrets(ctx, names.History, func(name string) bool { return !slices.Contains(used, name) })
}

// listSecrets returns the metadata of the Secrets in a role.
func (s Site) listSecrets(ctx context.Context, role names.Role) ([]metav1.PartialObjectMetadata, error) {
	list, err := fetch(ctx, func() (*metav1.PartialObjectMetadataList, error) {
		return s.Metadata.Resource(secrets()).Namespace(s.Namespace).List(ctx, metav1.ListOptions{LabelSelector: names.Selector(s.Name, role)})
	})
	if err != nil {
		return nil, fmt.Errorf("cannot list Secrets: %w", err)
	}
	return list.Items, nil
}

func (s Site) deleteSecrets(ctx context.Context, role names.Role, selects func(name string) bool) error {
	found, err := s.listSecrets(ctx, role)
	for _, secret := range found {
		if selects(secret.Name) {
			err = errors.Join(err, remove(ctx, s.Dynamic.Resource(secrets()).Namespace(s.Namespace), secret.Name, secret.UID))
		}
	}
	return err
}

func pack(value any) ([]byte, error) {
	var packed bytes.Buffer
	zipper := gzip.NewWriter(&packed)
	err := errors.Join(json.NewEncoder(zipper).Encode(value), zipper.Close())
	return packed.Bytes(), err
}

func unpack(packed []byte, into any) error {
	zipper, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return err
	}
	decoder := json.NewDecoder(io.LimitReader(zipper, maxUnpacked))
	// A setting may be an integer that a float cannot hold.
	decoder.UseNumber()
	return decoder.Decode(into)
}

func (s Site) loadConfig(ctx context.Context, r *revision) (*storedConfig, error) {
	packed, err := s.loadBlob(ctx, r.Config)
	stored := &storedConfig{}
	if err == nil {
		err = unpack(packed, stored)
	}
	if err != nil {
		return nil, fmt.Errorf("revision %d: %w", r.Number, err)
	}
	return stored, nil
}
