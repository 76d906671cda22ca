package store

import (
	"context"
	"encoding/json"
	"net/http"
)

// kv1 has no metadata, versions or check-and-set.
type kv1 struct {
	*vaultClient
	mount string
}

// metadataKey holds marks and labels beside the values, as the text of a JSON object. It is a stored format.
const metadataKey = markPrefix + "metadata"

func (k kv1) read(ctx context.Context, name string) (*record, error) {
	path := k.mount + "/" + name
	reply, err := k.ask(ctx, http.MethodGet, path, nil)
	if err != nil || reply.isAbsent() {
		return &record{}, err
	}
	if err := reply.err(http.MethodGet, path); err != nil {
		return nil, err
	}
	var data document
	if json.Unmarshal(reply.Data, &data) != nil {
		return nil, errNotVaults
	}
	found := &record{state: live}
	data.fill(found)
	if json.Unmarshal([]byte(found.values[metadataKey].Reveal()), &found.metadata) == nil {
		delete(found.values, metadataKey)
	}
	return found, nil
}

func (kv1) fits(*record) error { return nil }

func (k kv1) write(ctx context.Context, name string, _, next *record) error {
	metadata, err := json.Marshal(next.metadata)
	if err != nil {
		return err
	}
	data := documentOf(next)
	data[metadataKey] = quote(string(metadata))
	return k.do(ctx, http.MethodPut, k.mount+"/"+name, data)
}

func (k kv1) delete(ctx context.Context, name string, _ *record) error {
	return k.do(ctx, http.MethodDelete, k.mount+"/"+name, nil)
}
