package console

import (
	"errors"
	"net/http"
	"slices"

	"github.com/lanyard-dev/lanyard"
	"github.com/lanyard-dev/lanyard/config"
)

type updatesReply struct {
	From     string          `json:"from,omitempty" jsonschema_description:"Where the console looks. Absent if it knows of no such place."`
	Versions []update        `json:"versions"`
	Warnings config.Problems `json:"warnings,omitempty"`
}

type update struct {
	lanyard.Update
	Notes string `json:"notes,omitempty" jsonschema_description:"The release notes, as sanitised HTML."`
}

type offerRequest struct {
	Version string `json:"version" jsonschema_description:"One that GET /updates lists."`
}

func (c *Console) updates(r *request, _ none) (updatesReply, error) {
	reply := updatesReply{Versions: []update{}}
	found, err := c.editor.Updates(r.Context(), c.UpdatesFrom)
	if err != nil || found == nil {
		return reply, err
	}
	reply.From = found.From
	reply.Warnings = found.Warnings
	for _, version := range found.Versions {
		reply.Versions = append(reply.Versions, update{Update: version, Notes: c.markdown().html(version.ReleaseNotes)})
	}
	return reply, nil
}

// offerUpdate looks the version up itself, so that no client can name a file or an address for the console to read.
func (c *Console) offerUpdate(r *request, in offerRequest) (*lanyard.Draft, error) {
	if err := c.checkUpload(r); err != nil {
		return nil, err
	}
	listed, err := c.updates(r, none{})
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(listed.Versions, func(u update) bool { return u.Version == in.Version })
	if i < 0 {
		return nil, refuse(http.StatusUnprocessableEntity, "that version is not among the updates: look for them again")
	}
	draft, err := c.editor.Offer(r.Context(), listed.Versions[i].Location)
	if err != nil && !errors.Is(err, lanyard.ErrConflict) {
		return nil, refuse(http.StatusUnprocessableEntity, "%v", err)
	}
	return draft, err
}
