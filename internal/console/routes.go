package console

import (
	"context"
	"net/http"
	"reflect"
	"strconv"
	"time"
)

const apiPrefix = "/api/v1"

// An endpoint is one route. The router and the OpenAPI document are both made from these.
type endpoint struct {
	method  string
	path    string
	summary string
	// status is that of a success.
	status int
	// query names the parameters, which are all required integers.
	query []string
	// flags names the optional parameters, which are true or false.
	flags []string
	// fileType is the media type of a reply that is an attachment.
	fileType string
	// public says that the endpoint needs no login.
	public bool
	// in and out are the types of the request's body and of the reply's.
	in, out reflect.Type
	handle  func(*request) (any, error)
}

// A request is what a handler is given. It has been authenticated, unless its endpoint is public.
type request struct {
	*http.Request
	response http.ResponseWriter
	// session is nil for a client that sent the token itself.
	session *session
}

// flag reads one of the endpoint's flags.
func (r *request) flag(name string) bool {
	isSet, _ := strconv.ParseBool(r.URL.Query().Get(name)) // What does not parse is false.
	return isSet
}

// none is the type of an empty body, in a request or a reply.
type none struct{}

func (c *Console) endpoints() []endpoint {
	login := route("POST", "/session", "Log in with the token, and get a session cookie", c.logIn)
	login.public = true
	compare := route("GET", "/revisions/diff", "Compare two revisions", c.compare)
	compare.query = []string{"from", "to"}
	return []endpoint{
		login,
		route("GET", "/session", "Get the session's CSRF token", c.describeSession),
		route("DELETE", "/session", "Log out", c.logOut),
		route("GET", "/application", "Describe the Application and its fields", c.application),
		sendsFile(mediaImage, route("GET", "/application/icon", "Get the Application's icon", c.icon)),
		withFlag("tracked", route("GET", "/config", "Get the config, with {stored: true} in place of each inline credential", c.getConfig)),
		withFlag("tracked", route("PUT", "/config",
			"Save the config as the draft. An inline credential that is {stored: true} or left out keeps its value; null removes it",
			c.saveConfig)),
		route("POST", "/config/discard", "Drop the draft, and any uploaded bundle", c.discardConfig),
		route("POST", "/config/evaluate", "Evaluate a config's conditions, defaults and constraints, and save nothing", c.evaluateConfig),
		route("POST", "/config/fit", "Check a config's credentials against the cluster, and save nothing", c.fitConfig),
		route("POST", "/config/externalize", "Move an inline value into a new Secret, and refer to that", c.externalize),
		sendsFile(mediaYAML, withFlag("draft",
			route("GET", "/config/download", "Get what is deployed, or else the draft, as an Installation", c.downloadConfig))),
		route("GET", "/secrets", "List the Secrets, their keys and the service accounts that a credential can refer to", c.referents),
		route("POST", "/preflight", "Check the saved config", c.preflight),
		route("POST", "/diff", "Say what deploying the saved config would change", c.diff),
		accepted(route("POST", "/deploy", "Start deploying the saved config", c.deploy)),
		accepted(route("POST", "/redeploy", "Start deploying the latest revision again", c.redeploy)),
		accepted(route("POST", "/rollback", "Start rolling back to a revision; credentials stay as they are", c.rollback)),
		route("POST", "/rollback/diff", "Say what a rollback would change, and what would stop it", c.diffRollback),
		accepted(route("POST", "/test", "Start the charts' tests", c.test)),
		c.uploadEndpoint(),
		route("GET", "/updates", "List the newer versions, with their notes and the path to them", c.updates),
		route("POST", "/updates/offer", "Take one of those versions as if its bundle had been uploaded", c.offerUpdate),
		route("GET", "/operation", "Get the progress of the latest deploy, rollback or test", c.operation),
		route("POST", "/operation/cancel", "Stop the running operation, and wait until it has ended", c.cancelOperation),
		route("GET", "/revisions", "List the history, oldest first", c.revisions),
		compare,
		route("GET", "/status", "Get health, links, and each credential's uses, expiry and stale consumers", c.status),
		route("GET", "/credentials", "Get each credential's age, last rotation and next one", c.audit),
		route("POST", "/credentials/rotate", "Make a generated credential anew", c.rotate),
		route("POST", "/credentials/sync", "Carry changed values to the workloads that use them", c.sync),
		sendsFile(mediaEncrypted, route("POST", "/backup", "Get a backup that is encrypted with a passphrase", c.downloadBackup)),
		sendsFile(mediaGzip, route("POST", "/support-bundle", "Get a support bundle", c.downloadSupportBundle)),
		route("GET", "/openapi.json", "Get this document", c.openAPI),
	}
}

// route makes an endpoint of a handler that takes and returns JSON.
func route[In, Out any](method, path, summary string, handle func(*request, In) (Out, error)) endpoint {
	e := endpoint{
		method:  method,
		path:    path,
		summary: summary,
		status:  http.StatusOK,
		in:      reflect.TypeFor[In](),
		out:     reflect.TypeFor[Out](),
	}
	e.handle = func(r *request) (any, error) {
		var in In
		if err := readBody(r.Request, &in); err != nil {
			return nil, err
		}
		return handle(r, in)
	}
	return e
}

// accepted marks an endpoint that only starts an operation.
func accepted(e endpoint) endpoint {
	e.status = http.StatusAccepted
	return e
}

func withFlag(name string, e endpoint) endpoint {
	e.flags = append(e.flags, name)
	return e
}

func (c *Console) routes() http.Handler {
	mux := http.NewServeMux()
	for _, e := range c.endpoints() {
		mux.Handle(e.method+" "+apiPrefix+e.path, c.handler(e))
	}
	mux.Handle("/api/", c.handler(endpoint{handle: noSuchEndpoint}))
	mux.Handle("/", pages())
	return mux
}

func noSuchEndpoint(*request) (any, error) {
	return nil, refuse(http.StatusNotFound, "there is no such endpoint, or it takes another method: see %s/openapi.json", apiPrefix)
}

// limits returns how large a request may be, and how long it may take. An upload gets the most, and a login the least.
func (e endpoint) limits() (maxBytes int64, timeout time.Duration) {
	switch {
	case e.public:
		return maxLoginBody, requestTimeout
	case e.in == reflect.TypeFor[bundleFile]():
		return maxBundle, uploadTimeout
	}
	return maxBody, requestTimeout
}

// handler authenticates a request before it reads any of the body.
func (c *Console) handler(e endpoint) http.HandlerFunc {
	return func(w http.ResponseWriter, received *http.Request) {
		maxBytes, timeout := e.limits()
		ctx, cancel := context.WithTimeout(received.Context(), timeout)
		defer cancel()
		r := &request{Request: received.WithContext(ctx), response: w}
		if !e.public {
			if err := c.authenticate(r); err != nil {
				writeError(w, err)
				return
			}
		}
		r.Body = http.MaxBytesReader(w, r.Body, maxBytes)
		reply, err := e.handle(r)
		if err != nil {
			writeError(w, err)
			return
		}
		writeReply(w, e.status, reply)
	}
}
