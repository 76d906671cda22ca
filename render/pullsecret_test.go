package render_test

import (
	"slices"
	"testing"

	"github.com/lanyard-dev/lanyard/render"
)

const podElsewhere = `{apiVersion: v1, kind: Pod, metadata: {name: job, namespace: jobs}, spec: {serviceAccountName: runner, containers: [{image: job}]}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: runner}, imagePullSecrets: [{name: only-at-home}]}`

func withPodElsewhere(extra string) project {
	return project{manifests: podElsewhere, extra: extra}
}

const copyToJobs = "images: {pullSecret: mirror}\ncopyPullSecretsTo: [jobs]"

func TestAPodInAnotherNamespaceGetsNoLoginUnlessThatIsAskedFor(t *testing.T) {
	r := withPodElsewhere("images: {pullSecret: mirror}").render(t)
	mentions(t, r.Warnings.Error(), "Pod/job gets no pull Secret", "copyPullSecretsTo: [jobs]")
	same(t, slices.Contains(r.names(), "Secret/mirror"), false)
	same(t, len(withPodElsewhere("").render(t).Warnings), 0)
}

func TestACopyOfAPullSecretIsRenderedWithNoLogin(t *testing.T) {
	r := withPodElsewhere(copyToJobs).render(t)
	same(t, len(r.Warnings), 0)
	r.has("[{name: mirror}]", "Pod/job", "spec", "imagePullSecrets")
	r.has("jobs", "Secret/mirror", "metadata", "namespace")
	same(t, r.secretData("mirror")[".dockerconfigjson"], `{"auths":{}}`)

	repeated := withPodElsewhere("images: {pullSecret: mirror}\ncopyPullSecretsTo: [jobs, apps, jobs]")
	same(t, repeated.render(t).text(), r.text())
}

func TestAListOfNamespacesThatCannotWorkIsExplained(t *testing.T) {
	withPodElsewhere("copyPullSecretsTo: ['*']").refused(t, "copyPullSecretsTo", `"*" is not the name of a namespace`)
	mentions(t, withPodElsewhere("copyPullSecretsTo: [jobs]").render(t).Warnings.Error(), "there is no pull Secret to copy")
}

func TestAToolIsKeptFromEmptyingACopyOrTheOperatorIsTold(t *testing.T) {
	forTool := func(tool render.Tool) rendering {
		p := withPodElsewhere(copyToJobs)
		p.options.For = tool
		return p.render(t)
	}
	forTool(render.Flux).has("IfNotPresent", "Secret/mirror", "metadata", "annotations", "kustomize.toolkit.fluxcd.io/ssa")
	mentions(t, forTool(render.ArgoCD).Warnings.Error(), "empties Secret/mirror in namespace jobs", "RespectIgnoreDifferences")
	mentions(t, forTool(render.Helm).Warnings.Error(), "`helm upgrade` empties Secret/mirror")
}
