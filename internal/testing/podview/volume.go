package podview

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// A File is one key of a Secret or a ConfigMap, mounted.
type File struct {
	Content string
	Mode    int32
}

func (c *Cluster) files(pod corev1.PodSpec, spec corev1.Container) (map[string]File, error) {
	files := map[string]File{}
	for _, mount := range spec.VolumeMounts {
		i := slices.IndexFunc(pod.Volumes, func(v corev1.Volume) bool { return v.Name == mount.Name })
		if i < 0 {
			continue // A StatefulSet's claim.
		}
		content, err := c.volume(asProjected(pod.Volumes[i]))
		if err != nil {
			return nil, err
		}
		mounted := strings.TrimSuffix(path.Join("/", mount.SubPath), "/") + "/"
		for name, file := range content {
			if rest, inside := strings.CutPrefix(path.Join("/", name)+"/", mounted); inside {
				files[path.Join(mount.MountPath, rest)] = file
			}
		}
	}
	return files, nil
}

func asProjected(v corev1.Volume) corev1.ProjectedVolumeSource {
	switch {
	case v.Projected != nil:
		return *v.Projected
	case v.Secret != nil:
		source := &corev1.SecretProjection{
			LocalObjectReference: corev1.LocalObjectReference{Name: v.Secret.SecretName},
			Items:                v.Secret.Items,
			Optional:             v.Secret.Optional,
		}
		return corev1.ProjectedVolumeSource{DefaultMode: v.Secret.DefaultMode, Sources: []corev1.VolumeProjection{{Secret: source}}}
	case v.ConfigMap != nil:
		source := &corev1.ConfigMapProjection{
			LocalObjectReference: v.ConfigMap.LocalObjectReference,
			Items:                v.ConfigMap.Items,
			Optional:             v.ConfigMap.Optional,
		}
		return corev1.ProjectedVolumeSource{DefaultMode: v.ConfigMap.DefaultMode, Sources: []corev1.VolumeProjection{{ConfigMap: source}}}
	}
	return corev1.ProjectedVolumeSource{}
}

func (c *Cluster) volume(v corev1.ProjectedVolumeSource) (map[string]File, error) {
	if err := checkPaths(v); err != nil {
		return nil, err
	}
	files := map[string]File{}
	mode := *cmp.Or(v.DefaultMode, new(corev1.ProjectedVolumeSourceDefaultMode))
	for _, source := range v.Sources {
		var err error
		if s := source.Secret; s != nil {
			err = c.secret(s.Name, s.Optional).project(s.Items, mode, files)
		} else if s := source.ConfigMap; s != nil {
			err = c.configMap(s.Name, s.Optional).project(s.Items, mode, files)
		}
		if err != nil {
			return nil, err
		}
	}
	return files, nil
}

// checkPaths refuses what the API server does: a path that two sources list.
func checkPaths(v corev1.ProjectedVolumeSource) error {
	owners := map[string]int{}
	for i, source := range v.Sources {
		secret := cmp.Or(source.Secret, &corev1.SecretProjection{})
		configMap := cmp.Or(source.ConfigMap, &corev1.ConfigMapProjection{})
		for _, item := range slices.Concat(secret.Items, configMap.Items) {
			if owner, taken := owners[item.Path]; taken && owner != i {
				return fmt.Errorf("two sources of a volume list the path %s", item.Path)
			}
			owners[item.Path] = i
		}
	}
	return nil
}

func (r reference) project(items []corev1.KeyToPath, mode int32, files map[string]File) error {
	data, err := r.all()
	if len(items) == 0 {
		for key, value := range data {
			files[key] = File{Content: value, Mode: mode}
		}
	}
	for _, item := range items {
		value, found, err := r.key(item.Key)
		if err != nil {
			return err
		}
		if found {
			files[item.Path] = File{Content: value, Mode: *cmp.Or(item.Mode, &mode)}
		}
	}
	return err
}
