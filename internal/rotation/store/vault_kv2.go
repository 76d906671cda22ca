package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
)

// kv2 keeps marks and labels in custom metadata, which outlives a deleted version.
type kv2 struct {
	*vaultClient
	mount string
}

type kv2Metadata struct {
	Custom    map[string]string `json:"custom_metadata"`
	Version   json.Number       `json:"version"`
	Current   json.Number       `json:"current_version"`
	Destroyed bool              `json:"destroyed"`
}

type kv2Write struct {
	Data    document `json:"data"`
	Options struct {
		CAS json.Number `json:"cas"`
	} `json:"options"`
}

type kv2Versions struct {
	Versions []json.Number `json:"versions"`
}

func versionOf(r *record) kv2Versions {
	return kv2Versions{Versions: []json.Number{json.Number(r.version)}}
}

func (k kv2) path(kind, name string) string { return k.mount + "/" + kind + "/" + name }

func (k kv2) read(ctx context.Context, name string) (*record, error) {
	reply, err := k.ask(ctx, http.MethodGet, k.path("data", name), nil)
	if err != nil {
		return nil, err
	}
	if reply.isAbsent() {
		return k.readUnwritten(ctx, name)
	}
	var body struct {
		Data     document
		Metadata kv2Metadata
	}
	// A deleted version is a 404 with metadata.
	if json.Unmarshal(reply.Data, &body) != nil || body.Metadata.Version == "" {
		if err := reply.err(http.MethodGet, k.path("data", name)); err != nil {
			return nil, err
		}
		return nil, errNotVaults
	}
	found := &record{state: live, metadata: body.Metadata.Custom, version: body.Metadata.Version.String()}
	body.Data.fill(found)
	if body.Metadata.Destroyed && found.metadata[ownerMark] != "" {
		found.state = absent
	} else if reply.status == http.StatusNotFound {
		found.state = deleted
	}
	return found, nil
}

// readUnwritten finds the marks of a publication that has yet to write its first version.
func (k kv2) readUnwritten(ctx context.Context, name string) (*record, error) {
	reply, err := k.ask(ctx, http.MethodGet, k.path("metadata", name), nil)
	if err != nil || reply.isAbsent() {
		return &record{version: "0"}, err
	}
	if err := reply.err(http.MethodGet, k.path("metadata", name)); err != nil {
		return nil, fmt.Errorf("%w, and its metadata cannot be read: %w", errNoValue, err)
	}
	var metadata kv2Metadata
	if json.Unmarshal(reply.Data, &metadata) != nil {
		return nil, errNotVaults
	}
	if metadata.Current != "0" {
		return nil, errAgain
	}
	return &record{metadata: metadata.Custom, version: "0"}, nil
}

func (kv2) fits(next *record) error {
	if len(next.metadata) > 64 {
		return errors.New("its labels and Lanyard's marks are more than the 64 entries of metadata that Vault keeps\n  use fewer labels")
	}
	return nil
}

// write marks the secret first, and with both the old keys and the new, so that no interruption leaves a key without an owner.
func (k kv2) write(ctx context.Context, name string, current, next *record) error {
	if current.state == live && current.values.equal(next.values) {
		return k.mark(ctx, name, current.metadata, next.metadata)
	}
	both := &record{metadata: maps.Clone(next.metadata)}
	both.setList(keysMark, slices.Concat(current.list(keysMark), next.list(keysMark)))
	if err := k.mark(ctx, name, current.metadata, both.metadata); err != nil {
		return err
	}
	body := kv2Write{Data: documentOf(next)}
	body.Options.CAS = json.Number(current.version)
	err := k.do(ctx, http.MethodPut, k.path("data", name), body)
	if errors.Is(err, errAgain) && current.metadata[ownerMark] == "" {
		return k.concede(ctx, name, current, next)
	}
	if err != nil {
		return err
	}
	return k.mark(ctx, name, both.metadata, next.metadata)
}

// concede takes the marks back where someone else created the secret first.
// Metadata has no check-and-set, so the marks may have landed on the other writer's secret.
func (k kv2) concede(ctx context.Context, name string, before, wanted *record) error {
	now, err := k.read(ctx, name)
	if err != nil {
		return err
	}
	if now.metadata[ownerMark] == wanted.metadata[ownerMark] && !now.values.equal(wanted.values) {
		if err := k.mark(ctx, name, now.metadata, before.metadata); err != nil {
			return err
		}
	}
	return errAgain
}

func (k kv2) mark(ctx context.Context, name string, current, next map[string]string) error {
	if maps.Equal(current, next) {
		return nil
	}
	// Vault takes a null for "no change".
	custom := map[string]string{}
	maps.Copy(custom, next)
	return k.do(ctx, http.MethodPut, k.path("metadata", name), map[string]map[string]string{"custom_metadata": custom})
}

// delete names the version that was read, so that it cannot take one that was written since.
func (k kv2) delete(ctx context.Context, name string, current *record) error {
	if err := k.do(ctx, http.MethodPut, k.path("delete", name), versionOf(current)); err != nil {
		return err
	}
	now, err := k.read(ctx, name)
	if err == nil && now.state == live {
		return errAgain
	}
	return err
}

func (k kv2) recover(ctx context.Context, name string, current *record) error {
	if err := k.do(ctx, http.MethodPut, k.path("undelete", name), versionOf(current)); err != nil {
		return fmt.Errorf("cannot recover it, which needs the permission to update %s: %w", k.path("undelete", name), err)
	}
	return nil
}

func (k kv2) purge(ctx context.Context, name string) error {
	if err := k.do(ctx, http.MethodDelete, k.path("metadata", name), nil); err != nil {
		return fmt.Errorf("cannot purge it, which needs the permission to delete %s: %w", k.path("metadata", name), err)
	}
	return nil
}
