package support

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/lanyard-dev/lanyard/internal/cluster/apply"
	"github.com/lanyard-dev/lanyard/internal/cluster/history"
	"github.com/lanyard-dev/lanyard/internal/testing/sample"
)

func TestAnArchiveKeepsToItsLimitAndNoCutShowsAValue(t *testing.T) {
	const canary = "QXZJ-KWVQ-XZJK-WVQX-ZJKW"
	v := &values{}
	v.credentials.Add([]byte(canary))
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 0))
		limit := smallestMaxBytes + random.Int64N(100_000)
		var (
			files []file
			logs  []log
		)
		for i := range random.IntN(20) {
			files = append(files, file{path: fmt.Sprint(strings.Repeat("long/", 40), i), content: make([]byte, random.IntN(20_000))})
		}
		for i := range random.IntN(60) {
			separator := []string{"\n", " "}[random.IntN(2)]
			text := strings.Repeat("password is "+canary+separator, 1+random.IntN(200))
			start := random.IntN(len(text))
			logs = append(logs, log{pod: fmt.Sprint("pod-", i), text: text[start:], isCut: start > 0})
		}

		c, a := &collector{}, newArchive(limit)
		c.addFiles(a, files, len(logs) > 0)
		c.addLogs(a, logs, v)
		var packed bytes.Buffer
		sample.Must(t, a.write(&packed, c.summarize(a, v, nil)))
		packedSize := packed.Len()
		reader, err := gzip.NewReader(&packed)
		sample.Must(t, err)
		unpacked, err := io.ReadAll(reader)
		sample.Must(t, err)
		if int64(max(packedSize, len(unpacked))) > limit {
			t.Errorf("seed %d: %d bytes are over the limit of %d", seed, len(unpacked), limit)
		}
		if len(a.files)+len(c.notCollected) < len(files)+len(logs) {
			t.Errorf("seed %d: a file is neither in the archive nor listed", seed)
		}
		for _, f := range a.files {
			if bytes.ContainsAny(f.content, "QXZJKWV") {
				t.Errorf("seed %d: %s has a piece of the value: %.80s", seed, f.path, f.content)
			}
		}
	}
}

