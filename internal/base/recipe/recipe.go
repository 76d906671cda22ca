// Package recipe is the stored format that says how `lanyard sync` makes a
// Secret inside the cluster, and the functions that make it.
//
// A recipe is data, never a template. It reads and makes only Secrets beside it.
// It can pass its values on to one other object, but only if that object asks for them.
package recipe

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/base/shape"
)

const (
	// Version is that of the format.
	Version = 1
	// SecretType and DataKey say how a recipe is stored.
	SecretType corev1.SecretType = "lanyard.dev/recipe"
	DataKey    string            = "recipe.json"
)

// A Recipe makes one Secret: from other Secrets, from a store, by generating it, as a chart would, or to keep track of a value in use.
type Recipe struct {
	Version int    `json:"version"`
	Target  Target `json:"target"`
	// Keys are derived: each is its segments, joined.
	Keys map[string][]Segment `json:"keys,omitempty"`
	// Rules are what the values of the fields in Keys are held to, by field.
	Rules map[string]shape.Rules `json:"rules,omitempty"`
	// ExposeIn, if set, is an object that gets the values of Keys, at the places that its own annotation lists.
	ExposeIn  *Object    `json:"exposeIn,omitempty"`
	Generate  *Generator `json:"generate,omitempty"`
	FromStore *StoreCopy `json:"fromStore,omitempty"`
	InUse     *InUse     `json:"inUse,omitempty"`
	ChartMade *ChartMade `json:"chartMade,omitempty"`
	// Workloads are those that a pass would not find by itself. A recipe that lists them makes no Secret.
	Workloads []Workload `json:"workloads,omitempty"`
}

// An Object is one of any kind. Namespace is empty for one that is cluster-wide.
type Object struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace,omitempty"`
	Name       string `json:"name"`
}

func (o Object) String() string { return o.Kind + "/" + o.Name }

var apiVersion = regexp.MustCompile(`^([a-z0-9]+([.-][a-z0-9]+)*/)?[a-z0-9]+$`)

// isValid keeps the parts of a request's path from leading anywhere else.
func (o Object) isValid() bool {
	hasNamespace := o.Namespace == "" || len(validation.IsDNS1123Label(o.Namespace)) == 0
	return apiVersion.MatchString(o.APIVersion) && hasNamespace && o.Name != "" && len(content.IsPathSegmentName(o.Name)) == 0
}

// A Workload is a custom resource that has pods, and the Secrets that they read. Its own annotation says when it is restarted.
type Workload struct {
	Object
	Secrets []string `json:"secrets,omitempty"`
}

// A Target is the Secret that a recipe makes.
type Target struct {
	Name        string            `json:"name"`
	Type        corev1.SecretType `json:"type,omitempty"`
	Labels      map[string]string `json:"labels,omitempty"`
	Annotations map[string]string `json:"annotations,omitempty"`
}

// SecretName returns the name of the Secret that holds the recipe for a target.
// The name is computed from the target's, so whoever may edit a recipe cannot aim it at another Secret.
func SecretName(installation, target string) string {
	return names.Object(installation, names.Recipe, target)
}

// FillsPullCopy reports whether the recipe's value goes into the copy of a pull Secret in another namespace.
func (r Recipe) FillsPullCopy(installation string) bool {
	return r.ExposeIn != nil && r.Target.Name == names.PullCopySource(installation, r.ExposeIn.Namespace, r.ExposeIn.Name)
}

// Exposed is what a report calls the object of ExposeIn.
func (r Recipe) Exposed(installation string) string {
	if r.FillsPullCopy(installation) {
		return names.OfPullCopy(r.ExposeIn.Namespace, r.ExposeIn.Name)
	}
	return r.ExposeIn.String()
}

// Secret returns the recipe in its stored form.
func (r Recipe) Secret(installation, namespace string) (*corev1.Secret, error) {
	r.Version = Version
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := errors.Join(r.validate(), encoder.Encode(r)); err != nil {
		return nil, err
	}
	if text.Len() > corev1.MaxSecretSize {
		return nil, errors.New("its recipe is larger than the 1 MiB that a Secret can hold")
	}
	return &corev1.Secret{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"},
		ObjectMeta: metav1.ObjectMeta{
			Name:      SecretName(installation, r.Target.Name),
			Namespace: namespace,
			Labels:    names.Labels(installation, names.Recipe),
		},
		Type: SecretType,
		Data: map[string][]byte{DataKey: text.Bytes()},
	}, nil
}

