package e2e_test

import (
	"context"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/lanyard-dev/lanyard"
	"github.com/lanyard-dev/lanyard/examples"
	"github.com/lanyard-dev/lanyard/internal/testing/testenv"
)

// contents names each object of the kinds that a check or an apply makes, with the version of each but a pod.
func (s *site) contents() string {
	return s.kubectl("get", "secrets,configmaps,jobs,cronjobs,pods,deployments,services,leases", "-o",
		`jsonpath={range .items[*]}{.kind}/{.metadata.name}@{.metadata.generation} {end}`)
}

func TestForgeRefusesAWrongPasswordOfAnExternalDatabase(t *testing.T) {
	t.Parallel()
	s, node := newNodeSite(t)
	const right, wrong = "the right pass/word", "the-wrong-password"
	database := node.Postgres(t, right)
	database.Run(t, "CREATE DATABASE forge OWNER "+database.User)
	psql := node.PsqlImage(t)
	forge, err := fs.Sub(examples.FS(), "forge")
	s.must(err)
	s.must(os.CopyFS(s.folder, forge))
	s.must(os.Remove(s.folder + "/install.yaml"))
	// A default storage class would reach the other tests of the node.
	app, err := fs.ReadFile(forge, "app.yaml")
	s.must(err)
	s.write("app.yaml", strings.Replace(string(app), ", defaultStorageClass: true", "", 1))
	s.kubectlApply(fmt.Sprintf(`{apiVersion: v1, kind: Service, metadata: {name: db}, spec: {ports: [{port: 5432}]}}
---
{apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, metadata: {name: db, labels: {kubernetes.io/service-name: db}},
  addressType: IPv4, ports: [{name: "", port: %d}], endpoints: [{addresses: [%s]}]}`, database.Port, database.Host))
	with := func(login string) *lanyard.Installation {
		return s.load("domain: forge.example.com, database: {mode: external, host: db, login: "+login+"}, "+
			"storage: {bucket: data, credentials: {accessKeyId: made-up-id, secretAccessKey: made-up-key}}",
			"patches: [{target: {kind: Job, name: forge-check-database}, patch: [{op: replace, path: /spec/template/spec/containers/0/image, value: '"+psql+"'}]}]")
	}
	s.set("pg-app", "username", database.User, "password", wrong)
	before := s.contents()

	_, err = s.Preflight(t.Context(), with("{secretRef: {name: pg-app}}"))
	s.mentions("the refusal", err, "checks[database]: Forge cannot log in to the database.", `password authentication failed for user "app"`)
	s.equal("the namespace after preflight", s.contents(), before)
	_, err = s.Apply(t.Context(), with("{username: app, password: "+wrong+"}"), s.options)
	s.mentions("the refusal of an inline password", err, "Forge cannot log in to the database.", "password authentication failed")
	s.equal("the namespace after the apply", s.contents(), before)

	warnings, err := s.Preflight(t.Context(), with("{username: app, password: '"+right+"'}"))
	s.must(err)
	s.equal("the check was left out", strings.Contains(warnings.Error(), "checks["), false)
	s.equal("the namespace after a preflight that passes", s.contents(), before)
}

func checkJob(container string) string {
	return fmt.Sprintf("{apiVersion: batch/v1, kind: Job, spec: {template: {spec: {containers: [{name: try, image: %s, %s}] } } } }", testenv.BusyboxImage, container)
}

