package podview

import (
	"errors"
	"fmt"
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// A Container is what one container starts with.
type Container struct {
	Env map[string]string
	// Argv is command and args together, with $(VAR) expanded.
	Argv []string
	// Files are those from Secrets and ConfigMaps, by absolute path.
	Files map[string]File
}

// Containers returns every container and init container, by Kind/name/container.
// It fails where the kubelet would not start one.
func (c *Cluster) Containers() (map[string]Container, error) {
	containers := map[string]Container{}
	for name, pod := range c.Pods {
		for _, spec := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
			env, envErr := c.environment(spec)
			files, filesErr := c.files(pod.Spec, spec)
			if err := errors.Join(envErr, filesErr); err != nil {
				return nil, fmt.Errorf("%s/%s: %w", name, spec.Name, err)
			}
			container := Container{Env: env, Files: files}
			for _, word := range slices.Concat(spec.Command, spec.Args) {
				container.Argv = append(container.Argv, expand(word, env))
			}
			containers[name+"/"+spec.Name] = container
		}
	}
	return containers, nil
}

// environment applies envFrom and then env, each in order, so that later entries win.
func (c *Cluster) environment(spec corev1.Container) (map[string]string, error) {
	env := map[string]string{}
	for _, source := range spec.EnvFrom {
		data, err := c.envSource(source).all()
		if err != nil {
			return nil, err
		}
		for key, value := range data {
			env[source.Prefix+key] = value
		}
	}
	for _, variable := range spec.Env {
		value, found, err := c.variable(variable, env)
		if err != nil {
			return nil, err
		}
		if found {
			env[variable.Name] = value
		}
	}
	return env, nil
}

func (c *Cluster) envSource(source corev1.EnvFromSource) reference {
	if ref := source.SecretRef; ref != nil {
		return c.secret(ref.Name, ref.Optional)
	}
	return c.configMap(source.ConfigMapRef.Name, source.ConfigMapRef.Optional)
}

func (c *Cluster) variable(v corev1.EnvVar, earlier map[string]string) (value string, found bool, err error) {
	switch from := v.ValueFrom; {
	case from == nil:
		return expand(v.Value, earlier), true, nil
	case v.Value != "":
		return "", false, fmt.Errorf("%s has both value and valueFrom", v.Name)
	case from.SecretKeyRef != nil:
		return c.secret(from.SecretKeyRef.Name, from.SecretKeyRef.Optional).key(from.SecretKeyRef.Key)
	case from.ConfigMapKeyRef != nil:
		return c.configMap(from.ConfigMapKeyRef.Name, from.ConfigMapKeyRef.Optional).key(from.ConfigMapKeyRef.Key)
	}
	return "(downward API)", true, nil
}

var variableReference = regexp.MustCompile(`\$\$|\$\([^)]*\)`)

// expand leaves a reference to an undefined variable as it is, and does not expand what it puts in.
func expand(text string, env map[string]string) string {
	return variableReference.ReplaceAllStringFunc(text, func(match string) string {
		if match == "$$" {
			return "$"
		}
		if value, defined := env[match[2:len(match)-1]]; defined {
			return value
		}
		return match
	})
}
