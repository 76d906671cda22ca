package e2e_test

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/lanyard-dev/lanyard"
)

const (
	siteFields    = `password: {type: secret}, key: {type: secret, default: {generate: {}}}, colour: {type: string, default: red}`
	siteReference = `password: {secretRef: {name: outside, key: pw}}`
)

// siteShop has a mounted, a derived and a generated value, and a workload that consumes none.
func siteShop(s *site, more ...string) {
	s.app(siteFields, append(more,
		siteDeployment("web", siteEnv("PASSWORD", "${{ config.password }}", "KEY", "${{ config.key }}", "HASH", "${{ sha256(config.password) }}")),
		siteDeployment("static", siteEnv("PLAIN", "text")),
		siteConfigMap("look", "colour: '${{ config.colour }}'"))...)
}

func siteActions(events []lanyard.Event) []string {
	var actions []string
	for _, event := range events {
		actions = append(actions, string(event.Action)+" "+event.Object)
	}
	return actions
}

func TestAnUnchangedApplyWritesNothing(t *testing.T) {
	t.Parallel()
	s, writes := newSite(t).logged()
	siteShop(s)
	s.apply("password: hunter2-inline")
	if len(writes()) == 0 {
		t.Fatal("the first apply wrote nothing")
	}

	outcome := s.apply("password: hunter2-inline")
	diff, err := s.Diff(t.Context(), s.load("password: hunter2-inline"))
	s.must(err)

	s.equal("writes", writes(), []string{})
	s.equal("revision", []any{outcome.Revision, outcome.NewRevision}, []any{1, false})
	s.equal("diff", diff.Changes, []string{})
}

func TestApplyCreatesTheNamespaceAndCRDsFirstAndOrdersComponents(t *testing.T) {
	t.Parallel()
	s, writes := newSite(t).logged()
	s.namespace += "-new"
	group := s.namespace + ".example.com"
	s.appWith(`components:
- {name: second, dependsOn: [first], manifests: {path: second}}
- {name: first, manifests: {path: first}}`)
	s.write("first/a.yaml", "{apiVersion: "+group+"/v1, kind: Widget, metadata: {name: a}}")
	s.write("second/b.yaml", siteConfigMap("b", "")+"\n---\n"+siteCRD(group))

	s.apply("")

	made := writes()
	position := func(suffix string) int {
		return slices.IndexFunc(made, func(w string) bool { return strings.HasSuffix(w, suffix) })
	}
	order := []int{position("/namespaces/" + s.namespace), position("/widgets." + group), position("/widgets/a"), position("/configmaps/b")}
	if order[0] < 0 || !slices.IsSorted(order) {
		t.Errorf("wrong order of writes:\n%s", strings.Join(made, "\n"))
	}

	s.uninstall(false)
	s.equal("the CRD after uninstall", s.has("crd/widgets."+group), true)
	s.uninstall(true)
	s.equal("the CRD after --delete-data", s.has("crd/widgets."+group), false)
}

func siteCRD(group string) string {
	return `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.` + group + `},
  spec: {group: ` + group + `, scope: Namespaced, names: {kind: Widget, plural: widgets},
    versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}`
}

func TestDriftIsShownAndRepaired(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	siteShop(s)
	s.apply("password: first-value")
	s.kubectl("patch", "configmap/look", "-p", `{"data": {"colour": "green", "theirs": "x"}}`)

	diff, err := s.Diff(t.Context(), s.load("password: second-value"))
	s.must(err)
	s.mentions("the diff", diff.Changes, "-  colour: green\n+  colour: red", "+  value: '(hidden: new value)'", "Deployment/web restarted")

	s.apply("password: second-value")
	s.equal("the data", s.kubectl("get", "configmap/look", "-o", "jsonpath={.data}"), `{"colour":"red","theirs":"x"}`)
}

