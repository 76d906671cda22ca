package e2e_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
)

// follow runs the kubectl commands that a message quotes.
func (s *site) follow(message any) {
	s.t.Helper()
	commands := regexp.MustCompile("`kubectl ([^`]*)`").FindAllStringSubmatch(fmt.Sprint(message), -1)
	if len(commands) == 0 {
		s.t.Fatalf("no command to run in: %v", message)
	}
	for _, command := range commands {
		args := strings.Fields(strings.ReplaceAll(command[1], "'", ""))
		s.Kubectl(s.t, "", args...)
	}
}

// bind does for a claim what the volume controller would.
func (s *site) bind(claim, size string) {
	s.t.Helper()
	s.kubectl("patch", "pvc/"+claim, "-p", `{"spec": {"volumeName": "a"}}`)
	s.kubectl("patch", "pvc/"+claim, "--subresource=status", "-p", `{"status": {"phase": "Bound", "capacity": {"storage": "`+size+`"}}}`)
}

func siteStatefulSet(spec, class, size string) string {
	return siteWorkload("StatefulSet", "db", fmt.Sprintf(`%s volumeClaimTemplates: [{metadata: {name: data},
  spec: {storageClassName: %s, accessModes: [ReadWriteOnce], resources: {requests: {storage: %s} } } }],`, spec, class, size), "")
}

func TestAChangeThatCannotBeMadeInPlaceIsRefusedWithStepsThatWork(t *testing.T) {
	t.Parallel()
	cases := map[string]struct{ manifest, from, to, field string }{
		"a selector":         {siteDeployment("web", ""), "app: web", "app: other", "spec.selector"},
		"a headless Service": {siteService("ports: [{port: 80}]"), "ports:", "clusterIP: None, ports:", "spec.clusterIPs"},
		"a binding's role": {
			`{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: a},
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view} }`, "view", "edit", "roleRef",
		},
		"an immutable ConfigMap": {"{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, immutable: true, data: {a: one} }", "one", "two", "data"},
		"a Secret's type":        {"{apiVersion: v1, kind: Secret, metadata: {name: a}, type: a.test/one}", "one", "two", "type"},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, writes := newSite(t).logged()
			s.app("", c.manifest)
			s.apply("")
			writes()

			s.app("", strings.ReplaceAll(c.manifest, c.from, c.to))
			_, err := s.tryApply("")
			s.mentions("the error", err, c.field, "nothing was changed")
			s.equal("writes", writes(), []string{})

			s.follow(err)
			s.apply("")
			s.isSettled("")
		})
	}
}

func TestAServiceThatStaysHeadlessIsWarnedOf(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.app("", siteService("clusterIP: None, ports: [{port: 80}]"))
	s.apply("")
	s.app("", siteService("ports: [{port: 80}]"))

	s.follow(s.apply("").Warnings)
	s.apply("")
	s.equal("it is headless", s.field("service/web", "{.spec.clusterIP}") == "None", false)
}

func TestARefusedChangeOfAClaimNeverSuggestsDeletingItsData(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.storageClass("")
	s.app("", siteClaimOf("name: data", s.namespace, "2Gi"))
	s.apply("")
	s.bind("data", "2Gi")
	for claim, want := range map[string]string{
		siteClaimOf("name: data", s.namespace, "1Gi"): "spec.resources.requests.storage",
		siteClaimOf("name: data", s.namespace, "3Gi"): "allowVolumeExpansion",
		siteClaimOf("name: data", "other", "2Gi"):     "spec.storageClassName",
	} {
		s.app("", claim)
		_, err := s.tryApply("")
		s.mentions("the error", err, want, "a claim of another name")
		s.equal("it suggests a delete", strings.Contains(fmt.Sprint(err), "delete"), false)
	}

	s.app("", siteClaimOf("name: data-2", "other", "1Gi"))
	s.apply("")
	s.equal("the old claim is kept", s.has("pvc/data"), true)
}

func TestAStatefulSetThatIsCreatedAnewEnlargesItsClaimsOrSaysThatItDidNot(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.storageClass("allowVolumeExpansion: true")
	for name, class := range map[string]string{"data-db-0": s.namespace, "data-db-1": "fixed", "data-db-2": s.namespace, "data-db-other": s.namespace} {
		s.kubectlApply(siteClaimOf("name: "+name, class, "1Gi"))
		s.bind(name, "1Gi")
	}
	s.app("", siteStatefulSet("", s.namespace, "2Gi"))
	s.applyKilledAt("/persistentvolumeclaims/data-db-0", "")

	warnings := s.apply("").Warnings
	s.equal("the sizes", s.field("pvc", "{..requests.storage}"), "2Gi 1Gi 2Gi 1Gi")
	s.mentions("the warnings", warnings, "data-db-1 stays at 1Gi", `keeps the storage class "fixed"`)

	s.kubectlApply("{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: fixed}, provisioner: a.test/disk, allowVolumeExpansion: true}")
	t.Cleanup(func() { s.kubectl("delete", "storageclass/fixed") })
	s.eventually("the class is known", func() bool { return s.has("storageclass/fixed") })
	s.follow(warnings)
	s.equal("the sizes in the end", s.field("pvc", "{..requests.storage}"), "2Gi 2Gi 2Gi 1Gi")
}

func TestTheStepsForAStatefulSetKeepItsData(t *testing.T) {
	t.Parallel()
	s, _ := newNodeSite(t)
	s.kubectlApply(fmt.Sprintf(`{apiVersion: v1, kind: PersistentVolume, metadata: {name: %s},
  spec: {storageClassName: %[1]s, capacity: {storage: 1Mi}, accessModes: [ReadWriteOnce], hostPath: {path: %s} } }`, s.namespace, t.TempDir()))
	install := func(spec, size, label string) error {
		set := siteWorkload("StatefulSet", "db", spec+` persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete},
  volumeClaimTemplates: [{metadata: {name: data}, spec: {storageClassName: `+s.namespace+`,
    accessModes: [ReadWriteOnce], resources: {requests: {storage: `+size+`} } } }],`,
			"command: [sleep, '9999'], volumeMounts: [{name: data, mountPath: /data}]")
		s.app("", strings.ReplaceAll(set, "app: db", "app: "+label))
		_, err := s.tryApply("")
		return err
	}
	s.must(install("", "1Mi", "db"))
	s.kubectl("exec", "db-0", "--", "sh", "-c", "echo precious >/data/file")
	pod := s.field("pod/db-0", "{.metadata.uid}")

	const parallel = "podManagementPolicy: Parallel,"
	err := install(parallel, "2Mi", "db")
	s.mentions("the error", err, "spec.podManagementPolicy, spec.volumeClaimTemplates[data].spec.resources.requests.storage")
	s.follow(err)
	s.must(install(parallel, "2Mi", "db"))
	s.equal("the pod", s.field("pod/db-0", "{.metadata.uid}"), pod)

	err = install(parallel+" serviceName: peers,", "2Mi", "other")
	s.mentions("the error", err, "spec.selector, spec.serviceName")
	s.follow(err)
	s.must(install(parallel+" serviceName: peers,", "2Mi", "other"))
	s.equal("the data", strings.TrimSpace(s.kubectl("exec", "db-0", "--", "cat", "/data/file")), "precious")
}
