package render_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/lanyard-dev/lanyard/render"
)

const (
	argoPrefix = "argocd.argoproj.io/"
	fluxPrefix = "kustomize.toolkit.fluxcd.io/"
	web        = "\n---\n{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}}"
)

func forTool(tool render.Tool, manifests string) project {
	return project{manifests: manifests, options: render.Options{For: tool}}
}

func hookJob(name, events string) string {
	return fmt.Sprintf("\n---\n{apiVersion: batch/v1, kind: Job, metadata: {%s, annotations: {helm.sh/hook: '%s'}}, "+
		"spec: {ttlSecondsAfterFinished: 0, template: {spec: {containers: [{name: c, image: i}]}}}}", name, events)
}

func (r rendering) annotation(object, key string) string {
	r.t.Helper()
	text, _ := r.at(object, "metadata", "annotations", key).(string)
	return text
}

// inWaves lists the objects whose kind or name has one of the words, with < between waves and = within one.
func (r rendering) inWaves(words ...string) string {
	waves := make([][]string, len(r.objects))
	for _, name := range r.names() {
		if i := slices.IndexFunc(words, func(word string) bool { return strings.Contains(name, word) }); i >= 0 {
			wave, err := strconv.Atoi(r.annotation(name, argoPrefix+"sync-wave"))
			noError(r.t, err)
			waves[wave] = append(waves[wave], words[i])
		}
	}
	var texts []string
	for _, wave := range waves {
		if len(wave) > 0 {
			texts = append(texts, strings.Join(slices.Sorted(slices.Values(wave)), " = "))
		}
	}
	return strings.Join(texts, " < ")
}

func TestAResourcePolicyProtectsAnObjectFromGitOpsTools(t *testing.T) {
	for policy, want := range map[string]string{"keep": "Prune=false,Delete=false", " Keep ": "Prune=false,Delete=false", "other": "Delete=false"} {
		kept := "{apiVersion: v1, kind: ConfigMap, metadata: {name: c, annotations: {helm.sh/resource-policy: '" + policy + "'}}}"
		same(t, forTool(render.ArgoCD, kept).render(t).annotation("ConfigMap/c", argoPrefix+"sync-options"), want)
		same(t, forTool(render.Flux, kept).render(t).annotation("ConfigMap/c", fluxPrefix+"prune"), "disabled")
	}
}

func TestArgoCDAppliesServerSideOnlyWhatIsTooLargeForAClient(t *testing.T) {
	r := forTool(render.ArgoCD, web+"\n---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: c}, data: {a: "+strings.Repeat("x", 1<<18)+"}}").render(t)
	same(t, r.annotation("ConfigMap/c", argoPrefix+"sync-options"), "ServerSideApply=true")
	same(t, r.annotation("Deployment/web", argoPrefix+"sync-options"), "")
}

func TestTheNamespaceIsInTheOutputOnceAndIsNeverPruned(t *testing.T) {
	p := forTool(render.Flux, web)
	same(t, p.render(t).names(), []string{"Namespace/apps", "Deployment/web"})
	same(t, p.render(t).annotation("Namespace/apps", fluxPrefix+"prune"), "disabled")
	p.options.NoNamespace = true
	same(t, p.render(t).names(), []string{"Deployment/web"})
	same(t, forTool(render.ArgoCD, "{apiVersion: v1, kind: Namespace, metadata: {name: apps}}").render(t).names(), []string{"Namespace/apps"})
}

func TestAHookThatMayNeedItsComponentDoesNotBlockTheFirstSync(t *testing.T) {
	for events, want := range map[string][2]string{
		"pre-install":              {"hook < web", "hook < web"},
		"pre-install,pre-upgrade":  {"hook < web", "hook < web"},
		"post-install,pre-upgrade": {"web < hook", "hook < web"},
		"pre-upgrade":              {"web < hook", "hook < web"},
		"pre-install,post-upgrade": {"hook < web", "web < hook"},
		"post-install,pre-delete":  {"web < hook", "web < hook"},
	} {
		for i, isUpgrade := range []bool{false, true} {
			p := forTool(render.ArgoCD, web+hookJob("name: hook", events))
			p.options.IsUpgrade = isUpgrade
			r := p.render(t)
			r.objects = slices.DeleteFunc(r.objects, func(o render.Object) bool { return strings.HasSuffix(o.GetName(), "-delete") })
			if got := r.inWaves("hook", "web"); got != want[i] {
				t.Errorf("%s, as an upgrade %t: got %s, want %s", events, isUpgrade, got, want[i])
			}
			isLate := strings.Contains(events, "pre-upgrade") && want[i] == "web < hook"
			same(t, len(r.Warnings) > 0, isLate)
		}
	}
}

