package render

import (
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
	"github.com/lanyard-dev/lanyard/internal/tracing/imagescan"
	"github.com/lanyard-dev/lanyard/internal/tracing/own"
)

// relocateImages points the images at the Installation's registry, in place. It comes after
// the patches, so that they see the vendor's names, and so that what they add is moved too.
func (r *run) relocateImages(output own.Set) (warnings problem.List, _ error) {
	installation := r.in.Installation
	if installation.Images.Registry == "" {
		return nil, nil
	}
	var problems problem.List
	relocation, err := imagescan.NewRelocation(installation.Images, r.in.Application, r.in.Files, output.Objects)
	if err != nil {
		return nil, err
	}
	_, err = relocation.Extra()
	problems.AddError(problem.Position{}, "", err)
	for _, o := range output.Objects {
		if o.Component == "" {
			relocation.RewriteBundled(o)
		} else {
			problems.AddError(problem.Position{}, "", relocation.Rewrite(o))
		}
	}
	// A file that also holds a credential has become a recipe.
	for _, made := range output.Recipes {
		for _, segments := range made.Keys {
			rewriteLiterals(segments, relocation.RewriteText)
		}
	}
	return relocation.Warnings, problems.Err()
}

func rewriteLiterals(segments []recipe.Segment, rewrite func(string) string) {
	for i := range segments {
		segments[i].Text = rewrite(segments[i].Text)
		rewriteLiterals(segments[i].Segments, rewrite)
	}
}
