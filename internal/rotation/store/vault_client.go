package store

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/hashicorp/go-retryablehttp"
	"github.com/hashicorp/vault/api"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/input/storespec"
)

// A vaultClient makes requests, and logs in when it must.
type vaultClient struct {
	settings config.Store
	env      Environment
	api      *api.Client
	login    *vaultLogin
}

// newVaultClient takes no address, namespace or token from the variables that Vault's library reads by itself.
func newVaultClient(settings config.Store, env Environment) (*vaultClient, error) {
	caCert := settings.Vault.CACert
	if path := env.Getenv("VAULT_CACERT"); caCert == "" && path != "" {
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, fmt.Errorf("VAULT_CACERT: %w", err)
		}
		caCert = string(text)
	}
	client, err := api.NewClient(&api.Config{
		Address: settings.Vault.Address, HttpClient: newHTTPClient(caCert), CheckRetry: vaultShouldRetry,
		// This backoff obeys Retry-After.
		MaxRetries: 4, MinRetryWait: 200 * time.Millisecond, MaxRetryWait: 2 * time.Second, Backoff: retryablehttp.DefaultBackoff,
	})
	if err != nil {
		return nil, err
	}
	client.ClearToken()
	client.ClearNamespace()
	if settings.Vault.Namespace != "" {
		client.SetNamespace(settings.Vault.Namespace)
	}
	return &vaultClient{settings: settings, env: env, api: client, login: env.Logins.of(settings, env)}, nil
}

// vaultShouldRetry repeats only what was answered: each attempt at a silent server would take the whole time-out.
func vaultShouldRetry(ctx context.Context, response *http.Response, err error) (bool, error) {
	if err != nil {
		return false, err
	}
	return api.DefaultRetryPolicy(ctx, response, nil)
}

// A vaultReply is the body of any answer.
type vaultReply struct {
	status   int
	Data     json.RawMessage `json:"data"`
	Errors   *[]string       `json:"errors"`
	Warnings []string        `json:"warnings"`
	Auth     struct {
		Token string `json:"client_token"`
		vaultLease
	} `json:"auth"`
}

// A vaultLease is what a login or a renewal says of its token.
type vaultLease struct {
	Seconds   int      `json:"lease_duration"`
	Renewable bool     `json:"renewable"`
	Policies  []string `json:"policies"`
}

// A vaultToken has a lease if Vault has just issued it, and none if it comes from a Secret or a variable.
type vaultToken struct {
	value config.Sensitive
	lease *vaultLease
}

func givenToken(value config.Sensitive, err error) (vaultToken, error) {
	return vaultToken{value: config.NewSensitive(strings.TrimSpace(value.Reveal()))}, err
}

// isAbsent is Vault's own word for it. A proxy's 404 has no list of errors, and one for a wrong mount has entries or warnings.
func (r *vaultReply) isAbsent() bool {
	return r.status == http.StatusNotFound && r.Errors != nil && len(*r.Errors)+len(r.Warnings) == 0
}

func (r *vaultReply) says() string {
	if r.Errors == nil {
		return strings.Join(r.Warnings, "; ")
	}
	oneLine := strings.Join(strings.Fields(strings.Join(*r.Errors, "; ")), " ")
	return strings.TrimPrefix(oneLine, "1 error occurred: * ")
}

func (r *vaultReply) err(method, path string) error {
	if r.status < http.StatusMultipleChoices {
		return nil
	}
	err := errors.New(strings.TrimSuffix(fmt.Sprintf("%s %s: Vault answered %d: %s", method, path, r.status, r.says()), ": "))
	switch {
	case r.status == http.StatusBadRequest && strings.Contains(r.says(), "did not match the current version"):
		return errAgain
	case r.status == http.StatusForbidden:
		return fmt.Errorf("%w\n  see that the login is valid, and that its policy allows this path", err)
	case r.status == http.StatusTooManyRequests || r.status >= http.StatusInternalServerError:
		return unavailable(err)
	}
	return err
}

func (c *vaultClient) send(ctx context.Context, token config.Sensitive, method, path string, body any) (*vaultReply, error) {
	ctx, cancel := context.WithTimeout(ctx, c.env.Patience)
	defer cancel()
	request := c.api.NewRequest(method, "/v1/"+path)
	request.ClientToken = token.Reveal()
	if body != nil && request.SetJSONBody(body) != nil {
		return nil, errors.New("its values cannot be written as JSON")
	}
	//nolint:staticcheck // Its successor, WriteRaw, loses the body when a standby redirects.
	response, err := c.api.RawRequestWithContext(ctx, request)
	if response == nil {
		return nil, unavailable(err)
	}
	defer response.Body.Close()
	reply := &vaultReply{status: response.StatusCode}
	// A body that is not Vault's is not shown: a proxy may echo the request.
	if json.NewDecoder(response.Body).Decode(reply) != nil && reply.status == http.StatusOK {
		return nil, unavailable(fmt.Errorf("%s %s: the answer is not Vault's", method, path))
	}
	return reply, nil
}

