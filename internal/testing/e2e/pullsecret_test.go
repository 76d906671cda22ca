package e2e_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/lanyard-dev/lanyard"
	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/testing/testenv"
	"github.com/lanyard-dev/lanyard/render"
)

func dockerConfig(password string) string {
	return fmt.Sprintf(`{"auths":{"lab.test":{"username":"me","password":%q}}}`, password)
}

// inNamespace moves the workload of siteWorkload.
func inNamespace(namespace, workload string) string {
	return strings.Replace(workload, "metadata: {", "metadata: {namespace: "+namespace+", ", 1)
}

func copyMirrorTo(namespace string) string {
	return "images: {pullSecret: mirror}\ncopyPullSecretsTo: [" + namespace + "]"
}

// loginsIn returns the content of all copies of pull Secrets in a namespace.
func (s *site) loginsIn(namespace string) string {
	return s.Kubectl(s.t, "", "-n", namespace, "get", "secrets", "-l", names.Selector("shop", names.PullCopy),
		"-o", `go-template={{range .items}}{{index .data ".dockerconfigjson" | base64decode}}{{end}}`)
}

func TestAHookAndAPodInAnotherNamespacePullWithACopyOfTheLogin(t *testing.T) {
	t.Parallel()
	s, node := newNodeSite(t)
	other := s.namespace + "-jobs"
	registry := node.Registry(t, "first")
	container := "image: '" + registry.Push(t, "worker:1", node.Build(t, testenv.Image{})) + "', imagePullPolicy: Always"
	s.setTyped("mirror", corev1.SecretTypeDockerConfigJson, corev1.DockerConfigJsonKey, registry.DockerConfigJSON(t))
	s.chart("step: {type: string}", "step: '${{ config.step }}'",
		"{apiVersion: v1, kind: Namespace, metadata: {name: "+other+"} }",
		"{apiVersion: batch/v1, kind: Job, metadata: {name: before, namespace: "+other+", annotations: {helm.sh/hook: 'pre-install,pre-upgrade'} },\n"+
			"  spec: {template: {spec: {restartPolicy: Never, containers: [{name: c, command: ['true'], "+container+"}]} } } }",
		inNamespace(other, siteDeployment("worker", container+", "+siteEnv("STEP", "{{ .Values.step }}"))))
	// Each apply waits for a hook and for a new pod, which have to pull.
	s.apply("step: a", copyMirrorTo(other))

	registry.SetPassword(t, "second")
	s.set("mirror", corev1.DockerConfigJsonKey, registry.DockerConfigJSON(t))
	s.apply("step: b", copyMirrorTo(other))
	s.equal("the copy", s.loginsIn(other), registry.DockerConfigJSON(t))
}

