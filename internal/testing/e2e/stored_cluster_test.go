package e2e_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic"
)

// A storedSite is an API server that holds what an earlier Lanyard left in one.
type storedSite struct {
	*site
	secrets []corev1.Secret
}

// restore loads the objects as a backup tool does: with their field managers, and with new UIDs.
// The first namespace is the installation's.
func restore(t *testing.T, file string, namespaces ...string) *storedSite {
	s := &storedSite{site: newSite(t)}
	s.namespace = namespaces[0]
	for _, namespace := range namespaces {
		s.kubectlApply("{apiVersion: v1, kind: Namespace, metadata: {name: " + namespace + "}}")
		s.Kubectl(t, "", "-n", namespace, "delete", "secrets,configmaps,deployments,cronjobs,leases", "--all", "--wait=false")
	}
	client := dynamic.NewForConfigOrDie(s.Config)
	for _, o := range s.parseObjects(s.read(file)) {
		resource, _ := meta.UnsafeGuessKindToResource(o.GroupVersionKind())
		objects := client.Resource(resource).Namespace(o.GetNamespace())
		o.SetResourceVersion("")
		created, err := objects.Create(t.Context(), o, metav1.CreateOptions{})
		s.must(err)
		created.SetManagedFields(o.GetManagedFields())
		_, err = objects.Update(t.Context(), created, metav1.UpdateOptions{})
		s.must(err)
		if o.GetKind() == "Secret" {
			s.secrets = append(s.secrets, corev1.Secret{})
			s.must(runtime.DefaultUnstructuredConverter.FromUnstructured(o.Object, &s.secrets[len(s.secrets)-1]))
		}
	}
	return s
}

// changed names the keys that no longer hold what was stored, in the Secrets of those roles.
func (s *storedSite) changed(roles ...string) (keys []string) {
	for _, stored := range s.secrets {
		if stored.Namespace != s.namespace || !slices.Contains(roles, stored.Labels["lanyard.dev/role"]) {
			continue
		}
		for key, value := range stored.Data {
			if now := s.secret(stored.Name); now == nil || string(now.Data[key]) != string(value) {
				keys = append(keys, stored.Name+"/"+key)
			}
		}
	}
	slices.Sort(keys)
	return keys
}

func (s *storedSite) history() (lines []string) {
	revisions, err := s.History(s.t.Context(), s.target())
	s.must(err)
	for _, r := range revisions {
		lines = append(lines, fmt.Sprint(r.Number, " ", r.Operation, " ", r.Application, " ", r.Version, " ", r.Outcome))
	}
	return lines
}

func (s *storedSite) settings() string {
	return s.kubectl("get", "configmap/web", "configmap/fetched", "-o", "jsonpath={.items[*].data.colour} {.items[0].data.version} {.items[0].data.patched}")
}

func (s *storedSite) published() string {
	return s.Kubectl(s.t, "", "-n", s.namespace+"-infra", "get", "secret", "shop-database", "--ignore-not-found", "-o", "go-template={{.data.password | base64decode}}")
}

// The steps share one namespace, whose name is in the history.
func TestAStoredInstallationIsCarriedOn(t *testing.T) {
	t.Parallel()
	s := restore(t, storedV1+"cluster.yaml", "stored-v1", "stored-v1-infra")
	s.isListed()
	s.isInStep()
	s.followsItsRecipes()
	s.deploysItsDraft()
	s.rollsBack()
	s.unpublishes()
}

func (s *storedSite) isListed() {
	s.equal("the history", s.history(), "[1 install shop 1.0.0 succeeded 2 upgrade shop 2.0.0 succeeded]")
	status, err := s.Status(s.t.Context(), s.target())
	s.must(err)
	var sources []string
	for _, c := range status.Credentials {
		sources = append(sources, fmt.Sprint(c.Field, " ", c.Source, " ", len(c.Stale)))
	}
	slices.Sort(sources)
	s.equal("the credentials", strings.Join(sources, ", "),
		"config.apiToken value 0, config.mail storeRef 0, config.password secretRef 0, config.session generate 0, config.tls generate 0")
	s.equal("the status", []any{status.Revision.By, status.Revision.Changed, status.Problems}, "[first-release [application config.apiToken config.colour config.token] ]")
	diff, err := s.Compare(s.t.Context(), s.target(), 1, 2)
	s.must(err)
	s.mentions("the two revisions' diff", diff.Changes, "-  colour: red", "+  colour: blue")
}

// isInStep holds only if the ledger, the stamps, the store's marks and the bcrypt hash are all read as they were meant.
func (s *storedSite) isInStep() {
	report := s.sync()
	s.equal("a sync", []any{report.Changes, report.Stale}, "[[] []]")
}

func (s *storedSite) followsItsRecipes() {
	s.kubectl("delete", "secrets", "-l", "lanyard.dev/role in (derived, store)", "--wait=false")
	s.sync()
	s.equal("the values that were not made again as they were", s.changed("derived", "store"), "[web/users]") // It has a new salt.

	before := s.rotation("web")
	s.set("pg", "pw", "rotated/database")
	s.sync()
	s.equal("the URL", s.sees("web", "URL"), "postgres://app:rotated%2Fdatabase@db/blue")
	s.equal("whether that restarts the Deployment", s.rotation("web") != before, true)
	s.equal("what is published", s.published(), "rotated/database")
}

func (s *storedSite) deploysItsDraft() {
	editor, err := s.Edit(s.t.Context(), s.target(), nil)
	s.must(err)
	draft, err := editor.Draft(s.t.Context())
	s.must(err)
	s.equal("the draft", []any{draft.Config["colour"], draft.Config["apiToken"], len(draft.Notices)}, "[green map[stored:true] 0]")
	_, err = draft.Apply(s.t.Context(), s.options)
	s.must(err)
	s.equal("what it deploys", []string{s.settings(), s.sees("web", "TOKEN")}, "[green green 2.0.0 by-file made-up-entered]")
}

func (s *storedSite) rollsBack() {
	instance := s.kubectl("get", "configmap/web", "-o", "jsonpath={.data.instance}")
	s.rollBack(1)
	s.equal("the settings of revision 1", s.settings(), "red red 1.0.0 by-file")
	s.equal("today's credentials", []string{s.sees("web", "TOKEN"), s.sees("web", "URL")}, "[made-up-entered postgres://app:rotated%2Fdatabase@db/red]")
	s.equal("the generated and chart-made values that have changed", s.changed("generated", "chart-made"), "[]")
	// Under a key of another name, a value would have been drawn anew beside the old one.
	s.equal("the derived values that have changed", s.changed("derived"), "[shop-database-connection-d13015cf/password web/url web/users]")
	s.equal("the chart-made values", len(s.secret("shop-web-chart-made-73f5536f").Data), 3)
	s.equal("the one outside a Secret", s.kubectl("get", "configmap/web", "-o", "jsonpath={.data.instance}"), instance)
	s.equal("the history", s.history()[2:], "[3 upgrade shop 2.0.0 succeeded 4 rollback shop 1.0.0 succeeded]")
}

func (s *storedSite) unpublishes() {
	s.uninstall(true)
	s.equal("what is published", s.published(), "")
	s.equal("the Secrets that are left", s.kubectl("get", "secrets,deployments", "-o", "name"), "secret/pg\n")
}
