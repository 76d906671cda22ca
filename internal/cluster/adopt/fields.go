package adopt

import (
	"encoding/json"
	"fmt"
	"maps"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/csaupgrade"

	"github.com/lanyard-dev/lanyard/internal/base/kube"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/base/podspec"
	"github.com/lanyard-dev/lanyard/internal/cluster/apply"
)

// installers are the field managers that put an object there. Helm's is named after the program that ran it,
// such as helm3, helm.exe or helm-controller, so it is also known by the annotation that it sets.
func installers(live metav1.Object) sets.Set[string] {
	found := sets.New("helm", "helm-controller", "kubectl-client-side-apply")
	if live.GetAnnotations()[apply.HelmReleaseAnnotation] == "" {
		found.Insert("kubectl", "kubectl-create")
	}
	for _, entry := range kube.Managers(live, "metadata", "annotations", apply.HelmReleaseAnnotation) {
		found.Insert(entry.Manager)
	}
	return found.Delete(names.FieldManager)
}

// inheritFields gives Lanyard all that the installers own. Of what others have set,
// it takes only the values of variables that are to be read from a Secret.
func inheritFields(live *unstructured.Unstructured, desired manifest.Map) error {
	var entries []metav1.ManagedFieldsEntry
	former := installers(live)
	mounted := mountedVariables(desired)
	inherited := sets.New[string]()
	inherit := func(entry metav1.ManagedFieldsEntry, fields manifest.Map) {
		// csaupgrade takes one update for each name, where Helm 4 applies, and one Helm may have several entries.
		entry.Manager = fmt.Sprint("lanyard-inherits-", len(entries))
		entry.Operation = metav1.ManagedFieldsOperationUpdate
		inherited.Insert(entry.Manager)
		entries = append(entries, withFields(entry, fields))
	}
	for _, entry := range live.GetManagedFields() {
		var fields manifest.Map
		isReadable := entry.FieldsV1 != nil && json.Unmarshal(entry.FieldsV1.GetRawBytes(), &fields) == nil
		switch {
		case entry.Manager == names.FieldManager || entry.Subresource != "" || !isReadable:
			entries = append(entries, entry)
		case former.Has(entry.Manager):
			inherit(entry, withStringDataAsData(fields))
		default:
			if taken := takeValues(fields, "", mounted); taken != nil {
				inherit(entry, taken)
			}
			entries = append(entries, withFields(entry, fields))
		}
	}
	live.SetManagedFields(entries)
	return csaupgrade.UpgradeManagedFields(live, inherited, names.FieldManager)
}

func withFields(entry metav1.ManagedFieldsEntry, fields manifest.Map) metav1.ManagedFieldsEntry {
	text, _ := json.Marshal(fields) // It came from JSON.
	entry.FieldsV1 = metav1.NewFieldsV1(string(text))
	return entry
}

// withStringDataAsData serves a Secret: what is applied as stringData is stored as data, and has no owner there.
func withStringDataAsData(fields manifest.Map) manifest.Map {
	if keys := manifest.Get[manifest.Map](fields, "f:stringData"); keys != nil {
		maps.Copy(manifest.Ensure(fields, "f:data"), keys)
		delete(fields, "f:stringData")
	}
	return fields
}

// A variableKey names a container and one of its variables as managed fields do.
type variableKey struct{ container, variable string }

// mountedVariables returns the variables that get their values from elsewhere.
func mountedVariables(desired manifest.Map) sets.Set[variableKey] {
	keyOf := func(item manifest.Map) string {
		text, _ := json.Marshal(manifest.Map{"name": item["name"]}) // It came from JSON.
		return "k:" + string(text)
	}
	mounted := sets.New[variableKey]()
	for _, pod := range podspec.Pods(&manifest.Object{Content: desired}) {
		for _, container := range pod.Containers() {
			for _, variable := range manifest.Maps(container, "env") {
				if variable["valueFrom"] != nil {
					mounted.Insert(variableKey{container: keyOf(container), variable: keyOf(variable)})
				}
			}
		}
	}
	return mounted
}

// takeValues moves those variables' values out of a manager's fields, which are under the key parent. It is nil for none.
func takeValues(fields manifest.Map, parent string, mounted sets.Set[variableKey]) manifest.Map {
	taken := manifest.Map{}
	for key := range manifest.Get[manifest.Map](fields, "f:env") {
		variable := manifest.Get[manifest.Map](fields, "f:env", key)
		if mounted.Has(variableKey{container: parent, variable: key}) && variable["f:value"] != nil {
			manifest.Ensure(taken, "f:env", key, "f:value")
			delete(variable, "f:value")
		}
	}
	for key := range fields {
		if inner := takeValues(manifest.Get[manifest.Map](fields, key), key, mounted); inner != nil {
			taken[key] = inner
		}
	}
	if len(taken) == 0 {
		return nil
	}
	return taken
}
