package render

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/input/bind"
	"github.com/lanyard-dev/lanyard/internal/input/storespec"
)

func (r *Renderer) addStoreFaults(faults []storespec.Fault, field string, at ...string) {
	for _, f := range faults {
		r.faults.Add(r.in.Installation.At(slices.Concat(at, strings.Split(f.Path, "."))...), strings.TrimSuffix(field+"."+f.Path, "."), f.Message, f.Remedy)
	}
}

func (r *Renderer) checkStores() {
	installation, identity := r.in.Installation, ""
	for _, name := range manifest.SortedKeys(installation.Stores) {
		s := installation.Stores[name]
		if name == "" || strings.Contains(name, "/") {
			r.faults.Add(installation.At("stores", name), "stores", fmt.Sprintf("%q is not a store's name", name), "use a word with no slash")
		}
		r.addStoreFaults(storespec.Check(s), "stores."+name, "stores", name)
		if s.AzureKeyVault == nil || s.AzureKeyVault.ClientID == "" {
			continue
		}
		if identity != "" && identity != s.AzureKeyVault.ClientID {
			r.faults.Add(installation.At("stores", name, "azureKeyVault", "clientId"), "stores."+name+".azureKeyVault.clientId", "the agent has one identity, and another store names another", "use one clientId in all stores")
		}
		identity = s.AzureKeyVault.ClientID
	}
	written := map[[2]string]bool{}
	for i, p := range installation.Publish {
		r.checkPublication(i, p, written)
	}
}

func (r *Renderer) checkPublication(i int, p config.Publication, written map[[2]string]bool) {
	installation, field := r.in.Installation, fmt.Sprintf("publish[%d]", i)
	fault := func(key, message, remedy string) {
		r.faults.Add(installation.At("publish", strconv.Itoa(i), key), field+"."+key, message, remedy)
	}
	if p.Connection == "" || p.Store == "" || p.Name == "" {
		return // The schema reports it.
	}
	if _, known := r.in.Application.Connections[p.Connection]; !known {
		fault("connection", fmt.Sprintf("the Application has no connection %q", p.Connection), problem.Suggest(p.Connection, slices.Sorted(maps.Keys(r.in.Application.Connections))))
	}
	s, known := installation.Stores[p.Store]
	if !known {
		fault("store", fmt.Sprintf("the Installation has no store %q", p.Store), "add it under stores, or "+problem.Suggest(p.Store, manifest.SortedKeys(installation.Stores)))
		return
	}
	r.addStoreFaults(storespec.CheckPublication(s, p), field, "publish", strconv.Itoa(i))
	place := [2]string{storespec.Location(s), p.Name}
	if written[place] {
		fault("name", "another publication writes the same secret", "give each its own name")
	}
	written[place] = true
}

func (r *Renderer) checkStoreRef(c *bind.Credential, problems *problem.List) {
	stores := r.in.Installation.Stores
	s := stores[c.StoreRef.Store]
	if s.ExternalSecrets != nil {
		problems.Add(c.At, c.Path, "only External Secrets Operator reads the store "+c.StoreRef.Store, "use externalSecret in place of storeRef")
	}
	for _, f := range storespec.CheckName(s, c.StoreRef.Name) {
		problems.Add(c.At, c.Path+".storeRef."+f.Path, f.Message, f.Remedy)
	}
	if slices.ContainsFunc(r.in.Installation.Publish, func(p config.Publication) bool {
		return p.Name == c.StoreRef.Name && storespec.Location(stores[p.Store]) == storespec.Location(s)
	}) {
		problems.Add(c.At, c.Path, "reads a secret that the installation also publishes", "publish under another name")
	}
}