func TestADeleteHookReachesArgoCDAsAJobOfItsOwn(t *testing.T) {
	manifests := hookJob("name: both", "post-install,pre-delete") + hookJob("name: last", "post-delete")
	r := forTool(render.ArgoCD, manifests).render(t)
	for job, phase := range map[string]string{"both": "Sync", "both-pre-delete": "PreDelete", "last": "PostDelete"} {
		same(t, r.annotation("Job/"+job, argoPrefix+"hook"), phase)
		same(t, r.annotation("Job/"+job, "helm.sh/hook"), "")
	}
	same(t, forTool(render.Flux, manifests).render(t).names(), []string{"Namespace/apps", "Job/both"})
}

func TestARequestForASecretComesAfterWhatServesItAndBeforeItsReaders(t *testing.T) {
	const issuer = "{apiVersion: cert-manager.io/v1, kind: Issuer, metadata: {name: ca}}"
	reader := podWith(`env: [{name: A, value: "${{ config.tls.key }}"}]`)
	p := project{
		fields:     "tls: {type: tls, dnsNames: [a]}",
		settings:   "tls: {certificate: {issuerRef: {name: ca}}}",
		components: "- {name: app, manifests: {path: app}}\n- {name: pki, manifests: {path: pki}}",
		manifests:  reader,
		files:      map[string]string{"pki/all.yaml": issuer},
		options:    render.Options{For: render.ArgoCD},
	}
	same(t, p.render(t).inWaves("Issuer", "Certificate", "Pod"), "Issuer < Certificate < Pod")
	p.manifests = issuer + reader
	p.files["pki/all.yaml"] = web
	same(t, p.render(t).inWaves("Issuer", "Certificate", "Pod"), "Certificate = Issuer = Pod")
}

func publishing(store, manifests string) project {
	p := forTool(render.ArgoCD, manifests)
	p.components = "- {name: app, manifests: {path: app}}"
	p.connections = "{db: {host: db}}"
	p.extra = "stores: {out: {externalSecrets: {secretStoreRef: {name: s}" + store + "}}}\npublish: [{connection: db, store: out, name: db}]"
	return p
}

func TestAPushSecretComesLast(t *testing.T) {
	same(t, publishing("", web+hookJob("name: hook", "post-install")).render(t).inWaves("PushSecret", "web", "hook"), "web < hook < PushSecret")
}

func TestAPushToAWSAsksForText(t *testing.T) {
	const store = "{apiVersion: external-secrets.io/v1, kind: SecretStore, metadata: {name: s}, spec: {provider: {aws: {service: %s}}}}"
	for want, projects := range map[any][]project{
		"string": {publishing(", provider: awsSecretsManager", web), publishing("", fmt.Sprintf(store, "SecretsManager"))},
		nil:      {publishing("", web), publishing("", fmt.Sprintf(store, "ParameterStore"))},
	} {
		for _, p := range projects {
			r := p.render(t)
			push := r.names()[slices.IndexFunc(r.names(), func(name string) bool { return strings.HasPrefix(name, "PushSecret/") })]
			same(t, r.at(push, "spec", "data", 0, "metadata", "spec", "secretPushFormat"), want)
		}
	}
}

