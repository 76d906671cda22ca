package console

import (
	"context"
	"net/http"
	"strconv"
	"time"

	"github.com/lanyard-dev/lanyard"
	"github.com/lanyard-dev/lanyard/config"
)

type statusReply struct {
	Status         *lanyard.Status `json:"status,omitempty" jsonschema_description:"Absent before the first deploy."`
	Links          []config.Link   `json:"links"`
	DraftSaved     time.Time       `json:"draftSaved,omitzero" jsonschema_description:"Absent unless there are changes that are not deployed."`
	Version        string          `json:"version" jsonschema_description:"That of the Application which a deploy would install."`
	TakesBundles   bool            `json:"takesBundles"`
	FileIsOutdated bool            `json:"fileIsOutdated,omitempty"`
}

type revisionsReply struct {
	Revisions []lanyard.Revision `json:"revisions"`
}

type auditReply struct {
	Credentials []lanyard.CredentialAudit `json:"credentials"`
}

type syncRequest struct {
	Force bool `json:"force,omitempty" jsonschema_description:"Also makes the restarts that are held, as for onRotate: manual."`
}

type rotateRequest struct {
	Field string `json:"field"`
	Force bool   `json:"force,omitempty" jsonschema_description:"Needed for an immutable field."`
}

func (c *Console) status(r *request, _ none) (statusReply, error) {
	draft, err := c.draft(r)
	if err != nil {
		return statusReply{}, err
	}
	reply := statusReply{
		Links:          draft.Links,
		DraftSaved:     draft.Saved,
		Version:        draft.Application().Version,
		TakesBundles:   draft.TakesBundles,
		FileIsOutdated: draft.FileIsOutdated,
	}
	if draft.Revision > 0 {
		reply.Status, err = c.Cluster.Status(r.Context(), c.Target)
	}
	return reply, err
}

func (c *Console) revisions(r *request, _ none) (revisionsReply, error) {
	draft, err := c.draft(r)
	if err != nil || draft.Revision == 0 {
		return revisionsReply{Revisions: []lanyard.Revision{}}, err
	}
	history, err := c.Cluster.History(r.Context(), c.Target)
	return revisionsReply{Revisions: history}, err
}

func (c *Console) compare(r *request, _ none) (*lanyard.Diff, error) {
	from, fromErr := strconv.Atoi(r.URL.Query().Get("from"))
	to, toErr := strconv.Atoi(r.URL.Query().Get("to"))
	if fromErr != nil || toErr != nil {
		return nil, refuse(http.StatusBadRequest, "from and to are required, and are the numbers of revisions")
	}
	return withRenderSlot(c, r, func() (*lanyard.Diff, error) { return c.Cluster.Compare(r.Context(), c.Target, from, to) })
}

func (c *Console) audit(r *request, _ none) (auditReply, error) {
	draft, err := c.draft(r)
	if err != nil || draft.Revision == 0 {
		return auditReply{Credentials: []lanyard.CredentialAudit{}}, err
	}
	audits, err := c.Cluster.Credentials(r.Context(), c.Target)
	return auditReply{Credentials: audits}, err
}

func (c *Console) rotate(r *request, in rotateRequest) (*lanyard.SyncReport, error) {
	if in.Field == "" {
		return nil, refuse(http.StatusBadRequest, "field is required, as in config.sessionKey")
	}
	return c.runSync(r, lanyard.SyncOptions{Rotate: in.Field, Force: in.Force})
}

func (c *Console) sync(r *request, in syncRequest) (*lanyard.SyncReport, error) {
	return c.runSync(r, lanyard.SyncOptions{Force: in.Force})
}

// runSync goes on if the client leaves. Otherwise a rotation could stop after the new value is written and before the restarts.
func (c *Console) runSync(r *request, options lanyard.SyncOptions) (*lanyard.SyncReport, error) {
	c.writing.Lock()
	defer c.writing.Unlock()
	if err := c.operations.refuseIfRunning(); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(r.Context()), requestTimeout)
	defer cancel()
	return c.Cluster.Sync(ctx, c.Target, options)
}
