package e2e_test

import (
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lanyard-dev/lanyard"
)

// editableChart has a password that the chart makes, and puts into two Secrets and into a URL.
func (s *site) editableChart(component, random string) {
	s.chart("", "", "{{ $password := "+random+" }}",
		`{apiVersion: v1, kind: Secret, metadata: {name: own}, data: {password: "{{ $password | b64enc }}"} }`,
		`{apiVersion: v1, kind: Secret, metadata: {name: copy}, data: {password: "{{ $password | b64enc }}"} }`,
		`{apiVersion: v1, kind: Secret, metadata: {name: client}, data: {url: "{{ printf "db://u:%s@host" $password | b64enc }}"} }`,
		siteDeployment("web", `env: [
  {name: PASSWORD, valueFrom: {secretKeyRef: {name: own, key: password} } },
  {name: COPY, valueFrom: {secretKeyRef: {name: copy, key: password} } },
  {name: URL, valueFrom: {secretKeyRef: {name: client, key: url} } }]`))
	s.appWith("components: [{name: " + component + ", helm: {chart: ./chart} }]")
}

func (s *site) usesEverywhere(password string) {
	s.t.Helper()
	got := []string{s.sees("web", "PASSWORD"), s.sees("web", "COPY"), s.sees("web", "URL")}
	s.equal("what the pods get", got, []string{password, password, "db://u:" + password + "@host"})
}

func TestAChartMadeValueThatIsEditedInTheChartsSecretStays(t *testing.T) {
	t.Parallel()
	commands := map[string]func(*site){
		"sync":  func(s *site) { s.sync() },
		"apply": func(s *site) { s.apply("") },
		"an apply that renames the component": func(s *site) {
			s.editableChart("renamed", "randAlphaNum 16")
			s.apply("")
		},
		"rollback": func(s *site) { s.rollBack(1) },
		"a reinstall": func(s *site) {
			s.uninstall(false)
			s.apply("")
		},
	}
	for name, command := range commands {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			s.editableChart("main", "randAlphaNum 16")
			s.apply("")
			first := s.sees("web", "PASSWORD")
			s.set("own", "password", "editedByHand")
			command(s)
			s.usesEverywhere("editedByHand")
			s.isUnchanged("")

			kept := s.kubectl("get", "secrets", "-l", "lanyard.dev/role=chart-made", "-o",
				`go-template={{range .items}}{{range .data}}{{base64decode .}} {{end}}{{end}}`)
			s.equal("the replaced value can be had back", strings.Contains(kept, first), true)
		})
	}
}

func TestAnEditRestartsThePodsAndYieldsToALaterRotation(t *testing.T) {
	t.Parallel()
	for _, random := range []string{"randAlphaNum 16", "uuidv4", "randAlphaNum 8 | sha256sum"} {
		t.Run(random, func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			s.editableChart("main", random)
			s.apply("")
			before := s.rotation("web")
			s.set("own", "password", "editedByHand")
			s.sync()
			s.usesEverywhere("editedByHand")
			s.equal("the pods were restarted", s.rotation("web") != before, true)

			_, err := s.SyncInstallation(t.Context(), s.load(""), lanyard.SyncOptions{Rotate: "components.main", Force: true})
			s.must(err)
			rotated := s.sees("web", "PASSWORD")
			s.equal("it was rotated", rotated != "editedByHand", true)
			s.sync()
			s.usesEverywhere(rotated)
		})
	}
}

func TestAnEditThatCannotBeStoredIsReportedAndNotUndone(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.editableChart("main", "randAlphaNum 16")
	s.apply("")
	first := s.sees("web", "PASSWORD")

	s.set("client", "url", "db://u:editedByHand@host")
	for range 2 {
		s.mentions("the error", s.trySync(), "a sync would undo that", `patch secret client -p '{"data":{"url":null}}'`)
		s.equal("the URL", s.sees("web", "URL"), "db://u:editedByHand@host")
	}
	s.kubectl("patch", "secret", "client", "-p", `{"data":{"url":null}}`)
	s.sync()
	s.usesEverywhere(first)

	s.set("own", "password", "oneEdit")
	s.set("copy", "password", "anotherEdit")
	for range 2 {
		_, err := s.tryApply("")
		s.mentions("the error of an apply", err, "give them all the same value")
		s.mentions("the error of a sync", s.trySync(), "give them all the same value")
		s.equal("the edits", s.sees("web", "PASSWORD")+" "+s.sees("web", "COPY"), "oneEdit anotherEdit")
	}
	s.set("copy", "password", "oneEdit")
	s.sync()
	s.usesEverywhere("oneEdit")
}

func TestTheAgentStoresAnEditedValue(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.editableChart("main", "randAlphaNum 16")
	s.apply("", "agent: {enabled: true, image: lanyard.test/lanyard}")
	s.runAgent()
	s.set("own", "password", "editedByHand")
	s.eventually("the URL follows", func() bool { return strings.Contains(s.sees("web", "URL"), "editedByHand") })
	s.usesEverywhere("editedByHand")
}

func TestAnOldCopyOfTheChartsSecretThatIsRestoredIsNoEdit(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.editableChart("main", "randAlphaNum 16")
	s.apply("")
	backup := s.secret("own")
	s.set("own", "password", "editedByHand")
	s.sync()

	s.kubectl("delete", "secret", "own")
	backup.ResourceVersion = ""
	backup.ManagedFields = nil
	_, err := s.Client.CoreV1().Secrets(s.namespace).Create(t.Context(), backup, metav1.CreateOptions{FieldManager: "restorer"})
	s.must(err)
	s.sync()
	s.usesEverywhere("editedByHand")
}
