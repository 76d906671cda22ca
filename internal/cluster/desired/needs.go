package desired

import (
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/base/podspec"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
	"github.com/lanyard-dev/lanyard/internal/cluster/apply"
)

// WholeSecret is the key in Needs.Keys that stands for a Secret as a whole.
const WholeSecret = ""

// Needs are what the objects and the recipes read in the installation's namespace.
type Needs struct {
	// Keys has, by Secret and key, an object that needs the key.
	Keys map[string]map[string]apply.ID
	// Pulled are the Secrets that images are pulled with.
	Pulled map[string]bool
	// Accounts has, for each ServiceAccount, an object that runs as it.
	Accounts map[string]apply.ID
}

func (n Needs) add(secret, key string, by apply.ID) {
	if n.Keys[secret] == nil {
		n.Keys[secret] = map[string]apply.ID{}
	}
	n.Keys[secret][key] = by
}

// findNeeds reads the objects themselves, so that it cannot disagree with what is mounted.
func (s *State) findNeeds() Needs {
	return s.needsOf(s.Objects, s.Recipes)
}

// NeedsOfLive returns what the live objects and recipes read, where Needs has what the rendered ones do.
func (s *State) NeedsOfLive(live apply.Live) Needs {
	var (
		objects []apply.Object
		recipes []*recipe.Recipe
	)
	for id, object := range live {
		o := apply.Object{ID: id, Desired: object}
		objects = append(objects, o)
		if RoleOf(o) != names.Recipe {
			continue
		}
		if parsed, err := recipe.FromSecret(AsSecret(object)); err == nil {
			recipes = append(recipes, parsed)
		}
	}
	return s.needsOf(objects, recipes)
}

func (s *State) needsOf(objects []apply.Object, recipes []*recipe.Recipe) Needs {
	n := Needs{Keys: map[string]map[string]apply.ID{}, Pulled: map[string]bool{}, Accounts: map[string]apply.ID{}}
	for _, o := range objects {
		if o.Namespace != s.Namespace {
			continue
		}
		for _, pod := range podspec.Pods(o.Manifest()) {
			n.Accounts[pod.ServiceAccount()] = o.ID
			for _, read := range Reads(pod) {
				if read.Kind == podspec.Secret && !read.Optional {
					n.add(read.Name, read.Key, o.ID)
				}
			}
		}
		for _, link := range podspec.Links(o.Manifest()) {
			n.addLink(link, o.ID, s.CredentialIn(link.Name).Field != "")
		}
	}
	for _, r := range recipes {
		for _, source := range r.Sources() {
			n.add(source.Secret, source.Key, apply.SecretID(s.Namespace, r.Target.Name))
		}
	}
	return n
}

// addLink takes a bare name, or a pair that only looks like a selector, for a Secret only if a credential has that Secret.
func (n Needs) addLink(link podspec.Link, by apply.ID, isCredential bool) {
	switch {
	case link.Kind != podspec.Secret || manifest.Get[bool](link.Node, "optional"):
	case link.Via == podspec.PullSecret:
		n.Pulled[link.Name] = true
		n.add(link.Name, WholeSecret, by)
	case link.Via == podspec.IngressTLS || isCredential:
		n.add(link.Name, WholeSecret, by)
		for _, key := range link.Keys {
			n.add(link.Name, key, by)
		}
	}
}

// Reads lists what a pod's containers read. Where one reads all of a Secret or ConfigMap, the key is empty.
func Reads(pod podspec.Pod) []podspec.Read {
	return pod.Reads(func(podspec.DataID) []string { return nil })
}
