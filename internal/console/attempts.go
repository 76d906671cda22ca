package console

import (
	"maps"
	"net/netip"
	"sync"
	"time"
)

const (
	maxWrongTokens = 10
	attemptWindow  = time.Minute
	// maxClients bounds the memory. Beyond it, further clients share one allowance.
	maxClients = 4096

	ipv6NetworkBits = 64
)

// attempts limits how fast each client can guess the token.
type attempts struct {
	now      func() time.Time
	mutex    sync.Mutex
	byClient map[netip.Prefix]wrongTokens
}

// wrongTokens counts the wrong guesses of one client.
type wrongTokens struct {
	count int
	// until is when the count is forgotten.
	until time.Time
}

func newAttempts(now func() time.Time) *attempts {
	return &attempts{now: now, byClient: map[netip.Prefix]wrongTokens{}}
}

// note counts an attempt, or returns how long the client must wait. The right
// token waits too: otherwise the limit would not slow a guesser at all.
func (a *attempts) note(remoteAddress string, correct bool) (wait time.Duration) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	now := a.now()
	client := clientOf(remoteAddress)
	maps.DeleteFunc(a.byClient, func(_ netip.Prefix, w wrongTokens) bool { return !now.Before(w.until) })
	_, known := a.byClient[client]
	if !known && len(a.byClient) >= maxClients {
		client = netip.Prefix{}
	}
	wrong := a.byClient[client]
	if wrong.count >= maxWrongTokens {
		return wrong.until.Sub(now)
	}
	if !correct {
		a.byClient[client] = wrongTokens{count: wrong.count + 1, until: now.Add(attemptWindow)}
	}
	return 0
}

// clientOf counts an IPv6 network as one client, since each host has a whole one.
func clientOf(remoteAddress string) netip.Prefix {
	parsed, _ := netip.ParseAddrPort(remoteAddress) // Addresses that do not parse share the zero value.
	address := parsed.Addr().Unmap()
	client, _ := address.Prefix(min(address.BitLen(), ipv6NetworkBits))
	return client
}
