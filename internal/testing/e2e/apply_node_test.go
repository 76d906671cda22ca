package e2e_test

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"strings"
	"testing"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/lanyard-dev/lanyard"
	"github.com/lanyard-dev/lanyard/internal/testing/testenv"
)

// pod waits until the Deployment has one pod, which is ready, and returns it.
func (s *site) pod(deployment string) (pod corev1.Pod) {
	s.t.Helper()
	s.eventually(deployment+" has one ready pod", func() bool {
		d := s.deployment(deployment)
		list, err := s.Client.CoreV1().Pods(s.namespace).List(s.t.Context(), metav1.ListOptions{LabelSelector: metav1.FormatLabelSelector(d.Spec.Selector)})
		s.must(err)
		if len(list.Items) != 1 || d.Status.ObservedGeneration < d.Generation || d.Status.UpdatedReplicas != 1 || d.Status.ReadyReplicas != 1 {
			return false
		}
		pod = list.Items[0]
		return pod.DeletionTimestamp == nil
	})
	return pod
}

// The steps of docs/rotation.md.
func TestAPodKeepsLoggingInToPostgreSQLThroughRotationRedeployAndRollback(t *testing.T) {
	t.Parallel()
	s, node := newNodeSite(t)
	database := node.Postgres(t, "first")
	s.set("pg-app", "password", "first")
	url := fmt.Sprintf("postgres://%s:{{ .Values.password }}@%s:%d/%s", database.User, database.Host, database.Port, database.Database)
	s.chart(`password: {type: secret}, greeting: {type: string}`, `password: '${{ config.password }}', greeting: '${{ config.greeting }}'`,
		`{apiVersion: v1, kind: Secret, metadata: {name: shop}, stringData: {DATABASE_URL: "`+url+`"} }`,
		siteDeployment("shop", "image: "+node.PsqlImage(t)+", envFrom: [{secretRef: {name: shop} }], "+siteEnv("GREETING", "{{ .Values.greeting }}")))
	run := func(args ...string) { s.command(0, "", args...) }
	query := func() (string, error) {
		return node.Exec(s.namespace, s.pod("shop").Name, "sh", "-c", `psql "$DATABASE_URL" -Atc "select '$GREETING'"`)
	}
	answers := func(when, want string) {
		t.Helper()
		answer, err := query()
		s.equal(when, []any{strings.TrimSpace(answer), err}, []any{want, nil})
	}
	const reference = "password: {secretRef: {name: pg-app, key: password}}"

	run("apply", "-f", s.file(reference+", greeting: hello"))
	answers("after the install", "hello")

	const rotated = `n3w@:/#%$"pw`
	database.SetPassword(t, rotated)
	s.set("pg-app", "password", rotated)
	_, err := query()
	s.mentions("a login with the old password", err, "password authentication failed")
	run("sync", "-n", s.namespace)
	answers("after the sync", "hello")

	run("apply", "-f", s.file(reference+", greeting: again"))
	answers("after a redeploy", "again")
	run("rollback", "-n", s.namespace)
	answers("after a rollback", "hello")
}

func TestARotatedPullSecretKeepsWorkingAndRestartsNothing(t *testing.T) {
	t.Parallel()
	s, node := newNodeSite(t)
	registry := node.Registry(t, "first")
	image := registry.Push(t, "shop:1", node.Build(t, testenv.Image{Files: map[string]string{"/private": "yes"}}))
	s.setTyped("ecr", corev1.SecretTypeDockerConfigJson, ".dockerconfigjson", registry.DockerConfigJSON(t))
	s.app(`registry: {type: registry, pullSecret: true}, step: {type: string}`,
		siteDeployment("shop", "image: '"+image+"', imagePullPolicy: Always, "+siteEnv("STEP", "${{ config.step }}")))
	const reference = "registry: {secretRef: {name: ecr}}"
	s.apply(reference + ", step: a")
	first := s.pod("shop").UID

	registry.SetPassword(t, `n3w@:/#%$"pw`)
	s.set("ecr", ".dockerconfigjson", registry.DockerConfigJSON(t))
	s.equal("what a sync does", s.sync().Changes, []string{})
	s.equal("the pod", s.pod("shop").UID, first)

	// Each of these waits for a new pod, which has to pull.
	s.apply(reference + ", step: b")
	second := s.pod("shop").UID
	s.rollBack(0)
	if third := s.pod("shop").UID; first == second || second == third {
		t.Error("no new pod has pulled")
	}

	registry.SetPassword(t, "unknown to the cluster")
	s.options.Timeout = 12 * time.Second
	_, err := s.tryApply(reference + ", step: c")
	s.mentions("an apply with a wrong password", err, "not ready after 12s", "Deployment/shop", "container app", "Pull")
}

