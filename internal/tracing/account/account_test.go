package account_test

import (
	"strings"
	"testing"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
	"github.com/lanyard-dev/lanyard/internal/input/bind"
	"github.com/lanyard-dev/lanyard/internal/testing/sample"
	"github.com/lanyard-dev/lanyard/internal/tracing/account"
	"github.com/lanyard-dev/lanyard/internal/tracing/marker"
)

// assign surveys and strips the documents, in which STORAGE and QUEUE are the markers of
// the fields config.storage and config.queue. It then gives the pods the credentials' accounts.
func assign(t *testing.T, credentials []*bind.Credential, documents ...string) ([]*manifest.Object, []account.Grant, error) {
	t.Helper()
	table := marker.NewTable(marker.First)
	withMarkers := strings.NewReplacer(
		"STORAGE", table.Add("storage", recipe.Segment{Field: "config.storage", Secret: marker.Account}),
		"QUEUE", table.Add("queue", recipe.Segment{Field: "config.queue", Secret: marker.Account}),
	)
	objects := sample.Objects(t, withMarkers.Replace(strings.Join(documents, "\n---\n")))
	survey := account.NewSurvey(objects, table)
	for _, o := range objects {
		survey.Strip(o)
	}
	grants, err := account.Assign(account.Input{
		Namespace:   sample.Namespace,
		Objects:     objects,
		Credentials: credentials,
		Surveys:     map[string]*account.Survey{sample.Component: survey},
	})
	return objects, grants, err
}

func servedBy(field, accountName string) *bind.Credential {
	return &bind.Credential{Path: field, Field: &config.Field{}, Account: accountName}
}

func storage() []*bind.Credential { return []*bind.Credential{servedBy("config.storage", "s3")} }

const readsStorage = "env: [{name: KEY, value: STORAGE}]"

func TestAReaderRunsAsTheAccountAndLosesItsStaticKey(t *testing.T) {
	const mount = "volumeMounts: [{name: v, mountPath: /v}]"
	for name, c := range map[string]struct{ pod, want string }{
		"a variable's value": {
			pod:  sample.Pod("env: [{name: KEY, value: STORAGE}, {name: A, value: a}]"),
			want: "containers: [{name: app, env: [{name: A, value: a}]}]",
		},
		"a variable from a Secret": {
			pod:  sample.Pod("env: [{name: KEY, valueFrom: {secretKeyRef: {name: s, key: key}}}]"),
			want: "containers: [{name: app}]",
		},
		"envFrom": {
			pod:  sample.Pod("envFrom: [{secretRef: {name: s}}]"),
			want: "containers: [{name: app, envFrom: [{secretRef: {name: s}}]}]",
		},
		"one of two files": {
			pod:  sample.Pod(mount, "volumes: [{name: v, secret: {secretName: s, items: [{key: key, path: a}, {key: region, path: b}]}}]"),
			want: "containers: [{name: app, " + mount + "}], volumes: [{name: v, secret: {secretName: s, items: [{key: region, path: b}]}}]",
		},
		"the only file": {
			pod:  sample.Pod(mount, "volumes: [{name: v, secret: {secretName: s, items: [{key: key, path: a}]}}]"),
			want: "containers: [{name: app, " + mount + "}], volumes: [{name: v, secret: {secretName: s, items: [{key: key, path: a}], optional: true}}]",
		},
	} {
		t.Run(name, func(t *testing.T) {
			objects, _, err := assign(t, storage(), c.pod, sample.Secret("s", "key: STORAGE, region: north"))
			sample.Must(t, err)
			sample.Equal(t, objects[0].Content["spec"], "{serviceAccountName: s3, "+c.want+"}")
			sample.Equal(t, objects[1].Data(), "{region: north}")
		})
	}
}

func TestAPodKeepsWhatItsOwnAccountGaveIt(t *testing.T) {
	binding := func(name, subject string) string {
		return "{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: " + name + "}," +
			" roleRef: {kind: Role, name: reader}, subjects: [{kind: ServiceAccount, " + subject + "}]}"
	}
	pod := sample.Pod(readsStorage, "serviceAccount: own")
	objects, grants, err := assign(t, storage(),
		pod,
		binding("ours", "name: own"),
		strings.Replace(pod, "name: web", "name: second", 1),
		binding("theirs", "name: own, namespace: other"),
		"{apiVersion: v1, kind: ServiceAccount, metadata: {name: own}, automountServiceAccountToken: false, imagePullSecrets: [{name: pull}]}")
	sample.Must(t, err)
	sample.Equal(t, objects[0].Content["spec"],
		"{containers: [{name: app}], serviceAccountName: s3, automountServiceAccountToken: false, imagePullSecrets: [{name: pull}]}")
	sample.Equal(t, objects[1].Content["subjects"], "[{kind: ServiceAccount, name: own}, {kind: ServiceAccount, name: s3, namespace: shop}]")
	sample.Equal(t, grants, "[{Field: config.storage, Account: s3, Binding: RoleBinding/ours, Role: Role/reader}]")
}

func TestTwoFieldsMayShareAnAccount(t *testing.T) {
	azure := servedBy("config.queue", "s3")
	azure.AzureIdentity = true
	objects, _, err := assign(t, append(storage(), azure), sample.Pod("env: [{name: A, value: STORAGE}, {name: B, value: QUEUE}]"))
	sample.Must(t, err)
	sample.Equal(t, objects[0].Strings("labels"), "{azure.workload.identity/use: 'true'}")
}

func TestAnAccountThatNoPodCanRunAsIsRefused(t *testing.T) {
	for want, c := range map[string]struct {
		credentials []*bind.Credential
		pod         string
	}{
		"no pod would have read this credential": {storage(), sample.Pod("")},
		"Pod/web is in namespace other": {
			storage(),
			strings.Replace(sample.Pod(readsStorage), "name: web", "name: web, namespace: other", 1),
		},
		"Pod/web would need two service accounts": {
			append(storage(), servedBy("config.queue", "sqs")),
			sample.Pod("env: [{name: A, value: STORAGE}, {name: B, value: QUEUE}]"),
		},
	} {
		_, _, err := assign(t, c.credentials, c.pod)
		sample.Fails(t, err, want)
	}
}
