//go:build interop

package interop_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/lanyard-dev/lanyard/internal/testing/testenv"
)

// A tool deploys a site's folder named out, with pruning and self-healing on.
type tool interface {
	name() string
	start()
	// reconcile has the tool compare Git with the cluster once more, and returns when it has.
	reconcile()
	// awaitHealthy returns when the tool says that the revision is applied and healthy.
	awaitHealthy(revision string)
	// stop ends the tool's care, and deletes nothing.
	stop()
}

// The ports are fixed, as the test has a network namespace of its own.

func startFlux(t *testing.T, node *testenv.NodeCluster) {
	node.Kubectl(t, "", "create", "namespace", "flux-system")
	env := append(node.Environment(), "RUNTIME_NAMESPACE=flux-system")
	testenv.Serve(t, "source-controller", env, "source-controller", "--metrics-addr=127.0.0.1:18001", "--health-addr=127.0.0.1:18002",
		"--storage-path", t.TempDir(), "--storage-addr=127.0.0.1:18003", "--storage-adv-addr=127.0.0.1:18003")
	testenv.Serve(t, "kustomize-controller", env, "kustomize-controller", "--metrics-addr=127.0.0.1:18004", "--health-addr=127.0.0.1:18005")
}

type flux struct{ *site }

func (flux) name() string { return "flux" }

func (f flux) start() {
	f.apply(`
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {name: shop, namespace: flux-system}
spec: {url: %q, ref: {branch: main}, interval: 2s}`, f.url)
	await(f, "fetched", "main@sha1:"+f.run("git", "rev-parse", "HEAD"), func() string {
		return f.get("gitrepository/shop", "{.status.artifact.revision}", "-n", "flux-system")
	})
	f.apply(`
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: shop, namespace: flux-system}
spec: {sourceRef: {kind: GitRepository, name: shop}, path: ./out, interval: 10m, retryInterval: 10s, prune: true, wait: true, timeout: 3m}`)
}

func (f flux) status(jsonPath string) string {
	return f.get("kustomization/shop", jsonPath, "-n", "flux-system")
}

func (f flux) reconcile() {
	request := fmt.Sprint(time.Now().UnixNano())
	f.run("kubectl", "annotate", "-n", "flux-system", "kustomization/shop", "--overwrite", "reconcile.fluxcd.io/requestedAt="+request)
	await(f, "reconciled", request, func() string { return f.status("{.status.lastHandledReconcileAt}") })
}

func (f flux) awaitHealthy(revision string) {
	await(f, "healthy", "Applied revision: main@sha1:"+revision, func() string { return f.status(`{.status.conditions[?(@.type=="Ready")].message}`) })
}

func (f flux) stop() {
	f.run("kubectl", "patch", "-n", "flux-system", "kustomization/shop", "--type=merge", "-p", `{"spec":{"suspend":true}}`)
	f.run("kubectl", "delete", "-n", "flux-system", "kustomization/shop")
}

// plugin is the manual's, but for the path of the program.
const plugin = `
apiVersion: argoproj.io/v1alpha1
kind: ConfigManagementPlugin
metadata: {name: lanyard}
spec:
  generate:
    command: [%q, render, --for, argocd, -f, install.yaml]
`

