package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/lanyard-dev/lanyard/config"
)

const lookUpPath = "auth/token/lookup-self"

// Logins keeps Vault's tokens, and its refusals, for longer than one Store. Each login uses up a secret ID once more,
// and five that fail lock out everyone who shares the AppRole. The zero value is ready, and safe for concurrent use.
type Logins struct {
	// Now defaults to time.Now.
	Now func() time.Time

	mutex  sync.Mutex
	logins map[string]*vaultLogin
}

// A vaultLogin is one way into one Vault.
type vaultLogin struct {
	mutex sync.Mutex
	now   func() time.Time
	// client is the last to have used it, at usedAt.
	client *vaultClient
	usedAt time.Time

	// token is empty until a login has succeeded.
	token config.Sensitive
	// expiresAt is zero if that is not known, and renewAt if the token is not to be renewed.
	expiresAt, renewAt time.Time
	// mayLookUp is false for a token whose policies do not let it ask about itself.
	mayLookUp bool
	// awaitsLookUp says that Vault was down when it was asked how long the token lasts.
	awaitsLookUp bool

	// refusal is Vault's last answer to the secret ID refusedID. It stands until retryAt, or until the ID changes.
	refusal   error
	refusedID config.Sensitive
	retryAt   time.Time
	refusals  int
}

// of may be called on nil Logins, which keep nothing.
func (l *Logins) of(settings config.Store, env Environment) *vaultLogin {
	if l == nil {
		return &vaultLogin{now: time.Now}
	}
	// Settings from a file may use variables that those from the cluster may not, so the folder counts too.
	vault := settings.Vault
	key, _ := json.Marshal([]any{env.owner(), env.Folder, vault.Address, vault.Namespace, vault.CACert, vault.Auth}) // They are strings.
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.logins == nil {
		l.logins = map[string]*vaultLogin{}
	}
	if l.logins[string(key)] == nil {
		l.logins[string(key)] = &vaultLogin{now: l.now}
	}
	return l.logins[string(key)]
}

func (l *Logins) now() time.Time {
	if l.Now != nil {
		return l.Now()
	}
	return time.Now()
}

// Renew renews the tokens that are past half of their life, and returns when the next is. That is zero if none will be.
func (l *Logins) Renew(ctx context.Context) (next time.Time) {
	l.mutex.Lock()
	logins := slices.Collect(maps.Values(l.logins))
	l.mutex.Unlock()
	for _, login := range logins {
		if at := login.renewIfDue(ctx); !at.IsZero() && (next.IsZero() || at.Before(next)) {
			next = at
		}
	}
	return next
}

func (v *vaultLogin) renewIfDue(ctx context.Context) (next time.Time) {
	// A store is polled at least once an hour, so a token that has been idle for longer belongs to none.
	const longestIdle, shortestWait = 2 * time.Hour, time.Second
	v.mutex.Lock()
	defer v.mutex.Unlock()
	now := v.now()
	if v.renewAt.IsZero() || now.Before(v.renewAt) {
		return v.renewAt
	}
	v.renewAt = time.Time{}
	if now.Sub(v.usedAt) > longestIdle || !now.Before(v.expiresAt) {
		return v.renewAt
	}
	// Someone may have put another token into the Secret. It is that one which has to stay alive.
	if ref := v.client.settings.Vault.Auth.TokenRef; ref != nil {
		token, err := v.client.env.secretKey(ctx, ref)
		if err == nil && strings.TrimSpace(token.Reveal()) != v.token.Reveal() && v.logIn(ctx, v.client) == nil {
			return v.renewAt
		}
	}
	reply, err := v.client.send(ctx, v.token, http.MethodPut, "auth/token/renew-self", nil)
	switch {
	case err != nil || errors.Is(reply.err("", ""), ErrUnavailable):
		v.renewAt = now.Add(max(v.expiresAt.Sub(now)/2, shortestWait))
	case reply.status == http.StatusOK:
		life := time.Duration(reply.Auth.Seconds) * time.Second
		// At its maximum TTL a token gains no more time. It is then left to expire, and the next request logs in.
		if now.Add(life).Sub(v.expiresAt) >= shortestWait {
			v.renewAt = now.Add(life / 2)
		}
		v.expiresAt = now.Add(life)
	}
	return v.renewAt
}

