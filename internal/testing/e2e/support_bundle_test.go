package e2e_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/lanyard-dev/lanyard"
	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/testing/testenv"
)

// supportBundle returns the files by their paths within the archive's one folder, and the archive's unpacked size.
func (s *site) supportBundle(options lanyard.SupportBundleOptions) (files map[string]string, summary *lanyard.SupportBundleSummary, size int) {
	s.t.Helper()
	var archive bytes.Buffer
	summary, err := s.SupportBundle(s.t.Context(), s.target(), &archive, options)
	s.must(err)
	packed, err := gzip.NewReader(&archive)
	s.must(err)
	unpacked, err := io.ReadAll(packed)
	s.must(err)
	files = map[string]string{}
	for entries := tar.NewReader(bytes.NewReader(unpacked)); ; {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return files, summary, len(unpacked)
		}
		s.must(err)
		content, err := io.ReadAll(entries)
		s.must(err)
		_, path, _ := strings.Cut(header.Name, "/")
		files[path] = string(content)
	}
}

// formsOfCanary has a value's base64 at each of its three offsets, less the characters that it shares with its neighbours.
func formsOfCanary(value string) []string {
	forms := []string{value, url.QueryEscape(value), url.PathEscape(value), strings.ToLower(percentEncoded(value))}
	for skipped := range 3 {
		rest := value[skipped:]
		forms = append(forms, base64.StdEncoding.EncodeToString([]byte(rest[:len(rest)-len(rest)%3])))
	}
	return forms
}

func percentEncoded(value string) (encoded string) {
	for i := range len(value) {
		encoded += fmt.Sprintf("%%%02X", value[i])
	}
	return encoded
}

func (s *site) hasNoCanary(what string, files map[string]string, canaries map[string]string) {
	s.t.Helper()
	for path, content := range files {
		for source, canary := range canaries {
			for _, form := range formsOfCanary(canary) {
				if strings.Contains(path+content, form) || strings.Contains(strings.ReplaceAll(content, "\n", ""), form) {
					s.t.Errorf("%s: %s has the canary of %s, as %q", what, path, source, form)
				}
			}
		}
	}
}

// talker prints each variable C_… in plain, in base64 alone and after a name, and with every byte percent-encoded.
// Its first run then dies with them in its termination message, and its probe puts them into events.
const talker = `{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {selector: {matchLabels: {app: web} }, template: {metadata: {labels: {app: web} },
  spec: {terminationGracePeriodSeconds: 1, volumes: [{name: scratch, emptyDir: {} }], containers: [{name: app, image: ` + testenv.BusyboxImage + `,
    volumeMounts: [{name: scratch, mountPath: /scratch}],
    readinessProbe: {periodSeconds: 1, exec: {command: [sh, -c, 'echo probed $C_REF $C_INLINE; false'] } },
    env: [{{ range $name, $value := .Values.canaries }}{name: C_{{ $name }}, value: {{ $value | quote }} }, {{ end }}
      {name: C_URL, value: {{ .Values.url | quote }} }, {name: C_MADE, valueFrom: {secretKeyRef: {name: made, key: value} } }],
    command: [sh, -c, 'for name in $(env | grep -o "^C_[A-Z]*"); do value=$(env | sed -n "s|^$name=||p"); echo "$name is $value";
      printf %s "$value" | base64; printf "user:%s" "$value" | base64 -w0; echo; printf %s "$value" | od -An -v -tx1 | tr -d "\n" | tr " " %; echo; done;
      if [ ! -e /scratch/ran ]; then touch /scratch/ran; echo "died with $C_REF" | tee /dev/termination-log; exit 1; fi; seq 30000 | tail -n 9000; echo all printed; sleep 600']}] } } } }`

