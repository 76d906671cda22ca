package store

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
)

// An azureFault is the codes of an answer. Its message is left out, as it might quote the request.
type azureFault struct {
	status      int
	code, inner string
}

// azureFaultOf reads the body, since the SDK gives only the outer code and the cause of a conflict is in the inner one.
func azureFaultOf(err error) azureFault {
	response, answered := errors.AsType[*azcore.ResponseError](err)
	if !answered {
		return azureFault{}
	}
	var body struct {
		Error struct{ InnerError struct{ Code string } }
	}
	if response.RawResponse != nil && response.RawResponse.Body != nil {
		text, _ := runtime.Payload(response.RawResponse)
		_ = json.Unmarshal(text, &body) // Many answers have no inner code.
	}
	return azureFault{status: response.StatusCode, code: response.ErrorCode, inner: body.Error.InnerError.Code}
}

func (f azureFault) is(status int, codes ...string) bool {
	return f.status == status && (slices.Contains(codes, f.code) || slices.Contains(codes, f.inner))
}

// explainAzure rewords an error of the SDK. permission is the one that the request needed.
func explainAzure(err error, permission string) error {
	fault := azureFaultOf(err)
	answer := errors.New(strings.TrimSpace(fmt.Sprintf("Azure answered %d %s", fault.status, cmp.Or(fault.inner, fault.code))))
	switch {
	case err == nil:
		return nil
	case fault.status == 0:
		return unavailable(err)
	case fault.is(http.StatusConflict, "ObjectIsBeingDeleted", "ObjectIsBeingRecovered", "ObjectIsDeletedButRecoverable"):
		return fmt.Errorf("%w: %w", errAgain, answer)
	case fault.is(http.StatusForbidden, "SecretDisabled"):
		return errors.New("it is disabled\n  enable it in the vault")
	case fault.is(http.StatusForbidden, "ForbiddenByFirewall", "ForbiddenByConnection"):
		return unavailable(fmt.Errorf("%w\n  let this network through the vault's firewall", answer))
	case fault.status == http.StatusForbidden:
		return fmt.Errorf("%w: the permission %s is missing\n  grant it; a new or recovered vault has no role assignments of its own",
			answer, permission)
	case fault.status == http.StatusUnauthorized, fault.status == http.StatusTooManyRequests, fault.status >= http.StatusInternalServerError:
		return unavailable(answer)
	}
	return answer
}
