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

func (r *run) patch(ctx context.Context) error {
	var problems problem.List
	r.patchFiles = map[string][]byte{}
	scope := r.newPass(r.rounds[0], false).scope
	scope.Host = verbatimHost{scope.Host}
	for i, patch := range r.in.Installation.Patches {
		field := fmt.Sprintf("patches[%d]", i)
		documents, err := r.patchDocuments(patch)
		problems.AddError(patch.At(), field, err)
		for _, document := range documents {
			_, err := limit.Run(ctx, func(ctx context.Context) (any, error) { return nil, r.applyPatch(ctx, scope, patch, document, field) })
			if problems.AddError(patch.At(), field, err); limit.Abandoned(err) {
				return problems.Err()
			}
		}
	}
	if len(r.in.Installation.Patches) > 0 {
		helpersFirst(r.objects)
	}
	return problems.Err()
}

// A verbatimHost carries no text as a marker: a patch meets no template.
type verbatimHost struct{ expr.Host }

func (h verbatimHost) Admit(before, text string, _ []expr.Read) (string, error) {
	return h.Host.Admit(before, text, nil)
}

func (r *run) patchDocuments(patch config.Patch) ([]*yamldoc.Node, error) {
	switch {
	case (patch.Patch == nil) == (patch.Path == ""):
		return nil, errors.New("needs exactly one of patch and path")
	case patch.Patch.Kind() == yamldoc.Scalar:
		return yamldoc.ParseAll(fmt.Sprintf("the patch at %s", patch.At("patch")), []byte(patch.Patch.Text()))
	case patch.Patch != nil:
		return []*yamldoc.Node{patch.Patch}, nil
	case r.in.ReadFile == nil:
		return nil, errors.New("files are not read here: write the patch into the Installation")
	}
	data, err := r.in.ReadFile(patch.Path)
	if err != nil {
		return nil, err
	}
	r.patchFiles[patch.Path] = data
	return yamldoc.ParseAll(patch.Path, data)
}

func (r *run) applyPatch(ctx context.Context, scope expr.Scope, patch config.Patch, document *yamldoc.Node, field string) error {
	summary, err := scope.Env.Check(document, field)
	if err != nil {
		return err
	}
	if summary.Credential {
		return problem.New(patch.At(), field, "a patch is applied after tracing, so it cannot hold a credential", "refer to its Secret with secretName() and secretKey()")
	}
	value, err := scope.Tree(document, field)
	if err != nil {
		return err
	}
	objects, selected, err := kustomize.Patch(ctx, r.objects, value, patch.Target)
	if err != nil {
		return err
	}
	if r.objects = objects; selected == 0 {
		return problem.New(patch.At(), field, "the patch matches no object", "compare its target with the output of `lanyard render`; Secrets that hold a value or a recipe cannot be patched")
	}
	return nil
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
