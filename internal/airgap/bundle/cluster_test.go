package bundle_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"

	"github.com/lanyard-dev/lanyard"
	"github.com/lanyard-dev/lanyard/internal/airgap/bundle"
	"github.com/lanyard-dev/lanyard/internal/testing/testenv"
)

func addPullSecret(t *testing.T, cluster *testenv.Cluster, namespace string, mirror *testenv.Registry) {
	cluster.Kubectl(t, "", "create", "secret", "generic", "mirror", "-n", namespace,
		"--type=kubernetes.io/dockerconfigjson", "--from-literal=.dockerconfigjson="+mirror.DockerConfigJSON(t))
}

func TestPreflightWantsTheImagesAndRollbackKeepsTheirDigests(t *testing.T) {
	node, v, mirror := testenv.Node(t), newVendor(t), testenv.StartRegistry(t, "hunter2")
	namespace, cluster, noWait := node.Namespace(t), got(lanyard.Connect(node.Config)), lanyard.Options{NoWait: true}
	addPullSecret(t, node.Cluster, namespace, mirror)
	// No pod is wanted here.
	v.write("web/web.yaml", strings.Replace(shopPod, "spec:\n", "spec:\n  replicas: 0\n", 1))
	first := v.create(bundle.CreateOptions{})
	v.Push(t, "web:1", newImage())
	second := v.create(bundle.CreateOptions{})
	settings := fmt.Sprintf("images: {registry: %q, pullSecret: mirror}\n", mirror.Host)
	installation := got(v.load(namespace, first, settings+"verify: {key: vendor.pub}"))

	logIn(t, "{}")
	_, err := cluster.Apply(t.Context(), installation, noWait)
	wantError(t, err, "the registry lacks the image "+v.placed(mirror.Host, "web:1@sha256:"))
	logIn(t, mirror.DockerConfigJSON(t))
	old, next := got(push(t, first, mirror.Host, bundle.PushOptions{})), got(push(t, second, mirror.Host, bundle.PushOptions{}))
	wantImage := func(want string) {
		t.Helper()
		if image := node.Kubectl(t, "", "get", "deploy/web", "-n", namespace, "-o", "jsonpath={..image}"); image != want {
			t.Errorf("the image is %s, want %s", image, want)
		}
	}
	got(cluster.Apply(t.Context(), installation, noWait))

	// A console has only the history, and the key must be there.
	editor := got(cluster.Edit(t.Context(), installation.Target(), nil))
	got(got(editor.Offer(t.Context(), second)).Apply(t.Context(), noWait))
	wantImage(next.Images[0])
	must(t, os.Remove(first))
	got(cluster.Rollback(t.Context(), installation.Target(), 0, noWait))
	wantImage(old.Images[0])

	mirror.Stop()
	wantText(t, got(cluster.Preflight(t.Context(), installation)).Error(), "1 of 1 images could not be checked from here")
	_, err = cluster.Apply(t.Context(), got(v.load(namespace, alterLastLayer(t, second), settings)), noWait)
	wantError(t, err, "does not match its digest")
}

func TestAnotherVersionMustBeSignedByThePinnedKey(t *testing.T) {
	node, v := testenv.Node(t), newVendor(t)
	path, namespace, cluster := v.create(bundle.CreateOptions{}), node.Namespace(t), got(lanyard.Connect(node.Config))
	edit := func(rest string) *lanyard.Editor {
		return got(cluster.Edit(t.Context(), lanyard.Target{}, got(v.load(namespace, path, rest))))
	}
	_, err := edit("").Offer(t.Context(), path)
	wantError(t, err, "verify.key: is not set")
	editor := edit("verify: {key: vendor.pub}")
	refuse := func(app, want string) {
		t.Helper()
		v.write("app.yaml", app+shopBody)
		_, err := editor.Offer(t.Context(), v.create(bundle.CreateOptions{}))
		if wantError(t, err, want); got(editor.Draft(t.Context())).Offered {
			t.Error("a bundle that was refused is on offer")
		}
	}
	refuse(strings.Replace(shopHead, "shop", "other", 1), "the bundle holds other")
	refuse(shopHead+"requires: {kubeVersion: '<1.20'}\n", "needs Kubernetes <1.20")
	v.key = newKeyPair(2)
	refuse(shopHead, "signature does not match")
}

const (
	volume = `---
{apiVersion: v1, kind: PersistentVolume, metadata: {name: disk-%d},
 spec: {storageClassName: disks, capacity: {storage: 10Gi}, accessModes: [ReadWriteOnce], hostPath: {path: %q}}}
`
	storageClass = `{apiVersion: storage.k8s.io/v1, kind: StorageClass, provisioner: kubernetes.io/no-provisioner,
 metadata: {name: disks, annotations: {storageclass.kubernetes.io/is-default-class: "true"}}}
`
	airGappedForge = `apiVersion: lanyard.dev/v1
kind: Installation
name: forge
namespace: %s
application: %s
verify: {key: vendor.pub}
images: {registry: %s/forge, pullSecret: mirror}
agent: {enabled: true, image: "localhost/lanyard:devel"}
config:
  domain: forge.example.com
  database: {login: {username: forge, password: a-password}}
  storage: {bucket: forge-data, credentials: {accessKeyId: an-id, secretAccessKey: a-key}}
`
	// standIn does what the example's probes and its init container ask of Gitea and PostgreSQL.
	standIn = "#!/bin/sh\n[ $# = 0 ] || exit 0\ntrap exit TERM\nhttpd -f -p 3000 -h /www &\nwait\n"
)

