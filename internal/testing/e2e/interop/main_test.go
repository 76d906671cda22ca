//go:build interop

package interop_test

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/lanyard-dev/lanyard/internal/airgap/selfimage"
	"github.com/lanyard-dev/lanyard/internal/testing/testenv"
)

var crds = flag.String("crds", "", "a folder with the CRDs of Flux, Argo CD, External Secrets and cert-manager")

func TestMain(m *testing.M) { os.Exit(testenv.Main(m)) }

const agentImage = "lab.test/lanyard:1"

// TestInterop is one test, so that its parts share the controllers.
func TestInterop(t *testing.T) {
	requireInputs(t)
	node := testenv.Node(t)
	image, err := selfimage.Build(testenv.Lanyard(t))
	must(t, err)
	node.Import(t, agentImage, image)
	node.Kubectl(t, "", "apply", "--server-side", "-f", *crds)
	node.Kubectl(t, "", "wait", "--for=condition=Established", "crd", "--all")
	startFlux(t, node)
	startArgoCD(t, node)
	startOperators(t, node)

	for name, story := range map[string]func(*site){
		"Flux":    func(s *site) { lifeCycle(s, flux{site: s}) },
		"ArgoCD":  func(s *site) { lifeCycle(s, argoCD{site: s}) },
		"Sources": sourcesReachTheProcess,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			story(newSite(t, node, strings.ToLower(name)))
		})
	}
}

func requireInputs(t *testing.T) {
	var missing []string
	for _, program := range []string{
		"source-controller", "kustomize-controller", "argocd", "git-verify-wrapper.sh", "redis-server", "kustomize", "git",
		"cert-manager-controller", "external-secrets",
	} {
		if _, err := exec.LookPath(program); err != nil {
			missing = append(missing, program+" on PATH")
		}
	}
	if files, _ := filepath.Glob(filepath.Join(*crds, "*.yaml")); *crds == "" || len(files) == 0 {
		missing = append(missing, "CRDS=FOLDER, with their CRDs as .yaml files")
	}
	if len(missing) > 0 {
		t.Fatalf("these tests need:\n  %s\nsee docs/testing.md", strings.Join(missing, "\n  "))
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// await polls until get returns the wanted text.
func await(t testing.TB, what, want string, get func() string) {
	t.Helper()
	started := time.Now()
	for {
		got := get()
		if got == want {
			t.Log(what, "after", time.Since(started).Round(time.Second))
			return
		}
		if time.Since(started) > 4*time.Minute {
			t.Fatalf("%s: still %q, want %q", what, got, want)
		}
		time.Sleep(time.Second)
	}
}

func equal(t testing.TB, what string, got, want any) {
	t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("%s: got %q, want %q", what, fmt.Sprint(got), fmt.Sprint(want))
	}
}
