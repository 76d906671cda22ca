package console

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"github.com/lanyard-dev/lanyard"
	"github.com/lanyard-dev/lanyard/config"
)

// A failure is the body of every reply that is not a success.
type failure struct {
	status   int
	Message  string          `json:"error"`
	Problems config.Problems `json:"problems,omitempty"`
	Stale    bool            `json:"stale,omitempty" jsonschema_description:"The request was based on a config that is no longer the present one."`
}

func (f *failure) Error() string { return f.Message }

// refuse returns an error that is sent to the client with that status.
func refuse(status int, format string, args ...any) error {
	return &failure{status: status, Message: fmt.Sprintf(format, args...)}
}

// failureOf picks the status for an error. One of no known type is taken to come from the cluster.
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
		f.Stale = true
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

// writeReply ignores a failed write: the client has gone, so there is nobody to tell.
func writeReply(w http.ResponseWriter, status int, reply any) {
	if file, isFile := reply.(attachment); isFile {
		file.write(w)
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
