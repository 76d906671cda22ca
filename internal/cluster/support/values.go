package support

import (
	"context"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lanyard-dev/lanyard/internal/base/exposure"
	"github.com/lanyard-dev/lanyard/internal/base/guess"
	"github.com/lanyard-dev/lanyard/internal/base/kube"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/base/podspec"
	"github.com/lanyard-dev/lanyard/internal/base/redact"
	"github.com/lanyard-dev/lanyard/internal/cluster/apply"
	"github.com/lanyard-dev/lanyard/internal/cluster/desired"
	"github.com/lanyard-dev/lanyard/render"
)

// values are all that must stay out of the archive, and what is known of the gaps in that.
type values struct {
	// credentials knows the installation's confidential values, which are blanked even in names.
	credentials redact.Redactor
	// others knows short values, and whatever else the namespace's Secrets hold. Names are spared those, or little would be left of them.
	others redact.Redactor

	// secrets describes each Secret that was read.
	secrets map[apply.ID]secretKeys
	// wanted are the Secrets that the installation's pods or its config name.
	wanted map[apply.ID]bool
	// unreadable, if set, says why some values are not known. Any pod may have printed them.
	unreadable string
	// lost says, by a pod's namespace and name, which value it was started with that no Secret may have any more.
	lost map[apply.ID]string
	// unchanged has the UIDs of the pods that exist, and whose Secrets have not changed since they were created.
	unchanged map[string]bool
	// exposed are the places in pod templates that hold a credential itself, as paths in what is made from those templates.
	exposed exposure.List
}

// secretKeys is all that the archive says of a Secret.
type secretKeys struct {
	Namespace string            `json:"namespace"`
	Name      string            `json:"name"`
	Exists    bool              `json:"exists"`
	Type      corev1.SecretType `json:"type,omitempty"`
	Keys      []string          `json:"keys,omitempty"`
	// Changed is when its data was last written, as far as its field managers tell.
	Changed time.Time `json:"changed,omitzero"`
}

func podID(namespace, name string) apply.ID {
	return apply.ID{Kind: "Pod", Namespace: namespace, Name: name}
}

// learnValues adds the values that the cluster has now.
func (c *collector) learnValues(ctx context.Context, v *values, r records, objects listings) {
	pods, credentials := objects.pods(), r.credentials()
	v.wanted = map[apply.ID]bool{apply.SecretID(c.Namespace, r.store.StateName()): true}
	for _, credential := range credentials {
		if credential.Secret != "" {
			v.wanted[apply.SecretID(c.Namespace, credential.Secret)] = true
		}
	}
	for _, name := range c.SourcesOfRecipes(ctx) {
		v.wanted[apply.SecretID(c.Namespace, name)] = true
	}
	for _, p := range pods {
		for _, reference := range secretsNamedBy(p) {
			v.wanted[apply.SecretID(p.Namespace, reference.Name)] = true
		}
	}

	secrets, isListed, err := c.readSecrets(ctx, v.wanted)
	if err != nil {
		v.unreadable = "it may hold a credential, and the values to blank in it cannot be read from the Secrets (" + reasonOf(err) + ")"
		c.miss("the messages of events and of containers", v.unreadable)
	}
	// Only where all of Lanyard's Secrets are known can the values in a derived one be told from the chart's own text.
	knowsDerived := isListed && c.Name != "" && c.HideValues(ctx, &v.credentials, credentials) == nil
	v.secrets = map[apply.ID]secretKeys{}
	for _, secret := range secrets {
		v.secrets[apply.SecretID(secret.Namespace, secret.Name)] = describeSecret(secret)
		isDerived := secret.Labels[names.RoleLabel] == string(names.Derived) && secret.Labels[names.InstallationLabel] == c.Name
		if !isDerived || !knowsDerived || secret.Namespace != c.Namespace {
			v.learn(secret, credentials, r.config == nil && v.wanted[apply.SecretID(secret.Namespace, secret.Name)])
		} else {
			v.learnChartsOwn(secret)
		}
	}
	for _, secret := range r.rendered {
		v.learn(secret, credentials, false)
	}
	if v.lost == nil {
		v.lost = v.findLost(pods)
		if !c.options.StaleLogs {
			v.addStale(pods)
		}
		v.unchanged = v.findUnchanged(pods)
		v.learnExposed(objects)
	}
}

