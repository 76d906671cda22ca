package render

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/limit"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/podspec"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/input/expr"
	"github.com/lanyard-dev/lanyard/internal/input/yamldoc"
	"github.com/lanyard-dev/lanyard/internal/tracing/kustomize"
	"github.com/lanyard-dev/lanyard/internal/tracing/rewire"
)

const errNoMatch problem.Kind = "the patch matches no object"

// patched is the result of the Installation's patches.
type patched struct {
	objects []*manifest.Object
	// files are the patches' files, by path.
	files map[string][]byte
}

func (r *run) patch(ctx context.Context, objects []*manifest.Object) (patched, error) {
	var problems problem.List
	installation := r.in.Installation
	scope := r.verbatimScope()
	files := map[string][]byte{}
	for i, patch := range installation.Patches {
		field := fmt.Sprintf("patches[%d]", i)
		documents, file, err := r.patchDocuments(patch)
		problems.AddError(patch.At(), field, err)
		if patch.Path != "" {
			files[patch.Path] = file
		}
		for _, document := range documents {
			changed, err := limit.Run(ctx, func(ctx context.Context) ([]*manifest.Object, error) {
				scope := scope
				scope.Budget = limit.NewBudget(ctx)
				return applyPatch(ctx, objects, scope, patch, document, field)
			})
			matches := func(others []*manifest.Object) bool {
				_, err := applyPatch(ctx, others, scope, patch, document, field)
				return !problem.Is(err, errNoMatch)
			}
			if problem.Is(err, errNoMatch) && r.mayMatchNothing(ctx, matches) {
				continue
			}
			problems.AddError(patch.At(), field, err)
			if limit.Abandoned(err) {
				return patched{}, problems.Err()
			}
			if err == nil {
				objects = changed
			}
		}
	}
	if len(installation.Patches) > 0 {
		helpersFirst(objects)
	}
	// A patch may have removed an object's namespace.
	manifest.SetNamespace(objects, installation.Namespace)
	return patched{objects: objects, files: files}, problems.Err()
}

// patchDocuments parses a patch. It also returns the patch's file, if it has one.
func (r *run) patchDocuments(patch config.Patch) (documents []*yamldoc.Node, file []byte, err error) {
	switch {
	case (patch.Patch == nil) == (patch.Path == ""):
		return nil, nil, errors.New("needs exactly one of patch and path")
	case patch.Patch.Kind() == yamldoc.Scalar:
		documents, err = yamldoc.ParseAll(fmt.Sprintf("the patch at %s", patch.At("patch")), []byte(patch.Patch.Text()))
		return documents, nil, err
	case patch.Patch != nil:
		return []*yamldoc.Node{patch.Patch}, nil, nil
	case r.in.ReadFile == nil:
		return nil, nil, errors.New("files are not read here: write the patch into the Installation")
	}
	file, err = r.in.ReadFile(patch.Path)
	if err != nil {
		return nil, nil, err
	}
	documents, err = yamldoc.ParseAll(patch.Path, file)
	return documents, file, err
}

func applyPatch(
	ctx context.Context, objects []*manifest.Object, scope expr.Scope, patch config.Patch, document *yamldoc.Node, field string,
) ([]*manifest.Object, error) {
	summary, err := scope.Env.Check(document, field)
	if err != nil {
		return nil, err
	}
	if summary.Credential {
		return nil, problem.New(patch.At(), field, "a patch is applied after tracing, so it cannot hold a credential",
			"refer to its Secret with secretName() and secretKey()")
	}
	value, err := scope.Tree(document, field)
	if err != nil {
		return nil, err
	}
	objects, selected, err := kustomize.Patch(ctx, objects, value, patch.Target)
	if err != nil {
		return nil, err
	}
	if selected == 0 {
		return nil, problem.List{problem.WithKind(problem.Problem{
			Position: patch.At(),
			Field:    field,
			Message:  string(errNoMatch),
			Remedy:   "compare its target with the output of `lanyard render`; Secrets that hold a value or a recipe cannot be patched",
		}, errNoMatch)}
	}
	return objects, nil
}

// helpersFirst undoes a merge's reordering, which could put a $(LANYARD_…) before its definition.
func helpersFirst(objects []*manifest.Object) {
	rank := func(entry manifest.Map) int {
		if strings.HasPrefix(manifest.Get[string](entry, "name"), rewire.HelperPrefix) && entry["valueFrom"] != nil {
			return 0
		}
		return 1
	}
	for _, o := range objects {
		for _, pod := range podspec.Pods(o) {
			for _, container := range pod.Containers() {
				if env := manifest.Maps(container, "env"); len(env) > 0 {
					slices.SortStableFunc(env, func(a, b manifest.Map) int { return rank(a) - rank(b) })
					manifest.SetMaps(container, "env", env)
				}
			}
		}
	}
}
