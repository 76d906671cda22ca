package store_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"regexp"
	"strings"
	"sync"

	azfake "github.com/Azure/azure-sdk-for-go/sdk/azcore/fake"
	azruntime "github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/keyvault/armkeyvault/v2"
	armfake "github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/keyvault/armkeyvault/v2/fake"
	"github.com/Azure/azure-sdk-for-go/sdk/security/keyvault/azsecrets"
	secretsfake "github.com/Azure/azure-sdk-for-go/sdk/security/keyvault/azsecrets/fake"
)

// A standIn is one Azure key vault, behind the SDK's own fake servers. No request leaves the process.
// Deletes, recoveries and purges take a number of requests, not an amount of time.
type standIn struct {
	traffic
	secretsServer *secretsfake.ServerTransport
	vaultsServer  *armfake.VaultsServerTransport

	mutex      sync.Mutex
	clock, lag int
	secrets    map[string]*standInSecret
	vault      *armkeyvault.Vault
	deleted    *armkeyvault.DeletedVault
	// buried is what the deleted vault was like.
	buried armkeyvault.VaultProperties
	// refuse has a status for operations, by the SDK's name for them.
	refuse     map[string]int
	operations []string
	challenges int
}

type standInSecret struct {
	azsecrets.Secret
	// state is live, deleted or purged. It holds from the request numbered since.
	state string
	since int
}

func newStandIn() *standIn {
	s := &standIn{lag: 4, secrets: map[string]*standInSecret{}, refuse: map[string]int{}, vault: &armkeyvault.Vault{Properties: &armkeyvault.VaultProperties{}}}
	s.secretsServer = secretsfake.NewServerTransport(&secretsfake.Server{
		GetSecret: s.get, SetSecret: s.set, DeleteSecret: s.delete, GetDeletedSecret: s.getDeleted, RecoverDeletedSecret: s.recover, PurgeDeletedSecret: s.purge,
	})
	s.vaultsServer = armfake.NewVaultsServerTransport(&armfake.VaultsServer{
		Get: s.getVault, GetDeleted: s.getDeletedVault, BeginCreateOrUpdate: s.putVault, BeginPurgeDeleted: s.purgeVault, Update: s.patchVault,
	})
	return s
}

func azureAnswer(r *http.Request, status int, code, inner string) *http.Response {
	body := fmt.Sprintf(`{"error": {"code": %q, "message": "quoted: hunter2", "innererror": {"code": %q}}}`, code, inner)
	return &http.Response{Request: r, StatusCode: status, Header: http.Header{"Content-Type": {"application/json"}}, Body: io.NopCloser(strings.NewReader(body))}
}

// A fault becomes an answer in Do, since the SDK's fakes cannot give an inner code.
type fault struct {
	status      int
	code, inner string
}

func (f fault) Error() string { return f.code }

func refusal(status int, code, inner string) (e azfake.ErrorResponder) {
	e.SetError(fault{status, code, inner})
	return e
}

func success[T any](status int, body T) (r azfake.Responder[T], e azfake.ErrorResponder) {
	r.SetResponse(status, body, nil)
	return r, e
}

func (s *standIn) Do(r *http.Request) (*http.Response, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if r.Header.Get("Authorization") == "" {
		s.challenges++
		answer := azureAnswer(r, http.StatusUnauthorized, "Unauthorized", "")
		answer.Header.Set("WWW-Authenticate", `Bearer authorization="https://login.test/tenant", resource="https://vault.azure.net"`)
		return answer, nil
	}
	if status := s.admit(r); status != 0 {
		answer := azureAnswer(r, status, http.StatusText(status), "")
		if status == http.StatusTooManyRequests {
			answer.Header.Set("Retry-After", "1")
		}
		return answer, nil
	}
	operation, _ := r.Context().Value(azruntime.CtxAPINameKey{}).(string)
	kind, operation, _ := strings.Cut(operation, ".")
	if status := s.refuse[operation]; status != 0 {
		return azureAnswer(r, status, http.StatusText(status), ""), nil
	}
	if kind == "VaultsClient" && r.URL.Query().Has("api-version") && r.URL.Query().Get("api-version") != "2026-02-01" {
		return azureAnswer(r, http.StatusBadRequest, "InvalidApiVersionParameter", ""), nil
	}
	// The SDK's fakes give the requests that follow an operation this ending.
	if status := s.refuse["follow"]; status != 0 && strings.HasSuffix(r.URL.Path, "/get/fake/status") {
		return azureAnswer(r, status, http.StatusText(status), ""), nil
	}
	if s.clock++; r.Method != http.MethodGet {
		s.operations = append(s.operations, operation)
	}
	serve := s.secretsServer.Do
	if kind == "VaultsClient" {
		serve = s.vaultsServer.Do
	} else if s.vault == nil {
		return azureAnswer(r, http.StatusNotFound, "VaultNotFound", ""), nil
	}
	answer, err := serve(r)
	if f, refused := errors.AsType[fault](err); refused {
		return azureAnswer(r, f.status, f.code, f.inner), nil
	}
	return answer, err
}

