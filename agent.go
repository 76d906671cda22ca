package lanyard

import (
	"context"

	"github.com/lanyard-dev/lanyard/internal/rotation/agent"
)

// AgentOptions are a Listener for health and metrics, and a Logger. Either may be nil.
type AgentOptions = agent.Options

// RunAgent syncs a namespace on every change, until ctx ends. Of several agents, one leads at a time.
func (c *Cluster) RunAgent(ctx context.Context, namespace string, options AgentOptions) error {
	return agent.Run(ctx, c.clients, namespace, options)
}
