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
	"sync"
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

	mutex sync.Mutex
	// login counts the logins, so that requests which fail together renew it once.
	login int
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
	return &vaultClient{settings: settings, env: env, api: client}, nil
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
	} `json:"auth"`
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

func (c *vaultClient) send(ctx context.Context, client *api.Client, method, path string, body any) (*vaultReply, error) {
	ctx, cancel := context.WithTimeout(ctx, c.env.Patience)
	defer cancel()
	request := client.NewRequest(method, "/v1/"+path)
	if body != nil && request.SetJSONBody(body) != nil {
		return nil, errors.New("its values cannot be written as JSON")
	}
	//nolint:staticcheck // Its successor, WriteRaw, loses the body when a standby redirects.
	response, err := client.RawRequestWithContext(ctx, request)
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

// ask returns any answer. After a 403 it logs in once more, as the token may have expired.
func (c *vaultClient) ask(ctx context.Context, method, path string, body any) (*vaultReply, error) {
	login, err := c.loggedIn(ctx, 0)
	if err != nil {
		return nil, err
	}
	reply, err := c.send(ctx, c.api, method, path, body)
	if err != nil || reply.status != http.StatusForbidden {
		return reply, err
	}
	if _, err := c.loggedIn(ctx, login); err != nil {
		return nil, err
	}
	return c.send(ctx, c.api, method, path, body)
}

// do is ask for a request that must succeed.
func (c *vaultClient) do(ctx context.Context, method, path string, body any) error {
	reply, err := c.ask(ctx, method, path, body)
	if err != nil {
		return err
	}
	return reply.err(method, path)
}

// loggedIn returns the number of a login that is later than stale.
func (c *vaultClient) loggedIn(ctx context.Context, stale int) (int, error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.login > stale {
		return c.login, nil
	}
	token, err := c.token(ctx)
	if err != nil && !errors.Is(err, ErrUnavailable) {
		err = unavailable(err)
	}
	if err != nil {
		return 0, err
	}
	c.api.SetToken(strings.TrimSpace(token.Reveal()))
	c.login++
	return c.login, nil
}

func (c *vaultClient) token(ctx context.Context) (config.Sensitive, error) {
	switch auth := c.settings.Vault.Auth; {
	case auth.TokenRef != nil:
		return c.env.secretKey(ctx, auth.TokenRef)
	case auth.AppRole != nil:
		secretID, err := c.variable("VAULT_SECRET_ID")
		if auth.AppRole.SecretIDRef != nil {
			secretID, err = c.env.secretKey(ctx, auth.AppRole.SecretIDRef)
		}
		if err != nil {
			return secretID, err
		}
		body := map[string]string{"role_id": auth.AppRole.RoleID, "secret_id": strings.TrimSpace(secretID.Reveal())}
		return c.logIn(ctx, cmp.Or(auth.AppRole.Mount, "approle"), body)
	case auth.Kubernetes != nil:
		// An operator's own token serves before the account exists, and without the right to act as it.
		if token, err := c.variable("VAULT_TOKEN"); err == nil {
			return token, nil
		}
		jwt, err := c.env.accountToken(ctx, storespec.LoginAccount(c.settings, c.env.Installation), auth.Kubernetes.Audience)
		if err != nil {
			return jwt, err
		}
		return c.logIn(ctx, cmp.Or(auth.Kubernetes.Mount, "kubernetes"), map[string]string{"role": auth.Kubernetes.Role, "jwt": jwt.Reveal()})
	}
	return c.variable("VAULT_TOKEN")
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

func (c *vaultClient) logIn(ctx context.Context, mount string, body map[string]string) (config.Sensitive, error) {
	path := "auth/" + strings.Trim(mount, "/") + "/login"
	anonymous := c.api.WithNamespace(c.settings.Vault.Namespace)
	anonymous.ClearToken()
	reply, err := c.send(ctx, anonymous, http.MethodPut, path, body)
	if err != nil {
		return config.Sensitive{}, err
	}
	if reply.Auth.Token == "" {
		return config.Sensitive{}, fmt.Errorf("%s refused the login with %d: %s\n"+
			"  check the store's auth against the role in Vault", path, reply.status, reply.says())
	}
	return config.NewSensitive(reply.Auth.Token), nil
}
