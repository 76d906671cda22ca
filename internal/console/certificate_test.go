package console

import (
	"os"
	"path/filepath"
	"testing"
	"time"
)

// loadKeyPair writes a new pair for the name into the folder, and loads it.
func loadKeyPair(t *testing.T, folder, name string) *Certificate {
	for file, content := range keyPair(t, name, time.Hour) {
		must(t, os.WriteFile(filepath.Join(folder, file), []byte(content), 0o600))
	}
	certificate, err := LoadCertificate(filepath.Join(folder, "tls.crt"), filepath.Join(folder, "tls.key"))
	must(t, err)
	return certificate
}

func TestARenewedCertificateIsServedOnceBothFilesAreThere(t *testing.T) {
	folder := t.TempDir()
	certificate := loadKeyPair(t, folder, "first")
	servedName := func() string {
		served, err := certificate.current(nil)
		must(t, err)
		return served.Leaf.DNSNames[0]
	}
	renewed := keyPair(t, "second", time.Hour)

	must(t, os.WriteFile(filepath.Join(folder, "tls.crt"), []byte(renewed["tls.crt"]), 0o600))
	same(t, "the certificate while the key is the old one", servedName(), "first")

	must(t, os.WriteFile(filepath.Join(folder, "tls.key"), []byte(renewed["tls.key"]), 0o600))
	same(t, "the certificate afterwards", servedName(), "second")
}
