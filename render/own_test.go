package render_test

import (
	"testing"

	"github.com/lanyard-dev/lanyard/render"
)

func TestOwnPodsNameAUserOnlyOnAClusterThatIsKnownToAllowIt(t *testing.T) {
	for name, c := range map[string]struct {
		cluster render.Cluster
		user    string
	}{
		"unknown":    {render.Cluster{}, "null"},
		"Kubernetes": {render.Cluster{Complete: true, APIVersions: []string{"v1"}}, "65532"},
		"OpenShift":  {render.Cluster{Complete: true, APIVersions: []string{"v1", "security.openshift.io/v1"}}, "null"},
	} {
		t.Run(name, func(t *testing.T) {
			rendered := project{
				manifests: "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}",
				extra:     "agent: {enabled: true, image: lanyard:1}\nconsole: {enabled: true, image: lanyard:1}",
				options:   render.Options{Cluster: c.cluster},
			}.render(t)
			for _, deployment := range []string{"Deployment/demo-agent-27361721", "Deployment/demo-console"} {
				rendered.has(c.user, deployment, "spec", "template", "spec", "securityContext", "runAsUser")
			}
		})
	}
}
