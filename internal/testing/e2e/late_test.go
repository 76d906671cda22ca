package e2e_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lanyard-dev/lanyard/internal/base/names"
)

const lateField = "password: {type: secret, default: {secretRef: {name: made, key: pw, madeBy: db}}%s}"

// asOperator writes the Secret once a ConfigMap named db exists. It stands in for an operator, which the example stack's test has.
func (s *site) asOperator(secret, key string) { s.asOperatorWith(secret, key, "a/b") }

func (s *site) asOperatorWith(secret, key, value string) {
	ctx, stop := context.WithCancel(context.Background())
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		for ; ctx.Err() == nil; time.Sleep(200 * time.Millisecond) {
			if _, err := s.Client.CoreV1().ConfigMaps(s.namespace).Get(ctx, "db", metav1.GetOptions{}); err == nil {
				made := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: secret}, StringData: map[string]string{key: value}}
				_, _ = s.Client.CoreV1().Secrets(s.namespace).Create(ctx, made, metav1.CreateOptions{}) // A failure shows as a time-out.
				return
			}
		}
	}()
	s.t.Cleanup(func() { stop(); <-ended })
}

// withMaker writes an Application whose component db brings a Secret about. Its component web reads that, unless db does itself.
func (s *site) withMaker(fields string, readsItItself bool, more ...string) {
	web := siteDeployment("web", siteEnv("URL", "db://u:${{ config.password }}@h", "PASSWORD", "${{ config.password }}"))
	db := append(more, siteConfigMap("db", ""))
	if readsItItself {
		db = append(db, web)
		web = siteConfigMap("other", "")
	}
	s.appWith("config: {" + fields + "}\ncomponents: [{name: web, manifests: {path: web.yaml}}, {name: db, manifests: {path: db.yaml}}]")
	s.write("web.yaml", web)
	s.write("db.yaml", strings.Join(db, "\n---\n"))
	s.write("job.yaml", rotationJob)
	s.options.Timeout = 30 * time.Second
}

func TestAnApplyWaitsForASecretThatAComponentBringsAbout(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		declaration   string
		readsItItself bool
	}{
		"for another":         {},
		"for itself":          {readsItItself: true},
		"with a rotation Job": {declaration: ", rotation: {job: job.yaml}"},
		"immutable":           {declaration: ", immutable: true", readsItItself: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			s.withMaker(fmt.Sprintf(lateField, c.declaration), c.readsItItself)
			_, err := s.Diff(t.Context(), s.load(""))
			s.must(err)
			s.asOperator("made", "pw")
			s.apply("")
			s.equal("the URL's password", s.derivedPassword(), "a%2Fb")
			s.equal("the restart", s.rotation("web"), "")

			logged, writes := s.logged()
			logged.apply("")
			s.equal("the writes of a second apply", len(writes()), 0)
		})
	}
}

func TestATimeOutNamesTheSecretAndTheNextApplyGoesOn(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.withMaker(fmt.Sprintf(lateField, ""), false)
	s.options.Timeout = time.Second
	_, err := s.tryApply("")
	s.mentions("the error", err, "Secret/made", "config.password", "after component db")
	s.equal("its consumer is applied", s.has("deployment/web"), false)
	s.set("made", "pw", "first")
	s.apply("")
	s.equal("the URL's password", s.derivedPassword(), "first")

	_, err = s.tryApply("password: {secretRef: {name: other, key: pw, madeBy: bd}}")
	s.mentions("a misspelt component's error", err, `has no component "bd"`)
	_, err = s.tryApply("password: {secretRef: {name: other, key: pw}}")
	s.mentions("the error without madeBy", err, `Secret "other" does not exist`)
}

func TestAnExternalSecretIsSentAfterTheComponentThatBringsItsStore(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.serveExternalSecrets()
	group := s.namespace + ".test"
	kind := strings.NewReplacer("Widget", "SecretStore", "widgets", "stores").Replace(siteCRD(group))
	s.withMaker("password: {type: secret}", false, kind, "{apiVersion: "+group+"/v1, kind: SecretStore, metadata: {name: vault}}")
	secret := names.Object("shop", names.External, "password")
	s.asOperator(secret, "value")
	var order []string
	for _, change := range s.apply("password: {externalSecret: {secretStoreRef: {name: vault}, key: db}}").Changes {
		if !strings.HasPrefix(change.Object, "Secret/") && !strings.HasPrefix(change.Object, "Custom") {
			order = append(order, change.Object)
		}
	}
	s.equal("the order", order, []string{"ConfigMap/db", "SecretStore/vault", "ExternalSecret/" + secret, "Deployment/web"})
	s.equal("the URL's password", s.derivedPassword(), "a%2Fb")
}
