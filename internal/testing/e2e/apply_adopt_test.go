package e2e_test

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lanyard-dev/lanyard"
	"github.com/lanyard-dev/lanyard/internal/testing/testenv"
)

// helmInstall installs the site's chart with the real helm, as the release "main".
func (s *site) helmInstall(flags ...string) {
	s.t.Helper()
	s.helm("install", flags...)
}

func (s *site) helm(verb string, flags ...string) {
	s.t.Helper()
	helm := exec.Command(testenv.Helm(s.t), append([]string{verb, "main", filepath.Join(s.folder, "chart"), "-n", s.namespace, "--kubeconfig", s.Kubeconfig}, flags...)...)
	helm.Env = []string{"HOME=" + s.folder}
	if output, err := helm.CombinedOutput(); err != nil {
		s.t.Fatalf("helm %s: %v\n%s", verb, err, output)
	}
}

func TestAHelmReleaseIsAdoptedExternalizedAndRotatedWithItsDataIntact(t *testing.T) {
	t.Parallel()
	s, node := newNodeSite(t)
	s.kubectlApply(fmt.Sprintf(`{apiVersion: v1, kind: PersistentVolume, metadata: {name: %s}, spec: {storageClassName: %[1]s, capacity: {storage: 1Mi}, accessModes: [ReadWriteOnce], hostPath: {path: %s}}}`, s.namespace, t.TempDir()) + "\n---\n")
	s.chart(`password: {type: secret}, key: {type: secret, default: {generate: {}}}`, `password: '${{ config.password }}', key: '${{ config.key }}'`,
		`{apiVersion: v1, kind: Secret, metadata: {name: shop}, stringData: {ID: "{{ randAlphaNum 16 }}", KEY: "{{ .Values.key | default (randAlphaNum 20) }}"} }`,
		`{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {storageClassName: "{{ .Release.Namespace }}", accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi} } } }`,
		siteDeployment("shop", siteEnv("PASSWORD", "{{ .Values.password }}")+", envFrom: [{secretRef: {name: shop} }], volumeMounts: [{name: data, mountPath: /data}]",
			"volumes: [{name: data, persistentVolumeClaim: {claimName: data} }]"))
	s.helmInstall("--set", "password=from-helm-days")
	inPod := func(script string) string {
		t.Helper()
		output, err := node.Exec(s.namespace, s.pod("shop").Name, "sh", "-c", script)
		s.must(err)
		return strings.TrimSpace(output)
	}
	random := inPod(`echo precious >/data/file; echo $ID $KEY`)
	identities := func() string {
		return s.kubectl("get", "deployment/shop", "pvc/data", "secret/shop", "-o", "jsonpath={..uid}")
	}
	before := identities()
	file := s.file("password: from-helm-days", "# the end")

	_, stderr := s.command(1, "", "apply", "-f", file)
	s.mentions("an apply without --adopt", stderr, "Deployment/shop exists already, and belongs to the Helm release main", "--adopt")
	_, stderr = s.command(0, "", "apply", "-f", file, "--adopt")
	s.mentions("the adoption", stderr, "valueFrom:", "Helm's revisions of release main still hold its values", "delete secret -l owner=helm,name=main")
	s.equal("it shows a value", strings.Contains(stderr, "from-helm-days") || strings.Contains(stderr, random[:16]), false)
	s.equal("after the adoption", inPod(`echo $PASSWORD $ID $KEY; cat /data/file`), "from-helm-days "+random+"\nprecious")
	s.command(0, "", "diff", "-f", file)

	s.command(0, "", "externalize", "-f", file)
	edited, err := os.ReadFile(file)
	s.must(err)
	s.mentions("the file", string(edited), "config: {password: {secretRef: {key: value, name: shop-password}}}\n# the end")
	_, stderr = s.command(0, "", "apply", "-f", file)
	s.mentions("the next apply", stderr, "its new reference holds the same value")

	s.set("shop-password", "value", "rotated")
	s.command(0, "", "sync", "-n", s.namespace)
	s.equal("after the rotation", inPod(`echo $PASSWORD $ID $KEY; cat /data/file`), "rotated "+random+"\nprecious")
	s.equal("the objects", identities(), before)
}

func TestAdoptionKeepsValuesWithinFilesAndOutsideSecretsOrStops(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.chart(`key: {type: secret, default: {generate: {}}}, hashed: {type: secret}`, `key: '${{ config.key }}', hashed: '${{ config.hashed }}'`,
		`{apiVersion: v1, kind: Service, metadata: {name: web, annotations: {id: "id-of {{ randAlphaNum 12 }}"} }, spec: {ports: [{port: 80}]} }`,
		`{apiVersion: v1, kind: Secret, metadata: {name: own}, stringData: {hash: "{{ .Values.hashed | default "" | sha256sum }}", config.yaml: "a: b\nkey: {{ .Values.key }}\nsalt: {{ randAlphaNum 12 }}\n"} }`)
	s.helmInstall("--set", "key=key-from-helm,hashed=something")
	state := func() string {
		return s.kubectl("get", "service/web", "-o", "jsonpath={.metadata.annotations.id}") + strings.ReplaceAll(string(s.secret("own").Data["config.yaml"]), `"`, "")
	}
	before := state()
	adopting := s.WithPermissions(lanyard.Permissions{Adopt: true})

	_, err := adopting.Apply(t.Context(), s.load("hashed: {generate: {}}"), s.options)
	s.mentions("a value that was only hashed", err, "config.hashed", "cannot be read back")
	_, err = adopting.Apply(t.Context(), s.load("hashed: something"), s.options)
	s.must(err)

	s.equal("the values", state(), before)
	s.equal("the next apply", s.apply("hashed: something").Changes, []string{})
}

