package support

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"path"
	"regexp"
	"runtime"
	"runtime/debug"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/version"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/base/redact"
	"github.com/lanyard-dev/lanyard/internal/cluster/apply"
	"github.com/lanyard-dev/lanyard/internal/cluster/desired"
	"github.com/lanyard-dev/lanyard/internal/cluster/history"
	"github.com/lanyard-dev/lanyard/internal/cluster/release"
	"github.com/lanyard-dev/lanyard/render"
)

// Lanyard's own files.
const (
	versionsFile       = "lanyard/versions.json"
	configFile         = "lanyard/config.yaml"
	proposedConfigFile = "lanyard/proposed-config.yaml"
	historyFile        = "lanyard/history.json"
	statusFile         = "lanyard/status.json"
	preflightFile      = "lanyard/preflight.json"
	secretsFile        = "lanyard/secret-keys.json"
)

// records are what the cluster remembers of the installation, and what the proposed one comes to. Any of it may be missing.
type records struct {
	store     history.Store
	revisions []history.Revision
	latest    *history.Record
	inventory []apply.Entry
	// config is the latest revision's, and proposed that of Options.Proposed.
	config, proposed *history.Config
	// rendered are the Secrets of the proposed Installation: those of its inline fields, and its components' own.
	rendered []*corev1.Secret
}

func (r records) credentials() (credentials []render.Credential) {
	for _, stored := range []*history.Config{r.config, r.proposed} {
		if stored != nil {
			credentials = append(credentials, stored.Credentials...)
		}
	}
	return credentials
}

func (c *collector) readRecords(ctx context.Context) records {
	r := records{store: history.Store{Clients: c.Clients, Owner: c.Owner}}
	if c.options.Proposed != nil {
		var err error
		if r.proposed, r.rendered, err = c.renderProposed(ctx); err != nil {
			c.miss(proposedConfigFile, err.Error())
		}
	}

	state, err := r.store.Load(ctx)
	if err == nil && state.Latest() == nil {
		err = errors.New("the installation has no record: it was never applied, a GitOps tool applies it, or the record is lost")
	}
	if err != nil {
		for _, path := range []string{configFile, historyFile, statusFile} {
			c.miss(path, reasonOf(err))
		}
		return r
	}
	r.latest = state.Latest()
	r.inventory = state.Inventory
	for _, record := range state.Revisions {
		r.revisions = append(r.revisions, record.Revision)
	}
	if r.config, err = r.store.Config(ctx, *r.latest); err != nil {
		c.miss(configFile, reasonOf(err))
	}
	return r
}

func (c *collector) renderProposed(ctx context.Context) (_ *history.Config, secrets []*corev1.Secret, _ error) {
	in := *c.options.Proposed
	renderer, err := render.New(in)
	if err != nil {
		return nil, nil, err
	}
	keep := func(_ string, made map[string]config.Sensitive) (map[string]config.Sensitive, error) {
		return made, nil
	}
	result, err := renderer.Render(ctx, render.Options{Cluster: release.Describe(c.Clients, c.apis), Settle: keep})
	if err != nil {
		return nil, nil, err
	}
	objects, err := result.Objects()
	if err != nil {
		return nil, nil, err
	}
	for _, o := range objects {
		if o.GetKind() == "Secret" {
			secrets = append(secrets, desired.AsSecret(o.Unstructured))
		}
	}
	content, err := history.NewContent(in, result)
	if err != nil {
		return nil, secrets, err
	}
	return content.Config, secrets, nil
}

// reports runs status and preflight now. The function that it returns redacts them, and is called once all values are known.
func (c *collector) reports(ctx context.Context, r records, values *values) func() []file {
	status := c.status(ctx, r, values)
	verdict := c.preflight(ctx, r, values)
	return func() (files []file) {
		if r.config != nil {
			files = append(files, configOf(configFile, r.config, values))
		}
		if r.latest != nil {
			files = append(files, jsonFile(historyFile, values.report(r.revisions)))
		}
		if status != nil {
			files = append(files, jsonFile(statusFile, values.report(status)))
		}
		if verdict != nil {
			files = append(files, jsonFile(preflightFile, values.report(verdict)))
		}
		if r.proposed != nil {
			files = append(files, configOf(proposedConfigFile, r.proposed, values))
		}
		return files
	}
}

func (c *collector) status(ctx context.Context, r records, values *values) *release.Status {
	if r.latest == nil {
		return nil
	}
	status, err := c.Status(ctx)
	if err != nil {
		c.miss(statusFile, reasonOf(err))
		return nil
	}
	if values.lacksAny() {
		// These quote what pods have printed.
		for i := range status.Objects {
			status.Objects[i].Detail = ""
		}
		for i := range status.Credentials {
			status.Credentials[i].FailedJob = nil
		}
	}
	return status
}

// A verdict has the form of `lanyard preflight -o json`.
type verdict struct {
	Valid    bool         `json:"valid"`
	Problems problem.List `json:"problems"`
	Warnings problem.List `json:"warnings"`
}

