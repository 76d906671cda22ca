package testenv

import (
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

// The two programs are started here, and not by controller-runtime's envtest. That imports all of
// client-go's informers, which nothing else needs, and which are a sixth of the time of a cold build.

const loopback = "127.0.0.1"

// startControlPlane starts etcd and kube-apiserver, and writes an administrator's kubeconfig. It does not wait for them.
func startControlPlane(w *workspace, programs controlPlanePrograms, log string) error {
	ports, err := freePorts(loopback, 3)
	if err != nil {
		return err
	}
	etcdURL := fmt.Sprintf("http://%s:%d", loopback, ports[0])
	peerURL := fmt.Sprintf("http://%s:%d", loopback, ports[1])
	serverURL := fmt.Sprintf("https://%s:%d", loopback, ports[2])
	if err := writeCredentials(w, serverURL); err != nil {
		return err
	}
	// The servers would spend much of their time collecting garbage from a small heap.
	env := []string{"GOGC=300"}
	_, etcdErr := w.start(log, server{program: programs.etcd, env: env, args: []string{
		"--data-dir=" + w.path("etcd"),
		"--unsafe-no-fsync",
		"--listen-client-urls=" + etcdURL,
		"--advertise-client-urls=" + etcdURL,
		"--listen-peer-urls=" + peerURL,
	}})
	_, serverErr := w.start(log, server{program: programs.apiServer, env: env, args: []string{
		"--etcd-servers=" + etcdURL,
		"--bind-address=" + loopback,
		fmt.Sprint("--secure-port=", ports[2]),
		// Left to itself, the server looks for its address on the default route, and there may be none.
		"--advertise-address=" + loopback,
		"--endpoint-reconciler-type=none",
		"--tls-cert-file=" + w.path("tls.crt"),
		"--tls-private-key-file=" + w.path("tls.key"),
		"--token-auth-file=" + w.path("tokens.csv"),
		"--authorization-mode=RBAC",
		"--service-account-issuer=" + serverURL + "/",
		"--service-account-key-file=" + w.path("accounts.key"),
		"--service-account-signing-key-file=" + w.path("accounts.key"),
		"--service-cluster-ip-range=10.0.0.0/24",
		"--allow-privileged",
		// No controller makes the default account, without which this plugin would refuse pods.
		"--disable-admission-plugins=ServiceAccount",
	}})
	return errors.Join(etcdErr, serverErr)
}

func writeCredentials(w *workspace, serverURL string) error {
	certificate, key, certificateErr := cert.GenerateSelfSignedCertKey("localhost", []net.IP{net.ParseIP(loopback)}, nil)
	accountsKey, keyErr := keyutil.MakeEllipticPrivateKeyPEM()
	token := rand.Text()
	kubeconfig := clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{"test": {Server: serverURL, CertificateAuthorityData: certificate}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{"admin": {Token: token}},
		Contexts:       map[string]*clientcmdapi.Context{"test": {Cluster: "test", AuthInfo: "admin"}},
		CurrentContext: "test",
	}
	return errors.Join(
		certificateErr,
		keyErr,
		os.WriteFile(w.path("tls.crt"), certificate, 0o600),
		os.WriteFile(w.path("tls.key"), key, 0o600),
		os.WriteFile(w.path("accounts.key"), accountsKey, 0o600),
		os.WriteFile(w.path("tokens.csv"), []byte(token+",admin,admin,system:masters\n"), 0o600),
		clientcmd.WriteToFile(kubeconfig, w.path("kubeconfig")),
	)
}
