package bundle

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"strings"
)

const (
	minRSABits       = 2048
	signingKeyRemedy = "name your signing key; if you have none, make one with: openssl genpkey -algorithm ed25519 -out FILE"
	publicKeyRemedy  = "use the output of: openssl pkey -in signing.key -pubout"
)

// A SigningKey is an Ed25519, ECDSA or RSA private key.
type SigningKey struct{ signer crypto.Signer }

// A PublicKey checks the signatures of a SigningKey.
type PublicKey struct {
	key crypto.PublicKey
	der []byte
}

// findBlock passes over other blocks, such as the EC PARAMETERS that openssl writes first.
func findBlock(text []byte, suffix string) *pem.Block {
	text = []byte(textOf(text))
	for {
		block, rest := pem.Decode(text)
		if block == nil || strings.HasSuffix(block.Type, suffix) {
			return block
		}
		text = rest
	}
}

// ParseSigningKey reads PKCS #8, SEC 1 or PKCS #1, in PEM.
func ParseSigningKey(text []byte) (*SigningKey, error) {
	var (
		key any
		err error
	)
	switch block := findBlock(text, "PRIVATE KEY"); {
	case block == nil:
		return nil, errors.New("it is not a private key in PEM\n  " + signingKeyRemedy)
	case strings.HasPrefix(block.Type, "ENCRYPTED") || block.Headers["DEK-Info"] != "":
		return nil, errors.New("the key is encrypted\n  decrypt it on the way in: --key <(openssl pkey -in signing.key)")
	case block.Type == "EC PRIVATE KEY":
		key, err = x509.ParseECPrivateKey(block.Bytes)
	case block.Type == "RSA PRIVATE KEY":
		key, err = x509.ParsePKCS1PrivateKey(block.Bytes)
	default:
		key, err = x509.ParsePKCS8PrivateKey(block.Bytes)
	}
	signer, ok := key.(crypto.Signer)
	if err != nil || !ok || !isSupported(signer.Public()) {
		return nil, unsupported(signingKeyRemedy)
	}
	return &SigningKey{signer: signer}, nil
}

// ParsePublicKey reads PKIX or PKCS #1, in PEM.
func ParsePublicKey(text []byte) (*PublicKey, error) {
	var (
		key any
		err error
	)
	switch block := findBlock(text, "PUBLIC KEY"); {
	case findBlock(text, "PRIVATE KEY") != nil:
		return nil, errors.New("it is a private key, which only the signer should have\n  " + publicKeyRemedy)
	case block == nil:
		return nil, errors.New("it is not a public key in PEM\n  " + publicKeyRemedy)
	case block.Type == "RSA PUBLIC KEY":
		key, err = x509.ParsePKCS1PublicKey(block.Bytes)
	default:
		key, err = x509.ParsePKIXPublicKey(block.Bytes)
	}
	if err != nil || !isSupported(key) {
		return nil, unsupported(publicKeyRemedy)
	}
	der, err := x509.MarshalPKIXPublicKey(key)
	return &PublicKey{key: key, der: der}, err
}

func isSupported(key crypto.PublicKey) bool {
	switch key := key.(type) {
	case ed25519.PublicKey, *ecdsa.PublicKey:
		return true
	case *rsa.PublicKey:
		return key.N.BitLen() >= minRSABits
	}
	return false
}

func unsupported(remedy string) error {
	return fmt.Errorf("the key is not Ed25519, ECDSA, or RSA of at least %d bits\n  %s", minRSABits, remedy)
}

// PEM returns the key and nothing else that its file held.
func (k *PublicKey) PEM() string {
	return string(pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: k.der}))
}

// sign passes no randomness, which makes ECDSA follow RFC 6979: the same input gives the same file.
func (k *SigningKey) sign(message []byte) ([]byte, error) {
	if key, ok := k.signer.(ed25519.PrivateKey); ok {
		return ed25519.Sign(key, message), nil
	}
	sum := sha256.Sum256(message)
	return k.signer.Sign(nil, sum[:], crypto.SHA256)
}

func (k *PublicKey) verify(message, signature []byte) error {
	if len(signature) == 0 {
		return errors.New("it is not signed, and a key is given\n  have it made with `lanyard bundle create --key`")
	}
	sum := sha256.Sum256(message)
	valid := false
	switch key := k.key.(type) {
	case ed25519.PublicKey:
		valid = ed25519.Verify(key, message, signature)
	case *ecdsa.PublicKey:
		valid = ecdsa.VerifyASN1(key, sum[:], signature)
	case *rsa.PublicKey:
		valid = rsa.VerifyPKCS1v15(key, crypto.SHA256, sum[:], signature) == nil
	}
	if !valid {
		return errors.New("its signature does not match the key\n" +
			"  it was signed with another key, or altered: check the key with whoever made it, and do not use the bundle until they agree")
	}
	return nil
}