func TestOnlyWorkloadsWhoseValuesChangedAreRestartedAndOnlyOnce(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	siteShop(s)
	s.set("outside", "pw", "first")
	s.apply(siteReference)
	s.set("outside", "unused", "x")
	s.equal("a sync after an unused key changed", s.sync().Changes, []string{})

	s.set("outside", "pw", "second")
	status, err := s.Status(t.Context(), s.target())
	s.must(err)
	s.mentions("the stale workloads", status.Credentials[1].Stale, "Deployment/web")
	outcome := s.apply(siteReference)
	restarted := s.rotation("web")
	s.apply(siteReference)
	s.sync()

	s.mentions("the changes", siteActions(outcome.Changes), "restarted Deployment/web")
	s.equal("a new revision", outcome.NewRevision, false)
	s.equal("the restart mark", s.rotation("web"), restarted)
	s.equal("the other workload's", s.rotation("static"), "")

	// A new template starts new pods by itself.
	s.set("outside", "pw", "third")
	s.apply(siteReference, `patches: [{patch: {kind: Deployment, metadata: {name: web}, spec: {template: {metadata: {labels: {a: b}}}}}}]`)
	s.sync()
	s.equal("the restart mark after an upgrade", s.rotation("web"), restarted)
}

func TestSomeoneElsesChangeToAnInlineSecretIsKeptUntilTheConfigChanges(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	siteShop(s)
	s.apply("password: from-the-config")
	s.set(s.source("web", "PASSWORD").Name, "value", "rotated-outside")

	outcome := s.apply("password: from-the-config, colour: blue")
	s.mentions("the warnings", outcome.Warnings, "config.password", "rotator", "secretRef")
	s.equal("after a redeploy", s.sees("web", "PASSWORD"), "rotated-outside")
	s.rollBack(0)
	s.apply("password: from-the-config")
	s.equal("after a rollback and a redeploy", s.sees("web", "PASSWORD"), "rotated-outside")
	s.uninstall(false)
	s.apply("password: from-the-config")
	s.equal("after a reinstall", s.sees("web", "PASSWORD"), "rotated-outside")

	s.apply("password: changed-in-the-config")
	s.equal("after the config changed", s.sees("web", "PASSWORD"), "changed-in-the-config")
}

func TestInlineToReferenceAndBack(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	siteShop(s)
	s.set("outside", "pw", "referenced")
	s.apply("password: inline-one")
	inline := s.source("web", "PASSWORD").Name

	s.apply(siteReference)
	s.equal("by reference", s.sees("web", "PASSWORD"), "referenced")
	s.equal("the inline Secret remains", s.secret(inline) != nil, false)

	s.apply("password: inline-two")
	s.equal("inline again", s.sees("web", "PASSWORD"), "inline-two")
	s.equal("the outside Secret", string(s.secret("outside").Data["pw"]), "referenced")

	before := s.secret(inline)
	s.apply("password: {secretRef: {name: " + inline + ", key: value}}")
	s.equal("by reference to the very Secret", s.sees("web", "PASSWORD"), "inline-two")
	s.equal("its version", s.secret(inline).ResourceVersion, before.ResourceVersion)

	s.apply("password: inline-three")
	s.equal("and back", s.sees("web", "PASSWORD"), "inline-three")

	s.apply("password: {secretRef: {name: " + inline + ", key: value}}")
	s.uninstall(true)
	s.equal("the handed-over Secret outlives --delete-data", s.secret(inline) != nil, true)
}

func TestGeneratedValuesSurviveUntilTheirDataIsDeleted(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	consumer := func(field string) string { return siteDeployment("web", siteEnv("KEY", "${{ config."+field+" }}")) }
	s.app(`key: {type: secret, default: {generate: {}}}`, consumer("key"))
	s.apply("")
	generated := s.sees("web", "KEY")
	s.equal("its length", len(generated), 32)

	s.uninstall(false)
	s.equal("the Deployment remains", s.has("deployment/web"), false)
	s.apply("")
	s.equal("after a reinstall", s.sees("web", "KEY"), generated)

	s.app(`sessionKey: {type: secret, default: {generate: {}}, renamedFrom: [key]}`, consumer("sessionKey"))
	s.apply("")
	s.equal("after a rename", s.sees("web", "KEY"), generated)

	s.app(`sessionKey: {type: secret, default: {generate: {}}}`, consumer("sessionKey"))
	s.apply("")
	s.equal("after renamedFrom is dropped", s.sees("web", "KEY"), generated)

	_, err := s.Sync(t.Context(), s.target(), lanyard.SyncOptions{Rotate: "sessionKey"})
	s.must(err)
	rotated := s.sees("web", "KEY")
	s.rollBack(1)
	s.equal("after a rotation and a rollback to the first name", []bool{rotated != generated, s.sees("web", "KEY") == rotated}, []bool{true, true})

	s.uninstall(true)
	s.equal("what --delete-data leaves", s.kubectl("get", "secrets,leases", "-o", "name"), "")
}