// preflight checks the proposed Installation, or else the latest revision. It runs no Job, as collecting writes nothing.
func (c *collector) preflight(ctx context.Context, r records, values *values) *verdict {
	in := c.options.Proposed
	if in == nil && r.latest == nil {
		c.miss(preflightFile, "no Installation is known; name its file with -f")
		return nil
	}
	if values.unreadable != "" {
		c.miss(preflightFile, values.unreadable)
		return nil
	}
	if in == nil {
		latest, err := r.store.Input(ctx, *r.latest)
		if err != nil {
			c.miss(preflightFile, reasonOf(err))
			return nil
		}
		in = &latest
	}
	for _, check := range in.Application.Checks {
		if check.Job != "" {
			c.miss("the result of check "+check.Name, "it is a Job, and collecting writes nothing; `lanyard preflight` runs it")
		}
	}
	warnings, err := c.PreflightWithoutJobs(ctx, *in)
	v := &verdict{Valid: err == nil, Problems: problem.List{}, Warnings: append(problem.List{}, warnings...)}
	v.Problems.AddError(problem.Position{}, "", err)
	return v
}

// configOf writes the Installation with its plain settings, and the source of each credential.
func configOf(path string, stored *history.Config, values *values) file {
	installation := manifest.Map{}
	_ = json.Unmarshal([]byte(stored.Installation), &installation) // It was marshalled from an Installation.
	installation["config"] = asTree(stored.Snapshot.Settings)
	blankSecretPatches(installation)
	sources := manifest.Map{}
	for field, text := range stored.Snapshot.Sources {
		var source any
		if json.Unmarshal([]byte(text), &source) == nil {
			sources[field] = source
		}
	}
	text, _ := manifest.Marshal(manifest.Map{"installation": values.settings(installation), "credentials": values.references(sources)})
	return file{path: path, content: text}
}

// touchesSecret matches a patch of either kind that may write a Secret's data, whether it is a text or a tree.
var touchesSecret = regexp.MustCompile(`stringData|kind\W+Secret\b|path\W+/data\b`)

// blankSecretPatches takes out each patch of a Secret. An install that has failed may not have written that Secret, so its values are not known.
func blankSecretPatches(installation manifest.Map) {
	for _, patch := range manifest.Maps(installation, "patches") {
		text, _ := json.Marshal(patch) // It has been decoded from JSON.
		if patch["patch"] != nil && touchesSecret.Match(text) {
			patch["patch"] = redact.Placeholder
		}
	}
}

// versions returns the files that name versions.
func (c *collector) versions(r records, values *values) []file {
	all := struct {
		Lanyard            string `json:"lanyard"`
		Platform           string `json:"platform"`
		Kubernetes         string `json:"kubernetes"`
		Application        string `json:"application,omitempty"`
		ApplicationVersion string `json:"applicationVersion,omitempty"`
		ProposedVersion    string `json:"proposedVersion,omitempty"`
	}{
		Lanyard:    cmp.Or(c.options.LanyardVersion, builtVersion()),
		Platform:   runtime.GOOS + "/" + runtime.GOARCH,
		Kubernetes: c.apis.KubeVersion,
	}
	if proposed := c.options.Proposed; proposed != nil {
		all.Application = proposed.Application.Name
		all.ProposedVersion = proposed.Application.Version
	}
	if r.latest != nil {
		all.Application = r.latest.Application
		all.ApplicationVersion = r.latest.Version
	}
	// Troubleshoot finds the root of a bundle by this file.
	marker, _ := manifest.Marshal(manifest.Map{
		"apiVersion": "troubleshoot.sh/v1beta2",
		"kind":       "SupportBundle",
		"spec":       manifest.Map{"versionNumber": "lanyard-" + all.Lanyard},
	})
	files := []file{{path: "version.yaml", content: marker}, jsonFile(versionsFile, values.references(all))}

	const clusterVersionFile = "cluster-info/cluster_version.json"
	info, err := c.Clients.Typed.Discovery().ServerVersion()
	if err != nil {
		c.miss(clusterVersionFile, reasonOf(err))
		return files
	}
	return append(files, jsonFile(clusterVersionFile, struct {
		Info   *version.Info `json:"info"`
		String string        `json:"string"`
	}{Info: info, String: info.String()}))
}

// contextFiles returns the namespace and the cluster's APIs. They are large and tell little, so they come last.
func (c *collector) contextFiles(ctx context.Context, values *values) (files []file) {
	namespacesFile := path.Join(resourcesFolder, "namespaces.json")
	namespace, err := c.Clients.Dynamic.Resource(corev1.SchemeGroupVersion.WithResource("namespaces")).Get(ctx, c.Namespace, metav1.GetOptions{})
	if err != nil {
		c.miss(namespacesFile, reasonOf(err))
	} else {
		list := manifest.Map{"apiVersion": "v1", "kind": "NamespaceList", "items": []any{values.object(namespace)}}
		files = append(files, jsonFile(namespacesFile, list))
	}

	// Beside an error, these have the APIs that did answer.
	groups, resources, err := c.Clients.Typed.Discovery().ServerGroupsAndResources()
	if err != nil {
		c.miss("some of "+path.Join(resourcesFolder, "resources.json"), reasonOf(err))
	}
	return append(files, jsonFile(path.Join(resourcesFolder, "groups.json"), groups), jsonFile(path.Join(resourcesFolder, "resources.json"), resources))
}

// builtVersion is that of Lanyard's module, in the lanyard command or in another program.
func builtVersion() string {
	const module = "github.com/lanyard-dev/lanyard"
	if info, isKnown := debug.ReadBuildInfo(); isKnown {
		for _, built := range append(info.Deps, &info.Main) {
			if built.Path == module && built.Version != "" {
				return built.Version
			}
		}
	}
	return "devel"
}
