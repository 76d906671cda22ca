package support

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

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
