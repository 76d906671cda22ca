package rotation

import (
	"bytes"
	"errors"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// maxVariable is the most that Linux passes to a program in one argument, or in one variable with its name (MAX_ARG_STRLEN).
const maxVariable = 128<<10 - 1

// A secretRead is one place where a pod reads a Secret.
type secretRead struct {
	secret string
	// key is empty where the pod reads every key, as envFrom does and a volume without items.
	key string
	// optional says that the pod starts without it.
	optional bool
	// isVariable tells a variable from a file.
	isVariable bool
	// overhead is the length of the longest text around a variable's value: its name, or an argument that it is expanded in.
	overhead int
}

func (r secretRead) covers(secret, key string) bool {
	return r.secret == secret && (r.key == "" || r.key == key)
}

// secretReads returns the places where a pod reads Secrets into variables and files.
func secretReads(pod *corev1.PodSpec) []secretRead {
	var reads []secretRead
	for _, container := range slices.Concat(pod.InitContainers, pod.Containers) {
		reads = append(reads, variableReads(container)...)
	}
	for _, volume := range pod.Volumes {
		if source := volume.Secret; source != nil {
			reads = append(reads, fileReads(source.SecretName, source.Items, source.Optional)...)
		}
		if volume.Projected == nil {
			continue
		}
		for _, projection := range volume.Projected.Sources {
			if source := projection.Secret; source != nil {
				reads = append(reads, fileReads(source.Name, source.Items, source.Optional)...)
			}
		}
	}
	return reads
}

func variableReads(container corev1.Container) (reads []secretRead) {
	for _, variable := range container.Env {
		if variable.ValueFrom == nil || variable.ValueFrom.SecretKeyRef == nil {
			continue
		}
		source := variable.ValueFrom.SecretKeyRef
		reads = append(reads, secretRead{
			secret:     source.Name,
			key:        source.Key,
			optional:   isTrue(source.Optional),
			isVariable: true,
			overhead:   overheadOf(container, variable.Name),
		})
	}
	for _, from := range container.EnvFrom {
		if source := from.SecretRef; source != nil {
			reads = append(reads, secretRead{
				secret:     source.Name,
				optional:   isTrue(source.Optional),
				isVariable: true,
				overhead:   len(from.Prefix + "="),
			})
		}
	}
	return reads
}

// overheadOf looks at the variable itself, and at each variable and argument that expands it as $(NAME).
func overheadOf(container corev1.Container, name string) int {
	expansion := "$(" + name + ")"
	texts := slices.Concat(container.Command, container.Args)
	for _, variable := range container.Env {
		if strings.Contains(variable.Value, expansion) {
			texts = append(texts, variable.Name+"="+variable.Value)
		}
	}
	overhead := len(name + "=")
	for _, text := range texts {
		if strings.Contains(text, expansion) {
			overhead = max(overhead, len(text)-len(expansion))
		}
	}
	return overhead
}

func fileReads(secret string, items []corev1.KeyToPath, optional *bool) (reads []secretRead) {
	if len(items) == 0 {
		return []secretRead{{secret: secret, optional: isTrue(optional)}}
	}
	for _, item := range items {
		reads = append(reads, secretRead{secret: secret, key: item.Key, optional: isTrue(optional)})
	}
	return reads
}

func isTrue(flag *bool) bool { return flag != nil && *flag }

// checkFits refuses a value with which a container could not start, given the places where it is read.
func checkFits(reads []secretRead, secret, key string, value []byte) error {
	for _, read := range reads {
		if !read.isVariable || !read.covers(secret, key) {
			continue
		}
		length := read.overhead + len(value)
		if read.key == "" {
			length += len(key) // The key is the variable's name.
		}
		if bytes.IndexByte(value, 0) >= 0 {
			return withRemedy(errors.New("the value has a NUL byte, which no environment variable or argument can hold"),
				"use a value without one, such as its base64")
		}
		if length > maxVariable {
			return withRemedy(errors.New("the value is longer than the 128 KiB that an environment variable or argument can hold"),
				"use a shorter value")
		}
	}
	return nil
}

// isOptional reports whether a pod that has these reads would start without the key.
func isOptional(reads []secretRead, secret, key string) bool {
	isRead := false
	for _, read := range reads {
		if read.covers(secret, key) {
			if !read.optional {
				return false
			}
			isRead = true
		}
	}
	return isRead
}
