package render

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"

	"github.com/lanyard-dev/lanyard/internal/base/limit"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/input/bind"
	"github.com/lanyard-dev/lanyard/internal/input/expr"
	"github.com/lanyard-dev/lanyard/internal/input/yamldoc"
	"github.com/lanyard-dev/lanyard/internal/tracing/kustomize"
)

// A folder is the files of a kustomize or manifests component.
type folder struct {
	path  string
	files []string
}

// newFolder lists the files, and type-checks the expressions in them.
func (r *Renderer) newFolder(c *component, key, name string, problems *problem.List) folder {
	at := c.At(key, "path")
	field := c.field(key + ".path")
	local, ok := r.localPath(name, at, field, problems)
	if !ok {
		return folder{}
	}
	f := folder{path: local}
	err := fs.WalkDir(r.in.Files, local, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != local && strings.HasPrefix(entry.Name(), "."):
			return fs.SkipDir
		case !entry.IsDir() && isYAML(name):
			f.files = append(f.files, name)
			problems.AddError(at, field, r.checkFile(name))
		case !entry.IsDir() && isEnvFile(name) && key == "kustomize":
			problems.AddError(at, field, r.checkEnvFile(name))
		}
		return nil
	})
	problems.AddError(at, field, err)
	if err == nil && len(f.files) == 0 {
		problems.Add(at, field, name+" has no .yaml, .yml or .json file", "name the folder that holds the manifests")
	}
	return f
}

func isYAML(name string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(path.Ext(name))) ||
		slices.Contains(konfig.RecognizedKustomizationFileNames(), path.Base(name))
}

func isEnvFile(name string) bool { return path.Ext(name) == ".env" }

func (r *Renderer) checkEnvFile(name string) error {
	text, err := r.readText(name)
	var problems problem.List
	problems.AddError(problem.Position{File: r.displayName(name)}, "", err)
	for i, line := range strings.Split(text, "\n") {
		at := problem.Position{File: r.displayName(name), Line: i + 1, Column: 1}
		_, err := r.declaration.Env.Check(yamldoc.FromValue(line, at), "")
		problems.AddError(at, "", err)
	}
	return problems.Err()
}

// syntaxErrorIn returns the fault that makes a file unreadable, or nil. Other parsers bury or miscount the line of such a fault.
func (r *Renderer) syntaxErrorIn(name string) error {
	text, err := r.readText(name)
	if err != nil {
		return err
	}
	if documents, err := yamldoc.ParseAll(r.displayName(name), []byte(text)); documents == nil {
		return err
	}
	return nil
}

func (r *Renderer) checkFile(name string) error {
	text, err := r.readText(name)
	if err != nil {
		return err
	}
	if !strings.Contains(text, expr.Opening) && !strings.Contains(text, names.WhenAnnotation) {
		return nil
	}
	documents, err := yamldoc.ParseAll(r.displayName(name), []byte(text))
	var problems problem.List
	problems.AddError(problem.Position{}, "", err)
	for _, document := range documents {
		_, err := r.declaration.Env.Check(document, "")
		problems.AddError(document.At(), "", err)
		when := conditionOf(document)
		_, err = r.declaration.Env.CheckCondition(when.Text(), when.At(), names.WhenAnnotation)
		problems.AddError(document.At(), "", err)
	}
	return problems.Err()
}

func conditionOf(document *yamldoc.Node) *yamldoc.Node {
	return document.Get("metadata").Get("annotations").Get(names.WhenAnnotation)
}

func (r *Renderer) readText(name string) (string, error) {
	data, err := fs.ReadFile(r.in.Files, name)
	if err != nil {
		return "", err
	}
	return yamldoc.Text(r.displayName(name), data)
}

// budgeted returns a copy of the pass whose expressions share one budget, which ends with ctx.
func (p *pass) budgeted(ctx context.Context) *pass {
	copied := *p
	copied.scope.Budget = limit.NewBudget(ctx)
	return &copied
}

