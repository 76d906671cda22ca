package kube

import (
	"context"
	"slices"
	"sync"

	"k8s.io/client-go/rest"
)

// Warnings are those that the API server has sent with its answers.
type Warnings struct {
	mutex sync.Mutex
	texts []string
}

type warningsKey struct{}

// CollectWarnings returns a context whose requests leave their warnings in the result.
func CollectWarnings(ctx context.Context) (context.Context, *Warnings) {
	warnings := &Warnings{}
	return context.WithValue(ctx, warningsKey{}, warnings), warnings
}

// Texts returns the warnings so far. One from an admission webhook may quote the object.
func (w *Warnings) Texts() []string {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	return slices.Clone(w.texts)
}

// A warningHandler takes the place of client-go's default, which logs: a library does not print.
type warningHandler struct {
	// These are the caller's own handlers. Either may be nil.
	plain       rest.WarningHandler
	withContext rest.WarningHandlerWithContext
}

func (h warningHandler) HandleWarningHeaderWithContext(ctx context.Context, code int, agent, text string) {
	if warnings, isCollected := ctx.Value(warningsKey{}).(*Warnings); isCollected {
		warnings.mutex.Lock()
		warnings.texts = append(warnings.texts, text)
		warnings.mutex.Unlock()
	}
	switch {
	case h.withContext != nil:
		h.withContext.HandleWarningHeaderWithContext(ctx, code, agent, text)
	case h.plain != nil:
		h.plain.HandleWarningHeader(code, agent, text)
	}
}