// ask returns any answer. After a 403 it repeats the request, if it gets another token.
func (c *vaultClient) ask(ctx context.Context, method, path string, body any) (*vaultReply, error) {
	token, err := c.login.current(ctx, c)
	if err != nil {
		return nil, err
	}
	reply, err := c.send(ctx, token, method, path, body)
	if err != nil || reply.status != http.StatusForbidden {
		return reply, err
	}
	next, err := c.login.afterDenial(ctx, c, token, reply)
	if err != nil || next.Reveal() == token.Reveal() {
		return reply, err
	}
	return c.send(ctx, next, method, path, body)
}

// do is ask for a request that must succeed.
func (c *vaultClient) do(ctx context.Context, method, path string, body any) error {
	reply, err := c.ask(ctx, method, path, body)
	if err != nil {
		return err
	}
	return reply.err(method, path)
}

// takesVariable reports whether the token is that of VAULT_TOKEN.
// Under auth.kubernetes, an operator's own token serves before the account exists, and without the right to act as it.
func (c *vaultClient) takesVariable() bool {
	auth := c.settings.Vault.Auth
	_, err := c.variable("VAULT_TOKEN")
	return auth.TokenRef == nil && auth.AppRole == nil && (auth.Kubernetes == nil || err == nil)
}

// A loginGuard makes a login, or returns why it is not tried now.
type loginGuard func(secretID config.Sensitive, logIn func() (vaultToken, error)) (vaultToken, error)

func (c *vaultClient) token(ctx context.Context, guarded loginGuard) (vaultToken, error) {
	auth := c.settings.Vault.Auth
	switch {
	case c.takesVariable():
		return givenToken(c.variable("VAULT_TOKEN"))
	case auth.TokenRef != nil:
		return givenToken(c.env.secretKey(ctx, auth.TokenRef))
	case auth.AppRole != nil:
		secretID, err := c.variable("VAULT_SECRET_ID")
		if auth.AppRole.SecretIDRef != nil {
			secretID, err = c.env.secretKey(ctx, auth.AppRole.SecretIDRef)
		}
		if err != nil {
			return vaultToken{}, err
		}
		body := map[string]string{"role_id": auth.AppRole.RoleID, "secret_id": strings.TrimSpace(secretID.Reveal())}
		return guarded(secretID, func() (vaultToken, error) { return c.logIn(ctx, cmp.Or(auth.AppRole.Mount, "approle"), body) })
	}
	return guarded(config.Sensitive{}, func() (vaultToken, error) {
		jwt, err := c.env.accountToken(ctx, storespec.LoginAccount(c.settings, c.env.Installation), auth.Kubernetes.Audience)
		if err != nil {
			return vaultToken{}, err
		}
		return c.logIn(ctx, cmp.Or(auth.Kubernetes.Mount, "kubernetes"), map[string]string{"role": auth.Kubernetes.Role, "jwt": jwt.Reveal()})
	})
}

// variable keeps a login that is meant for one Vault from another whose address came from the cluster.
func (c *vaultClient) variable(name string) (config.Sensitive, error) {
	value := c.env.Getenv(name)
	meantFor := strings.TrimSuffix(c.env.Getenv("VAULT_ADDR"), "/")
	switch {
	case value == "":
		return config.Sensitive{}, fmt.Errorf("%s is not set\n"+
			"  set it, or give the store an auth that reads a Secret or a service account", name)
	case c.env.Folder == "" && meantFor != "" && meantFor != strings.TrimSuffix(c.settings.Vault.Address, "/"):
		return config.Sensitive{}, fmt.Errorf("%s is for VAULT_ADDR, and the cluster names another Vault, %s\n"+
			"  if you trust that one, set VAULT_ADDR to it", name, c.settings.Vault.Address)
	}
	return config.NewSensitive(value), nil
}

func (c *vaultClient) logIn(ctx context.Context, mount string, body map[string]string) (vaultToken, error) {
	path := "auth/" + strings.Trim(mount, "/") + "/login"
	reply, err := c.send(ctx, config.Sensitive{}, http.MethodPut, path, body)
	if err == nil && errors.Is(reply.err(http.MethodPut, path), ErrUnavailable) {
		err = reply.err(http.MethodPut, path)
	}
	if err != nil {
		return vaultToken{}, err
	}
	if reply.Auth.Token == "" {
		return vaultToken{}, fmt.Errorf("%s %w with %d: %s\n"+
			"  check the store's auth against the role in Vault", path, errRefused, reply.status, reply.says())
	}
	return vaultToken{value: config.NewSensitive(reply.Auth.Token), lease: &reply.Auth.vaultLease}, nil
}
