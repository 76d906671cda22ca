package console

import (
	"bytes"
	"errors"
	"net/http"

	"github.com/invopop/jsonschema"

	"github.com/lanyard-dev/lanyard"
	"github.com/lanyard-dev/lanyard/config"
)

// settings are a config as a client sent it, inline values included.
type settings struct{ text config.Sensitive }

func (s *settings) UnmarshalJSON(text []byte) error {
	s.text = config.NewSensitive(string(text))
	return nil
}

func (settings) JSONSchema() *jsonschema.Schema {
	return &jsonschema.Schema{Type: "object", Description: "As under config in an Installation."}
}

// object returns the JSON, and refuses any that is not an object.
func (s settings) object() ([]byte, error) {
	text := []byte(s.text.Reveal())
	if !bytes.HasPrefix(text, []byte("{")) {
		return nil, refuse(http.StatusBadRequest, "config is required, and is an object")
	}
	return text, nil
}

type configReply struct {
	lanyard.Draft
	Tracked map[string]any `json:"tracked,omitzero" jsonschema_description:"With ?tracked=true: the config, with each credential's keptAs and stamps."`
}

type versionRequest struct {
	Version string `json:"version" jsonschema_description:"That of the config which the request is based on."`
}

type saveRequest struct {
	versionRequest
	Config settings `json:"config"`
}

type evaluateRequest struct {
	Version string   `json:"version,omitempty" jsonschema_description:"With it, the cluster need not be asked for the config."`
	Config  settings `json:"config"`
}

type externalizeRequest struct {
	versionRequest
	Field  string `json:"field" jsonschema_description:"Such as config.database.login."`
	Secret string `json:"secret" jsonschema_description:"The name of the Secret to create."`
}

type findings struct {
	Problems config.Problems `json:"problems,omitempty"`
	Warnings config.Problems `json:"warnings,omitempty"`
}

// draft reads the present config, and keeps it for evaluateConfig.
func (c *Console) draft(r *request) (*lanyard.Draft, error) {
	draft, err := c.editor.Draft(r.Context())
	if err == nil {
		c.recent.Store(draft)
	}
	return draft, err
}

// withDraft calls change with the present draft, unless an operation is running. No other change comes in between.
func withDraft[T any](c *Console, r *request, change func(*lanyard.Draft) (T, error)) (result T, err error) {
	c.writing.Lock()
	defer c.writing.Unlock()
	if err := c.operations.refuseIfRunning(); err != nil {
		return result, err
	}
	draft, err := c.draft(r)
	if err != nil {
		return result, err
	}
	return change(draft)
}

// changeDraft is withDraft for a change that is based on a version, which must be the present one.
func changeDraft[T any](c *Console, r *request, version string, change func(*lanyard.Draft) (T, error)) (result T, err error) {
	if version == "" {
		return result, refuse(http.StatusBadRequest, "version is required: take it from GET %s/config", apiPrefix)
	}
	return withDraft(c, r, func(draft *lanyard.Draft) (T, error) {
		if draft.Version != version {
			return result, lanyard.ErrConflict
		}
		return change(draft)
	})
}

func replyWith(r *request, draft *lanyard.Draft) (reply configReply, err error) {
	reply.Draft = *draft
	if r.flag("tracked") {
		reply.Tracked, err = draft.Tracked(r.Context())
	}
	return reply, err
}

func (c *Console) getConfig(r *request, _ none) (configReply, error) {
	draft, err := c.draft(r)
	if err != nil {
		return configReply{}, err
	}
	return replyWith(r, draft)
}

// saveConfig answers the retry of a save whose reply was lost as it answered that save.
func (c *Console) saveConfig(r *request, in saveRequest) (configReply, error) {
	text, err := in.Config.object()
	if err != nil {
		return configReply{}, err
	}
	saved, err := changeDraft(c, r, in.Version, func(draft *lanyard.Draft) (*lanyard.Draft, error) {
		return draft.Save(r.Context(), text)
	})
	if errors.Is(err, lanyard.ErrConflict) {
		if present, readErr := c.draft(r); readErr == nil && present.IsResultOf(in.Version, text) {
			return replyWith(r, present)
		}
	}
	if err != nil {
		return configReply{}, err
	}
	return replyWith(r, saved)
}

func (c *Console) discardConfig(r *request, in versionRequest) (*lanyard.Draft, error) {
	return changeDraft(c, r, in.Version, func(draft *lanyard.Draft) (*lanyard.Draft, error) {
		if err := draft.Discard(r.Context()); err != nil {
			return nil, err
		}
		return c.draft(r)
	})
}

func (c *Console) externalize(r *request, in externalizeRequest) (*lanyard.Draft, error) {
	return changeDraft(c, r, in.Version, func(draft *lanyard.Draft) (*lanyard.Draft, error) {
		return draft.Externalize(r.Context(), in.Field, in.Secret)
	})
}

func (c *Console) evaluateConfig(r *request, in evaluateRequest) (*lanyard.Form, error) {
	text, err := in.Config.object()
	if err != nil {
		return nil, err
	}
	draft := c.recent.Load()
	if draft == nil || draft.Version != in.Version {
		draft, err = c.draft(r)
		if err != nil {
			return nil, err
		}
	}
	return draft.Evaluate(text)
}

func (c *Console) fitConfig(r *request, in evaluateRequest) (findings, error) {
	form, err := c.evaluateConfig(r, in)
	if err != nil {
		return findings{}, err
	}
	problems, warnings, err := c.editor.Fit(r.Context(), form)
	return findings{Problems: problems, Warnings: warnings}, err
}

func (c *Console) referents(r *request, _ none) (*lanyard.Referents, error) {
	return c.editor.Referents(r.Context())
}