func replaceIn(t *testing.T, path, old, replacement string) {
	text := string(got(os.ReadFile(path)))
	wantText(t, text, old)
	writeFile(t, path, strings.ReplaceAll(text, old, replacement))
}

// shell returns a function that runs lanyard in a folder.
func shell(t *testing.T, folder string) func(args ...string) string {
	return func(args ...string) string {
		t.Helper()
		command := exec.Command(testenv.Lanyard(t), args...)
		command.Dir = folder
		output, err := command.CombinedOutput()
		if err != nil {
			t.Fatalf("lanyard %s: %v\n%s", strings.Join(args, " "), err, output)
		}
		return string(output)
	}
}

func TestTheExampleInstallsAndUpgradesWithNoWayOut(t *testing.T) {
	node, source, mirror, folder := testenv.Node(t), testenv.StartRegistry(t, ""), testenv.StartRegistry(t, "hunter2"), t.TempDir()
	namespace, run, key := node.Namespace(t), shell(t, folder), newKeyPair(1)
	must(t, os.CopyFS(folder+"/forge", os.DirFS("../../../examples/forge")))
	writeFile(t, folder+"/signing.key", key.private)
	writeFile(t, folder+"/vendor.pub", key.public)
	base := node.Build(t, testenv.Image{Files: map[string]string{"/bin/start": standIn, "/bin/pg_isready": "#!/bin/sh\n", "/www/api/healthz": "1.4.0"}, Entrypoint: []string{"/bin/start"}})
	publish := func(file, name string, image v1.Image) {
		replaceIn(t, filepath.Join(folder, "forge", file), name, source.Push(t, name, image))
	}
	publish("charts/server/values.yaml", "gitea/gitea:1.25.5-rootless", base)
	publish("charts/server/values.yaml", "postgres:17-alpine", base)
	publish("postgres/statefulset.yaml", "postgres:17-alpine", base)
	publish("change-password.yaml", "postgres:17-alpine", base)
	publish("check-database.yaml", "postgres:17-alpine", base)
	run("bundle", "create", "forge", "--output", "1.4.0.tar", "--key", "signing.key", "--with-lanyard")

	layers := got(node.Build(t, testenv.Image{Files: map[string]string{"/www/api/healthz": "1.5.0"}}).Layers())
	source.Push(t, "gitea/gitea:1.26.0-rootless", got(mutate.AppendLayers(base, layers[len(layers)-1])))
	replaceIn(t, folder+"/forge/charts/server/values.yaml", "1.25.5", "1.26.0")
	replaceIn(t, folder+"/forge/app.yaml", "1.4.0", "1.5.0")
	run("bundle", "create", "forge", "--output", "1.5.0.tar", "--key", "signing.key", "--with-lanyard", "--since", "1.4.0.tar")
	if size := got(os.Stat(folder + "/1.5.0.tar")).Size(); size > 64<<10 {
		t.Errorf("the upgrade has %d bytes, so it holds old layers", size)
	}
	source.Stop()
	must(t, os.RemoveAll(folder+"/forge"))

	node.Kubectl(t, storageClass+fmt.Sprintf(volume+volume+volume, 1, t.TempDir(), 2, t.TempDir(), 3, t.TempDir()), "apply", "-f", "-")
	addPullSecret(t, node.Cluster, namespace, mirror)
	logIn(t, mirror.DockerConfigJSON(t))
	t.Setenv("KUBECONFIG", node.Kubeconfig)
	for _, step := range [][2]string{{"1.4.0", "./1.4.0.tar"}, {"1.5.0", "oci://" + mirror.Host + "/forge/forge:1.5.0"}} {
		version, application := step[0], step[1]
		run("bundle", "push", version+".tar", mirror.Host+"/forge", "--key", "vendor.pub")
		writeFile(t, folder+"/install.yaml", fmt.Sprintf(airGappedForge, namespace, application, mirror.Host))
		run("apply", "-f", "install.yaml", "--timeout", "2m")
		if served := got(node.Exec(namespace, "deploy/forge", "wget", "-qO-", "http://127.0.0.1:3000/api/healthz")); served != version {
			t.Errorf("the pod serves %q, want %s", served, version)
		}
	}
	pulled := node.Kubectl(t, "", "get", "events", "-n", namespace, "--field-selector", "reason=Pulled", "-o", "jsonpath={..message}")
	wantText(t, pulled, `Successfully pulled image "`+mirror.Host+"/forge/localhost/lanyard:devel@sha256:",
		`Successfully pulled image "`+(&vendor{Registry: source}).placed(mirror.Host+"/forge", "gitea/gitea:1.26.0-rootless@sha256:"))
	wantText(t, run("status", "-f", "install.yaml"), "1.5.0")
}
