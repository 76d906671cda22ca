package support

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"

	"github.com/lanyard-dev/lanyard/config"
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