// find returns a secret and its state, which ends in "ing" while it changes.
func (s *standIn) find(name string) (*standInSecret, string) {
	secret := s.secrets[strings.ToLower(name)]
	switch {
	case secret == nil, secret.state == "purged" && s.clock >= secret.since:
		return nil, "absent"
	case s.clock < secret.since:
		return secret, map[string]string{"live": "recovering", "deleted": "deleting", "purged": "purging"}[secret.state]
	}
	return secret, secret.state
}

func conflict(state string) azfake.ErrorResponder {
	inner := map[string]string{"deleted": "ObjectIsDeletedButRecoverable", "recovering": "ObjectIsBeingRecovered"}[state]
	return refusal(http.StatusConflict, "Conflict", cmp.Or(inner, "ObjectIsBeingDeleted"))
}

func notFound() azfake.ErrorResponder { return refusal(http.StatusNotFound, "SecretNotFound", "") }

func (s *standIn) get(_ context.Context, name, _ string, _ *azsecrets.GetSecretOptions) (r azfake.Responder[azsecrets.GetSecretResponse], _ azfake.ErrorResponder) {
	if secret, state := s.find(name); state == "live" {
		return success(http.StatusOK, azsecrets.GetSecretResponse{Secret: secret.Secret})
	}
	return r, notFound()
}

func (s *standIn) set(_ context.Context, name string, p azsecrets.SetSecretParameters, _ *azsecrets.SetSecretOptions) (r azfake.Responder[azsecrets.SetSecretResponse], _ azfake.ErrorResponder) {
	if !regexp.MustCompile(`^[0-9A-Za-z-]{1,127}$`).MatchString(name) || len(*p.Value) > 25<<10 || len(p.Tags) > 15 {
		return r, refusal(http.StatusBadRequest, "BadParameter", "")
	}
	if _, state := s.find(name); state != "absent" && state != "live" {
		return r, conflict(state)
	}
	secret := azsecrets.Secret{Value: p.Value, Tags: p.Tags, ContentType: p.ContentType}
	s.secrets[strings.ToLower(name)] = &standInSecret{Secret: secret, state: "live"}
	return success(http.StatusOK, azsecrets.SetSecretResponse{Secret: secret})
}

func (s *standIn) asDeleted(secret *standInSecret) azsecrets.DeletedSecret {
	level := "Recoverable+Purgeable"
	if s.vault.Properties.EnablePurgeProtection != nil {
		level = "Recoverable"
	}
	return azsecrets.DeletedSecret{Tags: maps.Clone(secret.Tags), RecoveryID: new("id"), Attributes: &azsecrets.SecretAttributes{RecoveryLevel: &level}}
}

func (s *standIn) delete(_ context.Context, name string, _ *azsecrets.DeleteSecretOptions) (r azfake.Responder[azsecrets.DeleteSecretResponse], _ azfake.ErrorResponder) {
	secret, state := s.find(name)
	if state != "live" {
		return r, notFound()
	}
	secret.state, secret.since = "deleted", s.clock+s.lag
	return success(http.StatusOK, azsecrets.DeleteSecretResponse{DeletedSecret: s.asDeleted(secret)})
}

func (s *standIn) getDeleted(_ context.Context, name string, _ *azsecrets.GetDeletedSecretOptions) (r azfake.Responder[azsecrets.GetDeletedSecretResponse], _ azfake.ErrorResponder) {
	if secret, state := s.find(name); state == "deleted" {
		return success(http.StatusOK, azsecrets.GetDeletedSecretResponse{DeletedSecret: s.asDeleted(secret)})
	}
	return r, notFound()
}

func (s *standIn) recover(_ context.Context, name string, _ *azsecrets.RecoverDeletedSecretOptions) (r azfake.Responder[azsecrets.RecoverDeletedSecretResponse], _ azfake.ErrorResponder) {
	secret, state := s.find(name)
	if state != "deleted" {
		return r, conflict(state)
	}
	secret.state, secret.since = "live", s.clock+s.lag
	return success(http.StatusOK, azsecrets.RecoverDeletedSecretResponse{})
}

func (s *standIn) purge(_ context.Context, name string, _ *azsecrets.PurgeDeletedSecretOptions) (r azfake.Responder[azsecrets.PurgeDeletedSecretResponse], _ azfake.ErrorResponder) {
	secret, state := s.find(name)
	if state != "deleted" {
		return r, conflict(state)
	}
	secret.state, secret.since = "purged", s.clock+s.lag
	return success(http.StatusNoContent, azsecrets.PurgeDeletedSecretResponse{})
}

