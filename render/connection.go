package render

import (
	"cmp"
	"fmt"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
	"github.com/lanyard-dev/lanyard/internal/input/expr"
	"github.com/lanyard-dev/lanyard/internal/input/storespec"
	"github.com/lanyard-dev/lanyard/internal/input/yamldoc"
	"github.com/lanyard-dev/lanyard/internal/tracing/marker"
	"github.com/lanyard-dev/lanyard/internal/tracing/syntax"
)

// addPublications gives each published connection a derived Secret, and returns the copies that sync is to make of them.
func (r *run) addPublications() ([]storespec.Publication, error) {
	var (
		publications []storespec.Publication
		problems     problem.List
	)
	recipes := map[string]recipe.Recipe{}
	for _, p := range r.in.Installation.Publish {
		made, known := recipes[p.Connection]
		if !known {
			made = r.connectionRecipe(p.Connection, &problems)
			recipes[p.Connection], r.own.recipes = made, append(r.own.recipes, made)
		}
		publication := storespec.Publication{Publication: p, Secret: made.Target.Name, Keys: manifest.SortedKeys(made.Keys)}
		if operator := r.in.Installation.Stores[p.Store].ExternalSecrets; operator != nil {
			problems.AddError(problem.Position{}, "", r.addTyped(r.pushSecret(publication, operator.SecretStoreRef)))
		} else {
			publications = append(publications, publication)
		}
	}
	return publications, problems.Err()
}

// A detailHost lets an operator's text through as it is, since no template will see it.
type detailHost struct{ *host }

func (h detailHost) Admit(before, text string, _ []expr.Read) (string, error) {
	return h.host.Admit(before, text, nil)
}

func (r *run) connectionRecipe(name string, problems *problem.List) recipe.Recipe {
	app, p, before := r.in.Application, r.newPass(r.rounds[marker.First], false), len(*problems)
	p.scope.Host = detailHost{p.host}
	made := recipe.Recipe{Keys: map[string][]recipe.Segment{}, Target: recipe.Target{
		Name: names.Object(r.in.Installation.Name, storespec.ConnectionRole, name), Annotations: map[string]string{storespec.ConnectionAnnotation: name},
	}}
	for _, key := range manifest.SortedKeys(app.Connections[name]) {
		at, field := app.At("connections", name, key), "connections."+name+"."+key
		if len(validation.IsConfigMapKey(key)) > 0 {
			problems.Add(at, field, "is not a valid key", "use at most 253 letters, digits, dots, hyphens and underscores")
		}
		text, present, err := evaluateDetail(p.scope, app.Connections[name][key], at, field)
		if problems.AddError(at, field, err); !present {
			continue
		}
		segments := marker.Tidy(p.host.table.Split(text))
		if len(segments) > 1 {
			segments = syntax.Place(segments, syntax.Hint{Names: []string{key}})
		}
		made.Keys[key] = segments
	}
	if len(made.Keys) == 0 && len(*problems) == before {
		problems.Add(app.At("connections", name), "connections."+name, "has no details with this config, so there is nothing to publish", "remove it from publish")
	}
	return made
}

// evaluateDetail leaves out a detail that is one expression, of a field that is absent.
func evaluateDetail(scope expr.Scope, source string, at problem.Position, field string) (text string, present bool, err error) {
	node := yamldoc.FromValue(source, at)
	if !expr.HasExpression(node) {
		return source, true, nil
	}
	value, err := scope.Tree(node, field)
	switch value := value.(type) {
	case nil:
		return "", false, err
	case float64:
		return strconv.FormatFloat(value, 'f', -1, 64), true, err
	case string, bool, int64:
		return fmt.Sprint(value), true, err
	}
	return "", false, problem.New(at, field, "is not a single value", "name one of its fields or parts, or join() it")
}

type pushSecretSpec struct {
	SecretStoreRefs []config.ObjectRef `json:"secretStoreRefs"`
	DeletionPolicy  string             `json:"deletionPolicy"`
	RefreshInterval string             `json:"refreshInterval"`
	Selector        struct {
		Secret config.ObjectRef `json:"secret"`
	} `json:"selector"`
	Data []wholeSecret `json:"data"`
}

// A wholeSecret names no key and no property, so that all details go in one write. Key by key, Azure's provider
// would keep only the last, and AWS's would nest tls.crt, and delete the whole secret when one detail is removed.
type wholeSecret struct {
	Match struct {
		RemoteRef struct {
			RemoteKey string `json:"remoteKey"`
		} `json:"remoteRef"`
	} `json:"match"`
}

func (r *run) pushSecret(p storespec.Publication, store config.ObjectRef) *custom[pushSecretSpec] {
	installation := r.in.Installation
	push := pushSecretSpec{
		SecretStoreRefs: []config.ObjectRef{{Name: store.Name, Kind: cmp.Or(store.Kind, "SecretStore")}},
		// So that what is removed from publish is unpublished.
		DeletionPolicy: "Delete", RefreshInterval: storespec.RefreshInterval(installation.Stores[p.Store]).String(), Data: make([]wholeSecret, 1),
	}
	push.Selector.Secret.Name, push.Data[0].Match.RemoteRef.RemoteKey = p.Secret, p.Name
	// It is named by where it writes. If renaming a store replaced it, deleting the old one would delete the secret.
	meta := metav1.ObjectMeta{
		Name: names.Object(installation.Name, storespec.ConnectionRole, p.Name+" "+store.Name+" "+push.SecretStoreRefs[0].Kind), Namespace: installation.Namespace,
		Labels: names.Labels(installation.Name, storespec.ConnectionRole),
	}
	return &custom[pushSecretSpec]{metav1.TypeMeta{APIVersion: "external-secrets.io/v1alpha1", Kind: "PushSecret"}, meta, push}
}