// FromSecret reads a stored recipe, and refuses one that breaks a rule.
func FromSecret(secret *corev1.Secret) (*Recipe, error) {
	var header struct{ Version int }
	// The decoder's errors quote their input, and a recipe's literals may be sensitive.
	if json.Unmarshal(secret.Data[DataKey], &header) != nil {
		return nil, fmt.Errorf("its key %s is not a recipe", DataKey)
	}
	if header.Version != Version {
		return nil, fmt.Errorf("it is a recipe of version %d, and this Lanyard reads version %d", header.Version, Version)
	}
	r := &Recipe{}
	decoder := json.NewDecoder(bytes.NewReader(secret.Data[DataKey]))
	decoder.DisallowUnknownFields()
	if decoder.Decode(r) != nil {
		return nil, errors.New("it has a field that recipes do not have, or one of the wrong type")
	}
	if secret.Name != SecretName(secret.Labels[names.InstallationLabel], r.Target.Name) {
		return nil, fmt.Errorf("it is not the recipe for Secret %q of this installation", r.Target.Name)
	}
	return r, r.validate()
}

func (r *Recipe) validate() error {
	switch {
	case len(validation.IsDNS1123Subdomain(r.Target.Name)) > 0:
		return errors.New("the target's name is not a valid Secret name")
	case IsToken(r.Target.Type) || strings.HasPrefix(string(r.Target.Type), "lanyard.dev/"):
		return fmt.Errorf("a recipe may not make a Secret of type %s", r.Target.Type)
	case r.ExposeIn != nil && (len(r.Keys) == 0 || !r.ExposeIn.isValid()):
		return errors.New("exposeIn needs keys, and the name of an object")
	case r.ways() != 1:
		return errors.New("a recipe has either keys or generate or fromStore or inUse or chartMade or workloads")
	case r.InUse != nil && !r.InUse.isValid(r.Target.Name):
		return errors.New("inUse needs another Secret, and its keys")
	case slices.ContainsFunc(r.Workloads, func(w Workload) bool { return !w.isValid() }):
		return errors.New("workloads needs the names of objects")
	case r.ChartMade != nil:
		return r.ChartMade.Validate()
	}
	for _, key := range slices.Sorted(maps.Keys(r.Keys)) {
		if len(validation.IsConfigMapKey(key)) > 0 {
			return fmt.Errorf("%q is not a valid Secret key", key)
		}
		if err := Validate(r.Keys[key]); err != nil {
			return fmt.Errorf("key %q: %w", key, err)
		}
		if slices.ContainsFunc(Sources(r.Keys[key]), func(s Segment) bool { return s.Secret == r.Target.Name }) {
			return fmt.Errorf("key %q is made from the Secret that it is in", key)
		}
	}
	return nil
}

// IsToken reports whether Secrets of that type log in to the cluster itself.
func IsToken(t corev1.SecretType) bool {
	return t == corev1.SecretTypeServiceAccountToken || t == corev1.SecretTypeBootstrapToken
}

// Sources returns the Secret keys that the recipe cannot do without, in the order of its own keys.
func (r *Recipe) Sources() []Segment {
	var sources []Segment
	for _, key := range slices.Sorted(maps.Keys(r.Keys)) {
		sources = append(sources, Sources(r.Keys[key])...)
	}
	if r.HasJob() {
		for _, part := range slices.Sorted(maps.Keys(r.InUse.Keys)) {
			sources = append(sources, r.InUse.Source(part))
		}
	}
	return sources
}

// Reads names the Secrets whose change gives the recipe something to do, but for its target.
func (r *Recipe) Reads() []string {
	var secrets []string
	for _, source := range r.Sources() {
		secrets = append(secrets, source.Secret)
	}
	if r.InUse != nil {
		secrets = append(secrets, r.InUse.Secret)
	}
	for _, w := range r.Workloads {
		secrets = append(secrets, w.Secrets...)
	}
	return secrets
}

// MakesSecret is false of a recipe that only lists workloads.
func (r *Recipe) MakesSecret() bool { return len(r.Workloads) == 0 }

// ways counts the things that the recipe says to do.
func (r *Recipe) ways() (n int) {
	for _, present := range []bool{len(r.Keys) > 0, r.Generate != nil, r.FromStore != nil, r.InUse != nil, r.ChartMade != nil, len(r.Workloads) > 0} {
		if present {
			n++
		}
	}
	return n
}
