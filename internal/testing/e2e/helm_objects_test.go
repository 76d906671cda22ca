package e2e_test

import (
	"fmt"
	"strings"
	"testing"
)

// field returns what a JSONPath finds in an object.
func (s *site) field(object, path string) string {
	s.t.Helper()
	return s.kubectl("get", object, "-o", "jsonpath="+path)
}

// isSettled fails unless status finds no drift, and another apply writes nothing.
func (s *site) isSettled(settings string) {
	s.t.Helper()
	s.equal("drift", s.drift(), "")
	logging, writes := s.logged()
	logging.apply(settings)
	for _, write := range writes() {
		if !strings.Contains(write, "/leases") {
			s.t.Errorf("an unchanged apply made the write %s", write)
		}
	}
}

func (s *site) drift() string {
	s.t.Helper()
	var drift string
	for _, o := range s.status().Objects {
		drift += o.Drift
	}
	return drift
}

// widgets installs the kind Widget in these versions, each with the properties of its spec. The last is stored.
func (s *site) widgets(properties ...string) {
	s.t.Helper()
	var versions []string
	for i, p := range properties {
		versions = append(versions, fmt.Sprintf(`{name: v%d, served: true, storage: %t,
  schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {%s} } } } } }`, i+1, i == len(properties)-1, p))
	}
	s.kubectlApply(fmt.Sprintf(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.%s},
  spec: {group: %[1]s, scope: Namespaced, names: {kind: Widget, plural: widgets}, versions: [%s]} }`, s.group(), strings.Join(versions, ", ")))
	s.kubectl("wait", "--for=condition=established", "crd/widgets."+s.group())
	s.eventually("the kind is served", func() bool {
		_, err := s.Client.Discovery().ServerResourcesForGroupVersion(s.group() + "/v1")
		return err == nil
	})
}

func siteService(spec string) string {
	return "{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {" + spec + "} }"
}

const siteRepeatedPort = "ports: [{name: a, containerPort: 80}, {name: b, containerPort: 80}]"

// Each case is installed, upgraded and rolled back, and installed directly in its second form.
func TestWhatHelmLetsThroughIsInstalledUpgradedAndRolledBack(t *testing.T) {
	t.Parallel()
	web := func(container string, pod ...string) string { return siteDeployment("web", container, pod...) }
	with := func(kind, spec string) string { return siteWorkload(kind, "web", spec, "") }
	job := func(label string) string {
		return `{apiVersion: batch/v1, kind: Job, metadata: {name: web, labels: {step: ` + label + `} }, spec: {template: {metadata: {labels: {a: b} },
  spec: {restartPolicy: Never, containers: [{name: a, image: a, ` + siteEnv("O", "a", "O", "$(O) b") + `}]} } } }`
	}
	const port = "ports: [{port: 80}], "
	cases := map[string]struct{ object, path, first, wantFirst, second, wantSecond string }{
		"a repeated port": {
			"deployment/web", "{..ports[*].name}",
			web("ports: [{name: a, containerPort: 80}, {name: c, containerPort: 81}]"), "a c",
			web(siteRepeatedPort), "a b",
		},
		"a change beside a repeated port": {
			"deployment/web", "{..ports[*].name} {..env[*].name} {..workingDir}",
			web(siteRepeatedPort + ", workingDir: /a, " + siteEnv("A", "a", "B", "b")), "a b A B /a",
			web(siteRepeatedPort + ", " + siteEnv("C", "c", "A", "a")), "a b C A ",
		},
		"a repeated port of an init container": {
			"deployment/web", "{..ports[*].name}",
			web(""), "",
			web("", "initContainers: [{name: init, image: a, "+siteRepeatedPort+"}]"), "a b",
		},
		"a variable that extends itself": {
			"deployment/web", "{..env[*].value}",
			web(siteEnv("O", "-a", "O", "$(O) -b")), "-a $(O) -b",
			web(siteEnv("O", "-c", "X", "$(O)", "O", "-d")), "-c $(O) -d",
		},
		"repeated pull Secrets and host aliases": {
			"deployment/web", "{..imagePullSecrets[*].name} {..hostnames[*]}",
			web("", "imagePullSecrets: [{name: a}]"), "a ",
			web("", "imagePullSecrets: [{name: b}, {name: b}]", "hostAliases: [{ip: 10.0.0.1, hostnames: [p]}, {ip: 10.0.0.1, hostnames: [q]}]"), "b b p q",
		},
		"a Job, which must not run again": {
			"job/web", "{.metadata.labels.step}",
			job("a"), "a",
			job("b"), "b",
		},
		"an unknown field in a claim template": {
			"statefulset/db", "{.spec.minReadySeconds}",
			siteStatefulSet("minReadySeconds: 1,", "a, colour: red", "1024Mi"), "1",
			siteStatefulSet("minReadySeconds: 2,", "a, colour: red", "1Gi"), "2",
		},
		"a repeated finalizer": {
			"configmap/web", "{.metadata.finalizers[*]}",
			siteConfigMap("web", ""), "",
			siteConfigMap("web, finalizers: [a.test/x, a.test/x]", ""), "a.test/x a.test/x",
		},
		"empty keys beside an unknown field": {
			"deployment/web", "{..image}",
			web("image: a, env: null, resources: {limits: null}, colour: red", "nodeSelector: null", "imagePullSecrets: [{name: null}]"), "a",
			web("image: b, env: [{name: A, value: null}], resources: {limits: {cpu: 1, memory: 1.5e+9} }, colour: red"), "b",
		},
		"a Deployment that goes to Recreate": {
			"deployment/web", "{.spec.strategy.type}",
			web(""), "RollingUpdate",
			with("Deployment", "strategy: {type: Recreate},"), "Recreate",
		},
		"Recreate with an empty rollingUpdate": {
			"deployment/web", "{.spec.strategy.type}",
			with("Deployment", "strategy: {type: RollingUpdate},"), "RollingUpdate",
			with("Deployment", "strategy: {type: Recreate, rollingUpdate: null},"), "Recreate",
		},
		"a StatefulSet that goes to OnDelete": {
			"statefulset/web", "{.spec.updateStrategy.type}",
			with("StatefulSet", ""), "RollingUpdate",
			with("StatefulSet", "updateStrategy: {type: OnDelete},"), "OnDelete",
		},
		"a DaemonSet that goes to OnDelete": {
			"daemonset/web", "{.spec.updateStrategy.type}",
			with("DaemonSet", ""), "RollingUpdate",
			with("DaemonSet", "updateStrategy: {type: OnDelete},"), "OnDelete",
		},
		"a Service that leaves the load balancer": {
			"service/web", "{.spec.type} {.spec.externalTrafficPolicy}",
			siteService(port + "type: LoadBalancer, externalTrafficPolicy: Local, sessionAffinity: ClientIP"), "LoadBalancer Local",
			siteService(port + "type: ClusterIP"), "ClusterIP ",
		},
		"a Service that becomes a name": {
			"service/web", "{.spec.type}",
			siteService(port + "type: NodePort"), "NodePort",
			siteService("type: ExternalName, externalName: a.test, colour: red"), "ExternalName",
		},
		"other sources of a volume, a probe and a variable": {
			"deployment/web", "{..volumes[0].configMap.name} {..httpGet.port} {..env[0].value}",
			web(siteRepeatedPort+", livenessProbe: {httpGet: {port: 80} }, "+siteEnv("A", "a"), "volumes: [{name: v, configMap: {name: c} }]"), "c 80 a",
			web(siteRepeatedPort+", livenessProbe: {tcpSocket: {port: 80} }, env: [{name: A, valueFrom: {fieldRef: {fieldPath: metadata.name} } }]",
				"volumes: [{name: v, emptyDir: {} }]"), "  ",
		},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			holds := func(s *site, want string) {
				t.Helper()
				s.equal("the object", strings.TrimSpace(s.field(c.object, c.path)), strings.TrimSpace(want))
				// The record no longer vouches for an object that someone has touched, so it gets a dry run.
				s.kubectl("annotate", c.object, "--overwrite", "touched="+s.field(c.object, "{.metadata.resourceVersion}"))
				s.equal("drift", s.drift(), "")
			}
			s := newSite(t)
			s.app("", c.first)
			s.apply("")
			holds(s, c.wantFirst)
			s.isSettled("")
			uid := s.field(c.object, "{.metadata.uid}")

			s.app("", c.second)
			s.apply("")
			holds(s, c.wantSecond)
			s.isSettled("")

			s.rollBack(1)
			holds(s, c.wantFirst)
			s.equal("the UID", s.field(c.object, "{.metadata.uid}"), uid)

			fresh := s.sibling()
			fresh.apply("")
			holds(fresh, c.wantSecond)
			fresh.isSettled("")
		})
	}
}

func TestAPatchedObjectKeepsOthersFieldsAndLosesHandEdits(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.app("", siteDeployment("web", "image: a, "+siteRepeatedPort+", "+siteEnv("A", "a")))
	s.apply("")
	s.kubectl("patch", "deployment/web", "--type=json", "-p",
		`[{"op": "add", "path": "/spec/template/spec/containers/0/env/0", "value": {"name": "THEIRS", "value": "t"}}]`)
	s.isSettled("")

	s.kubectl("set", "image", "deployment/web", "app=edited")
	s.mentions("drift", s.drift(), "image")
	s.apply("")
	s.equal("the container", s.field("deployment/web", "{..image} {..env[*].name}"), "a THEIRS A")
}

func TestAHandEditThatExcludesARenderedFieldIsSetBack(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.app("", siteDeployment("web", "livenessProbe: {tcpSocket: {port: 80} }, env: [{name: A, valueFrom: {fieldRef: {fieldPath: metadata.name} } }]",
		"volumes: [{name: v, emptyDir: {} }]"))
	s.apply("")
	before := s.field("deployment/web", "{.spec}")
	s.kubectl("set", "env", "deployment/web", "A=edited")
	s.kubectl("patch", "deployment/web", "-p", `{"spec": {"template": {"spec": {
  "volumes": [{"name": "v", "emptyDir": null, "hostPath": {"path": "/a"}}],
  "containers": [{"name": "app", "livenessProbe": {"tcpSocket": null, "exec": {"command": ["true"]}}}]}}}}`)

	s.apply("")
	s.equal("the spec", s.field("deployment/web", "{.spec}"), before)
}

func TestAKillBetweenAPatchAndItsRecordLosesNoField(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.app("", siteDeployment("web", ""))
	s.apply("")
	s.app("", siteDeployment("web", siteRepeatedPort+", workingDir: /a"))
	s.applyKilledAt("/deployments/web", "")
	s.equal("after the kill", s.field("deployment/web", "{..workingDir}"), "/a")

	s.app("", siteDeployment("web", ""))
	s.apply("")
	s.equal("what is left", s.field("deployment/web", "{..workingDir}{..ports}"), "")
	s.equal("the managers", s.kubectl("get", "deployment/web", "--show-managed-fields", "-o", "jsonpath={..manager}"), "lanyard")
}

func TestARestoredObjectWithARepeatedPortIsUpgraded(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.app("", siteDeployment("web", siteRepeatedPort+", workingDir: /a"))
	s.apply("")
	s.restoreInto(s)

	s.app("", siteDeployment("web", siteRepeatedPort))
	s.apply("")
	s.equal("the container", s.field("deployment/web", "{..workingDir}{..ports[*].name}"), "a b")
	s.isSettled("")
}

func TestAHelmReleaseWithARepeatedPortIsAdopted(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.chart("", "", siteDeployment("web", "workingDir: /a"))
	s.helmInstall()

	s.chart("", "", siteWorkload("Deployment", "web", "strategy: {type: Recreate},", siteRepeatedPort))
	s.kubectl("label", "deployment/web", "theirs=1")
	s.command(0, "", "apply", "-f", s.file(""), "--adopt", "--wait=false")
	s.equal("the Deployment", s.field("deployment/web", "{..workingDir}{..ports[*].name} {..strategy.type} {..labels.theirs}"), "a b Recreate 1")
	s.isSettled("")
}

func TestAnUnknownFieldIsNamedInAWarning(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.chart("", "",
		s.widgetCRD("size"),
		s.widget("name: w", "size: large, sise: small"),
		siteDeployment("web", "imagePolicy: Always"),
		"{apiVersion: v1, kind: Secret, metadata: {name: own}, stringData: {a: first-canary}, date: {b: second-canary} }",
		"{apiVersion: v1, kind: ConfigMap, metadata: {name: hook, annotations: {helm.sh/hook: pre-install} }, spec: {a: b} }")

	warnings := s.apply("").Warnings
	s.mentions("the warnings", warnings,
		`Widget/w: unknown field "spec.sise"`,
		`Deployment/web: unknown field "spec.template.spec.containers[0].imagePolicy"`,
		`Secret/own: unknown field "date"`,
		`ConfigMap/hook: unknown field "spec"`)
	s.equal("they show a value", strings.Contains(fmt.Sprint(warnings), "canary"), false)
	s.equal("the known field", s.field("widgets."+s.group()+"/w", "{.spec}"), `{"size":"large"}`)
	s.isSettled("")
}

func TestAValueOfTheWrongTypeIsRefusedWithoutQuotingTheObject(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	objects := func(secret, container string) []string {
		return []string{
			"{apiVersion: v1, kind: Secret, metadata: {name: own}, stringData: {a: canary-canary}, " + secret + "}",
			siteDeployment("web", "args: [canary], "+container),
		}
	}
	refused := func(s *site) {
		_, err := s.tryApply("")
		s.equal("it suggests a delete", strings.Contains(fmt.Sprint(err), "delete"), false)
		s.mentions("the error", err, "Secret/own", "Deployment/web", "workingDir")
		s.equal("it quotes the object", strings.Contains(fmt.Sprint(err), "canary") || strings.Contains(fmt.Sprint(err), "Y2FuYXJ5"), false)
	}
	s.app("", objects("", "")...)
	s.apply("")

	s.app("", objects("immutable: maybe", "workingDir: 1")...)
	refused(s)
	refused(s.sibling())
}

func TestEmptyKeysOfACustomResourceAreDroppedAsHelmDropsThem(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.widgets(`size: {type: integer}, mode: {type: string, default: strict}, tuning: {type: object, properties: {level: {type: integer} } },
  peers: {type: array, items: {type: object, properties: {name: {type: string}, tags: {type: array, items: {type: string} } } } }`)
	widget := "widgets." + s.group() + "/w"
	const empty = "size: 1, mode: null, tuning: null, peers: [{name: a, tags: null}]"
	const want = `{"mode":"strict","peers":[{"name":"a"}],"size":1}`
	for _, step := range [][2]string{
		{empty, want},
		{"size: 2, mode: lax, tuning: {level: 3}, peers: null", `{"mode":"lax","size":2,"tuning":{"level":3}}`},
		{empty, want},
	} {
		s.app("", s.widget("name: w", step[0]))
		s.apply("")
		s.equal("the spec", s.field(widget, "{.spec}"), step[1])
		s.kubectl("annotate", widget, "--overwrite", "touched="+s.field(widget, "{.metadata.resourceVersion}"))
		s.isSettled("")
	}
}

func TestACustomResourceMovesBetweenAPIVersions(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	const common = "size: {type: integer}, note: {type: string}, theirs: {type: string}"
	s.widgets(common, common+", mode: {type: string, default: strict}")
	widget := "widgets.v2." + s.group() + "/w"
	s.app("", s.widget("name: w", "size: 1, note: old"))
	s.apply("")
	s.kubectl("patch", "widgets.v1."+s.group()+"/w", "--type=merge", "--field-manager=operator", "-p", `{"spec": {"theirs": "t"}}`)
	uid := s.field(widget, "{.metadata.uid}")

	for _, step := range [][2]string{
		{"size: 2, mode: lax", `{"mode":"lax","size":2,"theirs":"t"}`},
		{"size: 3", `{"mode":"strict","size":3,"theirs":"t"}`},
	} {
		s.app("", strings.Replace(s.widget("name: w", step[0]), "/v1", "/v2", 1))
		s.apply("")
		s.equal("the spec", s.field(widget, "{.spec}"), step[1])
		s.isSettled("")
	}
	s.rollBack(1)
	s.equal("after the rollback", s.field(widget, "{.spec.size} {.spec.note} {.spec.theirs} {.metadata.uid}"), "1 old t "+uid)
}

func TestAnUninstallKeepsWhatHasAnyResourcePolicy(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	policy := func(name, value string) string {
		return siteConfigMap(name+", annotations: {helm.sh/resource-policy: '"+value+"'}", "")
	}
	s.app("", policy("capital", " Keep "), policy("other", "delete"), policy("edited", "keep"), siteConfigMap("plain", ""))
	s.apply("")
	s.kubectl("annotate", "configmap/edited", "helm.sh/resource-policy-")

	s.uninstall(false)
	s.equal("what stays", s.field("configmaps", "{.items[*].metadata.name}"), "capital edited other")
}
