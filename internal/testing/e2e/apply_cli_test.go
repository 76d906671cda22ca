package e2e_test

import (
	"encoding/json"
	"os/exec"
	"strings"
	"testing"

	"github.com/lanyard-dev/lanyard"
	"github.com/lanyard-dev/lanyard/internal/testing/testenv"
	"github.com/lanyard-dev/lanyard/render"
)

// command runs the real binary, checks its exit status, and returns what it printed.
func (s *site) command(status int, stdin string, args ...string) (stdout, stderr string) {
	s.t.Helper()
	var out, errors strings.Builder
	cmd := exec.Command(testenv.Lanyard(s.t), append(args, "--kubeconfig", s.Kubeconfig)...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &out, &errors
	if err := cmd.Run(); cmd.ProcessState == nil || cmd.ProcessState.ExitCode() != status {
		s.t.Fatalf("lanyard %s: got %v, want exit status %d\n%s%s", strings.Join(args, " "), err, status, &out, &errors)
	}
	return out.String(), errors.String()
}

func TestTheCommandsTellAnInstallationsStory(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	siteShop(s)
	file := s.file(siteReference)

	stdout, stderr := s.command(1, "", "preflight", "-f", file)
	s.equal("stdout of a failed preflight", stdout, "")
	s.mentions("its stderr", stderr, `Secret "outside" does not exist`)
	s.set("outside", "pw", "a-password")
	s.command(0, "", "preflight", "-f", file)

	stdout, _ = s.command(2, "", "diff", "-f", file, "--color", "always")
	s.mentions("the first diff", stdout, "created   Deployment/web", "\x1b[32m+  colour: red")
	stdout, stderr = s.command(0, "", "apply", "-f", file, "--wait=false")
	s.mentions("the apply", stdout+stderr, "revision 1: applied", "created   ConfigMap/look\n")
	stdout, _ = s.command(0, "", "diff", "-f", file)
	s.equal("the next diff", stdout, "")
	s.command(1, "", "apply", "-f", file, "-n", "another")

	s.command(0, "", "apply", "-f", s.file(siteReference+", colour: blue"), "--wait=false")
	s.command(0, "", "rollback", "-n", s.namespace, "--wait=false")
	stdout, _ = s.command(0, "", "history", "-n", s.namespace)
	s.mentions("the history", stdout, "config.colour", "rollback to 1")
	stdout, _ = s.command(0, "", "status", "-n", s.namespace, "-o", "json")
	var status lanyard.Status
	s.must(json.Unmarshal([]byte(stdout), &status))
	s.equal("the status", []any{status.Revision.Number, status.Healthy, status.Credentials[1].Source}, []any{3, false, "secretRef"})

	s.command(1, "", "uninstall", "-n", s.namespace)
	s.equal("the Deployment after no answer", s.has("deployment/web"), true)
	s.command(0, "y\n", "uninstall", "-n", s.namespace)
	s.equal("the Deployment and the referenced Secret", []bool{s.has("deployment/web"), s.has("secret/outside")}, []bool{false, true})
}

func TestArgoCDWavesPutTheAgentAndDependenciesBeforeHooks(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.chart("", "", siteJob("migrate", `helm.sh/hook: pre-install, helm.sh/hook-weight: "1", helm.sh/hook-delete-policy: "before-hook-creation,hook-succeeded"`, "true"),
		`{apiVersion: v1, kind: ServiceAccount, metadata: {name: migrator, annotations: {helm.sh/hook: pre-install} } }`,
		siteJob("announce", "helm.sh/hook: post-install", "true"), siteDeployment("web", ""))
	s.write("database/a.yaml", siteDeployment("database", "")+"\n---\n"+siteCRD("waves.example.com"))
	s.appWith(`config: {key: {type: secret, default: {generate: {}}}}
components:
- {name: main, dependsOn: [database], helm: {chart: chart, values: {key: '${{ config.key }}'}}}
- {name: database, manifests: {path: database}}`)

	result, err := s.load("", siteAgent).Render(t.Context(), render.Options{For: render.ArgoCD})
	s.must(err)
	objects, err := result.Objects()
	s.must(err)

	got := map[string]string{}
	for _, o := range objects {
		a, name := o.GetAnnotations(), o.GetName()
		if o.Component == "" {
			name = o.GetLabels()["lanyard.dev/role"]
		}
		placed := strings.TrimSpace(a["argocd.argoproj.io/sync-wave"] + " " + a["argocd.argoproj.io/hook"] + " " + a["argocd.argoproj.io/hook-delete-policy"] + a["helm.sh/hook"])
		if before, seen := got[name]; seen {
			s.equal(name, placed, before)
		}
		got[name] = placed
	}
	s.equal("waves", got, map[string]string{
		"": "0", "widgets.waves.example.com": "0", "agent": "1", "recipe": "1", "database": "2",
		"migrator": "3 Sync BeforeHookCreation", "migrate": "4 Sync BeforeHookCreation,HookSucceeded", "web": "5", "announce": "6 Sync BeforeHookCreation",
	})
}

func TestApplyWaitsForASecretThatAControllerWritesAndARecipeReads(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	// The test plays the controller, under a CRD that accepts anything.
	s.serveExternalSecrets()
	const settings = "password: {externalSecret: {secretStoreRef: {name: corp}, key: shop}}"
	s.eventually("preflight passes with no Secret yet", func() bool { _, err := s.Preflight(t.Context(), s.load(settings)); return err == nil })
	s.options.Progress = func(event lanyard.Event) {
		if name, isSecret := strings.CutPrefix(event.Object, "Secret/"); isSecret && event.Action == "waiting" {
			s.set(name, "value", "abc")
		}
	}

	s.apply(settings)

	s.equal("the derived value", s.sees("web", "HASH"), "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad")

	// The controller's Secret is owned by the ExternalSecret, so that has to stay while the Secret is referred to.
	secret := s.source("web", "PASSWORD").Name
	s.apply("password: {secretRef: {name: " + secret + ", key: value}}")
	s.equal("the ExternalSecret remains", s.has("externalsecret/"+secret), true)
}

// serveExternalSecrets adds the CRD, with no controller behind it.
func (s *site) serveExternalSecrets() {
	s.kubectlApply(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: externalsecrets.external-secrets.io},
  spec: {group: external-secrets.io, scope: Namespaced, names: {kind: ExternalSecret, plural: externalsecrets},
    versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`)
	siteShop(s)
}
