package store

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/kube"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
	"github.com/lanyard-dev/lanyard/internal/input/storespec"
)

var errNoCluster = errors.New("that needs a cluster, and none is configured\n  set KUBECONFIG, or use --kubeconfig")

func (e Environment) secretKey(ctx context.Context, ref *config.SecretKeyRef) (config.Sensitive, error) {
	if e.Cluster == nil {
		return config.Sensitive{}, errNoCluster
	}
	secret, err := e.Cluster.CoreV1().Secrets(e.Namespace).Get(ctx, ref.Name, metav1.GetOptions{})
	switch {
	case err != nil:
		return config.Sensitive{}, fmt.Errorf("cannot read its login: %w", err)
	case recipe.IsToken(secret.Type):
		return config.Sensitive{}, fmt.Errorf("the Secret %q is a token of the cluster, which is not sent to a store", ref.Name)
	case len(secret.Data[ref.Key]) == 0:
		return config.Sensitive{}, fmt.Errorf("the Secret %q, which holds its login, has no key %q", ref.Name, ref.Key)
	}
	return config.NewSensitive(string(secret.Data[ref.Key])), nil
}

// accountToken asks for a token where a pod would read its own. It is then the same account for the agent and at a terminal.
func (e Environment) accountToken(ctx context.Context, account, audience string) (config.Sensitive, error) {
	if e.Cluster == nil {
		return config.Sensitive{}, errNoCluster
	}
	const shortestLife = int64(600)
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(shortestLife)}}
	if audience != "" {
		request.Spec.Audiences = []string{audience}
	}
	answer, err := e.Cluster.CoreV1().ServiceAccounts(e.Namespace).CreateToken(ctx, account, request, metav1.CreateOptions{})
	if kube.IsAbsent(err) {
		return config.Sensitive{}, fmt.Errorf("its service account %s/%s does not exist\n"+
			"  enable the agent, set auth.kubernetes.serviceAccount, or set VAULT_TOKEN", e.Namespace, account)
	}
	if err != nil {
		return config.Sensitive{}, fmt.Errorf("cannot get a token of its service account: %w\n  have that granted, or set VAULT_TOKEN", err)
	}
	return config.NewSensitive(answer.Status.Token), nil
}

func (e Environment) clusterOf(ctx context.Context, s config.Store) (kubernetes.Interface, error) {
	if storespec.IsThisCluster(s) {
		if e.Cluster == nil {
			return nil, errNoCluster
		}
		return e.Cluster, nil
	}
	kubeconfig, err := e.kubeconfig(ctx, s.Kubernetes)
	if err != nil {
		return nil, err
	}
	rest, err := clientcmd.NewNonInteractiveClientConfig(*kubeconfig, s.Kubernetes.Context, &clientcmd.ConfigOverrides{}, nil).ClientConfig()
	if err != nil {
		return nil, fmt.Errorf("its kubeconfig cannot be used: %w", err)
	}
	rest.Timeout = requestTimeout
	clients, err := kube.NewClients(rest)
	if err != nil {
		return nil, err
	}
	return clients.Typed, nil
}

func (e Environment) kubeconfig(ctx context.Context, k *config.KubernetesStore) (*clientcmdapi.Config, error) {
	if k.KubeconfigRef != nil {
		text, err := e.secretKey(ctx, k.KubeconfigRef)
		if err != nil {
			return nil, err
		}
		return selfContained(text)
	}
	path := k.Kubeconfig
	if !filepath.IsAbs(path) {
		if e.Folder == "" {
			return nil, errors.New("its kubeconfig is relative to the Installation's file\n  name that file with -f, or use kubeconfigRef")
		}
		path = filepath.Join(e.Folder, path)
	}
	kubeconfig, err := clientcmd.LoadFromFile(path)
	if err != nil {
		// The parser's error may quote the file.
		return nil, fmt.Errorf("%s cannot be read, or is not a kubeconfig", path)
	}
	return kubeconfig, clientcmd.ResolveLocalPaths(kubeconfig)
}

// selfContained refuses a kubeconfig through which the writer of a Secret could run a program, or send a local file.
func selfContained(text config.Sensitive) (*clientcmdapi.Config, error) {
	kubeconfig, err := clientcmd.Load([]byte(text.Reveal()))
	if err != nil {
		return nil, errors.New("its kubeconfigRef does not hold a kubeconfig")
	}
	reachesOut := false
	for _, user := range kubeconfig.AuthInfos {
		runsProgram := user.Exec != nil || user.AuthProvider != nil
		namesFile := user.TokenFile != "" || user.ClientCertificate != "" || user.ClientKey != ""
		reachesOut = reachesOut || runsProgram || namesFile
	}
	for _, cluster := range kubeconfig.Clusters {
		reachesOut = reachesOut || cluster.CertificateAuthority != ""
	}
	if reachesOut {
		return nil, errors.New("the kubeconfig in its Secret runs a program or names a file\n" +
			"  embed a token or a certificate, as `kubectl config view --flatten` does")
	}
	return kubeconfig, nil
}
