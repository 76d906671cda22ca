package store_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/event"
	"github.com/lanyard-dev/lanyard/internal/testing/testenv"
)

func TestASecretElsewhereMustBeShared(t *testing.T) {
	r, server := kubernetesRig(t), testenv.APIServer(t)
	namespace := r.settings.Kubernetes.Namespace
	share := func(name, with string) {
		server.Kubectl(t, "", "annotate", "secret", name, "-n", namespace, "--overwrite", "lanyard.dev/shared-with="+with)
	}
	r.put("db", "a", "hunter2")
	_ = r.cannotFetch("db", "lanyard.dev/shared-with=prod/shop")
	share("db", "prod/shopping,production/*,*")
	_ = r.cannotFetch("db", "not shared")
	share("db", "staging/shop, prod/shop")
	r.holds("db", "a", "hunter2")

	r.publishAs("other", config.Publication{Name: "given", SharedWith: []string{"prod/*"}}, "a", "1").is(event.Created)
	r.holds("given", "a", "1")
	r.publishAs("other", config.Publication{Name: "given"}, "a", "1").is(event.Updated)
	_ = r.cannotFetch("given", "not shared")

	r.env.Namespace = namespace
	r.holds("given", "a", "1")
	server.Kubectl(t, "{apiVersion: v1, kind: Secret, type: kubernetes.io/service-account-token, metadata: {name: token, annotations: {kubernetes.io/service-account.name: a}}}", "create", "-n", namespace, "-f", "-")
	_ = r.cannotFetch("token", "token of the cluster")
}

func TestAnotherKubeconfig(t *testing.T) {
	r, server := kubernetesRig(t), testenv.APIServer(t)
	settings := r.settings.Kubernetes
	r.env.Namespace, settings.Kubeconfig = server.Namespace(t), filepath.Base(server.Kubeconfig)
	_ = r.cannotFetch("db", "name that file with -f")
	r.env.Folder = filepath.Dir(server.Kubeconfig)
	r.must(r.publish("db", "a", "1").err)

	withProgram := filepath.Join(t.TempDir(), "exec")
	r.must(os.WriteFile(withProgram, []byte("{apiVersion: v1, kind: Config, users: [{name: a, user: {exec: {command: 'false'}}}]}"), 0o600))
	server.Kubectl(t, "", "create", "secret", "generic", "remote", "-n", r.env.Namespace, "--from-file=good="+server.Kubeconfig, "--from-file="+withProgram, "--from-literal=bad=hunter2")
	settings.Kubeconfig, settings.KubeconfigRef = "", &config.SecretKeyRef{Name: "remote", Key: "good"}
	r.holds("db", "a", "1")
	for key, want := range map[string]string{"exec": "runs a program", "bad": "does not hold a kubeconfig", "missing": "has no key"} {
		settings.KubeconfigRef.Key = key
		_ = r.cannotFetch("db", want)
	}
}