// deleteVault is what someone does in the portal.
func (s *standIn) deleteVault(group string) {
	id := "/subscriptions/sub/resourceGroups/" + group + "/providers/Microsoft.KeyVault/vaults/shop"
	s.deleted = &armkeyvault.DeletedVault{Properties: &armkeyvault.DeletedVaultProperties{VaultID: &id, Tags: s.vault.Tags, PurgeProtectionEnabled: s.vault.Properties.EnablePurgeProtection}}
	s.buried = *s.vault.Properties
	s.vault = nil
}

func (s *standIn) getVault(context.Context, string, string, *armkeyvault.VaultsClientGetOptions) (r azfake.Responder[armkeyvault.VaultsClientGetResponse], _ azfake.ErrorResponder) {
	if s.vault == nil {
		return r, refusal(http.StatusNotFound, "ResourceNotFound", "")
	}
	return success(http.StatusOK, armkeyvault.VaultsClientGetResponse{Vault: *s.vault})
}

func (s *standIn) getDeletedVault(_ context.Context, name, location string, _ *armkeyvault.VaultsClientGetDeletedOptions) (r azfake.Responder[armkeyvault.VaultsClientGetDeletedResponse], _ azfake.ErrorResponder) {
	if s.deleted == nil || name != "shop" || location != "westeurope" {
		return r, refusal(http.StatusNotFound, "ResourceNotFound", "")
	}
	return success(http.StatusOK, armkeyvault.VaultsClientGetDeletedResponse{DeletedVault: *s.deleted})
}

func (s *standIn) putVault(_ context.Context, _, _ string, p armkeyvault.VaultCreateOrUpdateParameters, _ *armkeyvault.VaultsClientBeginCreateOrUpdateOptions) (r azfake.PollerResponder[armkeyvault.VaultsClientCreateOrUpdateResponse], e azfake.ErrorResponder) {
	switch protection := p.Properties.EnablePurgeProtection; {
	case protection != nil && !*protection:
		return r, refusal(http.StatusBadRequest, "BadRequest", "")
	case (*p.Properties.CreateMode == armkeyvault.CreateModeRecover) != (s.deleted != nil):
		return r, refusal(http.StatusConflict, "ConflictError", "")
	}
	// A recovery keeps the protection and the retention, and whatever the request leaves out. In a creation, RBAC is the default.
	before := armkeyvault.VaultProperties{EnableRbacAuthorization: new(true)}
	if s.deleted != nil {
		before = s.buried
		p.Properties.EnablePurgeProtection = before.EnablePurgeProtection
		p.Properties.SoftDeleteRetentionInDays = before.SoftDeleteRetentionInDays
	}
	p.Properties.EnableRbacAuthorization = cmp.Or(p.Properties.EnableRbacAuthorization, before.EnableRbacAuthorization)
	if p.Properties.AccessPolicies == nil {
		p.Properties.AccessPolicies = before.AccessPolicies
	}
	s.vault, s.deleted = &armkeyvault.Vault{Properties: p.Properties, Tags: p.Tags}, nil
	r.SetTerminalResponse(http.StatusOK, armkeyvault.VaultsClientCreateOrUpdateResponse{Vault: *s.vault}, nil)
	return r, e
}

func (s *standIn) purgeVault(_ context.Context, name, location string, _ *armkeyvault.VaultsClientBeginPurgeDeletedOptions) (r azfake.PollerResponder[armkeyvault.VaultsClientPurgeDeletedResponse], e azfake.ErrorResponder) {
	if s.deleted == nil || name != "shop" || location != "westeurope" {
		return r, refusal(http.StatusNotFound, "ResourceNotFound", "")
	}
	s.deleted = nil
	clear(s.secrets)
	r.AddNonTerminalResponse(http.StatusAccepted, nil)
	r.SetTerminalResponse(http.StatusOK, armkeyvault.VaultsClientPurgeDeletedResponse{}, nil)
	return r, e
}

func (s *standIn) patchVault(_ context.Context, _, _ string, p armkeyvault.VaultPatchParameters, _ *armkeyvault.VaultsClientUpdateOptions) (azfake.Responder[armkeyvault.VaultsClientUpdateResponse], azfake.ErrorResponder) {
	s.vault.Properties.EnablePurgeProtection = p.Properties.EnablePurgeProtection
	s.vault.Properties.EnableRbacAuthorization = cmp.Or(p.Properties.EnableRbacAuthorization, s.vault.Properties.EnableRbacAuthorization)
	return success(http.StatusOK, armkeyvault.VaultsClientUpdateResponse{Vault: *s.vault})
}
