package rewire

import (
	"slices"

	"github.com/lanyard-dev/lanyard/internal/base/podspec"
)

// rewireLink points a reference outside a container at the credential's own Secret, if that can serve it.
func (r *rewirer) rewireLink(link podspec.Link) {
	d := r.byID[link.DataID]
	if d == nil {
		return
	}
	to, ok := d.redirection(link)
	if !ok {
		return
	}
	link.Node[link.NameField] = to.secret
	if link.Via == podspec.Selector {
		link.Node["key"] = to.key
		delete(link.Node, "optional")
	}
}

// redirection returns what a link can name in place of this Secret. There is such a
// thing only if each key that the link reads is a whole credential, all from one Secret.
func (d *dataObject) redirection(link podspec.Link) (to location, ok bool) {
	if d.Kind != podspec.Secret {
		return location{}, false
	}
	for _, key := range link.Keys {
		value := d.value(key)
		if value == nil || !isWhole(value.Segments) {
			return location{}, false
		}
		source := value.Segments[0]
		isCredential := source.Field != ""
		// Only a selector names its key. Any other link reads keys of fixed names.
		keyFits := source.Key == key || link.Via == podspec.Selector
		isSameSecret := to.secret == "" || to.secret == source.Secret
		if !isCredential || !keyFits || !isSameSecret {
			return location{}, false
		}
		to = sourceOf(source)
	}
	return to, to.secret != ""
}

func (d *dataObject) canRedirect(link podspec.Link) bool {
	_, ok := d.redirection(link)
	return ok
}

// staysReferenced reports whether something will still name the object once its keys have moved.
func (d *dataObject) staysReferenced() bool {
	return d.isInEnvFrom || slices.ContainsFunc(d.links, func(link podspec.Link) bool { return !d.canRedirect(link) })
}
