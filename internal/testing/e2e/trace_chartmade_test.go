package e2e_test

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"maps"
	"strings"
	"testing"
	"time"

	"go.yaml.in/yaml/v3"
	"golang.org/x/crypto/bcrypt"

	"github.com/lanyard-dev/lanyard"
	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/rotation"
	"github.com/lanyard-dev/lanyard/render"
)

// verified returns the certificate in data, if it fits its key, its CA and the name.
func (r *rig) verified(data map[string]string, ca, name string, at time.Time) *x509.Certificate {
	r.Helper()
	pair, err := tls.X509KeyPair([]byte(data["tls.crt"]), []byte(data["tls.key"]))
	r.must(err)
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(ca))
	_, err = pair.Leaf.Verify(x509.VerifyOptions{Roots: roots, DNSName: name, CurrentTime: at})
	r.must(err)
	return pair.Leaf
}

func (r *rig) pass() rotation.Pass {
	return rotation.Pass{Client: r.server.Client, Namespace: r.namespace, Installation: "rig"}
}

func TestChartMadeValuesAreDrawnOnceAndFitEachOther(t *testing.T) {
	r := newRig(t, "chartmade")
	r.equal("a second render", r.rendered(), r.rendered())
	r.apply()
	r.podWaits()
	r.must(r.rotateTo("first"))

	drawn := r.data("app")
	r.verified(r.data("server"), drawn["ca.crt"], "server", time.Now())
	r.must(bcrypt.CompareHashAndPassword([]byte(drawn["hashed"]), []byte(drawn["token"])))
	r.equal("the lengths", []int{len(drawn["token"]), len(drawn["ascii"]), len(drawn["bytes"]), len(drawn["uuid"])}, []int{32, 40, 44, 36})
	if at, err := time.ParseInLocation("2006-01-02T15:04:05", drawn["time"], time.Local); err != nil || time.Since(at).Abs() > time.Hour {
		t.Errorf("the time is %q", drawn["time"])
	}
	r.secondSyncWritesNothing()

	r.must(r.rotateTo(rigAwkward))
	after := r.data("app")
	var file map[string]string
	r.must(yaml.Unmarshal([]byte(after["app.yaml"]), &file))
	r.equal("the file", file, map[string]string{"token": drawn["token"], "password": rigAwkward})
	after["app.yaml"] = drawn["app.yaml"]
	r.equal("the other keys", after, drawn)
}

func TestAnUpgradeGivesANewPlaceTheKeptValueOrStops(t *testing.T) {
	r := newRig(t, "chartmade")
	r.install("first")
	token := r.data("app")["token"]
	r.values += ", copy: true"
	r.install("first")
	data := r.data("app")
	r.equal("token, copy and the length of fresh", []any{data["token"], data["copy"], len(data["fresh"])}, []any{token, token, 8})

	r.values += ", peer: true"
	r.fails(r.syncFile(lanyard.SyncOptions{}), "peer.crt", "must fit the kept", "rotate")
	r.fails(r.syncFile(lanyard.SyncOptions{Rotate: "components.app"}), "--force")
	r.apply()
	r.must(r.syncFile(lanyard.SyncOptions{Rotate: "components.app", Force: true}))
	if data = r.data("app"); data["token"] == token || data["peer.crt"] == "" {
		t.Error("the values were not drawn anew")
	}
	r.verified(r.data("server"), data["ca.crt"], "server", time.Now())
}

func TestChartMadeValuesThatAreGoneAreNotDrawnAgain(t *testing.T) {
	r := newRig(t, "chartmade")
	r.install("first")
	before := r.data("app")
	r.deleteSecret(r.nameOf(names.ChartMade))
	r.fails(r.syncFile(lanyard.SyncOptions{}), "was drawn before", "restore the Secret")
	r.equal("the derived Secret", r.data("app"), before)
}

func TestAWebhooksCABundleIsFilledFromTheKeptDraw(t *testing.T) {
	r := newRig(t, "chartmade")
	r.install("first")
	r.values += ", outside: true"
	r.apply()
	r.must(r.sync(lanyard.SyncOptions{}))
	r.apply()
	kept := base64.StdEncoding.EncodeToString([]byte(r.data("app")["ca.crt"]))
	live := r.server.Kubectl(t, "", "get", "validatingwebhookconfiguration", r.namespace, "-o", "jsonpath={.webhooks[0].clientConfig.caBundle}")
	r.equal("the caBundle that a sync has written", live, kept)

	result, err := r.load().Render(t.Context(), render.Options{Settle: func(secret string, drawn map[string]config.Sensitive) (map[string]config.Sensitive, error) {
		return r.pass().KeptValues(t.Context(), secret, drawn)
	}})
	r.must(err)
	objects, err := result.Objects()
	r.must(err)
	var bundles []string
	for _, o := range objects {
		for _, webhook := range manifest.Maps(o.Object, "webhooks") {
			bundles = append(bundles, manifest.Get[string](webhook, "clientConfig", "caBundle"))
		}
	}
	r.equal("caBundle", bundles, []string{kept})
}

func TestAWorkloadIsNotRestartedWithTheNextVersionsFiles(t *testing.T) {
	r := newRig(t, "chartmade")
	r.install("first")
	restarts := func() string {
		return r.server.Kubectl(t, "", "get", "-n", r.namespace, "deployment/app", "-o", `jsonpath={.spec.template.metadata.annotations.lanyard\.dev/rotation}`)
	}
	r.values += ", level: debug"
	r.server.Kubectl(t, r.rendered(), "apply", "--server-side", "--selector", names.Selector("rig", names.Recipe), "-f", "-")
	report, err := r.connect(nil).Sync(t.Context(), lanyard.Target{Namespace: r.namespace}, lanyard.SyncOptions{})
	r.must(err)
	if restarts() != "" || len(report.Stale) != 1 || !strings.Contains(report.Stale[0].Reason, "another version") {
		t.Errorf("with only the recipes applied, the restart is %q and the report %v", restarts(), report)
	}
	r.apply()
	r.must(r.sync(lanyard.SyncOptions{}))
	if restarts() == "" {
		t.Error("the workload is not restarted once it has been applied too")
	}
}

func TestAChecksumChangesWithTheConfigurationAlone(t *testing.T) {
	r := newRig(t, "checksums")
	annotations := func() map[string]string { return r.view().Pods["Deployment/app"].Annotations }
	first := annotations()
	r.equal("the digest's length", len(first["checksum/secret"]), 64)
	r.config = "password: " + strings.Repeat("x", 8)
	r.equal("with another source", annotations(), first)
	if r.values += ", level: debug"; maps.Equal(annotations(), first) {
		t.Error("the digest does not change with a plain value in the Secret")
	}
}