func TestPruneTakesOnlyWhatIsOnRecordAndHoldsNoData(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	secret := func(name string) string {
		return "{apiVersion: v1, kind: Secret, metadata: {name: " + name + "}, stringData: {a: b}}"
	}
	s.app("", siteConfigMap("stays", ""), siteConfigMap("dropped", ""), siteConfigMap("replaced", ""), secret("plain"), secret("shared"),
		"{apiVersion: v1, kind: ConfigMap, metadata: {name: policy, annotations: {helm.sh/resource-policy: keep}}}",
		"{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}}")
	s.apply("")
	s.set("shared", "written-by-the-application", "x")
	s.kubectl("delete", "configmap/replaced")
	for _, name := range []string{"replaced", "lookalike"} {
		s.kubectlApply("{apiVersion: v1, kind: ConfigMap, metadata: {name: " + name + ", labels: {lanyard.dev/installation: shop}}}")
	}

	s.app("", "# nothing")
	_, err := s.tryApply("")
	s.mentions("an empty render", err, "would remove everything")
	s.equal("after an empty render", s.has("configmap/dropped"), true)

	s.app("", siteConfigMap("stays", ""))
	s.apply("")
	for object, want := range map[string]bool{
		"configmap/stays": true, "configmap/dropped": false, "secret/plain": false,
		"configmap/replaced": true, "configmap/lookalike": true, "configmap/policy": true, "secret/shared": true, "pvc/data": true,
	} {
		s.equal(object+" remains", s.has(object), want)
	}
	s.equal("the next apply", s.apply("").NewRevision, false)

	s.uninstall(true)
	s.equal("the claim after --delete-data", s.has("pvc/data"), false)
	s.equal("someone else's object", s.has("configmap/replaced"), true)
}

func TestNothingIsWrittenWhereTheDryRunFails(t *testing.T) {
	t.Parallel()
	s, writes := newSite(t).logged()
	s.app("", siteDeployment("web", ""))
	s.apply("")
	s.kubectlApply(siteConfigMap("theirs", ""))
	writes()

	s.app("", siteConfigMap("new", ""), siteConfigMap("theirs", ""), strings.ReplaceAll(siteDeployment("web", ""), "app: web", "app: other"))
	_, err := s.tryApply("")

	s.mentions("the error", err, "Deployment/web", "spec.selector", "immutable", "ConfigMap/theirs exists already")
	s.equal("writes", writes(), []string{})
}

func TestAChartMadeValueOutsideASecretIsFilledFromTheKeptDraw(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.chart(`n: {type: integer}`, `count: '${{ config.n }}'`, `{{ $id := randAlphaNum 12 }}
{apiVersion: v1, kind: Secret, metadata: {name: own}, stringData: {id: "{{ $id }}"} }`,
		`{apiVersion: v1, kind: Service, metadata: {name: web, annotations: {id: "{{ $id }}", count: "{{ .Values.count }}"} }, spec: {ports: [{port: 80}]} }`)
	annotation := func() string { return s.kubectl("get", "service/web", "-o", "jsonpath={.metadata.annotations.id}") }

	s.apply("n: 1")
	drawn := annotation()
	s.equal("an unchanged apply", s.apply("n: 1").NewRevision, false)
	s.apply("n: 2")

	s.equal("the annotation", []any{len(drawn), annotation()}, []any{12, drawn})
	s.equal("the Secret", string(s.secret("own").Data["id"]), drawn)
}

