package kube

import (
	"encoding/json"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lanyard-dev/lanyard/internal/base/manifest"
)

// Managers returns the entries of those who own the field at path, or anything within it.
func Managers(o metav1.Object, path ...string) []metav1.ManagedFieldsEntry {
	steps := make([]string, len(path))
	for i, step := range path {
		steps[i] = "f:" + step
	}
	return slices.DeleteFunc(slices.Clone(o.GetManagedFields()), func(entry metav1.ManagedFieldsEntry) bool {
		var fields manifest.Map
		if entry.FieldsV1 == nil || json.Unmarshal(entry.FieldsV1.GetRawBytes(), &fields) != nil {
			return true
		}
		return manifest.Get[manifest.Map](fields, steps...) == nil
	})
}

// LastWrite returns the latest time at which the field at path may have been written.
func LastWrite(o metav1.Object, path ...string) time.Time {
	last := o.GetCreationTimestamp().Time
	for _, entry := range Managers(o, path...) {
		if entry.Time != nil && entry.Time.After(last) {
			last = entry.Time.Time
		}
	}
	return last
}

// IsManagedBy reports whether manager owns the field at path, alone or with others.
func IsManagedBy(o metav1.Object, manager string, path ...string) bool {
	return slices.ContainsFunc(Managers(o, path...), func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == manager })
}

// OtherManager returns the name of someone other than manager who owns the field at path, or "".
func OtherManager(o metav1.Object, manager string, path ...string) string {
	for _, entry := range Managers(o, path...) {
		if entry.Manager != manager {
			return entry.Manager
		}
	}
	return ""
}