// evaluate returns a file with its expressions evaluated: on the parsed tree if it is YAML, and otherwise as text.
func (p *pass) evaluate(name string) ([]byte, error) {
	if !isYAML(name) {
		return p.evaluateText(name)
	}
	text, err := p.readText(name)
	if err != nil {
		return nil, err
	}
	if !strings.Contains(text, expr.Opening) {
		return []byte(text), yamldoc.CheckAliases(p.displayName(name), []byte(text))
	}
	documents, err := yamldoc.ParseAll(p.displayName(name), []byte(text))
	var (
		evaluated [][]byte
		problems  problem.List
	)
	problems.AddError(problem.Position{}, "", err)
	for _, document := range documents {
		data, err := p.evaluateDocument(document, path.Ext(name) == ".json")
		problems.AddError(document.At(), "", err)
		if limit.Abandoned(err) {
			break
		}
		if data != nil {
			evaluated = append(evaluated, data)
		}
	}
	return bytes.Join(evaluated, []byte("---\n")), problems.Err()
}

// evaluateText keeps a file's encoding and line ends. The exception is a .env file, which an editor may have saved in any form.
func (p *pass) evaluateText(name string) ([]byte, error) {
	data, err := fs.ReadFile(p.in.Files, name)
	text := string(data)
	if err == nil && isEnvFile(name) {
		text, err = yamldoc.Text(p.displayName(name), data)
	}
	if err == nil {
		text, err = p.scope.Text(text, problem.Position{File: p.displayName(name)}, "")
	}
	return []byte(text), err
}

// evaluateDocument drops an object that cannot be evaluated only because its condition is false.
func (p *pass) evaluateDocument(document *yamldoc.Node, asJSON bool) ([]byte, error) {
	value, err := p.scope.Tree(document, "")
	if err != nil {
		when := conditionOf(document)
		if holds, whenErr := p.scope.Holds(when.Text(), when.At(), names.WhenAnnotation); whenErr == nil && !holds {
			return nil, nil
		}
		return nil, err
	}
	if asJSON {
		data, err := json.MarshalIndent(value, "", "  ")
		return append(data, '\n'), err
	}
	return manifest.Marshal(value)
}

type kustomization struct{ folder }

func (k kustomization) documents(ctx context.Context, p *pass) ([]manifest.Document, error) {
	documents, err := kustomize.Build(ctx, p.in.Files, k.path, p.budgeted(ctx).evaluate)
	if malformed, ok := errors.AsType[*kustomize.SyntaxError](err); ok {
		return nil, cmp.Or(p.syntaxErrorIn(malformed.File), err)
	}
	return documents, err
}

type manifests struct{ folder }

func (m manifests) documents(ctx context.Context, p *pass) ([]manifest.Document, error) {
	p = p.budgeted(ctx)
	var (
		documents []manifest.Document
		problems  problem.List
	)
	for _, name := range m.files {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if slices.Contains(konfig.RecognizedKustomizationFileNames(), path.Base(name)) {
			return nil, errors.New(p.displayName(name) + " is a kustomization: declare the component with kustomize, not manifests")
		}
		data, err := p.evaluate(name)
		if err == nil && p.first {
			err = p.syntaxErrorIn(name)
		}
		problems.AddError(problem.Position{File: p.displayName(name)}, "", err)
		if limit.Abandoned(err) {
			break
		}
		documents = append(documents, manifest.SplitDocuments(p.displayName(name), strings.TrimSuffix(string(data), "\n"))...)
	}
	return documents, problems.Err()
}

type function struct{ call func([]byte) ([]byte, error) }

func (f function) documents(_ context.Context, p *pass) ([]manifest.Document, error) {
	variables, err := json.Marshal(p.config.Variables(func(part bind.Part) string {
		// An account-backed part comes back empty.
		admitted, _ := p.host.Admit("", p.host.markers[part], nil)
		return admitted
	}))
	if err != nil {
		return nil, err
	}
	stream, err := f.call(variables)
	return manifest.SplitDocuments("the function's result", string(stream)), err
}
