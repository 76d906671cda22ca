package render

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/input/expr"
	"github.com/lanyard-dev/lanyard/internal/input/yamldoc"
	"github.com/lanyard-dev/lanyard/internal/tracing/marker"
)

// An Informer is an object whose readiness counts toward the installation's health, though no component need render it.
type Informer struct {
	schema.GroupVersionKind
	Namespace, Name string
}

// StatusInformers evaluates the Application's statusInformers. It leaves out those that come to no text.
func (r *Renderer) StatusInformers(ctx context.Context, cluster Cluster) ([]Informer, error) {
	if len(r.in.Application.StatusInformers) == 0 {
		return nil, nil
	}
	bound, err := r.bind(ctx, Options{Cluster: cluster})
	if err != nil {
		return nil, err
	}
	var (
		informers []Informer
		problems  problem.List
	)
	scope := bound.newPass(bound.rounds[marker.First], false).scope
	for i, declared := range r.in.Application.StatusInformers {
		at := r.in.Application.At("statusInformers", strconv.Itoa(i))
		text, err := scope.Text(declared, at, "statusInformers")
		if err == nil && strings.TrimSpace(text) != "" {
			var informer Informer
			informer, err = parseInformer(text, r.in.Installation.Namespace)
			informers = append(informers, informer)
		}
		problems.AddError(at, "statusInformers", err)
	}
	return informers, problems.Err()
}

func (r *Renderer) checkInformers(problems *problem.List) {
	for i, declared := range r.in.Application.StatusInformers {
		at := r.in.Application.At("statusInformers", strconv.Itoa(i))
		summary, err := r.declaration.Env.Check(yamldoc.FromValue(declared, at), "statusInformers")
		problems.AddError(at, "statusInformers", err)
		if summary.Credential {
			problems.Add(at, "statusInformers", "this would put a credential into the name of an object", "build the name from plain fields")
		}
		if !strings.Contains(declared, expr.Opening) {
			_, err := parseInformer(declared, "")
			problems.AddError(at, "statusInformers", err)
		}
	}
}

// parseInformer reads KIND/NAME or NAMESPACE/KIND/NAME, with a kind as kubectl takes it.
func parseInformer(text, namespace string) (Informer, error) {
	parts := strings.Split(strings.TrimSpace(text), "/")
	if len(parts) == 3 {
		namespace, parts = parts[0], parts[1:]
	}
	apps := schema.GroupVersion{Group: "apps", Version: "v1"}
	core := schema.GroupVersion{Version: "v1"}
	kinds := map[string]schema.GroupVersionKind{
		"deployment deployments deploy":                         apps.WithKind("Deployment"),
		"statefulset statefulsets sts":                          apps.WithKind("StatefulSet"),
		"daemonset daemonsets ds":                               apps.WithKind("DaemonSet"),
		"service services svc":                                  core.WithKind("Service"),
		"persistentvolumeclaim persistentvolumeclaims pvc pvcs": core.WithKind("PersistentVolumeClaim"),
		"ingress ingresses ing":                                 {Group: "networking.k8s.io", Version: "v1", Kind: "Ingress"},
	}
	for spellings, kind := range kinds {
		if len(parts) == 2 && parts[1] != "" && slices.Contains(strings.Fields(spellings), strings.ToLower(parts[0])) {
			return Informer{GroupVersionKind: kind, Namespace: namespace, Name: parts[1]}, nil
		}
	}
	return Informer{}, fmt.Errorf("%q is not KIND/NAME or NAMESPACE/KIND/NAME\nname a deployment, statefulset, daemonset, service, ingress or pvc", text)
}