func TestEveryObjectHasANameOfItsOwn(t *testing.T) {
	const account = "\n---\n{apiVersion: v1, kind: ServiceAccount, metadata: {name: a, annotations: {%s}}}"
	long := "name: " + strings.Repeat("x", 63)
	manifests := web + hookJob("generateName: seed-", "post-install") + hookJob("generateName: seed-", "post-upgrade") +
		hookJob(long, "pre-install") + hookJob(long, "post-upgrade") + fmt.Sprintf(account, "helm.sh/hook: pre-install") + fmt.Sprintf(account, "")
	for _, tool := range []render.Tool{render.Flux, render.ArgoCD} {
		r := forTool(tool, manifests).render(t)
		names := slices.Compact(slices.Sorted(slices.Values(r.names())))
		same(t, []int{len(r.objects), len(names)}, []int{7, 7})
		for _, o := range r.objects {
			if o.GetName() == "" || len(o.GetName()) > 63 || o.GetGenerateName() != "" {
				t.Errorf("%s: a %s is named %q", tool, o.GetKind(), o.GetName())
			}
		}
		if strings.Contains(r.text(), "ttlSeconds") {
			t.Errorf("%s would run a Job again once Kubernetes has deleted it", tool)
		}
	}
	r := forTool(render.ArgoCD, manifests).render(t)
	same(t, r.inWaves("ServiceAccount", "web"), "ServiceAccount < web")
	same(t, r.annotation("ServiceAccount/a", argoPrefix+"hook"), "")
}

func TestFluxRunsAnUpgradeHookWhenItsComponentChanges(t *testing.T) {
	hooks := hookJob("name: once", "post-install") + hookJob("name: each", "post-install,post-upgrade")
	before := forTool(render.Flux, hooks).render(t)
	after := forTool(render.Flux, hooks+web).render(t)
	same(t, after.annotation("Job/once", fluxPrefix+"ssa"), "IfNotPresent")
	same(t, after.annotation("Job/each", fluxPrefix+"force"), "enabled")
	if fmt.Sprint(before.at("Job/each", "spec")) == fmt.Sprint(after.at("Job/each", "spec")) {
		t.Error("the hook is the same, so Flux would not run it again")
	}
}

func TestAListWithARepeatedKeyIsMendedOrNamed(t *testing.T) {
	mended := forTool(render.Flux, podWith("env: [{name: A, value: a}, {name: A, value: b}]\nports: [{containerPort: 1}, {containerPort: 1}]")).render(t)
	mended.has("{name: main, image: app, env: [{name: A, value: b}], ports: [{containerPort: 1}]}", "Pod/app", "spec", "containers", 0)

	twoNames := podWith("ports: [{containerPort: 1, name: a}, {containerPort: 1, name: b}]")
	mentions(t, forTool(render.Flux, twoNames).render(t).Warnings.Error(), "Flux will refuse Pod/app", "ports has 1/TCP twice")
	same(t, forTool(render.ArgoCD, twoNames).render(t).annotation("Pod/app", argoPrefix+"sync-options"), "ServerSideApply=false")
}

func TestUnderHelmAHookDoesNotWaitForASecretThatComesAfterIt(t *testing.T) {
	reads := strings.Replace(hookJob("name: migrate", "pre-install,pre-upgrade,pre-delete"), "image: i", `image: i, args: ["${{ config.c }}"]`, 1)
	p := forTool(render.Helm, reads+hookJob("name: plain", "pre-install"))
	p.fields = "c: {type: secret, default: {generate: {}}}"
	r := p.render(t)
	var events []string
	for _, o := range r.objects {
		if o.GetKind() == "Job" {
			events = append(events, o.GetAnnotations()["helm.sh/hook"])
		}
	}
	same(t, slices.Sorted(slices.Values(events)), []string{"", "pre-delete", "pre-install"})
	mentions(t, r.Warnings.Error(), "Job/migrate runs beside the other objects")
}

func TestALookupOfSomeoneElsesSecretIsWarnedOf(t *testing.T) {
	for name, count := range map[string]int{"app": 0, "other": 1} {
		p := project{template: chartSecret(`{{ $_ := lookup "v1" "Secret" .Release.Namespace "`+name+`" }}`, "a: b")}
		p.options.For = render.Flux
		same(t, len(p.render(t).Warnings), count)
	}
}