func TestExternalizeMovesThePresentValueAndOverwritesNothing(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	siteShop(s)
	s.apply("password: from-the-config")
	s.set(s.source("web", "PASSWORD").Name, "value", "rotated-outside")
	s.set("shop-password", "value", "someone-elses")
	file := s.file("password: from-the-config")

	_, err := s.Externalize(t.Context(), file)
	s.mentions("the error", err, `"shop-password" exists already, with another value`)
	text, err := os.ReadFile(file)
	s.must(err)
	s.mentions("the file", string(text), "password: from-the-config")
	_, err = s.Externalize(t.Context(), file, "key")
	s.mentions("a generated field", err, "config.key: is not a credential with an inline value")

	s.kubectl("delete", "secret/shop-password")
	_, err = s.Externalize(t.Context(), file, "password")
	s.must(err)
	s.equal("the value that moved", string(s.secret("shop-password").Data["value"]), "rotated-outside")
	s.set("other", "value", "another-value")
	warnings, err := s.Preflight(t.Context(), s.load("password: {secretRef: {name: other, key: value}}"))
	s.must(err)
	s.mentions("preflight of another reference", warnings, "a different value")
}

func TestAdoptionTakesTheFieldsOfHelmByAnyNameAndSaysWhatIsLeft(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.chart(`password: {type: secret, immutable: true}, key: {type: secret}`, `password: '${{ config.password }}', key: '${{ config.key }}'`,
		`{apiVersion: v1, kind: Secret, metadata: {name: web, labels: {helm.toolkit.fluxcd.io/name: main} }, stringData: {MODE: fast, KEY: "{{ .Values.key | default "chart-default" }}"} }`,
		`{{ if .Values.extra }}{apiVersion: v1, kind: ServiceAccount, metadata: {name: extra} }{{ end }}`,
		siteDeployment("web", siteEnv(`{{ .Values.variable | default "PASSWORD" }}`, "{{ .Values.password }}")+", envFrom: [{secretRef: {name: web} }]", ""))
	adopting := s.WithPermissions(lanyard.Permissions{Adopt: true})
	warnings, err := adopting.Preflight(t.Context(), s.load("password: from-helm, key: chart-default"))
	s.must(err)
	s.mentions("with no release", warnings, "there is nothing to adopt")

	s.helmInstall("--set", "password=from-helm,extra=true,variable=OLD_NAME")
	_, err = adopting.Preflight(t.Context(), s.load("password: {generate: {}}, key: chart-default"))
	s.mentions("a variable that has been renamed", err, "config.password: would get a new value", "PASSWORD of Deployment/web")

	s.helm("upgrade", "--set", "password=from-helm,extra=true")
	s.kubectl("patch", "deployment/web", "--type=json", "-p", `[{"op": "replace", "path": "/metadata/managedFields/0/manager", "value": "helm.exe"}]`)
	s.kubectl("set", "env", "deployment/web", "PASSWORD=by-hand", "DEBUG=1")
	_, err = adopting.Preflight(t.Context(), s.load("password: another, key: chart-default"))
	s.mentions("another value of an immutable field", err, "config.password: is immutable, and is not the value")

	outcome, err := adopting.Apply(t.Context(), s.load("password: by-hand, key: chart-default"), s.options)
	s.must(err)
	s.mentions("the warnings", outcome.Warnings, "Flux's HelmRelease", "not rendered, which stay as they are: ServiceAccount/extra")
	s.equal("the variable", string(s.secret(s.source("web", "PASSWORD").Name).Data["value"]), "by-hand")
	s.mentions("the Deployment", s.kubectl("get", "deployment/web", "-o", "jsonpath={..env[*].name}"), "DEBUG")
	s.equal("the keys of Helm's Secret", slices.Sorted(maps.Keys(s.secret("web").Data)), []string{"MODE"})
}

func TestAdoptionTakesNoPlaceholderForAValue(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.chart(`key: {type: secret, default: {generate: {}}}`, `key: '${{ config.key }}'`,
		`{apiVersion: v1, kind: ServiceAccount, metadata: {name: web} }`,
		`{apiVersion: v1, kind: Secret, metadata: {name: own}, stringData: {key: "{{ .Values.key | default (randAlphaNum 20) }}", values.yaml: "key: {{ .Values.key | default "null" }}\n"} }`)
	s.helmInstall()
	before := string(s.secret("own").Data["key"])

	_, err := s.WithPermissions(lanyard.Permissions{Adopt: true}).Apply(t.Context(), s.load(""), s.options)
	s.must(err)
	s.equal("the key", string(s.secret("own").Data["key"]), before)
}

func TestExternalizeTakesNoNameThatIsInUse(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.chart(`db: {type: secret}, apiKey: {type: secret}, api_key: {type: secret}`, `db: '${{ config.db }}', keys: '${{ config.apiKey }} ${{ config.api_key }}'`,
		`{apiVersion: v1, kind: ServiceAccount, metadata: {name: web} }`,
		`{apiVersion: v1, kind: Secret, metadata: {name: shop-db}, stringData: {text: "{{ .Values.db }} {{ .Values.keys }}"} }`)
	const settings = "db: first, apiKey: second, api_key: third"
	s.apply(settings)

	moved, err := s.Externalize(t.Context(), s.file(settings))
	s.must(err)
	for field, want := range map[string]string{"config.db": "first", "config.apiKey": "second", "config.api_key": "third"} {
		s.equal(field, string(s.secret(moved[field]).Data["value"]), want)
	}
	s.equal("it took the chart's Secret", moved["config.db"] == "shop-db", false)
}