// current returns a token, and logs in only if there is none.
func (v *vaultLogin) current(ctx context.Context, c *vaultClient) (config.Sensitive, error) {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	v.client = c
	v.usedAt = v.now()
	var err error
	switch {
	case v.token.Reveal() == "" || c.takesVariable():
		err = v.logIn(ctx, c)
	case v.awaitsLookUp:
		err = v.learnLife(ctx, c)
	}
	return v.token, err
}

// afterDenial returns the token with which to repeat a request that got a 403. It is the same one if that is
// still valid: the cause is then its policy, which another login would not change.
func (v *vaultLogin) afterDenial(ctx context.Context, c *vaultClient, denied config.Sensitive, reply *vaultReply) (config.Sensitive, error) {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	if present := v.token.Reveal(); present != "" && present != denied.Reveal() {
		return v.token, nil
	}
	auth := c.settings.Vault.Auth
	costsNothing := auth.AppRole == nil && auth.Kubernetes == nil || c.takesVariable()
	if !costsNothing && v.token.Reveal() != "" && v.isValid(ctx, c, reply) {
		return v.token, nil
	}
	v.token = config.Sensitive{}
	v.renewAt = time.Time{}
	err := v.logIn(ctx, c)
	return v.token, err
}

func (v *vaultLogin) isValid(ctx context.Context, c *vaultClient, denial *vaultReply) bool {
	if strings.Contains(denial.says(), "invalid token") {
		return false
	}
	if !v.mayLookUp {
		return v.expiresAt.IsZero() || v.now().Before(v.expiresAt)
	}
	reply, err := c.send(ctx, v.token, http.MethodGet, lookUpPath, nil)
	return err != nil || reply.status != http.StatusForbidden
}

func (v *vaultLogin) logIn(ctx context.Context, c *vaultClient) error {
	token, err := c.token(ctx, v.attempt)
	if err != nil && !errors.Is(err, ErrUnavailable) {
		err = unavailable(err)
	}
	if err != nil {
		return err
	}
	v.token = config.NewSensitive(strings.TrimSpace(token.Reveal()))
	// A token from a variable is its user's to look after.
	if c.takesVariable() {
		return nil
	}
	return v.learnLife(ctx, c)
}

// learnLife asks how long a new token lasts. It fails only if Vault is down. A token that may not ask is not renewed.
func (v *vaultLogin) learnLife(ctx context.Context, c *vaultClient) error {
	var life struct {
		Left      int  `json:"ttl"`
		Whole     int  `json:"creation_ttl"`
		Renewable bool `json:"renewable"`
	}
	reply, err := c.send(ctx, v.token, http.MethodGet, lookUpPath, nil)
	if err == nil && errors.Is(reply.err(http.MethodGet, lookUpPath), ErrUnavailable) {
		err = reply.err(http.MethodGet, lookUpPath)
	}
	v.awaitsLookUp = err != nil
	if err != nil {
		return err
	}
	v.mayLookUp = reply.status == http.StatusOK && json.Unmarshal(reply.Data, &life) == nil
	v.expiresAt = time.Time{}
	v.renewAt = time.Time{}
	if life.Left > 0 {
		v.expiresAt = v.now().Add(time.Duration(life.Left) * time.Second)
	}
	if life.Left > 0 && life.Renewable {
		v.renewAt = v.expiresAt.Add(-time.Duration(life.Whole) * time.Second / 2)
	}
	return nil
}

// errRefused marks Vault's own word that a login is wrong.
var errRefused = errors.New("refused the login")

// attempt makes a login, unless Vault has just refused the same one. secretID is empty for a service account.
func (v *vaultLogin) attempt(secretID config.Sensitive, logIn func() (config.Sensitive, error)) (config.Sensitive, error) {
	if v.refusal != nil && secretID.Reveal() == v.refusedID.Reveal() && v.now().Before(v.retryAt) {
		return config.Sensitive{}, v.refusal
	}
	token, err := logIn()
	if err == nil {
		v.refusal = nil
		v.refusals = 0
	}
	if !errors.Is(err, errRefused) {
		return token, err
	}
	const mostDoublings = 3
	wait := 15 * time.Second << min(v.refusals, mostDoublings)
	if secretID.Reveal() != "" {
		// Vault forgets an AppRole's failed logins after 15 minutes without one.
		wait = 16 * time.Minute << min(v.refusals, mostDoublings)
		err = fmt.Errorf("%w\n  the agent tries a new secret ID at once, and this one again in %s, as failures lock the role out", err, wait)
	}
	v.refusal = err
	v.refusedID = secretID
	v.retryAt = v.now().Add(wait)
	v.refusals++
	return token, err
}