func TestRepeatedVariablesAreAcceptedAsHelmAcceptsThem(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.app("", siteDeployment("web", siteEnv("A", "first", "B", "b", "A", "last")))
	s.apply("")
	s.equal("the variables", s.kubectl("get", "deployment/web", "-o", "jsonpath={..env[*].value}"), "b last")
}

func TestTwoAppliesNeverWriteAtOnce(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	siteShop(s)
	var (
		mutex   sync.Mutex
		writers []string
		both    sync.WaitGroup
	)
	for _, colour := range []string{"green", "blue"} {
		installation := s.load("password: same-for-both, colour: " + colour)
		own := s.intercepted(func(r *http.Request, server http.RoundTripper) (*http.Response, error) {
			if siteIsWrite(r) && !strings.Contains(r.URL.Path, "/leases") {
				mutex.Lock()
				writers = append(writers, colour)
				mutex.Unlock()
			}
			return server.RoundTrip(r)
		})
		both.Go(func() {
			if _, err := own.Apply(t.Context(), installation, s.options); err != nil {
				t.Error(err)
			}
		})
	}
	both.Wait()

	turns := slices.Compact(writers)
	s.equal("turns at writing", len(turns), 2)
	s.equal("the colour", s.kubectl("get", "configmap/look", "-o", "jsonpath={.data.colour}"), turns[len(turns)-1])
}

func TestRollbackRestoresPlainConfigAndKeepsPresentCredentials(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	siteShop(s, siteConfigMap("old", "zip: '${{ config.colour }}'"))
	s.apply("password: the-old-inline-value, colour: 0123")
	siteShop(s)
	s.set("outside", "pw", "the-present-value")
	s.apply(siteReference + ", colour: blue")
	newer := s.load(siteReference + ", colour: blue")

	outcome := s.rollBack(0)

	s.equal("the revision", outcome.Revision, 3)
	s.equal("the plain value", s.kubectl("get", "configmap/old", "-o", "jsonpath={.data.zip}"), "0123")
	s.equal("the credential", s.sees("web", "PASSWORD"), "the-present-value")
	outcome, err := s.Apply(t.Context(), newer, s.options)
	s.must(err)
	s.mentions("the next apply", outcome.Warnings, "undoes the rollback to revision 1")
	history, err := s.History(t.Context(), s.target())
	s.must(err)
	s.equal("what revision 2 changed", history[1].Changed, []string{"application", "config.colour", "config.password"})
}

func TestRollbackStopsWhereACredentialThatItNeedsIsGone(t *testing.T) {
	t.Parallel()
	s, writes := newSite(t).logged()
	siteShop(s)
	s.apply("password: only-in-the-first")
	s.app("", siteConfigMap("look", ""))
	s.apply("")
	writes()

	_, err := s.Rollback(t.Context(), s.target(), 1, s.options)

	s.mentions("the error", err, "config.password", "is gone")
	s.equal("writes", writes(), []string{})
}

func TestHistoryIsBoundedAndHoldsApplicationsAboveOneMiB(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	var large []string
	for i := range 3 {
		var noise strings.Builder
		for noise.Len() < 700_000 {
			noise.WriteString(rand.Text())
		}
		large = append(large, siteConfigMap(fmt.Sprint("large-", i), "noise: "+noise.String()))
	}
	s.app("n: {type: string}", large...)
	s.apply("")
	s.app("n: {type: string}", siteConfigMap("small", "count: '${{ config.n }}'"))
	s.apply("n: x")
	s.rollBack(1)
	s.equal("the large object is back", s.has("configmap/large-2"), true)

	for i := range 11 {
		s.apply(fmt.Sprint("n: ", i))
	}

	history, err := s.History(t.Context(), s.target())
	s.must(err)
	s.equal("revisions", []int{len(history), history[0].Number}, []int{10, 5})
	s.equal("Secrets of history: one archive and ten configs", len(strings.Fields(s.kubectl("get", "secrets", "-l", "lanyard.dev/role=history", "-o", "name"))), 11)
}
