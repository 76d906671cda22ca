package store

import (
	"crypto/x509"
	"testing"
)

func TestBundledRootsServeOnlyWhereTheSystemHasNone(t *testing.T) {
	bundled := orBundled(x509.NewCertPool())
	if roots := len(bundled.Subjects()); roots < 50 { //nolint:staticcheck // It is deprecated for the system's pool, which this is not.
		t.Errorf("%d roots are bundled", roots)
	}
	if orBundled(bundled) != bundled {
		t.Error("the system's roots were replaced")
	}
}