func TestACopyOfAPullSecretFollowsItsOriginalAndGoesWithItsEntry(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	other := s.Namespace(t)
	rotateTo := func(password string) {
		s.setTyped("mirror", corev1.SecretTypeDockerConfigJson, corev1.DockerConfigJsonKey, dockerConfig(password))
	}
	s.app("step: {type: string}", inNamespace(other, siteDeployment("worker", siteEnv("STEP", "${{ config.step }}"))))
	rotateTo("first-value")
	s.Kubectl(t, "", "-n", other, "create", "role", "viewer", "--verb=get", "--resource=secrets")
	s.Kubectl(t, "", "-n", other, "create", "rolebinding", "viewer", "--role=viewer", "--user=ann")

	s.mentions("the warnings", s.apply("step: a", copyMirrorTo(other)).Warnings, "images.pullSecret", "in namespace "+other, "User ann")
	s.equal("the copy", s.loginsIn(other), dockerConfig("first-value"))
	logged, writes := s.logged()
	logged.apply("step: a", copyMirrorTo(other))
	s.equal("the writes of an unchanged apply", writes(), []string{})

	rotateTo("second-value")
	status, err := s.Status(t.Context(), s.target())
	s.must(err)
	s.mentions("the status", status.Problems, "Secret/"+other+"/mirror lacks the present login")
	s.mentions("the changes", s.sync().Changes, "Secret/"+other+"/mirror updated")
	s.equal("the copy after a sync", s.loginsIn(other), dockerConfig("second-value"))
	s.equal("a second sync", s.sync().Changes, []lanyard.SyncChange{})

	s.apply("step: b", copyMirrorTo(other))
	rotateTo("third-value")
	s.rollBack(1)
	s.equal("the copy after a rollback", s.loginsIn(other), dockerConfig("third-value"))

	s.Kubectl(t, "", "-n", other, "delete", "secret/mirror")
	_, err = s.Sync(t.Context(), s.target(), lanyard.SyncOptions{})
	s.mentions("a sync without the copy", err, "Secret/"+other+"/mirror: it does not exist")
	s.apply("step: a", copyMirrorTo(other))
	s.Kubectl(t, "", "-n", other, "annotate", "secret/mirror", names.ExposedAnnotation+"-")
	status, err = s.Status(t.Context(), s.target())
	s.must(err)
	s.mentions("the status of an edited copy", status.Problems, "Secret/"+other+"/mirror: someone has replaced it")
	s.apply("step: a", copyMirrorTo(other))
	s.equal("the copy once it was deleted", s.loginsIn(other), dockerConfig("third-value"))

	s.mentions("the changes", s.apply("step: a", copyMirrorTo("")).Changes, "Secret/"+other+"/mirror deleted")
	s.equal("the copies once they are not asked for", s.loginsIn(other), "")
	s.equal("the derived Secrets", s.kubectl("get", "secrets", "-l", names.Selector("shop", names.Derived), "-o", "name"), "")

	s.apply("step: a", copyMirrorTo(other))
	s.uninstall(false)
	s.equal("the copies after an uninstall", s.loginsIn(other), "")
	s.equal("the original", string(s.secret("mirror").Data[corev1.DockerConfigJsonKey]), dockerConfig("third-value"))
}

func TestACopyOfAPullSecretReplacesNoOnesSecret(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	other := s.Namespace(t)
	s.app("", inNamespace(other, siteDeployment("worker", siteEnv("A", "a"))))
	s.setTyped("mirror", corev1.SecretTypeDockerConfigJson, corev1.DockerConfigJsonKey, dockerConfig("ours"))
	s.Kubectl(t, "", "-n", other, "create", "secret", "generic", "mirror",
		"--type", string(corev1.SecretTypeDockerConfigJson), "--from-literal", corev1.DockerConfigJsonKey+"="+dockerConfig("theirs"))
	before := s.Kubectl(t, "", "-n", other, "get", "secret/mirror", "-o", "yaml")

	_, err := s.tryApply("", copyMirrorTo(other))
	s.mentions("the error", err, "Secret/mirror exists already in namespace "+other, "delete this one")
	s.equal("their Secret", s.Kubectl(t, "", "-n", other, "get", "secret/mirror", "-o", "yaml"), before)
}

func TestACopyThatCannotBeMadeStopsAnApplyBeforeItWrites(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.app("", siteDeployment("web", siteEnv("A", "a")))
	s.set("mirror", corev1.DockerConfigJsonKey, "Password")
	logged, writes := s.logged()
	_, err := logged.tryApply("", copyMirrorTo("no-such-namespace"))
	s.mentions("the error", err, "copyPullSecretsTo: the namespace no-such-namespace does not exist")
	_, err = logged.tryApply("", copyMirrorTo(s.Namespace(t)))
	s.mentions("the error", err, "images.pullSecret", "it is not a docker config")
	s.equal("the writes", writes(), []string{})
}

func TestAPullSecretThatAComponentRendersIsCopiedInTheFirstApply(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	other := s.Namespace(t)
	s.app("", fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {name: mirror}, type: %s, stringData: {.dockerconfigjson: '%s'} }",
		corev1.SecretTypeDockerConfigJson, strings.ReplaceAll(dockerConfig("public"), "}", "} ")))
	s.apply("", copyMirrorTo(other))
	s.mentions("the copy", s.loginsIn(other), `"password":"public"`)
}