func startArgoCD(t *testing.T, node *testenv.NodeCluster) {
	node.Kubectl(t, "", "create", "namespace", "argocd")
	node.Kubectl(t, `
{apiVersion: v1, kind: ConfigMap, metadata: {name: argocd-cm, labels: {app.kubernetes.io/part-of: argocd}}}
---
{apiVersion: v1, kind: Secret, metadata: {name: argocd-secret, labels: {app.kubernetes.io/part-of: argocd}}, stringData: {server.secretkey: test}}
---
apiVersion: argoproj.io/v1alpha1
kind: AppProject
metadata: {name: default}
spec: {sourceRepos: ["*"], destinations: [{server: "*", namespace: "*"}], clusterResourceWhitelist: [{group: "*", kind: "*"}]}`,
		"apply", "-n", "argocd", "-f", "-")
	folder := t.TempDir()
	must(t, os.WriteFile(filepath.Join(folder, "plugin.yaml"), fmt.Appendf(nil, plugin, testenv.Lanyard(t)), 0o644))
	serve := func(part string, args ...string) {
		env := append(node.Environment(), "ARGOCD_BINARY_NAME="+part, "ARGOCD_FAKE_IN_CLUSTER=true", "ARGOCD_GPG_ENABLED=false",
			"ARGOCD_PLUGINSOCKFILEPATH="+folder, "ARGOCD_TLS_DATA_PATH="+folder, "ARGOCD_SSH_DATA_PATH="+folder, "TMPDIR="+t.TempDir())
		testenv.Serve(t, part, env, "argocd", args...)
	}
	testenv.Serve(t, "redis", nil, "redis-server", "--bind", "127.0.0.1", "--port", "18010", "--save", "")
	serve("argocd-cmp-server", "--config-dir-path", folder)
	serve("argocd-repo-server", "--redis=127.0.0.1:18010", "--address=127.0.0.1", "--port=18011", "--metrics-address=127.0.0.1", "--metrics-port=18012")
	serve("argocd-application-controller", "--redis=127.0.0.1:18010", "--repo-server=127.0.0.1:18011", "--namespace=argocd", "--metrics-port=18013")
}

type argoCD struct {
	*site
	// usesPlugin has Argo CD render the repository itself.
	usesPlugin bool
}

func (argoCD) name() string { return "argocd" }

// start sets no retry, so a wave in the wrong place fails the test.
func (a argoCD) start() {
	source := "path: out"
	if a.usesPlugin {
		source = "path: ., plugin: {name: lanyard}"
	}
	a.apply(`
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: %s, namespace: argocd, annotations: {argocd.argoproj.io/refresh: hard}}
spec:
  project: default
  source: {repoURL: %q, targetRevision: main, %s}
  destination: {server: "https://kubernetes.default.svc", namespace: %[1]s}
  ignoreDifferences: [{kind: Secret, namespace: %[1]s-jobs, name: mirror, jsonPointers: [/data]}]
  syncPolicy: {automated: {prune: true, selfHeal: true}, retry: {limit: 0}, syncOptions: [RespectIgnoreDifferences=true]}`, a.namespace, a.url, source)
}

func (a argoCD) status(jsonPath string) string {
	return a.get("application/"+a.namespace, jsonPath, "-n", "argocd")
}

func (a argoCD) reconcile() {
	a.run("kubectl", "annotate", "-n", "argocd", "application/"+a.namespace, "--overwrite", "argocd.argoproj.io/refresh=normal")
	await(a, "reconciled", "", func() string { return a.status(`{.metadata.annotations.argocd\.argoproj\.io/refresh}`) })
}

func (a argoCD) awaitHealthy(revision string) {
	a.Cleanup(func() {
		if a.Failed() {
			a.Log(a.status(`{.status.conditions} {.status.operationState.message} {.status.resources[?(@.status=="OutOfSync")]}`))
		}
	})
	a.reconcile()
	await(a, "healthy", "Synced Healthy Succeeded "+revision, func() string {
		return a.status("{.status.sync.status} {.status.health.status} {.status.operationState.phase} {.status.operationState.syncResult.revision}")
	})
}

func (a argoCD) stop() {
	application := "application/" + a.namespace
	a.run("kubectl", "annotate", "-n", "argocd", application, "argocd.argoproj.io/skip-reconcile=true")
	a.run("kubectl", "patch", "-n", "argocd", application, "--type=merge", "-p", `{"metadata":{"finalizers":null}}`)
	a.run("kubectl", "delete", "-n", "argocd", application)
}

func startOperators(t *testing.T, node *testenv.NodeCluster) {
	testenv.Serve(t, "external-secrets", node.Environment(), "external-secrets", "--metrics-addr=127.0.0.1:18020", "--live-addr=127.0.0.1:18021")
	testenv.Serve(t, "cert-manager", node.Environment(), "cert-manager-controller", "--kubeconfig", node.Kubeconfig, "--leader-elect=false",
		"--metrics-listen-address=127.0.0.1:18022", "--internal-healthz-listen-address=127.0.0.1:18023")
}
