package e2e_test

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/lanyard-dev/lanyard"
)

// storedCustom has the recipe of a custom workload, and the copy of a pull Secret. Never write it again.
const storedCustom = repository + "testdata/formats/custom-v1/"

func TestAStoredCustomWorkloadIsRestartedAndAStoredCopyKeptCurrent(t *testing.T) {
	t.Parallel()
	const jobs = "stored-custom-jobs"
	before := newSite(t)
	before.kubectlApply(strings.Replace(siteCRD("stored.test"), "{type: object}", "{type: object, x-kubernetes-preserve-unknown-fields: true}", 1))
	before.kubectl("wait", "--for=condition=Established", "crd/widgets.stored.test")
	t.Cleanup(func() { before.kubectl("delete", "crd/widgets.stored.test") })
	s := restore(t, storedCustom+"cluster.yaml", "stored-custom", jobs)
	copied := func() string {
		return s.Kubectl(t, "", "-n", jobs, "get", "secrets", "-o", `go-template={{range .items}}{{index .data ".dockerconfigjson" | base64decode}}{{end}}`)
	}
	s.equal("a sync with nothing rotated", s.sync().Changes, []lanyard.SyncChange{})

	s.set("outside", "pw", "rotated")
	s.set("mirror", corev1.DockerConfigJsonKey, dockerConfig("rotated"))
	s.mentions("the changes", s.sync().Changes, "Widget/crane restarted")
	s.equal("the copy", copied(), dockerConfig("rotated"))

	installation, err := lanyard.Load(storedCustom + "install.yaml")
	s.must(err)
	_, err = s.Apply(t.Context(), installation, s.options)
	s.must(err)
	s.equal("the copy after an apply", copied(), dockerConfig("rotated"))
	s.uninstall(false)
	s.equal("the copy after an uninstall", copied(), "")
}
