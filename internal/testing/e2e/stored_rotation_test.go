package e2e_test

import (
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/lanyard-dev/lanyard"
	"github.com/lanyard-dev/lanyard/render"
)

// storedRotation has the formats of stacks, rotation Jobs, exposeIn, keptAs and partly replaced values. Never write it again.
const storedRotation = repository + "testdata/formats/rotation-v1/"

func (s *site) storedStack() []*lanyard.Installation {
	stack, err := lanyard.ParseStack(storedRotation+"stack.yaml", []byte(s.read(storedRotation+"stack.yaml")), lanyard.ParseOptions{})
	s.must(err)
	return stack.Installations()
}

func TestAStoredStackNamesItsFlatImagesAsItDid(t *testing.T) {
	t.Parallel()
	s := &site{t: t}
	result, err := s.storedStack()[1].Render(t.Context(), render.Options{})
	s.must(err)
	var text strings.Builder
	s.must(result.WriteYAML(&text))
	s.mentions("the output", text.String(), "namespace: stored-mirrored", "image: mirror.example.com/group/web-eb83fc3ed4af2cadda6172742e1a9cb0:1")
}

// The steps share one namespace, whose name is in the history.
func TestAStoredRotationIsFinishedAndItsInstallationCarriedOn(t *testing.T) {
	t.Parallel()
	s := restore(t, storedRotation+"cluster.yaml", "stored-rotation")
	s.finishesItsRotation()
	s.exposesAndHolds()
	s.deploysItsPartlyReplacedValue()

	s.rollBack(1)
	s.equal("the token under its item's earlier name", s.sees("web", "TOKEN"), "made-up-token")
	_, err := s.Apply(t.Context(), s.storedStack()[0], s.options)
	s.must(err)
	s.equal("the inline Secrets", s.kubectl("get", "secrets", "-l", "lanyard.dev/role=inline", "-o", "jsonpath={.items[*].metadata.name}"),
		"depot-mail-password-inline-826f4df3 depot-storage-inline-61137f3d depot-tokens-first-inline-e7cac964")
}

func (s *storedSite) finishesItsRotation() {
	const record = "depot-login-rotation-46e4fff6"
	inUse := string(s.secret("depot-login-generated-a70e41ba").Data["password"])
	pending := "app_b:" + string(s.secret(record).Data["next.password"])
	var told atomic.Value
	s.runJobsWith(func(variables map[string]string) bool {
		told.Store(variables["OLD"] + " " + variables["NEW"])
		return true
	})
	s.sync()
	s.equal("what the Job is given", told.Load(), inUse+" "+pending)
	s.equal("the URL", s.composed("URL"), "db://"+pending+"@db")
	s.equal("whether web and the worker are restarted", []bool{s.rotation("web") != "", s.rotation("worker") != ""}, "[true false]")
}

func (s *storedSite) exposesAndHolds() {
	s.set("outside", "pw", "rotated/key")
	report := s.sync()
	s.equal("the exposed value", s.kubectl("get", "configmap/datasource", "-o", "jsonpath={.data.url}"), "https://metrics/?key=rotated%2Fkey")
	s.mentions("what is stale", report.Stale, "Deployment/worker", "config.apiKey")
	s.equal("the worker's restart", s.rotation("worker"), "")
}

func (s *storedSite) deploysItsPartlyReplacedValue() {
	editor, err := s.Edit(s.t.Context(), s.target(), nil)
	s.must(err)
	draft, err := editor.Draft(s.t.Context())
	s.must(err)
	s.equal("the draft's notices", len(draft.Notices), 0)
	_, err = draft.Apply(s.t.Context(), s.options)
	s.must(err)
	s.equal("what it deploys", []string{s.composed("STORAGE"), s.sees("web", "MAIL"), s.sees("web", "TOKEN")},
		"[made-up-id/made-up-entered made-up-mail made-up-token]")
}

// composed returns a variable of web that the kubelet would put together from others.
func (s *storedSite) composed(variable string) string {
	value := s.kubectl("get", "deployment/web", "-o", `jsonpath={.spec.template.spec.containers[0].env[?(@.name=="`+variable+`")].value}`)
	return regexp.MustCompile(`\$\(\w+\)`).ReplaceAllStringFunc(value, func(part string) string { return s.sees("web", strings.Trim(part, "$()")) })
}
