package helm

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/lanyard-dev/lanyard/internal/tracing/marker"
)

func makesKey(function string) bool {
	return function == "genPrivateKey" || function == "genCA" || function == "genSelfSignedCert" || function == "genSignedCert"
}

// isMockable is false for a key of another kind than RSA, which does not look like the mock.
func isMockable(function string, arguments []byte) bool {
	return makesKey(function) && (function != "genPrivateKey" || string(bytes.TrimSpace(arguments)) == `"rsa"`)
}

// Mock takes the place of a call that makes a key or a certificate. It fails on arguments that only the real function
// can deal with: a credential, which would be in the certificate, and a float, which Helm refuses.
func (m *meter) Mock(function string, arguments ...any) (any, error) {
	m.chargeValue(arguments)
	rewrites := m.execution.rewrites
	for _, argument := range arguments {
		text := fmt.Sprint(argument)
		if _, isFloat := argument.(float64); isFloat || marker.Appears(text) || rewrites.Markers != nil && rewrites.Markers.Holds(text) {
			return nil, errors.New("no mock")
		}
	}
	var mock any = m.mockBlock("RSA PRIVATE KEY")
	if function != "genPrivateKey" {
		mock = map[string]any{"Cert": m.mockBlock("CERTIFICATE"), "Key": mock}
	}
	rewrites.Log.AddCall(function, arguments, mock)
	return mock, nil
}

// mockBlock has more lines than a pinned mock, as a real PEM block has.
// Tracing then finds the same places in it as in a real block, whatever a chart does to it.
func (m *meter) mockBlock(kind string) string {
	body := "pinned"
	if m.execution.rewrites.Pins == nil {
		random := m.source("mock")
		body = textFrom(random, letters, 64) + "\n" + textFrom(random, letters, 20)
	}
	return fmt.Sprintf("-----BEGIN %s-----\n%s\n-----END %[1]s-----\n", kind, body)
}
