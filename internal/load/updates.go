package load

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/lanyard-dev/lanyard/internal/airgap/bundle"
	"github.com/lanyard-dev/lanyard/internal/base/oci"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/input/upgradepath"
	"github.com/lanyard-dev/lanyard/render"
)

// UpdatesOptions vary FindUpdates.
type UpdatesOptions struct {
	// From is oci://host/path, or a folder of bundles. The default is where the Application was read from.
	From string
	// Installed is the version to start from. The default is the Application's.
	Installed string
}

// Updates are the versions of an Application after the installed one.
type Updates struct {
	Application string `json:"application"`
	Installed   string `json:"installed"`
	// From is the repository or the folder that was searched.
	From string `json:"from"`
	// Versions are oldest first.
	Versions []Update `json:"versions"`
	// Warnings name what could not be read, or is not signed by the Installation's key.
	Warnings problem.List `json:"warnings,omitempty"`
}

// An Update is one newer version.
type Update struct {
	Version string `json:"version"`
	// Location is the bundle's file, or its oci:// address.
	Location     string `json:"location"`
	ReleaseNotes string `json:"releaseNotes,omitempty"`
	// UpgradeFrom is the range of the versions that it may be installed over.
	UpgradeFrom    string `json:"upgradeFrom,omitempty"`
	AllowsRollback bool   `json:"allowsRollback"`
	// Path has the versions to install, in order, and ends with this one. It is empty if none of those that were found leads here.
	Path []string `json:"path"`
}

// FindUpdates lists the newer versions of an input's Application.
func FindUpdates(ctx context.Context, in render.Input, source bundle.Source, options UpdatesOptions) (*Updates, error) {
	updates := &Updates{
		Application: in.Application.Name,
		Installed:   cmp.Or(options.Installed, in.Application.Version),
		From:        cmp.Or(options.From, source.Shelf()),
		Versions:    []Update{},
	}
	if updates.From == "" {
		return nil, errors.New("the Application is neither a bundle nor in a registry, so it has no place to look for updates in\n" +
			"  name a folder of bundles, or oci://host/path, with --from")
	}
	if !upgradepath.IsVersion(updates.Installed) {
		return nil, fmt.Errorf("%q is no semantic version, so no other is known to be newer\n  give one like 2.1.0 with --installed", updates.Installed)
	}
	key, err := PinnedKey(in.Installation)
	if err != nil {
		return nil, err
	}
	registry := oci.Options{PlainHTTP: in.Installation.Images.PlainHTTP}
	published, err := bundle.ListNewer(ctx, updates.From, updates.Installed, bundle.LoadOptions{Key: key, Registry: registry})
	if err != nil {
		return nil, err
	}

	for _, one := range published {
		updates.add(one)
	}
	slices.SortStableFunc(updates.Versions, func(a, b Update) int { return upgradepath.Compare(a.Version, b.Version) })
	updates.findPaths()
	return updates, nil
}

func (u *Updates) add(published bundle.Published) {
	app := published.Application
	switch {
	case app == nil:
		u.Warnings.Add(problem.Position{}, "", "left out: "+published.Err.Error(), "")
		return
	case app.Name != u.Application:
		return
	case slices.ContainsFunc(u.Versions, func(known Update) bool { return known.Version == app.Version }):
		return
	case published.Err != nil:
		u.Warnings.Add(problem.Position{}, "", fmt.Sprintf("version %s may need a newer Lanyard: %v", app.Version, published.Err), "")
	}
	u.Versions = append(u.Versions, Update{
		Version:        app.Version,
		Location:       published.Location,
		ReleaseNotes:   app.ReleaseNotes,
		UpgradeFrom:    app.Upgrade.From,
		AllowsRollback: app.Upgrade.AllowsRollback(),
	})
}

func (u *Updates) findPaths() {
	var steps []upgradepath.Step
	for _, update := range u.Versions {
		steps = append(steps, upgradepath.Step{Version: update.Version, From: update.UpgradeFrom})
	}
	routes := upgradepath.Routes(u.Installed, steps)
	for i, update := range u.Versions {
		u.Versions[i].Path = append([]string{}, routes[update.Version]...)
	}
}
