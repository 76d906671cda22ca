package testenv

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/lanyard-dev/lanyard/internal/testing/short"
)

// VaultServer is a real Vault in development mode, with TLS from a CA of its own.
// It has a key-value mount of version 2 at secret.
type VaultServer struct {
	Address string
	// CACert is PEM.
	CACert string
	// Token is the root token.
	Token string
	// Client trusts the CA.
	Client *http.Client
	// Stop kills the server before the test ends.
	Stop func()
}

// Vault starts a server that lasts as long as the test. The host is 127.0.0.1, or [NodeIP] once there is a node.
func Vault(t testing.TB, host string) *VaultServer {
	t.Helper()
	short.LeaveOut(t, "Vault")
	env := current(t)
	w, err := env.workspace()
	must(t, err)
	program, err := findProgram(w.checkout, "vault", "Vault")
	env.require(t, err)

	dir := t.TempDir()
	listen := fmt.Sprint(host, ":", freePort(t, host))
	v := &VaultServer{Address: "https://" + listen, Token: "test-root-token"}
	v.Stop = w.serve(t, server{
		name:    "vault",
		program: program,
		args: []string{
			"server", "-dev-tls", "-dev-tls-cert-dir=" + dir, "-dev-tls-san=" + host,
			"-dev-listen-address=" + listen, "-dev-root-token-id=" + v.Token, "-dev-no-store-token",
		},
		env: []string{"HOME=" + dir, "PATH=" + os.Getenv("PATH")},
	})
	must(t, await("Vault", func(ctx context.Context) error { return v.connect(ctx, dir) }))
	return v
}

// connect reads the CA that the server writes to dir as it starts, and makes a first request.
func (v *VaultServer) connect(ctx context.Context, dir string) error {
	ca, err := os.ReadFile(filepath.Join(dir, "vault-ca.pem"))
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(ca) {
		return errors.Join(errors.New("it has written no CA"), err)
	}
	v.CACert = string(ca)
	v.Client = &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, MaxIdleConnsPerHost: 16}}
	_, err = v.request(ctx, http.MethodGet, "secret/config", "")
	return err
}

// Do makes a request as root, with a path such as secret/data/db and a body of JSON, and returns the answer's data.
// If it fails, so does the test.
func (v *VaultServer) Do(t testing.TB, method, path, body string) map[string]any {
	t.Helper()
	data, err := v.request(context.Background(), method, path, body)
	must(t, err)
	return data
}

func (v *VaultServer) request(ctx context.Context, method, path, body string) (map[string]any, error) {
	request, err := http.NewRequestWithContext(ctx, method, v.Address+"/v1/"+path, bytes.NewBufferString(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("X-Vault-Token", v.Token)
	if method == http.MethodPatch {
		request.Header.Set("Content-Type", "application/merge-patch+json")
	}
	response, err := v.Client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode >= http.StatusMultipleChoices {
		return nil, errors.Join(fmt.Errorf("%s %s: %s: %s", method, path, response.Status, text), err)
	}
	var answer struct{ Data map[string]any }
	_ = json.Unmarshal(text, &answer) // Most writes are answered with no body.
	return answer.Data, nil
}

// TrustCluster lets a service account log in to Vault as the role, with a policy in Vault's own language.
func (v *VaultServer) TrustCluster(t testing.TB, cluster *Cluster, role, namespace, account, policy string) {
	t.Helper()
	ca := cluster.Config.CAData
	if len(ca) == 0 {
		var err error
		ca, err = os.ReadFile(cluster.Config.CAFile)
		must(t, err)
	}
	cluster.Kubectl(t, "", "create", "clusterrolebinding", "vault-"+namespace,
		"--clusterrole=system:auth-delegator", "--serviceaccount="+namespace+":vault-reviewer")
	reviewer := cluster.As(t, namespace, "vault-reviewer").BearerToken
	v.Do(t, http.MethodPut, "sys/auth/kubernetes", `{"type": "kubernetes"}`)
	v.Do(t, http.MethodPut, "auth/kubernetes/config", fmt.Sprintf(
		`{"kubernetes_host": %q, "kubernetes_ca_cert": %q, "token_reviewer_jwt": %q, "disable_local_ca_jwt": true}`,
		cluster.Config.Host, ca, reviewer))
	v.Do(t, http.MethodPut, "sys/policies/acl/"+role, fmt.Sprintf(`{"policy": %q}`, policy))
	v.Do(t, http.MethodPut, "auth/kubernetes/role/"+role, fmt.Sprintf(
		`{"bound_service_account_names": %q, "bound_service_account_namespaces": %q, "token_policies": %q}`,
		account, namespace, role))
}