func TestAPodServesARenewedCertificateWithNoRestart(t *testing.T) {
	t.Parallel()
	s, node := newNodeSite(t)
	image := node.Import(t, "lab.test/tls:1", node.Build(t, testenv.Image{Programs: []string{"openssl"}}))
	// Each connection is served by a new process, which reads the files again.
	server := `command: [sh, -c, "while :; do openssl s_server -www -naccept 1 -accept 8443 -cert /tls/server.crt -key /tls/server.key; done"]`
	s.chart(`tls: {type: tls, dnsNames: [shop.test], onRotate: reload}, step: {type: string}`, `tls: '${{ config.tls }}', step: '${{ config.step }}'`,
		`{apiVersion: v1, kind: Secret, metadata: {name: shop}, stringData: {server.crt: "{{ .Values.tls.cert }}", server.key: "{{ .Values.tls.key }}"} }`,
		siteConfigMap("step", `step: "{{ .Values.step }}"`),
		siteDeployment("shop", "image: "+image+", volumeMounts: [{name: tls, mountPath: /tls}], "+server, "volumes: [{name: tls, secret: {secretName: shop} }]"))
	issue := func() *tls.Config {
		certificate, key := siteCertificate(s, "shop.test", 0)
		s.set("wildcard", "tls.crt", certificate, "tls.key", key)
		trusted := x509.NewCertPool()
		trusted.AppendCertsFromPEM([]byte(certificate))
		return &tls.Config{RootCAs: trusted, ServerName: "shop.test"}
	}
	serves := func(when string, client *tls.Config) {
		t.Helper()
		s.eventually("the pod serves the certificate "+when, func() bool {
			connection, err := tls.DialWithDialer(&net.Dialer{Timeout: 5 * time.Second}, "tcp", s.pod("shop").Status.PodIP+":8443", client)
			return err == nil && connection.Close() == nil
		})
	}
	const reference = "tls: {secretRef: {name: wildcard}}"
	client := issue()
	s.apply(reference + ", step: a")
	serves("after the install", client)
	first := s.pod("shop").UID

	client = issue()
	s.sync()
	serves("after its renewal", client)
	s.apply(reference + ", step: b")
	s.rollBack(0)
	serves("after a redeploy and a rollback", client)

	pod := s.pod("shop")
	s.equal("the pod and its restarts", []any{pod.UID, pod.Status.ContainerStatuses[0].RestartCount}, []any{first, 0})
	status, err := s.Status(t.Context(), s.target())
	s.must(err)
	s.equal("health, and time to expiry", []any{status.Healthy, time.Until(status.Credentials[0].Expires).Round(time.Hour)}, []any{true, 720 * time.Hour})
}

func siteJob(name, annotations, script string) string {
	return fmt.Sprintf(`{apiVersion: batch/v1, kind: Job, metadata: {name: %s, annotations: {%s} }, spec: {backoffLimit: 0, template: {spec: {restartPolicy: Never,
  containers: [{name: job, image: %s, command: [sh, -c, '%s'], %s}]} } } }`, name, annotations, testenv.BusyboxImage, script, siteEnv("URL", "db://u:{{ .Values.key }}@h"))
}

func TestHooksRunInHelmsOrderAndAChangedJobIsRecreated(t *testing.T) {
	t.Parallel()
	s, _ := newNodeSite(t)
	s.chart(`key: {type: secret, default: {generate: {}}}, step: {type: string}`, `key: '${{ config.key }}', step: '${{ config.step }}'`,
		siteJob("late", `helm.sh/hook: pre-install, helm.sh/hook-weight: "5", helm.sh/hook-delete-policy: hook-succeeded`, "test ${#URL} = 41"),
		`{apiVersion: v1, kind: ConfigMap, metadata: {name: zearly, annotations: {helm.sh/hook: pre-install, helm.sh/hook-weight: "-5"} } }`,
		strings.Replace(siteJob("migrate", `helm.sh/hook: pre-upgrade`, "test {{ .Values.step }} != broken"), "backoffLimit", "ttlSecondsAfterFinished: 0, backoffLimit", 1),
		`{apiVersion: v1, kind: ConfigMap, metadata: {name: undo, annotations: {helm.sh/hook: post-rollback} } }`,
		siteJob("farewell", `helm.sh/hook: pre-delete`, "true"),
		siteJob("plain", "", "echo {{ .Values.step }}"))
	jobs := func(outcome *lanyard.Outcome) (actions []string) {
		for _, action := range siteActions(outcome.Changes) {
			if !strings.Contains(action, "Secret/") {
				actions = append(actions, action)
			}
		}
		return actions
	}

	s.equal("the install", jobs(s.apply("step: a")), []string{"ran ConfigMap/zearly", "ran Job/late", "created Job/plain"})
	s.equal("the hook that succeeded remains", s.has("job/late"), false)
	s.equal("an unchanged apply", jobs(s.apply("step: a")), []string{})
	s.equal("an upgrade", jobs(s.apply("step: b")), []string{"ran Job/migrate", "recreated Job/plain"})

	outcome, err := s.tryApply("step: broken")
	s.mentions("a failed hook", err, "pre-upgrade hook failed", "Job/migrate", "exited with code 1")
	s.equal("what followed it", jobs(outcome), []string{})

	s.equal("a rollback", jobs(s.rollBack(1)), []string{"recreated Job/plain", "ran ConfigMap/undo"})
	outcome, err = s.Uninstall(t.Context(), s.target(), lanyard.UninstallOptions{Options: s.options})
	s.must(err)
	s.equal("the uninstall starts with", jobs(outcome)[0], "ran Job/farewell")
	s.mentions("the uninstall", jobs(outcome), "deleted Job/plain")
	s.equal("what is left", s.kubectl("get", "jobs,configmaps", "-l", "lanyard.dev/installation", "-o", "name"), "")
}

