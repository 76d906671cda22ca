package storespec

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
)

// CheckInstallation checks an Installation's stores, and what it publishes of the Application's connections.
// Its error is a problem.List.
func CheckInstallation(app *config.Application, installation *config.Installation) error {
	problems := checkStores(installation)
	problems.Append(checkPublications(app, installation)...)
	return problems.Err()
}

func checkStores(installation *config.Installation) problem.List {
	var problems problem.List
	for _, name := range manifest.SortedKeys(installation.Stores) {
		store := installation.Stores[name]
		if name == "" || strings.Contains(name, "/") {
			problems.Add(installation.At("stores", name), "stores", fmt.Sprintf("%q is not a store's name", name), "use a word with no slash")
		}
		found := faults(Check(store))
		problems.Append(found.locate(installation, "stores."+name, "stores", name)...)
	}
	return problems
}

func checkPublications(app *config.Application, installation *config.Installation) problem.List {
	type destination struct{ location, name string }
	var problems problem.List
	written := map[destination]bool{}
	for i, p := range installation.Publish {
		if p.Connection == "" || p.Store == "" || p.Name == "" {
			continue // The schema reports it.
		}
		var found faults
		if _, known := app.Connections[p.Connection]; !known {
			found.add("connection", fmt.Sprintf("the Application has no connection %q", p.Connection),
				problem.Suggest(p.Connection, manifest.SortedKeys(app.Connections)))
		}
		if store, known := installation.Stores[p.Store]; known {
			found = append(found, CheckPublication(store, p)...)
			to := destination{location: Location(store), name: p.Name}
			if written[to] {
				found.add("name", "another publication writes the same secret", "give each its own name")
			}
			written[to] = true
		} else {
			found.add("store", fmt.Sprintf("the Installation has no store %q", p.Store),
				"add it under stores, or "+problem.Suggest(p.Store, manifest.SortedKeys(installation.Stores)))
		}
		problems.Append(found.locate(installation, fmt.Sprintf("publish[%d]", i), "publish", strconv.Itoa(i))...)
	}
	return problems
}

// locate turns faults into problems. field names the store or publication that has them, and keys lead to it in the file.
func (f *faults) locate(installation *config.Installation, field string, keys ...string) problem.List {
	var problems problem.List
	for _, fault := range *f {
		at := installation.At(slices.Concat(keys, strings.Split(fault.Path, "."))...)
		problems.Add(at, strings.TrimSuffix(field+"."+fault.Path, "."), fault.Message, fault.Remedy)
	}
	return problems
}
