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

const (
	lookUpPath = "auth/token/lookup-self"
	// lockoutWait is just over the 15 minutes without a failed login after which Vault forgets those of an AppRole.
	lockoutWait = 16 * time.Minute
	// longestIdle is twice the longest time between two polls of a store.
	longestIdle = 2 * time.Hour
)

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
	// firstDenial and lastDenial span the requests that a valid token's policies have denied. newPoliciesAt is when to log in for others.
	firstDenial, lastDenial, newPoliciesAt time.Time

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
	const shortestWait = time.Second
	v.mutex.Lock()
	defer v.mutex.Unlock()
	now := v.now()
	if v.renewAt.IsZero() || now.Before(v.renewAt) {
		return v.renewAt
	}
	v.renewAt = time.Time{}
	// A token that has been idle for so long belongs to no store.
	if now.Sub(v.usedAt) > longestIdle || !now.Before(v.expiresAt) {
		return v.renewAt
	}
	if v.isReplaced(ctx) && v.logIn(ctx, v.client) == nil {
		return v.renewAt
	}
	reply, err := v.client.send(ctx, v.token, http.MethodPut, "auth/token/renew-self", nil)
	switch {
	case err != nil || errors.Is(reply.err("", ""), ErrUnavailable):
		v.renewAt = now.Add(max(v.expiresAt.Sub(now)/2, shortestWait))
	case reply.status == http.StatusOK:
		life := time.Duration(reply.Auth.Seconds) * time.Second
		// At its maximum TTL a token's life runs out all the same. The next request then logs in.
		if life/2 >= shortestWait {
			v.renewAt = now.Add(life / 2)
		}
		v.expiresAt = now.Add(life)
	}
	return v.renewAt
}

// isReplaced reports whether someone has put another token into the Secret of a tokenRef. It is that one which has to stay alive.
func (v *vaultLogin) isReplaced(ctx context.Context) bool {
	ref := v.client.settings.Vault.Auth.TokenRef
	if ref == nil {
		return false
	}
	token, err := givenToken(v.client.env.secretKey(ctx, ref))
	return err == nil && token.value.Reveal() != v.token.Reveal()
}

// current returns a token, and logs in only if there is none.
func (v *vaultLogin) current(ctx context.Context, c *vaultClient) (config.Sensitive, error) {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	v.client = c
	v.usedAt = v.now()
	var err error
	switch {
	case v.token.Reveal() == "" || c.takesVariable() || v.isReplaced(ctx):
		err = v.logIn(ctx, c)
	case v.awaitsLookUp:
		err = v.learnLife(ctx, c)
	}
	return v.token, err
}

// afterDenial returns the token with which to repeat a request that got a 403. It is mostly the same one
// if that is still valid, since the cause is then its policies.
func (v *vaultLogin) afterDenial(ctx context.Context, c *vaultClient, denied config.Sensitive, reply *vaultReply) (config.Sensitive, error) {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	if present := v.token.Reveal(); present != "" && present != denied.Reveal() {
		return v.token, nil
	}
	auth := c.settings.Vault.Auth
	costsNothing := auth.AppRole == nil && auth.Kubernetes == nil || c.takesVariable()
	if !costsNothing && v.token.Reveal() != "" && v.isValid(ctx, c, reply) {
		v.askForNewPolicies(ctx, c)
		return v.token, nil
	}
	v.token = config.Sensitive{}
	v.renewAt = time.Time{}
	err := v.logIn(ctx, c)
	return v.token, err
}

// askForNewPolicies logs in now and then while requests are denied, because a token keeps the policies that its role had when it was issued.
// Each wait is as long as the denials have lasted, which spares a secret ID with few uses.
func (v *vaultLogin) askForNewPolicies(ctx context.Context, c *vaultClient) {
	now := v.now()
	if now.Sub(v.lastDenial) > longestIdle {
		v.firstDenial = now
		v.newPoliciesAt = now.Add(lockoutWait)
	}
	v.lastDenial = now
	if !now.Before(v.newPoliciesAt) {
		v.newPoliciesAt = now.Add(now.Sub(v.firstDenial))
		_ = v.logIn(ctx, c) // If that fails, the present token stays, and its denial is reported.
	}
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
	v.token = token.value
	switch lease := token.lease; {
	case lease != nil:
		// Asking would spend one of the token's uses.
		v.mayLookUp = slices.Contains(lease.Policies, "default")
		v.setLife(lease.Seconds, lease.Seconds, lease.Renewable)
	case !c.takesVariable(): // A token from a variable is its user's to look after.
		return v.learnLife(ctx, c)
	}
	return nil
}

// learnLife asks how long the token of a tokenRef lasts. It fails only if Vault is down. A token that may not ask is not renewed.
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
	v.setLife(life.Left, life.Whole, life.Renewable)
	return nil
}

// setLife takes the seconds that a token has left, of how many. With none left, it never ends.
func (v *vaultLogin) setLife(left, whole int, isRenewable bool) {
	v.expiresAt = time.Time{}
	v.renewAt = time.Time{}
	if left > 0 {
		v.expiresAt = v.now().Add(time.Duration(left) * time.Second)
	}
	if left > 0 && isRenewable {
		v.renewAt = v.expiresAt.Add(-time.Duration(whole) * time.Second / 2)
	}
}

// errRefused marks Vault's own word that a login is wrong.
var errRefused = errors.New("refused the login")

// attempt makes a login, unless Vault has just refused the same one. secretID is empty for a service account.
func (v *vaultLogin) attempt(secretID config.Sensitive, logIn func() (vaultToken, error)) (vaultToken, error) {
	if v.refusal != nil && secretID.Reveal() == v.refusedID.Reveal() && v.now().Before(v.retryAt) {
		return vaultToken{}, v.refusal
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
		wait = lockoutWait << min(v.refusals, mostDoublings)
		err = fmt.Errorf("%w\n  the agent tries a new secret ID at once, and this one again in %s, as failures lock the role out", err, wait)
	}
	v.refusal = err
	v.refusedID = secretID
	v.retryAt = v.now().Add(wait)
	v.refusals++
	return token, err
}
