// Package kube holds what sync and release both need to know about the API server.
package kube

import (
	"encoding/json"
	"slices"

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
		return entry.FieldsV1 == nil || json.Unmarshal(entry.FieldsV1.GetRawBytes(), &fields) != nil || manifest.Get[manifest.Map](fields, steps...) == nil
	})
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
