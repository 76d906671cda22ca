// Package console serves the admin console: a JSON API under /api/v1, and pages over it.
//
// It calls only package lanyard, as the command line does, so the two share one
// idea of a credential, one history and one lock. No reply holds a credential's value.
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
	// maxLoginBody is all that is read from someone who is not logged in.
	maxLoginBody = 8 << 10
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
	// writing keeps a save from slipping in between a deploy's reading of the draft and its start.
	writing sync.Mutex
	// renders bounds the memory of the requests that render. Each holds one slot.
	renders chan struct{}
	// uploading bounds the disk that uploads can take.
	uploading sync.Mutex
}

// New reads the installation, so that a fault shows at the start and not on the first page.
func New(ctx context.Context, options Options) (_ *Console, err error) {
	if options.Token.Reveal() == "" {
		return nil, errors.New("the console's token is empty")
	}
	if options.File != nil {
		options.Target = options.File.Target()
	}
	if options.Target, err = options.Cluster.Find(ctx, options.Target); err != nil {
		return nil, err
	}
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
		renders:  make(chan struct{}, min(runtime.GOMAXPROCS(0), 4)),
	}, nil
}

// Serve answers until ctx ends. It then stops any deploy, and waits until that has recorded its end and released the lock.
func (c *Console) Serve(ctx context.Context, listener net.Listener) error {
	ctx, stop := context.WithCancel(ctx)
	defer c.operations.wait()
	defer stop()
	c.operations.lifetime = ctx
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

// rendering runs work when there is room for another render.
func rendering[T any](c *Console, r *request, work func() (T, error)) (result T, err error) {
	select {
	case c.renders <- struct{}{}:
		defer func() { <-c.renders }()
		return work()
	case <-r.Context().Done():
		return result, r.Context().Err()
	}
}
