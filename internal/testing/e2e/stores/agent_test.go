package stores

import (
	"context"
	"net/http"
	"strings"
	"testing"

	"github.com/lanyard-dev/lanyard"
)

// This agent may list Secrets, so it finds the installation by its labels and not by a Role.
func TestTheAgentComesThroughAFailingStore(t *testing.T) {
	s := newSite(t)
	s.logInWith("first")
	s.apply(fromVault, s.stores(byToken), toVault)
	ctx, stop := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() { ended <- s.cluster.RunAgent(ctx, s.namespace, lanyard.AgentOptions{}) }()
	defer func() {
		stop()
		s.must(<-ended)
	}()
	isFailing := func() bool {
		status, err := s.cluster.Status(t.Context(), s.target())
		s.must(err)
		return strings.Contains(status.Problems.Error(), "last good one")
	}

	s.vault.Do(t, http.MethodPut, "auth/token/revoke", `{"token": "first"}`)
	s.setInVault("team/db", "two")
	s.eventually("status knows of the failure", isFailing)
	s.equal("the pod", strings.Fields(s.sees())[0], "one@")

	s.logInWith("second")
	s.eventually("the new value is published", func() bool { return s.inVault("shop/db")["password"] == "two" })
	s.equal("the pod, and the failure", []any{s.sees(), isFailing()}, "[two db://u:two@h false]")
}

func TestTheAgentKeepsAGivenTokenAlive(t *testing.T) {
	s := newSite(t)
	s.logInWith("lasting")
	s.apply(fromVault, s.stores(byToken))
	s.vault.Do(t, http.MethodPut, "auth/token/create", `{"id": "brief", "ttl": "30s"}`)
	s.kubectl("patch", "secret", "vault", "-p", `{"stringData": {"token": "brief"}}`)
	ctx, stop := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() { ended <- s.cluster.RunAgent(ctx, s.namespace, lanyard.AgentOptions{}) }()
	s.eventually("the token is renewed", func() bool {
		return s.vault.Do(t, http.MethodPut, "auth/token/lookup", `{"token": "brief"}`)["last_renewal"] != nil
	})
	stop()
	s.must(<-ended)
}

// logInWith makes a token in Vault, and puts it in the Secret that byToken names.
func (s *site) logInWith(token string) {
	s.vault.Do(s.T, http.MethodPut, "auth/token/create", `{"id": "`+token+`"}`)
	s.kubectl("patch", "secret", "vault", "-p", `{"stringData": {"token": "`+token+`"}}`)
}
