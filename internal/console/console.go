// Package console serves the admin console: a JSON API under /api/v1, and pages over it.
//
// It works on a cluster only through package lanyard, as the command line does. So the two treat credentials
// alike, and share an installation's history and lock. No reply holds a credential's value.
//
// A request passes the guard against other sites (guard.go), is matched to its endpoint (routes.go), and is
// authenticated (login.go) before its handler runs. To add a route, write a handler and add it to endpoints.
// The OpenAPI document is made from the same list.
package console

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/lanyard-dev/lanyard"
	"github.com/lanyard-dev/lanyard/config"
)

const (
	// requestTimeout allows for a preflight of a large application. A deploy is not part of a request.
	requestTimeout = 2 * time.Minute
	maxBody        = 4 << 20
	// maxLoginBody is the most that is read from someone who is not logged in.
	maxLoginBody = 8 << 10
	// maxRenders is how many requests may render at once, however many processors there are.
	maxRenders = 4
)

// Options say what a Console serves, and to whom.
type Options struct {
	Cluster *lanyard.Cluster
	// File is the operator's Installation. Without one, that of Target is read from its history.
	File   *lanyard.Installation
	Target lanyard.Target
	Token  config.Sensitive
	// Hosts are the names that it answers to, beside localhost and IP addresses.
	Hosts []string
	// Certificate, if set, turns on TLS.
	Certificate *Certificate
	// UpdatesFrom is where to look for newer versions. The default is where the Application of File is.
	UpdatesFrom string
	// Grace is how long a deploy may go on once the console is told to stop, as it is when that deploy replaces its pod.
	Grace time.Duration
}

// A Console serves one installation.
type Console struct {
	Options

	editor     *lanyard.Editor
	sessions   *sessions
	attempts   *attempts
	operations operations
	markdown   func() *markdown

	// recent is the draft that was read last. Forms are evaluated against it, so that a keystroke costs no request to the cluster.
	recent atomic.Pointer[lanyard.Draft]
	// writing is held by each request that changes something, so that no save comes between a deploy's reading of the draft and its start.
	writing sync.Mutex
	// renders has a slot for each request that may render at the same time, which bounds the memory that they take.
	renders chan struct{}
	// uploading lets one bundle be uploaded at a time, which bounds the disk space that uploads take.
	uploading sync.Mutex
	// archiving lets one backup or support bundle be made at a time, as each is held in memory.
	archiving sync.Mutex
}

// New reads the installation, so that a fault shows at the start and not on the first page.
func New(ctx context.Context, options Options) (*Console, error) {
	if options.Token.Reveal() == "" {
		return nil, errors.New("the console's token is empty")
	}
	if options.File != nil {
		options.Target = options.File.Target()
	}
	target, err := options.Cluster.Find(ctx, options.Target)
	if err != nil {
		return nil, err
	}
	options.Target = target
	editor, err := options.Cluster.Edit(ctx, options.Target, options.File)
	if err != nil {
		return nil, err
	}
	return &Console{
		Options:  options,
		editor:   editor,
		sessions: newSessions(time.Now),
		attempts: newAttempts(time.Now),
		markdown: sync.OnceValue(newMarkdown),
		renders:  make(chan struct{}, min(runtime.GOMAXPROCS(0), maxRenders)),
	}, nil
}

// Serve answers until ctx ends. It then stops any deploy after the Grace, and waits until that has recorded its end and released the lock.
func (c *Console) Serve(ctx context.Context, listener net.Listener) error {
	ctx, stop := context.WithCancel(ctx)
	defer c.operations.stop(c.Grace)
	defer stop()
	if c.Certificate != nil {
		listener = tls.NewListener(listener, &tls.Config{GetCertificate: c.Certificate.current, MinVersion: tls.VersionTLS12})
	}
	server := &http.Server{
		Handler:           c.guard(c.routes()),
		BaseContext:       func(net.Listener) context.Context { return ctx },
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       30 * time.Second,
		WriteTimeout:      requestTimeout + 10*time.Second,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    64 << 10,
	}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// withRenderSlot runs work when there is room for another render.
func withRenderSlot[T any](c *Console, r *request, work func() (T, error)) (result T, err error) {
	select {
	case c.renders <- struct{}{}:
		defer func() { <-c.renders }()
		return work()
	case <-r.Context().Done():
		return result, r.Context().Err()
	}
}
