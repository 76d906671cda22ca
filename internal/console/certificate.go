package console

import (
	"crypto/tls"
	"sync/atomic"
)

// A Certificate is a pair of PEM files. They are read again for each connection, so a renewal needs no restart.
type Certificate struct {
	certificateFile, keyFile string
	// lastGood is served while the files do not make a pair, as when only one has been replaced so far.
	lastGood atomic.Pointer[tls.Certificate]
}

// LoadCertificate fails unless the files hold a certificate and its key.
func LoadCertificate(certificateFile, keyFile string) (*Certificate, error) {
	c := &Certificate{certificateFile: certificateFile, keyFile: keyFile}
	if err := c.load(); err != nil {
		return nil, err
	}
	return c, nil
}

func (c *Certificate) load() error {
	pair, err := tls.LoadX509KeyPair(c.certificateFile, c.keyFile)
	if err != nil {
		return err
	}
	c.lastGood.Store(&pair)
	return nil
}

// current has the signature of tls.Config.GetCertificate. It never fails.
func (c *Certificate) current(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	_ = c.load() // After a failure, lastGood is as it was.
	return c.lastGood.Load(), nil
}