func TestACheckHasATimeOutAndARedactedLog(t *testing.T) {
	t.Parallel()
	s, _ := newNodeSite(t)
	s.appWith(`config: {password: {type: secret}, pin: {type: secret}, key: {type: secret, default: {generate: {}}}}
components: [{name: main, manifests: {path: ./main.yaml}}]
checks:
  - {name: prints, job: ./prints.yaml, message: It has printed.}
  - {name: hangs, job: ./hangs.yaml, timeout: 8s, message: It hangs., severity: warning}
  - {name: no-image, job: ./no-image.yaml, timeout: 3s, message: Not this.}
  - {name: early, job: ./early.yaml}
  - {name: off, job: ./prints.yaml, when: "false", message: Not this.}`)
	s.write("main.yaml", siteConfigMap("settings", "greeting: hello"))
	s.write("prints.yaml", checkJob(`command: [sh, -c, 'echo "$greeting $URL $PIN"; echo "$URL" | base64 -w0; exit 1'], envFrom: [{configMapRef: {name: settings}}], `+
		siteEnv("URL", "db://app:${{ config.password }}@host", "PIN", "${{ config.pin }}")))
	s.write("hangs.yaml", checkJob("command: [sleep, '600']"))
	s.write("no-image.yaml", strings.Replace(checkJob("command: ['true']"), testenv.BusyboxImage, "lab.test/absent:1", 1))
	s.write("early.yaml", checkJob("command: ['false'], "+siteEnv("KEY", "${{ config.key }}")))
	s.set("db", "password", "canary p@ss/word")
	before := s.contents()

	warnings, err := s.Preflight(t.Context(), s.load("password: {secretRef: {name: db, key: password}}, pin: '7391'"))
	s.mentions("the problems", err, "checks[prints]: It has printed.", "hello db://app:[redacted]@host [redacted]", "checks[no-image]: cannot be checked: its pod has not started")
	for _, unwanted := range []string{"canary", "7391", "Not this."} {
		s.equal("the problems have "+unwanted, strings.Contains(err.Error(), unwanted), false)
	}
	s.mentions("the warnings", warnings, "checks[hangs]: It hangs.", "checks[early]: is not checked: the value of config.key does not exist")
	s.equal("the namespace", s.contents(), before)
}

// serveLogins ends each Job by whether its PASSWORD is the server's, until the test ends. It returns the passwords that were tried since the last call.
func (s *site) serveLogins(password string) (tried func() []string) {
	var (
		mutex sync.Mutex
		all   []string
		done  sync.WaitGroup
	)
	ctx, stop := context.WithCancel(s.t.Context())
	s.t.Cleanup(func() { stop(); done.Wait() })
	done.Go(func() {
		for ; ctx.Err() == nil; time.Sleep(20 * time.Millisecond) {
			// It fails while a Job's Secrets are yet to be created.
			_ = s.FinishJobs(ctx, s.namespace, func(variables map[string]string) bool {
				mutex.Lock()
				defer mutex.Unlock()
				if next, isRotation := variables["NEW"]; isRotation {
					password = next
					return true
				}
				all = append(all, variables["PASSWORD"])
				return variables["PASSWORD"] == password
			})
		}
	})
	return func() (passwords []string) {
		mutex.Lock()
		defer mutex.Unlock()
		passwords, all = slices.Clone(all), nil
		return passwords
	}
}

func TestACheckDoesNotHoldUpARotationOrARollback(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.appWith(`config: {password: {type: secret, rotation: {job: ./rotate.yaml}}, size: {type: string, default: small}}
components: [{name: main, manifests: {path: ./main.yaml}}]
checks: [{name: login, job: ./login.yaml, message: The login is refused.}]`)
	s.write("main.yaml", siteDeployment("web", siteEnv("PASSWORD", "${{ config.password }}", "SIZE", "${{ config.size }}")))
	s.write("login.yaml", checkJob(siteEnv("PASSWORD", "${{ config.password }}")))
	s.write("rotate.yaml", strings.Replace(checkJob(siteEnv("NEW", "${{ config.password }}")), "spec:", "metadata: {name: rotate}, spec:", 1))
	tried := s.serveLogins("first-password")

	_, err := s.tryApply("password: wrong-password")
	s.mentions("a wrong password", err, "The login is refused.")
	s.equal("what a refused install leaves", s.contents(), "")
	s.apply("password: first-password")
	s.equal("the passwords tried", tried(), []string{"wrong-password", "first-password"})
	s.apply("password: first-password")
	s.equal("the passwords tried by an apply that changes nothing", tried(), []string{})

	s.mentions("the warnings of a rotation", s.apply("password: second-password, size: large").Warnings, "passes only with the value of config.password that is in use")
	s.equal("the passwords tried in a rotation", tried(), []string{"second-password", "first-password"})
	s.equal("the password in use", s.sees("web", "PASSWORD"), "second-password")
	s.rollBack(1)
	s.equal("the passwords tried by a rollback", tried(), []string{})
}