func TestACopyStaysWhileAnInstallationBesideItRefersToIt(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	neighbour := newSite(t)
	s.app("", siteDeployment("web", siteEnv("A", "a")))
	s.setTyped("mirror", corev1.SecretTypeDockerConfigJson, corev1.DockerConfigJsonKey, dockerConfig("value"))
	s.apply("", copyMirrorTo(neighbour.namespace))
	neighbour.app("registry: {type: registry, pullSecret: true}", siteDeployment("web", siteEnv("A", "a")))
	neighbour.apply("registry: {secretRef: {name: mirror}}")

	s.mentions("the changes", s.apply("", copyMirrorTo("")).Changes, "Secret/"+neighbour.namespace+"/mirror kept the installation shop refers to it")
	s.uninstall(true)
	s.equal("the copy", s.loginsIn(neighbour.namespace), dockerConfig("value"))
}

func TestAHandOverToFluxDoesNotWaitForACopy(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	other := s.Namespace(t)
	s.app("", siteDeployment("web", siteEnv("A", "a")))
	s.setTyped("mirror", corev1.SecretTypeDockerConfigJson, corev1.DockerConfigJsonKey, dockerConfig("value"))
	s.apply("", copyMirrorTo(other))
	// kubectl stands in for Flux, which passes over the copy.
	s.Kubectl(t, s.rendered(render.Options{For: render.Flux, NoNamespace: true}, "", copyMirrorTo(other)), "apply", "-f", "-",
		"--server-side", "--force-conflicts", "--field-manager=kustomize-controller", "-l", names.RoleLabel+"!="+string(names.PullCopy))
	_, err := s.HandOver(t.Context(), s.target(), lanyard.HandOverOptions{})
	s.must(err)
	s.equal("the copy", s.loginsIn(other), dockerConfig("value"))
}

func TestTheAgentFillsACopyOfAPullSecretThatKubectlHasApplied(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	other := s.Namespace(t)
	s.app("registry: {type: registry, pullSecret: true}", inNamespace(other, siteDeployment("worker", siteEnv("A", "a"))))
	s.set("login", "host", "lab.test", "user", "me", "pw", "first-value")
	const settings = "registry: {secretRef: {name: login, keys: {server: host, username: user, password: pw}}}"
	s.Kubectl(t, s.rendered(render.Options{}, settings, "copyPullSecretsTo: ["+other+"]", siteAgent), "apply", "-f", "-")

	s.through(s.As(t, s.namespace, names.AgentName("shop"))).runAgent()
	s.eventually("the copy has the login", func() bool { return strings.Contains(s.loginsIn(other), "first-value") })
	s.set("login", "pw", "second-value")
	s.eventually("the copy has the new login", func() bool { return strings.Contains(s.loginsIn(other), "second-value") })
}

func TestACopyOfALatePullSecretIsFilledBeforeThePodsAreAwaited(t *testing.T) {
	t.Parallel()
	s, node := newNodeSite(t)
	other := node.Namespace(t)
	registry := node.Registry(t, "first")
	image := registry.Push(t, "worker:1", node.Build(t, testenv.Image{}))
	s.appWith(`config: {registry: {type: registry, pullSecret: true, default: {secretRef: {name: made, key: config, madeBy: db}}}}
components: [{name: web, manifests: {path: web.yaml}}, {name: db, manifests: {path: db.yaml}}]`)
	s.write("web.yaml", inNamespace(other, siteDeployment("worker", "image: '"+image+"', imagePullPolicy: Always")))
	s.write("db.yaml", siteConfigMap("db", ""))
	s.options.Timeout = time.Minute
	s.asOperatorWith("made", "config", registry.DockerConfigJSON(t))

	s.apply("", "copyPullSecretsTo: ["+other+"]")
	s.equal("the copy", s.loginsIn(other), registry.DockerConfigJSON(t))
}
