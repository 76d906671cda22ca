package render

import (
	"github.com/lanyard-dev/lanyard/internal/base/images"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
)

func (r *Renderer) checkImageRegistry() {
	if installation := r.in.Installation; installation.Images.Registry != "" {
		_, err := images.ParseRegistry(installation.Images.Registry)
		r.faults.AddError(installation.At("images", "registry"), "images.registry", err)
	}
}

// relocateImages comes after the patches, so that they see the vendor's names, and so that what they add is moved too.
func (r *run) relocateImages() error {
	installation := r.in.Installation
	if installation.Images.Registry == "" {
		return nil
	}
	var problems problem.List
	relocation, err := images.NewRelocation(installation.Images.Registry, r.in.Application, r.in.Files, r.objects)
	if err != nil {
		return err
	}
	_, err = relocation.Extra()
	problems.AddError(problem.Position{}, "", err)
	for _, o := range r.objects {
		if o.Component == "" {
			relocation.RewriteBundled(o)
		} else {
			problems.AddError(problem.Position{}, "", relocation.Rewrite(o))
		}
	}
	// A file that also holds a credential has become a recipe.
	for _, made := range r.own.recipes {
		for _, segments := range made.Keys {
			rewriteLiterals(segments, relocation.RewriteText)
		}
	}
	return problems.Err()
}

func rewriteLiterals(segments []recipe.Segment, rewrite func(string) string) {
	for i := range segments {
		segments[i].Text = rewrite(segments[i].Text)
		rewriteLiterals(segments[i].Segments, rewrite)
	}
}
