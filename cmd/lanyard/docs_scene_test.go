package main

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/lanyard-dev/lanyard/internal/testing/testenv"
)

// sceneCommands give a page's script what the page takes for granted.
func sceneCommands(t *testing.T) map[string]scriptCommand {
	server, vault, registry := testenv.APIServer(t), testenv.Vault(t, "127.0.0.1"), testenv.StartRegistry(t, "")
	vault.Do(t, "POST", "sys/mounts/other", `{"type": "kv"}`)
	image, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{OS: "linux", Architecture: "amd64"})
	must(t, err)
	registry.Push(t, "web:1", image)
	return map[string]scriptCommand{
		"cluster":      func(ts *testscript.TestScript, _ bool, _ []string) { enterCluster(ts, server) },
		"signing-keys": signingKeys,
		// registry sets $REGISTRY, which has the image web:1.
		"registry": func(ts *testscript.TestScript, _ bool, _ []string) { ts.Setenv("REGISTRY", registry.Host) },
		// vault logs in to the one at $VAULT_ADDR, which has the mounts secret and other.
		"vault": func(ts *testscript.TestScript, _ bool, _ []string) {
			ts.Check(os.WriteFile(ts.MkAbs("vault-ca.pem"), []byte(vault.CACert), 0o600))
			ts.Setenv("VAULT_CACERT", ts.MkAbs("vault-ca.pem"))
			ts.Setenv("VAULT_ADDR", vault.Address)
			ts.Setenv("VAULT_TOKEN", vault.Token)
		},
	}
}

// cluster gives the script kubectl and a namespace, $NS, which stands in for any that -n names. It also
// writes testdata/docs/shop, whose install.yaml is then for that namespace, and creates the Secret that it refers to.
func enterCluster(ts *testscript.TestScript, server *testenv.Cluster) {
	namespace := "docs-" + strings.ToLower(rand.Text())
	ts.Setenv("NS", namespace)
	ts.Setenv("KUBECONFIG", server.Kubeconfig)
	ts.Check(os.Symlink(server.KubectlPath, ts.MkAbs("kubectl")))
	ts.Setenv("PATH", ts.Getenv("PATH")+string(filepath.ListSeparator)+ts.MkAbs("."))
	ts.Check(os.CopyFS(ts.MkAbs("."), os.DirFS("testdata/docs/shop")))
	replace(ts, false, []string{"install.yaml", "NAMESPACE", namespace})
	ts.Check(ts.Exec("kubectl", "create", "namespace", namespace))
	ts.Check(ts.Exec("kubectl", "-n", namespace, "create", "secret", "generic", "pg-app", "--from-literal=password=first"))
}

// signing-keys PRIVATE PUBLIC writes what openssl would.
func signingKeys(ts *testscript.TestScript, _ bool, args []string) {
	public, private, err := ed25519.GenerateKey(nil)
	ts.Check(err)
	privateDER, privateErr := x509.MarshalPKCS8PrivateKey(private)
	publicDER, publicErr := x509.MarshalPKIXPublicKey(public)
	ts.Check(errors.Join(privateErr, publicErr,
		os.WriteFile(ts.MkAbs(args[0]), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: privateDER}), 0o600),
		os.WriteFile(ts.MkAbs(args[1]), pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: publicDER}), 0o600)))
}
