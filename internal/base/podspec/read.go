package podspec

import (
	"path"
	"strings"

	"github.com/lanyard-dev/lanyard/internal/base/manifest"
)

// Via is the way in which a Secret or ConfigMap is read.
type Via string

// The ways of a container.
const (
	Variable Via = "variable"
	File     Via = "file"
	// SubPath is a file that the kubelet never updates.
	SubPath Via = "subPath"
)

// A Read is one key that reaches one container.
type Read struct {
	Holder
	// Key is empty where all keys are read and they are not known.
	Key       string
	Container string
	Via       Via
	// Target is the variable's name or the file's path.
	Target   string
	Optional bool
	// InEnvFrom says that the variable comes with all of the holder's others.
	InEnvFrom bool
}

// Reads lists what the pod's containers read. keysOf returns the keys of a Holder, or nil if they are not known.
func (p Pod) Reads(keysOf func(Holder) []string) []Read {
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

func variableReads(container manifest.Map, keysOf func(Holder) []string) []Read {
	var reads []Read
	for _, source := range manifest.Maps(container, "envFrom") {
		if ref, ok := OfEnvFrom(source); ok {
			for _, key := range orAll(keysOf(ref.Holder)) {
				reads = append(reads, Read{Holder: ref.Holder, Key: key, Via: Variable, Target: manifest.Get[string](source, "prefix") + key, Optional: ref.Optional(), InEnvFrom: true})
			}
		}
	}
	for _, variable := range manifest.Maps(container, "env") {
		if ref, ok := OfVariable(variable); ok {
			reads = append(reads, Read{Holder: ref.Holder, Key: ref.Key(), Via: Variable, Target: manifest.Get[string](variable, "name"), Optional: ref.Optional()})
		}
	}
	return reads
}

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

func fileReads(mount, source manifest.Map, keysOf func(Holder) []string) []Read {
	ref, ok := OfVolumeSource(source)
	if !ok {
		return nil
	}
	subPath, via := path.Clean("/" + manifest.Get[string](mount, "subPath"))[1:], File
	if subPath != "" || manifest.Get[string](mount, "subPathExpr") != "" {
		via = SubPath
	}
	var reads []Read
	items, _ := Items(ref, orAll(keysOf(ref.Holder)))
	for _, item := range items {
		file := path.Clean("/" + manifest.Get[string](item, "path"))
		if rest, ok := strings.CutPrefix(file+"/", strings.TrimSuffix("/"+subPath, "/")+"/"); ok || file == "/" {
			target := path.Join(manifest.Get[string](mount, "mountPath"), rest)
			reads = append(reads, Read{Holder: ref.Holder, Key: manifest.Get[string](item, "key"), Via: via, Target: target, Optional: ref.Optional()})
		}
	}
	return reads
}