func TestWhatLooksLikeACredentialIsBlankedThoughNoSecretHasIt(t *testing.T) {
	for text, want := range map[string]string{
		"dial postgres://app:0ld-pass@db:5432/app\n":       "dial postgres://app:[redacted]@db:5432/app\n",
		"level=info password=hunter22 user=app":            "level=info password=[redacted] user=app",
		`{"msg":"start","api_token":"abc123def456"}`:       `{"msg":"start","api_token":"[redacted]"}`,
		`password authentication failed for user "app"`:    `password authentication failed for user "app"`,
		"config.password: is required":                     "config.password: is required",
		`couldn't find key password in Secret shop/pg-app`: `couldn't find key password in Secret shop/pg-app`,
	} {
		if got := (&values{}).text(text); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAnObjectKeepsItsNamesAndLosesItsValues(t *testing.T) {
	v := &values{}
	v.others.AddHoweverShort([]byte("web"))
	v.others.Add([]byte("in-another-secret"))
	o := &unstructured.Unstructured{}
	sample.Must(t, yaml.Unmarshal([]byte(`{apiVersion: example.com/v1, kind: Thing, metadata: {name: web, managedFields: [{manager: canary}],
  annotations: {kubectl.kubernetes.io/last-applied-configuration: canary}},
  spec: {secret: in-another-secret, env: [{name: DB_PASSWORD, value: pasted-canary}, {name: HOST, value: db}], ref: {name: pg-app, key: password}}}`), &o.Object))

	got := string(jsonFile("", v.object(o)).content)
	for _, want := range []string{`"name": "web"`, `"value": "db"`, `"key": "password"`, `"secret": "[redacted]"`} {
		if !strings.Contains(got, want) || strings.Contains(got, "canary") {
			t.Errorf("want %s and no canary in:\n%s", want, got)
		}
	}
}

func listingOf(t *testing.T, kindName string, objects ...string) listing {
	t.Helper()
	l := listing{kind: kind{gvk: corev1.SchemeGroupVersion.WithKind(kindName)}}
	for _, text := range objects {
		o := unstructured.Unstructured{}
		sample.Must(t, yaml.Unmarshal([]byte(text), &o.Object))
		o.SetGroupVersionKind(l.gvk)
		l.items = append(l.items, o)
	}
	return l
}

// holds checks that the objects' files have no canary, and keep what they should.
func holds(t *testing.T, v *values, objects listings, wants ...string) {
	t.Helper()
	var got string
	for _, f := range (&collector{}).objectFiles(objects, v) {
		got += string(f.content)
	}
	for _, want := range wants {
		if !strings.Contains(got, want) || strings.Contains(got, "canary") {
			t.Errorf("want %s and no canary in:\n%s", want, got)
		}
	}
}

func TestWhatAPodPrintedBeforeARotationIsLeftOut(t *testing.T) {
	podAt := func(name, hour string) string {
		return fmt.Sprintf(`{metadata: {name: %[1]s, uid: %[1]s, creationTimestamp: "2026-01-01T%[2]s:00:00Z"},
  spec: {containers: [{name: c, envFrom: [{secretRef: {name: db}}]}]}, status: {containerStatuses: [{name: c, state: {running: {}}}]}}`, name, hour)
	}
	eventOf := func(pod, reason, message string) string {
		return fmt.Sprintf("{involvedObject: {kind: Pod, name: %[1]s, uid: %[1]s}, reason: %s, message: %q}", pod, reason, message)
	}
	objects := listings{
		listingOf(t, "Pod", podAt("old", "01"), podAt("new", "03")),
		listingOf(t, "Event", eventOf("old", "Unhealthy", "canary"), eventOf("gone", "Unhealthy", "canary"),
			eventOf("new", "Unhealthy", "no answer"), eventOf("gone", "Failed", "Error: ErrImagePull")),
	}
	v := &values{
		lost:    map[apply.ID]string{},
		secrets: map[apply.ID]secretKeys{apply.SecretID("", "db"): {Changed: time.Date(2026, 1, 1, 2, 0, 0, 0, time.UTC)}},
	}
	v.unchanged = v.findUnchanged(objects.pods())
	holds(t, v, objects, "no answer", "ErrImagePull")

	v.addStale(objects.pods())
	if v.whyUnknown("", "old") == "" || v.whyUnknown("", "new") != "" {
		t.Errorf("want the log of the old pod alone left out, got %v", v.lost)
	}
}

func TestAnExposedValueIsBlankedInWhatIsMadeFromItsObject(t *testing.T) {
	const template = "{metadata: {annotations: {dsn: old-canary, team: sales}}}"
	objects := listings{
		listingOf(t, "CronJob", `{metadata: {uid: cron, annotations: {lanyard.dev/exposed: '{"places": [{"path": [{"field": "spec"},
  {"field": "jobTemplate"}, {"field": "spec"}, {"field": "template"}, {"field": "metadata"}, {"field": "annotations"}, {"field": "dsn"}]}]}'}}}`),
		listingOf(t, "Job", "{metadata: {uid: job, ownerReferences: [{uid: cron, controller: true}]}, spec: {template: "+template+"}}"),
		listingOf(t, "Pod", "{metadata: {name: run, uid: pod, ownerReferences: [{uid: job, controller: true}], annotations: {dsn: old-canary}}}"),
	}
	v := &values{}
	v.learnExposed(objects)
	holds(t, v, objects, "sales")
	holds(t, &values{unreadable: "forbidden"}, objects[1:], `"name": "run"`)
}

func TestAChartsOwnValuesInADerivedSecretAreBlanked(t *testing.T) {
	v := &values{}
	v.credentials.Add([]byte("of-a-field"))
	v.learnChartsOwn(&corev1.Secret{Data: map[string][]byte{
		"signing": []byte("first-canary"),
		"app.ini": []byte("listen on all ports\ndb = of-a-field\npassword = second-canary-2\n"),
	}})
	if got := v.text("first-canary second-canary-2, listen on all ports"); got != "[redacted] [redacted], listen on all ports" {
		t.Errorf("got %q", got)
	}
}

func TestAPatchOfASecretIsLeftOutOfTheConfig(t *testing.T) {
	got := string(configOf("", &history.Config{Installation: `{"patches": [
  {"patch": {"kind": "Secret", "data": {"dsn": "canary"}}},
  {"patch": "kind: Secret\ndata: {dsn: canary}"},
  {"target": {"name": "db"}, "patch": [{"op": "add", "path": "/data/dsn", "value": "canary"}]},
  {"patch": {"kind": "Deployment", "spec": {"minReadySeconds": 10}}}]}`}, &values{}).content)
	if strings.Contains(got, "canary") || !strings.Contains(got, "minReadySeconds") {
		t.Errorf("want the Deployment's patch alone in:\n%s", got)
	}
}
