package render

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"sigs.k8s.io/yaml"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
)

// renderCheckJob renders a check's file in the place of all components. So its Job gets credentials, accounts,
// pull Secrets, patches and image names as any other does. It returns nil if conditions have left nothing of the file.
func (r *Renderer) renderCheckJob(ctx context.Context, check *config.Check, patches []config.Patch, cluster Cluster) (*Result, error) {
	installation := *r.in.Installation
	installation.Agent = config.Agent{}
	installation.Console = config.Console{}
	installation.Publish = nil
	installation.CopyPullSecretsTo = nil
	installation.Patches = patches

	var problems problem.List
	name := fieldOfCheck(check) + ".job"
	file, _ := r.localPath(check.Job, check.At("job"), name, &problems)
	alone := *r
	alone.in.Installation = &installation
	alone.components = []*component{{
		Component: &config.Component{Origin: check.Origin, Name: name},
		source:    checkFile{manifests: manifests{folder: folder{path: file, files: []string{file}}}},
		isCheck:   true,
	}}
	result, err := alone.Render(ctx, Options{Cluster: cluster, AllHooks: true, TestHooks: true})
	if err != nil {
		return nil, err
	}

	objects := slices.DeleteFunc(slices.Clone(result.objects), func(o *manifest.Object) bool { return o.Component == "" })
	if len(objects) == 0 {
		return nil, problems.Err()
	}
	if err := checkObjectsOfCheck(objects, installation.Namespace); err != nil {
		return nil, err
	}
	return result, nil
}

func checkObjectsOfCheck(objects []*manifest.Object, namespace string) error {
	jobs := 0
	for _, o := range objects {
		switch {
		case o.IsHook():
			return fmt.Errorf("%s is a Helm hook\nremove the annotation helm.sh/hook, as a check runs before all hooks", o)
		case o.Group() == "batch" && o.Kind() == "Job":
			jobs++
		case !o.Is("Secret", "ConfigMap"):
			return fmt.Errorf("the file has %s, and a check may change nothing\nkeep one Job in it, and any ConfigMaps and Secrets that it reads", o)
		}
		if o.Namespace() != namespace {
			return errors.New(o.String() + " is in another namespace than the installation\nremove its namespace")
		}
	}
	if jobs != 1 {
		return fmt.Errorf("the file has %d Jobs\ngive it one, of apiVersion batch/v1", jobs)
	}
	return nil
}

// A checkFile is the source of a check's Job. The Job needs no name, as each run makes one up.
type checkFile struct{ manifests }

func (f checkFile) documents(ctx context.Context, p *pass) ([]manifest.Document, error) {
	documents, err := f.manifests.documents(ctx, p)
	for i, document := range documents {
		var content manifest.Map
		// Parsing reports a document that is no object.
		if yaml.Unmarshal([]byte(document.Text), &content) != nil || content["kind"] != "Job" || manifest.Get[any](content, "metadata", "name") != nil {
			continue
		}
		manifest.Ensure(content, "metadata")["name"] = "check"
		named, marshalErr := manifest.Marshal(content)
		documents[i].Text = string(named)
		err = errors.Join(err, marshalErr)
	}
	return documents, err
}

// mayMatchNothing says whether it is no fault that a patch has found no object in this render. Most patches are not meant
// for a check's Job, and some are meant for nothing else.
func (r *run) mayMatchNothing(ctx context.Context, matches func([]*manifest.Object) bool) bool {
	if slices.ContainsFunc(r.components, func(c *component) bool { return c.isCheck }) {
		return true
	}
	return slices.ContainsFunc(r.in.Application.Checks, func(check config.Check) bool {
		if check.Job == "" {
			return false
		}
		job, _ := r.renderCheckJob(ctx, &check, nil, r.options.Cluster) // Checks reports what does not render.
		return job != nil && matches(job.objects)
	})
}
