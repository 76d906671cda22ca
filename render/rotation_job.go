package render

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/limit"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
	"github.com/lanyard-dev/lanyard/internal/base/shape"
	"github.com/lanyard-dev/lanyard/internal/input/bind"
	"github.com/lanyard-dev/lanyard/internal/input/yamldoc"
	"github.com/lanyard-dev/lanyard/internal/tracing/marker"
	"github.com/lanyard-dev/lanyard/internal/tracing/own"
)

// A rotation Job is rendered like a component of one manifest, so that it gets its credentials in the same ways.
// Its objects then become Lanyard's own, which an apply writes before it derives anything.

// loadRotationJobs checks the Jobs that the fields name, and keeps each by its field's path.
func (r *Renderer) loadRotationJobs(fields config.Fields, parent string, problems *problem.List) {
	for _, f := range fields {
		path := parent + "." + f.Name
		r.loadRotationJobs(f.Fields, path, problems)
		if f.Rotation == nil || f.Rotation.Job == "" {
			continue
		}
		name := path + ".rotation.job"
		file, isLoaded := r.loadJobFile(f.Rotation.Job, f.At("rotation", "job"), name, "no server would be told of a new value", problems)
		if !isLoaded {
			continue
		}
		r.rotationJobs[path] = &component{
			Component: &config.Component{Origin: f.Origin, Name: name},
			source:    manifests{folder: folder{path: file, files: []string{file}}},
			rotates:   path,
		}
	}
}

// loadJobFile checks the file of a Job, and returns its path in the Application's folder. ifEmpty says what an empty one would lead to.
func (r *Renderer) loadJobFile(given string, at problem.Position, field, ifEmpty string, problems *problem.List) (string, bool) {
	file, exists := r.localPath(given, at, field, problems)
	if !exists {
		return "", false
	}
	if !isYAML(file) {
		problems.Add(at, field, given+" is no .yaml, .yml or .json file", "name the file that holds the Job")
		return "", false
	}
	problems.AddError(at, field, r.checkFile(file))
	if r.holdsNothing(file) {
		problems.Add(at, field, given+" is empty, so "+ifEmpty, "put the Job in it")
	}
	return file, true
}

// holdsNothing is false for a file that cannot be read or parsed, which checkFile reports.
func (r *Renderer) holdsNothing(file string) bool {
	text, readErr := fs.ReadFile(r.in.Files, file)
	documents, err := yamldoc.ParseAll(file, text)
	return readErr == nil && err == nil && len(documents) == 0
}

// renderRotationJobs renders the Job of each credential that has one.
func (r *run) renderRotationJobs(ctx context.Context) ([]*renderedComponent, error) {
	var (
		jobs     []*renderedComponent
		problems problem.List
	)
	for _, credential := range r.config.Credentials {
		if !credential.HasRotationJob() {
			continue
		}
		ofJob := *r
		ofJob.rounds = [2]*round{r.jobRound(marker.First, credential), r.jobRound(marker.Second, credential)}
		job, err := ofJob.renderComponent(ctx, r.rotationJobs[credential.Path], nil)
		if err == nil {
			err = r.holdAsTemplate(job.objects, credential)
		}
		problems.AddError(job.At(), "", job.locate(err))
		if limit.Abandoned(err) {
			break
		}
		jobs = append(jobs, job)
	}
	return jobs, cmp.Or(ctx.Err(), problems.Err())
}

// jobRound has the rotated credential's markers stand for its next value, and adds some for the previous one.
func (r *run) jobRound(which marker.Round, rotated *bind.Credential) *round {
	table := marker.NewTable(which)
	next := rotated.AsReadByJob(r.in.Installation.Name, recipe.Next)
	previous := rotated.AsReadByJob(r.in.Installation.Name, recipe.Previous)
	job := newRound(r.config, table, func(part bind.Part) string {
		if part.Credential == rotated {
			part.Credential = next
		}
		return addMarker(table, part, shape.Rules{})
	})
	job.previous = map[string]string{}
	for _, part := range rotated.Parts() {
		before := bind.Part{Credential: previous, Name: part.Name}
		text := table.Add(part.Path+"\x00"+part.Name+"\x00previous", before.Segment())
		job.parts[text] = before
		job.parts[job.markers[part]] = bind.Part{Credential: next, Name: part.Name}
		job.previous[job.markers[part]] = text
	}
	if rotated.Username != "" {
		job.previous[rotated.Username] = rotated.Username
	}
	return job
}

// A jobHost is the expr.RotationHost of a rotation Job.
type jobHost struct{ *host }

func (h jobHost) Previous(text string) (string, bool) {
	previous, isRotated := h.previous[text]
	return previous, isRotated
}

// holdAsTemplate turns the Job among the objects into a CronJob that never starts it. A condition may have left no object at all.
func (r *run) holdAsTemplate(objects []*manifest.Object, credential *bind.Credential) error {
	installation := r.in.Installation
	jobs := slices.DeleteFunc(slices.Clone(objects), func(o *manifest.Object) bool { return o.Group() != "batch" || o.Kind() != "Job" })
	isHook := slices.ContainsFunc(objects, (*manifest.Object).IsHook)
	switch {
	case len(objects) == 0:
		return nil
	case len(jobs) != 1:
		return fmt.Errorf("the file has %d Jobs\ngive it one, of apiVersion batch/v1", len(jobs))
	case isHook:
		return errors.New("the file has a Helm hook\nremove the annotation helm.sh/hook, as the Job runs on each rotation")
	case cmp.Or(jobs[0].Namespace(), installation.Namespace) != installation.Namespace:
		return errors.New("the Job is in another namespace than the values that it reads\nremove its namespace")
	}
	own.HoldJob(jobs[0], installation.Name, credential.Path, credential.InUseRecipe(installation.Name).Target.Name)
	return nil
}

// inUseRecipes returns the recipes that hold back new values. A field whose Job a condition has left out gets none.
func (r *run) inUseRecipes(jobs []*renderedComponent) own.Set {
	var set own.Set
	for _, credential := range r.config.Credentials {
		inUse := credential.InUseRecipe(r.in.Installation.Name)
		isOff := slices.ContainsFunc(jobs, func(job *renderedComponent) bool { return job.rotates == credential.Path && len(job.objects) == 0 })
		if inUse != nil && !isOff {
			set.Recipes = append(set.Recipes, *inUse)
		}
		if credential.Every() != "" && !r.in.Installation.Agent.Enabled {
			set.Warnings.Add(credential.At, credential.Path, "is to be rotated every "+credential.Every()+", and only an agent does that",
				"set agent: {enabled: true, image: …}, or run `lanyard agent` yourself; or set generate: {every: never}")
		}
	}
	return set
}

// adoptRotationJobs makes the objects of the Jobs Lanyard's own, in place.
func (r *run) adoptRotationJobs(objects []*manifest.Object) {
	for job := range maps.Values(r.rotationJobs) {
		for _, o := range objects {
			if o.Component == job.Name {
				o.Component = ""
			}
		}
	}
}
