package console

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
)

// readBody decodes a request's JSON. It never passes on the decoder's message, which may quote a credential.
func readBody(r *http.Request, into any) error {
	body, err := io.ReadAll(r.Body)
	if tooLarge, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return refuse(http.StatusRequestEntityTooLarge,
			"the request is larger than %d KiB: put large values in Secrets, and refer to those", tooLarge.Limit>>10)
	}
	if err != nil {
		return refuse(http.StatusBadRequest, "the request's body did not arrive in full: send it again")
	}
	if len(body) == 0 {
		return nil
	}
	if err := refuseOtherSections(body); err != nil {
		return err
	}
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields()
	err = decoder.Decode(into)
	if err == nil {
		return nil
	}
	what := "has a key that this endpoint does not take"
	if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		what = "has the wrong type for " + mistyped.Field
	}
	return refuse(http.StatusBadRequest, "the body %s: see %s/openapi.json", what, apiPrefix)
}

// refuseOtherSections tells a client that sends a whole Installation why only its config can be changed here.
func refuseOtherSections(body []byte) error {
	var keys map[string]json.RawMessage
	if err := json.Unmarshal(body, &keys); err != nil {
		return refuse(http.StatusBadRequest, "the body is not one JSON object")
	}
	for _, section := range []string{"application", "patches", "components", "stores", "images", "agent", "console", "publish", "copyPullSecretsTo"} {
		if _, has := keys[section]; has {
			return refuse(http.StatusForbidden, "%s cannot be changed here, as that could read the host or gain rights: "+
				"change the Installation's file, and run `lanyard apply`", section)
		}
	}
	return nil
}
