package podspec

import (
	"path"
	"strings"

	"github.com/lanyard-dev/lanyard/internal/base/manifest"
)

// Via is the way in which a Secret or ConfigMap is read.
type Via string

// The ways in which a container reads.
const (
	Variable Via = "variable"
	File     Via = "file"
	// SubPath is a file that the kubelet never updates.
	SubPath Via = "subPath"
)

// A Read is one key that reaches one container.
type Read struct {
	DataID
	// Key is empty where all keys are read and they are not known.
	Key       string
	Container string
	Via       Via
	// Target is the variable's name or the file's path.
	Target   string
	Optional bool
	// InEnvFrom says that the variable comes with all other keys of its Secret or ConfigMap.
	InEnvFrom bool
}

// Reads lists what the pod's containers read. keysOf returns the keys of a Secret or a ConfigMap, or nil if they are not known.
func (p Pod) Reads(keysOf func(DataID) []string) []Read {
	volumes := map[string]manifest.Map{}
	for _, volume := range manifest.Maps(p.Spec, "volumes") {
		volumes[manifest.Get[string](volume, "name")] = volume
	}
	var reads []Read
	for _, container := range p.Containers() {
		found := variableReads(container, keysOf)
		for _, mount := range manifest.Maps(container, "volumeMounts") {
			for _, source := range VolumeSources(volumes[manifest.Get[string](mount, "name")]) {
				found = append(found, fileReads(mount, source, keysOf)...)
			}
		}
		for _, read := range found {
			read.Container = manifest.Get[string](container, "name")
			reads = append(reads, read)
		}
	}
	return reads
}

func variableReads(container manifest.Map, keysOf func(DataID) []string) []Read {
	var reads []Read
	for _, source := range manifest.Maps(container, "envFrom") {
		ref, ok := OfEnvFrom(source)
		if !ok {
			continue
		}
		prefix := manifest.Get[string](source, "prefix")
		for _, key := range orAll(keysOf(ref.DataID)) {
			read := ref.read(key, Variable, prefix+key)
			read.InEnvFrom = true
			reads = append(reads, read)
		}
	}
	for _, variable := range manifest.Maps(container, "env") {
		if ref, ok := OfVariable(variable); ok {
			reads = append(reads, ref.read(ref.Key(), Variable, manifest.Get[string](variable, "name")))
		}
	}
	return reads
}

func (r Reference) read(key string, via Via, target string) Read {
	return Read{DataID: r.DataID, Key: key, Via: via, Target: target, Optional: r.Optional()}
}

// orAll returns the one empty key, which means all of them, in place of keys that are not known.
func orAll(keys []string) []string {
	if len(keys) == 0 {
		return []string{""}
	}
	return keys
}

// Items returns the items of a volume's source. Where it lists none, each of the keys is one.
func Items(ref Reference, keys []string) (items []manifest.Map, listed bool) {
	if items = manifest.Maps(ref.Node, "items"); len(items) > 0 {
		return items, true
	}
	for _, key := range keys {
		items = append(items, manifest.Map{"key": key, "path": key})
	}
	return items, false
}

func fileReads(mount, source manifest.Map, keysOf func(DataID) []string) []Read {
	ref, ok := OfVolumeSource(source)
	if !ok {
		return nil
	}
	subPath := absolute(manifest.Get[string](mount, "subPath"))
	via := File
	if subPath != "/" || manifest.Get[string](mount, "subPathExpr") != "" {
		via = SubPath
	}
	var reads []Read
	items, _ := Items(ref, orAll(keysOf(ref.DataID)))
	for _, item := range items {
		file := absolute(manifest.Get[string](item, "path"))
		rest, isMounted := strings.CutPrefix(asFolder(file), asFolder(subPath))
		// Keys that are not known have no path, and any subPath may mount one of them.
		if isMounted || file == "/" {
			target := path.Join(manifest.Get[string](mount, "mountPath"), rest)
			reads = append(reads, ref.read(manifest.Get[string](item, "key"), via, target))
		}
	}
	return reads
}

// absolute returns a path within a volume, cleaned and starting with a slash.
func absolute(file string) string { return path.Clean("/" + file) }

func asFolder(file string) string { return strings.TrimSuffix(file, "/") + "/" }