func TestNoCanaryIsInASupportBundle(t *testing.T) {
	t.Parallel()
	s, node := newNodeSite(t)
	canaries := map[string]string{
		"INLINE": "inline c@nary/+1", "ENV": "env-canary?&=2", "FILE": "file-canary-%3", "REF": "ref c@nary:#4", "STORE": "store-canary/5",
		"ESO": "external-canary+6", "CERT": "certificate-key-canary-7", "LOGIN": "login-canary/8", "PULL": "registry-canary-9", "SHORT": "Zq7#x",
	}
	variable := "CANARY_" + strings.ReplaceAll(s.namespace, "-", "_")
	s.must(os.Setenv(variable, canaries["ENV"])) //nolint:usetesting // The test is parallel, and no other reads the variable.
	s.write("canary.txt", canaries["FILE"])
	s.set("mine", "password", canaries["REF"])
	store := *s
	store.namespace = node.Namespace(t)
	store.set("db", "password", canaries["STORE"])
	store.kubectl("annotate", "secret/db", "lanyard.dev/shared-with="+s.namespace+"/shop")
	for _, kind := range [][3]string{{"external-secrets.io", "ExternalSecret", "externalsecrets"}, {"cert-manager.io", "Certificate", "certificates"}} {
		s.kubectlApply(fmt.Sprintf(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: %[3]s.%[1]s},
  spec: {group: %[1]s, scope: Namespaced, names: {kind: %[2]s, plural: %[3]s},
    versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`, kind[0], kind[1], kind[2]))
		s.kubectl("wait", "--for=condition=Established", "crd/"+kind[2]+"."+kind[0])
	}
	// The test stands in for the two controllers.
	s.set(names.Object("shop", names.External, "eso"), "value", canaries["ESO"])
	s.set(names.Object("shop", names.Certificate, "cert"), "tls.crt", "made-up", "tls.key", canaries["CERT"])
	s.kubectlApply(`{apiVersion: v1, kind: Pod, metadata: {name: neighbour}, spec: {terminationGracePeriodSeconds: 1,
  containers: [{name: app, image: ` + testenv.BusyboxImage + `, command: [sh, -c, 'echo private words; sleep 600']}]}}`)

	var fields, values []string
	for _, name := range []string{"inline", "env", "file", "ref", "store", "eso", "short", "generated"} {
		fields = append(fields, name+": {type: secret}")
		values = append(values, fmt.Sprintf("%s: '${{ config.%s }}'", strings.ToUpper(name), name))
	}
	s.chart(strings.Join(fields, ", ")+", cert: {type: tls, dnsNames: [shop.example.com]}, login: {type: basicAuth}, pull: {type: registry}",
		"url: 'db://app:${{ config.login.password }}@host/${{ urlescape(config.ref) }}', canaries: {"+strings.Join(values, ", ")+
			", CERT: '${{ config.cert.key }}', LOGIN: '${{ config.login.password }}', PULL: '${{ config.pull.password }}'}",
		talker, `{apiVersion: v1, kind: Secret, metadata: {name: made}, stringData: {value: {{ randAlphaNum 24 | quote }} } }`)
	settings := fmt.Sprintf(`inline: %q, env: {fromEnv: %s}, file: {fromFile: canary.txt}, ref: {secretRef: {name: mine, key: password}},
  store: {storeRef: {store: shared, name: db, key: password}}, eso: {externalSecret: {secretStoreRef: {name: vault}, key: a}}, short: %q,
  generated: {generate: {}}, cert: {certificate: {issuerRef: {name: ca}}}, login: {username: app, password: %q},
  pull: {server: registry.example.com, username: puller, password: %q}`, canaries["INLINE"], variable, canaries["SHORT"], canaries["LOGIN"], canaries["PULL"])
	s.options.NoWait = true
	s.apply(settings, "stores: {shared: {kubernetes: {namespace: "+store.namespace+"}}}")
	canaries["GENERATED"] = s.sees("web", "C_GENERATED")
	canaries["MADE"] = s.sees("web", "C_MADE")
	var printed string
	s.eventually("the pod has printed all, and a probe has failed", func() bool {
		printed, _ = node.Logs(s.namespace, "deploy/web")
		return strings.Contains(printed, "all printed") && strings.Contains(s.kubectl("get", "events"), "probed")
	})
	for source, canary := range canaries {
		s.equal("the pod has printed the canary of "+source, strings.Contains(printed, canary) && strings.Contains(printed, formsOfCanary(canary)[3]), true)
	}
	pod := s.kubectl("get", "pods", "-l", "app=web", "-o", "jsonpath={.items[0].metadata.name}")
	logs := "cluster-resources/pods/logs/" + s.namespace + "/" + pod

	logging, writes := s.logged()
	files, summary, _ := logging.supportBundle(lanyard.SupportBundleOptions{})
	s.hasNoCanary("the bundle", files, canaries)
	s.equal("the writes", writes(), []string{})
	s.equal("what was not collected", summary.NotCollected, []lanyard.NotCollected{})
	for path, want := range map[string]string{
		"version.yaml":                                      "troubleshoot.sh/v1beta2",
		"cluster-info/cluster_version.json":                 `"gitVersion"`,
		"cluster-resources/nodes.json":                      `"NodeList"`,
		"cluster-resources/events/" + s.namespace + ".json": "probed [redacted] [redacted]",
		"cluster-resources/custom-resources/certificates.cert-manager.io/" + s.namespace + ".json": "shop.example.com",
		logs + "/app.log":          "C_REF is [redacted]\n",
		logs + "/app-previous.log": "died with [redacted]",
		"lanyard/config.yaml":      "name: mine",
		"lanyard/history.json":     `"operation": "install"`,
		"lanyard/status.json":      `"healthy": false`,
		"lanyard/preflight.json":   `"valid"`,
		"lanyard/versions.json":    `"applicationVersion": "1.0.0"`,
	} {
		s.mentions(path, files[path], want)
	}
	var pods corev1.PodList
	s.must(json.Unmarshal([]byte(files["cluster-resources/pods/"+s.namespace+".json"]), &pods))
	s.equal("the pods", len(pods.Items), 1)
	s.equal("a neighbour is in the bundle", strings.Contains(fmt.Sprint(files), "neighbour"), false)

	files, _, _ = s.supportBundle(lanyard.SupportBundleOptions{WholeNamespace: true})
	s.mentions("the whole namespace", files, "private words")

	const limit = 120 << 10
	files, summary, size := s.supportBundle(lanyard.SupportBundleOptions{MaxBytes: limit})
	s.hasNoCanary("a small bundle", files, canaries)
	s.equal("a small bundle keeps to its limit", size <= limit, true)
	s.mentions("the end of the log in a small bundle", files[logs+"/app.log"], "all printed")
	s.mentions("what a small bundle lacks", summary.NotCollected, "the start of "+logs+"/app.log", "size limit")

	s.kubectl("create", "role", "viewer", "--verb=get,list", "--resource=pods,pods/log,events,deployments")
	s.kubectl("create", "rolebinding", "viewer", "--role=viewer", "--serviceaccount="+s.namespace+":viewer")
	viewer := s.through(node.As(t, s.namespace, "viewer"))
	s.eventually("a user who may read no Secret gets the pod", func() bool {
		files, summary, _ = viewer.supportBundle(lanyard.SupportBundleOptions{})
		return strings.Contains(files["cluster-resources/pods/"+s.namespace+".json"], pod)
	})
	s.hasNoCanary("that user's bundle", files, canaries)
	s.mentions("what that user's bundle lacks", files["lanyard/summary.json"], "cluster-resources/nodes.json", "lanyard/history.json", logs+"/app.log", "forbidden")

	s.lose("state,history")
	files, _, _ = s.supportBundle(lanyard.SupportBundleOptions{})
	s.hasNoCanary("a bundle without a record", files, canaries)
	s.mentions("the log without a record", files[logs+"/app.log"], "all printed")

	s.kubectl("delete", "secret", "mine")
	files, summary, _ = s.supportBundle(lanyard.SupportBundleOptions{})
	s.hasNoCanary("a bundle without a referenced Secret", files, canaries)
	s.mentions("what that bundle lacks", summary.NotCollected, `gone from Secret "mine"`)
}

func TestASupportBundleServesAnInstallThatWasRefused(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	_, err := s.SupportBundle(t.Context(), s.target(), io.Discard, lanyard.SupportBundleOptions{})
	s.mentions("a namespace with no installation", err, "has no installation")

	s.app("password: {type: secret}, token: {type: secret}", siteDeployment("web", siteEnv("A", "${{ config.password }}", "B", "${{ config.token }}")))
	proposed := s.load("password: {secretRef: {name: absent, key: pw}}, token: the-inline-canary",
		"patches: [{patch: {apiVersion: apps/v1, kind: Deployment, metadata: {name: web, annotations: {adminPassword: pasted-canary-1}}}}]")
	var archive bytes.Buffer
	_, err = s.SupportBundle(t.Context(), proposed.Target(), &archive, lanyard.SupportBundleOptions{Proposed: proposed, MaxBytes: 100})
	s.mentions("a tiny limit", err, "allow at least")
	files, _, _ := s.supportBundle(lanyard.SupportBundleOptions{Proposed: proposed})
	s.hasNoCanary("the bundle", files, map[string]string{"inline": "the-inline-canary", "a patch": "pasted-canary-1"})
	s.mentions("preflight", files["lanyard/preflight.json"], `"valid": false`, "absent")
	s.mentions("the files", slices.Sorted(maps.Keys(files)), "lanyard/proposed-config.yaml")
}