func TestACheckTriesAStoresValueInANewNamespace(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.set("db", "password", "from-the-store")
	s.kubectl("annotate", "secret/db", "lanyard.dev/shared-with="+s.namespace+"-new/shop")
	stores := "stores: {shared: {kubernetes: {namespace: " + s.namespace + "}}}"
	s.namespace += "-new"
	s.appWith(`config: {password: {type: secret}}
components: [{name: main, manifests: {path: ./main.yaml}}]
checks: [{name: login, job: ./login.yaml, message: The login is refused.}]`)
	s.write("main.yaml", siteDeployment("web", siteEnv("PASSWORD", "${{ config.password }}")))
	s.write("login.yaml", checkJob(siteEnv("PASSWORD", "${{ config.password }}")))
	tried := s.serveLogins("another")
	const settings = "password: {storeRef: {store: shared, name: db, key: password}}"

	warnings, err := s.Preflight(t.Context(), s.load(settings, stores))
	s.must(err)
	s.mentions("the warnings", warnings, "checks[login]: is not checked: namespace")
	_, err = s.tryApply(settings, stores)
	s.mentions("the apply", err, "The login is refused.")
	s.equal("the passwords tried", tried(), []string{"from-the-store"})
	s.equal("what the apply leaves", s.contents(), "")
}

func TestARequireReadsTheFactsOfTheCluster(t *testing.T) {
	t.Parallel()
	s, node := newNodeSite(t)
	s.appWith(`components: [{name: main, manifests: {path: ./main.yaml}}]
checks:
  - {name: nodes, require: size(cluster.nodes) >= 3, message: Three nodes are advised., severity: warning}
  - {name: memory, require: 'sum(cluster.nodes.map(n, n.allocatable.memory)) >= quantity("1Pi")', message: It needs more memory.}
  - {name: sane, require: 'cluster.nodes.all(n, n.ready && n.os == "linux" && n.capacity.cpu >= 1) && cluster.distribution == "unknown"'}
  - {name: version, require: 'versionIn(cluster.version, ">=1.29") && "batch/v1" in cluster.apiVersions'}`)
	s.write("main.yaml", siteConfigMap("settings", ""))

	warnings, err := s.Preflight(t.Context(), s.load(""))
	s.mentions("the warnings", warnings, "checks[nodes]: Three nodes are advised.")
	s.mentions("the problems", err, "checks[memory]: It needs more memory.")
	s.equal("the number of problems", strings.Count(err.Error(), "checks["), 1)

	s.kubectl("create", "role", "all", "--verb=*", "--resource=secrets,configmaps,leases")
	s.kubectl("create", "rolebinding", "all", "--role=all", "--serviceaccount="+s.namespace+":limited")
	limited := s.through(node.As(t, s.namespace, "limited"))
	s.eventually("a user with no rights for nodes gets through", func() bool {
		warnings, err = limited.Preflight(t.Context(), s.load(""))
		return err == nil
	})
	s.mentions("that user's warnings", warnings, "checks[memory]: is not checked: you lack the rights to find out cluster.nodes")
}

func TestWhatAKilledCheckLeavesIsRemovedByKubernetes(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.appWith(`config: {password: {type: secret}}
components: [{name: main, manifests: {path: ./main.yaml}}]
checks: [{name: login, job: ./login.yaml, timeout: 10s}]`)
	s.write("main.yaml", siteDeployment("web", siteEnv("PASSWORD", "${{ config.password }}")))
	s.write("login.yaml", checkJob(siteEnv("PASSWORD", "${{ config.password }}")))
	s.serveLogins("the-password")
	deletesNothing := s.intercepted(func(r *http.Request, server http.RoundTripper) (*http.Response, error) {
		if r.Method == http.MethodDelete {
			return &http.Response{StatusCode: http.StatusForbidden, Body: http.NoBody}, nil
		}
		return server.RoundTrip(r)
	})

	warnings, err := deletesNothing.Preflight(t.Context(), s.load("password: the-password"))
	s.must(err)
	s.mentions("the warnings", warnings, "cannot be removed")
	s.equal("the Job's deadline and time to live",
		s.kubectl("get", "jobs", "-o", "jsonpath={.items[*].spec.activeDeadlineSeconds} {.items[*].spec.ttlSecondsAfterFinished}"), "40 60")
	s.equal("the owner of the Secret",
		s.kubectl("get", "secrets", "-o", "jsonpath={.items[*].metadata.ownerReferences[*].uid}"), s.kubectl("get", "jobs", "-o", "jsonpath={.items[*].metadata.uid}"))
}
