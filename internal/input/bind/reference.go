package bind

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
)

func (r *sourceReader) secretRef() {
	var ref config.SecretRef
	if !r.decode(&ref) {
		return
	}
	r.checkName("name", ref.Name)
	if ref.Namespace != "" && ref.Namespace != r.Installation.Namespace {
		r.fault("namespace", fmt.Sprintf("pods in %q cannot read a Secret in %q", r.Installation.Namespace, ref.Namespace), otherNamespaceRemedy)
	}
	named := slices.Sorted(maps.Keys(ref.Keys))
	needed := r.neededParts(named)
	r.checkParts("keys", named, needed)
	r.Secret = ref.Name
	r.useDefaultKeys(needed)
	for _, part := range named {
		r.Keys[part] = r.checkKey("keys."+part, ref.Keys[part])
	}
	switch {
	case ref.Key != "" && len(named) > 0:
		r.fault("key", "key and keys are both set", "keep one")
	case ref.Key != "" && len(needed) > 1:
		r.fault("key", "one key cannot hold the parts "+strings.Join(needed, ", "), "write keys: {"+needed[0]+": …, "+needed[1]+": …}")
	case ref.Key != "":
		r.Keys[needed[0]] = r.checkKey("key", ref.Key)
	case needed[0] == wholeValue && len(named) == 0:
		r.fault("key", "is required", "add the key of the Secret that holds the value")
	}
}

const otherNamespaceRemedy = "have the Secret written to the installation's namespace, or keep a copy in step with storeRef or externalSecret"

// checkName does not echo the name: people paste values where names belong.
func (r *sourceReader) checkName(path, name string) {
	switch {
	case !r.require(path, name):
	case strings.Contains(name, "/"):
		r.fault(path, "a name has no /, and a reference cannot reach another namespace", otherNamespaceRemedy)
	case len(validation.IsDNS1123Subdomain(name)) > 0:
		r.fault(path, "is not a valid name", "use at most 253 lowercase letters, digits, - and ., starting and ending with a letter or digit")
	}
}

func (r *sourceReader) checkKey(path, key string) string {
	if len(validation.IsConfigMapKey(key)) > 0 {
		r.fault(path, "is not a valid Secret key", "use at most 253 letters, digits, -, _ and ., not starting with ..")
	}
	return key
}

func (r *sourceReader) checkDuration(path, text string, least time.Duration) {
	if duration, err := time.ParseDuration(text); text != "" && (err != nil || duration < least) {
		r.fault(path, fmt.Sprintf("expected a duration of at least %s", least), "write it like 90m or 720h")
	}
}

func (r *sourceReader) generate() {
	g := &r.Generate
	if !r.decode(g) {
		return
	}
	r.choice("privateKey", g.PrivateKey, "rsa", "ecdsa", "ed25519")
	r.checkDuration("duration", g.Duration, time.Minute)
	if r.body.Get("length") != nil && (g.Length < 1 || g.Length > recipe.MaxLength) {
		r.fault("length", "is out of range", fmt.Sprintf("use 1 to %d", recipe.MaxLength))
	}
	if _, err := recipe.Alphabet(g.Charset); err != nil {
		r.fault("charset", err.Error(), problem.Suggest(g.Charset, recipe.AlphabetNames())+"; or list the characters, as in a-z0-9_")
	}
	isTLS := r.Field.Type == config.TypeTLS
	switch {
	case (isTLS || g.PrivateKey != "") && (g.Length != 0 || g.Charset != ""):
		r.fault("", "length and charset have no meaning for a key or a certificate", "remove them")
	case !isTLS && g.Duration != "":
		r.fault("duration", "has meaning only for type tls", "remove it")
	case !isTLS && g.PrivateKey != "" && len(r.Field.PartNames()) > 0:
		r.fault("privateKey", "a private key is one value, and this credential has parts", "remove it")
	}
	r.Secret = r.ownName(r.Installation.Name, names.Generated)
	r.useDefaultKeys(partsOf(r.Field))
}

func (r *sourceReader) externalSecret() {
	e := &r.ExternalSecret
	if !r.decode(e) {
		return
	}
	r.checkName("secretStoreRef.name", e.SecretStoreRef.Name)
	r.choice("secretStoreRef.kind", e.SecretStoreRef.Kind, "SecretStore", "ClusterSecretStore")
	r.require("key", e.Key)
	r.checkDuration("refreshInterval", e.RefreshInterval, 0)
	named := slices.Sorted(maps.Keys(e.Properties))
	needed := r.neededParts(named)
	r.checkParts("properties", named, needed)
	if e.Property != "" && (len(needed) > 1 || len(named) > 0) {
		r.fault("property", "one property cannot hold the parts "+strings.Join(needed, ", "), "write properties: {"+needed[0]+": …}")
	}
	r.Secret = r.ownName(r.Installation.Name, names.External)
	r.useDefaultKeys(needed)
}

func (r *sourceReader) certificate() {
	if !r.decode(&r.Certificate) {
		return
	}
	r.checkName("issuerRef.name", r.Certificate.IssuerRef.Name)
	r.Secret = r.ownName(r.Installation.Name, names.Certificate)
	if r.useDefaultKeys(partsOf(r.Field)); !r.Certificate.CA {
		delete(r.Keys, "ca")
	}
}

func (r *sourceReader) storeRef() {
	ref := &r.StoreRef
	if !r.decode(ref) {
		return
	}
	r.require("name", ref.Name)
	if _, known := r.Installation.Stores[ref.Store]; r.require("store", ref.Store) && !known {
		r.fault("store", fmt.Sprintf("the Installation has no store %q", ref.Store), "add it under stores, or "+problem.Suggest(ref.Store, slices.Sorted(maps.Keys(r.Installation.Stores))))
	}
	named := slices.Sorted(maps.Keys(ref.Keys))
	needed := r.neededParts(named)
	r.checkParts("keys", named, needed)
	if ref.Key != "" && (len(needed) > 1 || len(named) > 0) {
		r.fault("key", "one key cannot hold the parts "+strings.Join(needed, ", "), "write keys: {"+needed[0]+": …}")
	}
	r.Secret = r.ownName(r.Installation.Name, names.Store)
	r.useDefaultKeys(needed)
}

func (r *sourceReader) serviceAccountRef() {
	if r.decode(&r.ServiceAccountRef) {
		r.checkName("name", r.ServiceAccountRef.Name)
		r.choice("provider", r.ServiceAccountRef.Provider, "aws", "gcp", "azure")
		r.Account = r.ServiceAccountRef.Name
	}
}

func (r *sourceReader) workloadIdentity() {
	w := &r.WorkloadIdentity
	if !r.decode(w) {
		return
	}
	if len(r.body.Entries()) != 1 || *w == (config.WorkloadIdentity{}) {
		r.fault("", "needs exactly one cloud", "write aws: {roleArn: …}, gcp: {serviceAccount: …} or azure: {clientId: …}")
	}
	if w.Azure != nil {
		r.require("azure.clientId", w.Azure.ClientID)
	}
	r.Account = r.ownName(r.Installation.Name, names.Account)
}
