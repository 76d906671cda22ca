package editor

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/cluster/release"
)

func TestExternalizeRefusesBeforeAnyRequest(t *testing.T) {
	d := draftOver(t, "{domain: a, password: hunter2, pin: '1234', login: {secretRef: {name: db}}}", release.Head{}, nil)
	for _, test := range []struct{ field, secret, want string }{
		{"config.domain", "mine", "is not a credential with a complete inline value"},
		{"config.login", "mine", "is not a credential with a complete inline value"},
		{"config.pin", "mine", "does not take the source secretRef"},
		{"config.password", "Not A Name", "that is not a valid name for a Secret"},
	} {
		if _, err := d.Externalize(t.Context(), test.field, test.secret); !strings.Contains(fmt.Sprint(err), test.field+": "+test.want) {
			t.Errorf("%s to %q: got %v, want %q", test.field, test.secret, err, test.want)
		}
	}
}

func TestTheOperatorGetsAPlainSecretOfTheUsualType(t *testing.T) {
	const settings = "{domain: a, login: {username: ann, password: pw}, registry: {server: r.example.com, username: bob, password: pw}}"
	d := draftOver(t, settings, release.Head{}, nil)
	evaluated := d.base.evaluate(d.editable)
	for field, want := range map[string]string{
		"config.login":    `"" with [password username]`,
		"config.registry": `"kubernetes.io/dockerconfigjson" with [.dockerconfigjson]`,
	} {
		credential := evaluated.Credential(field)
		values, err := store{}.valuesOf(t.Context(), credential)
		must(t, err)
		secret, err := operatorSecret(credential, "mine", values)
		must(t, err)
		if got := fmt.Sprintf("%q with %v", secret.Type, slices.Sorted(maps.Keys(secret.Data))); got != want || len(secret.Labels) > 0 {
			t.Errorf("%s: got %s and the labels %v; want %s and none", field, got, secret.Labels, want)
		}
	}

	login := evaluated.Credential("config.login")
	secret, err := operatorSecret(login, "mine", map[string][]byte{"username": []byte("deployed"), "password": []byte("pw")})
	must(t, err)
	if got := string(secret.Data["username"]); got != "ann" {
		t.Errorf("the username is %q, and not the one in the draft", got)
	}
	if _, err := operatorSecret(login, "mine", nil); !strings.Contains(fmt.Sprint(err), "its value is gone") {
		t.Errorf("with no values: got %v", err)
	}
}

func TestAnInstallationCannotReferToWhatItRenders(t *testing.T) {
	of := func(installation, name string) metav1.ObjectMeta {
		return metav1.ObjectMeta{Name: name, Labels: map[string]string{names.InstallationLabel: installation}}
	}
	secrets := []corev1.Secret{
		{ObjectMeta: of("shop", "own")},
		{ObjectMeta: of("other", "db"), Data: map[string][]byte{"user": nil, "pw": []byte("hunter2")}},
		{ObjectMeta: metav1.ObjectMeta{Name: "empty"}},
	}
	got := jsonOf(t, referentsAmong(secrets, []corev1.ServiceAccount{{ObjectMeta: of("shop", "web")}}, "shop"))
	if want := `{"secrets":{"db":["pw","user"],"empty":[]},"serviceAccounts":[]}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