// learnChartsOwn adds what a derived Secret holds beside the installation's credentials, such as a password from the chart's values.
func (v *values) learnChartsOwn(derived *corev1.Secret) {
	own := derived.DeepCopy()
	for key, value := range derived.Data {
		if v.credentials.Text(string(value)) != string(value) {
			delete(own.Data, key)
			v.learnParts(value)
		}
	}
	v.learn(own, nil, false)
}

// learnParts adds the password of a URL or a file, since a pod may print no more than that.
func (v *values) learnParts(value []byte) {
	for _, part := range likelyCredentials(string(value)) {
		v.others.Add(value[part.Start:part.End])
	}
}

func secretsNamedBy(p pod) (references []podspec.Reference) {
	for _, spec := range podspec.Pods(p.object) {
		references = append(references, spec.References()...)
	}
	return slices.DeleteFunc(references, func(r podspec.Reference) bool { return r.Kind != podspec.Secret })
}

// readSecrets returns all Secrets of the namespaces that the wanted ones are in. Where those cannot be listed, it asks for each by name.
func (c *collector) readSecrets(ctx context.Context, wanted map[apply.ID]bool) (secrets []*corev1.Secret, isListed bool, failure error) {
	byNamespace := map[string][]string{}
	for id := range wanted {
		byNamespace[id.Namespace] = append(byNamespace[id.Namespace], id.Name)
	}
	isListed = true
	for namespace, secretNames := range byNamespace {
		list, err := kube.Fetch(ctx, func() (*corev1.SecretList, error) {
			return c.Clients.Typed.CoreV1().Secrets(namespace).List(ctx, metav1.ListOptions{})
		})
		if err == nil {
			for i := range list.Items {
				secrets = append(secrets, &list.Items[i])
			}
			continue
		}
		isListed = false
		for _, name := range secretNames {
			secret, err := c.Clients.Secret(ctx, namespace, name)
			if err != nil {
				failure = err
			} else if secret != nil {
				secrets = append(secrets, secret)
			}
		}
	}
	return secrets, isListed, failure
}

// learn adds a Secret's values. A very short one is blanked only where it is likely to be a credential, as it blots out ordinary words.
// mayBeCredential says that the installation reads the Secret, and that no record tells what for.
func (v *values) learn(secret *corev1.Secret, credentials []render.Credential, mayBeCredential bool) {
	role := names.Role(secret.Labels[names.RoleLabel])
	mayBeCredential = mayBeCredential || slices.Contains([]names.Role{names.Inline, names.Generated, names.ChartMade, names.Store, names.Rotation}, role)
	holdsNoValue := []names.Role{names.State, names.History, names.Recipe, names.Ledger}
	if slices.Contains(holdsNoValue, role) || secret.Type == "helm.sh/release.v1" {
		return
	}
	for key, value := range secret.Data {
		if secret.Type == corev1.SecretTypeServiceAccountToken && key == corev1.ServiceAccountNamespaceKey {
			continue
		}
		v.others.Add(value)
		desired.HideValue(&v.others, value)
		naming := guess.OfName(key)
		if (naming == guess.Certain || mayBeCredential && naming > guess.Harmless) && guess.OfValue(string(value)) != guess.Placeholder {
			v.others.AddHoweverShort(value)
		}
		v.learnParts(value)
	}
	for _, credential := range credentials {
		if credential.Secret != secret.Name {
			continue
		}
		desired.Hide(&v.credentials, credential, secret)
		for part, key := range credential.Keys {
			if !desired.IsPublicPart(part) {
				v.others.AddHoweverShort(secret.Data[key])
			}
		}
	}
}

func describeSecret(secret *corev1.Secret) secretKeys {
	described := secretKeys{Namespace: secret.Namespace, Name: secret.Name, Exists: true, Type: secret.Type, Keys: manifest.SortedKeys(secret.Data)}
	described.Changed = kube.LastWrite(secret, "data")
	return described
}

// secretFiles lists the keys of the Secrets that the installation names, and says which of those Secrets are missing.
func (v *values) secretFiles() []file {
	if v.unreadable != "" {
		return nil
	}
	var listed []secretKeys
	for _, id := range slices.SortedFunc(maps.Keys(v.wanted), apply.CompareIDs) {
		described := v.secrets[id]
		described.Namespace, described.Name = id.Namespace, id.Name
		listed = append(listed, described)
	}
	return []file{jsonFile(secretsFile, v.references(listed))}
}
