package console

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/lanyard-dev/lanyard"
	"github.com/lanyard-dev/lanyard/config"
)

// A failure is the body of every reply that is not a success.
type failure struct {
	status   int
	Message  string          `json:"error"`
	Problems config.Problems `json:"problems,omitempty"`
}

func (f *failure) Error() string { return f.Message }

func refuse(status int, format string, args ...any) error {
	return &failure{status: status, Message: fmt.Sprintf(format, args...)}
}

func failureOf(err error) *failure {
	if known, ok := errors.AsType[*failure](err); ok {
		return known
	}
	f := &failure{status: http.StatusBadGateway, Message: err.Error()}
	switch {
	case errors.As(err, &f.Problems):
		f.status = http.StatusUnprocessableEntity
	case errors.Is(err, lanyard.ErrConflict):
		f.status = http.StatusConflict
	case errors.Is(err, context.DeadlineExceeded):
		f.status = http.StatusGatewayTimeout
	}
	return f
}

func writeError(w http.ResponseWriter, err error) {
	f := failureOf(err)
	if f.status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	writeReply(w, f.status, f)
}

// An installationFile is the one reply that is not JSON.
type installationFile []byte

// writeReply ignores a failed write: the client has gone, so there is nobody to tell.
func writeReply(w http.ResponseWriter, status int, reply any) {
	if file, ok := reply.(installationFile); ok {
		w.Header().Set("Content-Type", "application/yaml")
		w.Header().Set("Content-Disposition", `attachment; filename="install.yaml"`)
		_, _ = w.Write(file)
		return
	}
	body, err := json.Marshal(reply)
	if err != nil {
		writeError(w, refuse(http.StatusInternalServerError, "the reply cannot be written: %v", err))
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(append(body, '\n'))
}

// readBody never passes on the decoder's message, which may quote a credential.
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
	var keys map[string]json.RawMessage
	if err := json.Unmarshal(body, &keys); err != nil {
		return refuse(http.StatusBadRequest, "the body is not one JSON object")
	}
	for _, section := range []string{"application", "patches", "components", "stores", "images", "agent", "console", "publish"} {
		if _, has := keys[section]; has {
			return refuse(http.StatusForbidden, "%s cannot be changed here, as that could read the host or gain rights: "+
				"change the Installation's file, and run `lanyard apply`", section)
		}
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
