package e2e_test

import (
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/lanyard-dev/lanyard/internal/base/recipe"
)

// siteCertificate returns a certificate and its key, issued so long ago and valid for 30 days.
func siteCertificate(s *site, name string, age time.Duration) (certificate, key string) {
	generator := recipe.Generator{Certificate: &recipe.CertificateSpec{CommonName: name, DNSNames: []string{name}, Duration: "720h"}}
	data, err := generator.Complete(nil, time.Now().Add(-age))
	s.must(err)
	return string(data["tls.crt"]), string(data["tls.key"])
}

func TestPreflight(t *testing.T) {
	t.Parallel()
	const day = 24 * time.Hour
	tlsSecret := func(name string, age time.Duration, matching bool) func(*site) {
		return func(s *site) {
			certificate, key := siteCertificate(s, name, age)
			if !matching {
				_, key = siteCertificate(s, name, age)
			}
			s.set("outside", "tls.crt", certificate, "tls.key", key)
		}
	}
	holding := func(pairs ...string) func(*site) { return func(s *site) { s.set("outside", pairs...) } }
	const tlsReference, registryReference = "tls: {secretRef: {name: outside}}", "registry: {secretRef: {name: outside}}"
	for name, c := range map[string]struct {
		prepare          func(*site)
		settings         string
		failure, warning []string
	}{
		"all is well":           {tlsSecret("shop.test", 0, true), tlsReference, nil, nil},
		"a missing Secret":      {holding("pw", "x"), "password: {secretRef: {name: outsid, key: pw}}", []string{"install.yaml:6:", "config.password", `"outsid" does not exist`, `did you mean "outside"`}, nil},
		"a missing key":         {holding("password", "x", "user", "y"), siteReference, []string{`has no key "pw"`, "it has: password, user", "secretRef.key "}, nil},
		"a missing account":     {nil, "password: {serviceAccountRef: {name: nobody}}", []string{"config.password", `ServiceAccount "nobody"`}, nil},
		"a broken pattern":      {holding("pw", "UPPER"), siteReference, []string{"does not match the pattern"}, nil},
		"a trailing newline":    {holding("pw", "value\n"), siteReference, nil, []string{"config.password", "ends in a newline"}},
		"a pair that differs":   {tlsSecret("shop.test", 0, false), tlsReference, []string{"does not match its key"}, nil},
		"another DNS name":      {tlsSecret("other.test", 0, true), tlsReference, []string{"does not cover shop.test", "other.test"}, nil},
		"an expired one":        {tlsSecret("shop.test", 31*day, true), tlsReference, []string{"expired at"}, nil},
		"one about to expire":   {tlsSecret("shop.test", 28*day, true), tlsReference, nil, []string{"about to expire"}},
		"an opaque pull Secret": {holding(".dockerconfigjson", "not json"), registryReference, []string{"has type Opaque", "does not hold a docker config"}, nil},
		"a pull Secret with no login": {
			func(s *site) { s.setTyped("outside", corev1.SecretTypeDockerConfigJson, ".dockerconfigjson", "{}") },
			registryReference, []string{"does not hold a docker config"}, nil,
		},
		"an inline ECR token":  {nil, "registry: {server: 111122223333.dkr.ecr.eu-west-1.amazonaws.com, username: AWS, password: token}", nil, []string{"12 hours"}},
		"no cert-manager":      {nil, "tls: {certificate: {issuerRef: {name: ca}}}", []string{"config.tls", "install cert-manager"}, nil},
		"an unencodable value": {holding("pw", "a b"), "listed: {secretRef: {name: outside, key: pw}}", []string{"config.listed"}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, writes := newSite(t).logged()
			s.app(`password: {type: secret, pattern: "^[a-z]"}, listed: {type: secret}, tls: {type: tls, dnsNames: [shop.test]}, registry: {type: registry, pullSecret: true}`,
				siteDeployment("web", siteEnv("A", "${{ config.password }}", "B", "${{ config.tls.cert }}", "C", "${{ config.tls.key }}", "D", `${{ "a,b," + config.listed }}`)))
			if c.prepare != nil {
				c.prepare(s)
			}

			warnings, err := s.Preflight(t.Context(), s.load(c.settings))

			s.mentions("the error", err, c.failure...)
			s.mentions("the warnings", warnings, c.warning...)
			if (err != nil) != (c.failure != nil) || (len(warnings) > 0) != (c.warning != nil) {
				t.Errorf("got the error %v, and the warnings %v", err, warnings)
			}
			s.equal("writes", writes(), []string{})
		})
	}
}

func TestPreflightChecksRequirements(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.appWith("requires: {apis: [apps/v1, nowhere.example.com/v1]}\ncomponents: [{name: main, manifests: {path: main}}]")
	s.write("main/a.yaml", siteConfigMap("a", ""))
	_, err := s.Preflight(t.Context(), s.load(""))
	s.equal("problems", strings.Count(err.Error(), "requires.apis"), 1)
	s.mentions("the error", err, "nowhere.example.com/v1")

	s.appWith("requires: {kubeVersion: '<1.20'}\ncomponents: [{name: main, manifests: {path: main}}]")
	_, err = s.Preflight(t.Context(), s.load(""))
	s.mentions("the error", err, "requires.kubeVersion")
}

func TestApplyNeedsOnlyRightsWithinTheNamespaceAndNamesThoseThatAreMissing(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	siteShop(s)
	grant := func(role, resources string) {
		s.kubectl("create", "role", role, "--verb=get,list,create,update,patch,delete", "--resource="+resources)
		s.kubectl("create", "rolebinding", role, "--role="+role, "--serviceaccount="+s.namespace+":deployer")
	}
	grant("most", "secrets,configmaps,leases")
	deployer := s.through(s.As(t, s.namespace, "deployer"))

	_, err := deployer.tryApply("password: some-value")
	s.mentions("the error", err, "you may not create, get, list, patch deployments.apps in namespace")

	grant("rest", "deployments")
	s.eventually("the apply succeeds", func() bool { _, err := deployer.tryApply("password: some-value"); return err == nil })
	history, err := s.History(t.Context(), s.target())
	s.must(err)
	s.mentions("who applied", history[0].By, ":deployer")
}
