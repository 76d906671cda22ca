package apply

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lanyard-dev/lanyard/internal/base/names"
)

// An Owner is an installation. Its name alone does not identify it, as each namespace may have one of that name.
type Owner struct{ Namespace, Name string }

// A mark is the content of names.OwnerAnnotation, a stored format: "NAMESPACE/NAME:KIND/NAMESPACE/NAME".
//
// It names the object too, for two reasons. Controllers and people copy annotations to other objects,
// where the mark must not count. And an object that is restored into another namespace shows that it is a copy.
type mark struct {
	owner                 Owner
	kind, namespace, name string
}

// Mark returns the value of names.OwnerAnnotation for one of the owner's objects.
func (o Owner) Mark(id ID) string {
	return fmt.Sprintf("%s/%s:%s/%s/%s", o.Namespace, o.Name, id.Kind, id.Namespace, id.Name)
}

func parseMark(text string) (mark, bool) {
	owner, object, _ := strings.Cut(text, ":")
	ownerParts := strings.Split(owner, "/")
	objectParts := strings.Split(object, "/")
	if len(ownerParts) != 2 || len(objectParts) != 3 {
		return mark{}, false
	}
	return mark{
		owner:     Owner{Namespace: ownerParts[0], Name: ownerParts[1]},
		kind:      objectParts[0],
		namespace: objectParts[1],
		name:      objectParts[2],
	}, true
}

// MarkedOwner returns the installation that a live object's mark gives it to, if it has a mark of its own.
func MarkedOwner(kind string, live metav1.Object) (Owner, bool) {
	m, found := parseMark(live.GetAnnotations()[names.OwnerAnnotation])
	namesThisObject := m.kind == kind && (m.name == live.GetName() || m.name == live.GetGenerateName())
	switch {
	case !found || !namesThisObject:
		return Owner{}, false
	case m.namespace == live.GetNamespace():
		return m.owner, true
	case m.namespace == m.owner.Namespace:
		// The installation's namespace was restored under another name, and the object belongs to that copy.
		return Owner{Namespace: live.GetNamespace(), Name: m.owner.Name}, true
	}
	return Owner{}, false
}

// mayDelete reports whether a live object is certainly the owner's.
func (o Owner) mayDelete(recorded Entry, live metav1.Object) bool {
	if marked, found := MarkedOwner(recorded.Kind, live); found {
		return marked == o
	}
	// What follows serves objects from before there were marks, and the Secrets that a sync writes.
	labelled := live.GetLabels()[names.InstallationLabel]
	if recorded.UID != "" && recorded.UID == live.GetUID() {
		return recorded.IsShared() || cmp.Or(labelled, o.Name) == o.Name
	}
	isAtHome := live.GetNamespace() == o.Namespace
	isWritten := WasApplied(live) || live.GetLabels()[names.RoleLabel] != ""
	return isAtHome && labelled == o.Name && isWritten
}

// mayChange reports whether a live object may be applied over. Unlike mayDelete it accepts
// an object that kubectl or a GitOps tool made from the installation's rendered output.
func (o Owner) mayChange(id ID, recorded Entry, live metav1.Object) bool {
	if marked, found := MarkedOwner(id.Kind, live); found {
		return marked == o
	}
	labelled := live.GetLabels()[names.InstallationLabel]
	if labelled != o.Name {
		return labelled == "" && recorded.UID == live.GetUID()
	}
	// Outside the namespace, the label may be that of another installation of the same name.
	return id.Namespace == o.Namespace || recorded.UID != "" || !WasApplied(live)
}

// revisionOf returns the revision that last wrote a live object, or 0.
func revisionOf(live metav1.Object) int {
	number, _ := strconv.Atoi(live.GetAnnotations()[names.RevisionAnnotation]) // Most objects of other tools have none.
	return number
}

// IsPullCopy is true of the copy of a pull Secret, which is the only Secret of Lanyard's own outside the owner's namespace.
func (o Owner) IsPullCopy(e Entry) bool {
	return e.IsSecret() && e.Component == "" && e.Namespace != o.Namespace
}

// Describe returns what a report calls an entry.
func (o Owner) Describe(e Entry) string {
	if o.IsPullCopy(e) {
		return names.OfPullCopy(e.Namespace, e.Name)
	}
	return e.String()
}
