// Package podview is a small model, for tests, of what the kubelet gives a
// container: its variables, its command line and its files.
//
// It shares no code with the packages that find and rewire references, so that
// it cannot share their mistakes.
package podview

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/lanyard-dev/lanyard/internal/base/recipe"
)

// A Cluster is one namespace.
type Cluster struct {
	// Secrets and ConfigMaps hold their data by name. A test may add to them.
	Secrets, ConfigMaps map[string]map[string]string
	// Pods are pods and pod templates, by the Kind/name of their object.
	Pods map[string]corev1.PodTemplateSpec

	recipes []*recipe.Recipe
}

// New returns an empty Cluster.
func New() *Cluster {
	return &Cluster{
		Secrets:    map[string]map[string]string{},
		ConfigMaps: map[string]map[string]string{},
		Pods:       map[string]corev1.PodTemplateSpec{},
	}
}

// Add takes in an object, as decoded JSON. It ignores one that no container could notice.
func (c *Cluster) Add(object map[string]any) error {
	switch object["kind"] {
	case "Secret":
		return c.addSecret(object)
	case "ConfigMap":
		return c.addConfigMap(object)
	}
	template := templateIn(object)
	if template == nil {
		return nil
	}
	pod, err := convert[corev1.PodTemplateSpec](template)
	metadata, _ := object["metadata"].(map[string]any)
	c.Pods[fmt.Sprint(object["kind"], "/", metadata["name"])] = pod
	return err
}

func templateIn(m map[string]any) map[string]any {
	if spec, _ := m["spec"].(map[string]any); spec["containers"] != nil {
		return m
	}
	for _, key := range []string{"spec", "jobTemplate", "template"} {
		if child, ok := m[key].(map[string]any); ok {
			return templateIn(child)
		}
	}
	return nil
}

func convert[T any](object map[string]any) (typed T, err error) {
	err = runtime.DefaultUnstructuredConverter.FromUnstructured(object, &typed)
	return typed, err
}

func (c *Cluster) addSecret(object map[string]any) error {
	secret, err := convert[corev1.Secret](object)
	if err != nil {
		return err
	}
	if secret.Type == recipe.SecretType {
		made, err := recipe.FromSecret(&secret)
		if err == nil {
			c.recipes = append(c.recipes, made)
		}
		return err
	}
	c.Secrets[secret.Name] = merge(secret.Data, secret.StringData)
	return nil
}

func (c *Cluster) addConfigMap(object map[string]any) error {
	configMap, err := convert[corev1.ConfigMap](object)
	c.ConfigMaps[configMap.Name] = merge(configMap.BinaryData, configMap.Data)
	return err
}

func merge(binary map[string][]byte, text map[string]string) map[string]string {
	data := map[string]string{}
	for key, value := range binary {
		data[key] = string(value)
	}
	maps.Copy(data, text)
	return data
}

// Derive follows the recipes of derived keys, as sync would. It makes no
// generated or chart-made value: put those into Secrets first.
func (c *Cluster) Derive() error {
	var errs []error
	for _, made := range c.recipes {
		for _, key := range slices.Sorted(maps.Keys(made.Keys)) {
			value, err := recipe.Evaluate(made.Keys[key], c.readSource, nil)
			if err != nil {
				errs = append(errs, err)
				continue
			}
			if c.Secrets[made.Target.Name] == nil {
				c.Secrets[made.Target.Name] = map[string]string{}
			}
			c.Secrets[made.Target.Name][key] = string(value)
		}
	}
	return errors.Join(errs...)
}

func (c *Cluster) readSource(source recipe.Segment) ([]byte, error) {
	value, _, err := c.secret(source.Secret, nil).key(source.Key)
	return []byte(value), err
}

// A reference is a pod's reference to a Secret or a ConfigMap. Its data is nil if the object is missing.
type reference struct {
	name     string
	data     map[string]string
	optional bool
}

func (c *Cluster) secret(name string, optional *bool) reference {
	return reference{name: "Secret/" + name, data: c.Secrets[name], optional: optional != nil && *optional}
}

func (c *Cluster) configMap(name string, optional *bool) reference {
	return reference{name: "ConfigMap/" + name, data: c.ConfigMaps[name], optional: optional != nil && *optional}
}

func (r reference) all() (map[string]string, error) {
	if r.data == nil && !r.optional {
		return nil, fmt.Errorf("%s is missing", r.name)
	}
	return r.data, nil
}

func (r reference) key(key string) (value string, found bool, err error) {
	value, found = r.data[key]
	if !found && !r.optional {
		err = fmt.Errorf("%s has no key %q", r.name, key)
	}
	return value, found, err
}