func TestAComponentThatIsNotReadyHoldsBackItsDependantsAndThePrune(t *testing.T) {
	t.Parallel()
	s, _ := newNodeSite(t)
	s.app("", siteConfigMap("old", ""))
	s.apply("")
	s.appWith(`components:
- {name: database, timeout: 12s, manifests: {path: database}}
- {name: server, dependsOn: [database], manifests: {path: server}}
- {name: independent, manifests: {path: independent}}`)
	s.write("database/a.yaml", siteDeployment("database", "command: [sh, -c, 'exit 3'], readinessProbe: {exec: {command: ['false']}}"))
	s.write("server/a.yaml", siteConfigMap("server", ""))
	s.write("independent/a.yaml", siteConfigMap("independent", ""))
	var progress []lanyard.Event
	s.options.Progress = func(event lanyard.Event) { progress = append(progress, event) }

	_, err := s.tryApply("")

	s.mentions("the error", err, "component database: not ready after 12s", "exited with code 3")
	s.mentions("the progress", siteActions(progress), "waiting Deployment/database")
	s.equal("server, independent, old", []bool{s.has("configmap/server"), s.has("configmap/independent"), s.has("configmap/old")}, []bool{false, true, true})
	status, err := s.Status(t.Context(), s.target())
	s.must(err)
	s.equal("the status", []any{status.Healthy, status.Revision.Outcome}, []any{false, "failed"})
}

func TestAPodRunsAsTheReferencedAccountWithItsComponentsRights(t *testing.T) {
	t.Parallel()
	s, node := newNodeSite(t)
	s.kubectl("create", "serviceaccount", "s3-writer")
	account := s.kubectl("get", "serviceaccount/s3-writer", "-o", "json")
	s.chart(`storage: {type: secret}`, `key: '${{ config.storage }}'`,
		`{apiVersion: v1, kind: ServiceAccount, metadata: {name: own} }`,
		`{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: own}, rules: [{apiGroups: [""], resources: [configmaps], verbs: [list]}]}`,
		`{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: own}, roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: own}, subjects: [{kind: ServiceAccount, name: own}]}`,
		siteDeployment("shop", siteEnv("AWS_SECRET_ACCESS_KEY", "{{ .Values.key }}"), "serviceAccountName: own"))
	s.apply("storage: {serviceAccountRef: {name: s3-writer}}")

	output, err := node.Exec(s.namespace, s.pod("shop").Name, "sh", "-c", `echo "${AWS_SECRET_ACCESS_KEY-unset}"; cat /var/run/secrets/kubernetes.io/serviceaccount/token`)
	s.must(err)
	key, token, _ := strings.Cut(output, "\n")
	config := rest.AnonymousClientConfig(s.Config)
	config.BearerToken = token
	pod := kubernetes.NewForConfigOrDie(config)
	review, err := pod.AuthenticationV1().SelfSubjectReviews().Create(t.Context(), &authenticationv1.SelfSubjectReview{}, metav1.CreateOptions{})
	s.must(err)
	_, err = pod.CoreV1().ConfigMaps(s.namespace).List(t.Context(), metav1.ListOptions{})

	s.equal("the static key", key, "unset")
	s.equal("whose token it is", review.Status.UserInfo.Username, "system:serviceaccount:"+s.namespace+":s3-writer")
	s.equal("a request that the component's Role allows", err, nil)
	s.equal("the referenced account", s.kubectl("get", "serviceaccount/s3-writer", "-o", "json"), account)
}
