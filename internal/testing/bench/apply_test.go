package bench

import (
	"crypto/rand"
	"strconv"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lanyard-dev/lanyard/internal/testing/testenv"
)

// A site is the API server, with the programs that install on it.
type site struct {
	*testenv.Cluster
	b             *testing.B
	lanyard, helm string
}

func newSite(b *testing.B) site {
	s := site{testenv.APIServer(b), b, testenv.Lanyard(b), peer(b, "helm3", "helm")}
	b.Setenv("KUBECONFIG", s.Kubeconfig)
	return s
}

// workload returns one in a new namespace, which has the Secret that it refers to.
func (s site) workload(charts, objects int) workload {
	w := newWorkload(s.b, s.Namespace(s.b), charts, objects)
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: referencedSecretName}, StringData: map[string]string{}}
	for chart := range charts {
		for _, field := range fieldsOf(chart) {
			secret.StringData[field] = "value-of-" + field
		}
	}
	_, err := s.Client.CoreV1().Secrets(w.namespace).Create(s.b.Context(), secret, metav1.CreateOptions{})
	must(s.b, err)
	return w
}

func (s site) apply(w workload) sample {
	applied := run(s.b, s.lanyard, w.lanyard("apply", "--wait=false")...)
	deployments, err := s.Client.AppsV1().Deployments(w.namespace).List(s.b.Context(), metav1.ListOptions{})
	if must(s.b, err); len(deployments.Items)*objectsPerService != w.objects {
		s.b.Fatalf("%d Deployments were installed for %d objects", len(deployments.Items), w.objects)
	}
	return applied
}

// writes is how many requests that could change something the server has had, other than its own for its Lease.
func (s site) writes() (count int) {
	metrics, err := s.Client.Discovery().RESTClient().Get().AbsPath("/metrics").DoRaw(s.b.Context())
	must(s.b, err)
	for line := range strings.Lines(string(metrics)) {
		isRead := strings.Contains(line, `verb="GET"`) || strings.Contains(line, `verb="LIST"`) || strings.Contains(line, `verb="WATCH"`)
		isRenewal := strings.Contains(line, `resource="leases"`) && strings.Contains(line, `verb="PUT"`)
		if strings.HasPrefix(line, "apiserver_request_total{") && !isRead && !isRenewal {
			requests, err := strconv.Atoi(strings.TrimSpace(line[strings.LastIndex(line, " "):]))
			must(s.b, err)
			count += requests
		}
	}
	return count
}

func BenchmarkFirstApply(b *testing.B) {
	s := newSite(b)
	compare(b, "lanyard", func() sample { return s.apply(s.workload(1, 500)) },
		"helm", func() sample { return run(b, s.helm, s.workload(1, 500).helm("install")...) })
}

func BenchmarkUnchangedApply(b *testing.B) {
	s := newSite(b)
	ours, theirs, writes := s.workload(1, 500), s.workload(1, 500), 0
	s.apply(ours)
	run(b, s.helm, theirs.helm("install")...)
	compare(b, "lanyard", func() sample {
		before := s.writes()
		applied := s.apply(ours)
		writes += s.writes() - before
		return applied
	}, "helm", func() sample { return run(b, s.helm, theirs.helm("upgrade")...) })
	b.ReportMetric(float64(writes), "lanyard-writes")
}

func BenchmarkUpgradeOfOneObject(b *testing.B) {
	s := newSite(b)
	ours, theirs := s.workload(1, 500), s.workload(1, 500)
	s.apply(ours)
	run(b, s.helm, theirs.helm("install")...)
	compare(b, "lanyard", func() sample {
		return s.upgradeOneObject(ours, func() sample { return s.apply(ours) })
	}, "helm", func() sample {
		return s.upgradeOneObject(theirs, func() sample { return run(b, s.helm, theirs.helm("upgrade")...) })
	})
}

// upgradeOneObject changes a ConfigMap of the workload's chart, and fails unless the upgrade brings it to the cluster.
func (s site) upgradeOneObject(w workload, upgrade func() sample) sample {
	edition := rand.Text()
	w.write(s.b, chartName(0)+"/templates/edition.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: edition}, data: {edition: "+strconv.Quote(edition)+"}}")
	upgraded := upgrade()
	live, err := s.Client.CoreV1().ConfigMaps(w.namespace).Get(s.b.Context(), "edition", metav1.GetOptions{})
	if must(s.b, err); live.Data["edition"] != edition {
		s.b.Fatal("the upgrade did not change the ConfigMap")
	}
	return upgraded
}

func BenchmarkApplyTenTimesTheSize(b *testing.B) {
	s := newSite(b)
	compare(b, "large", func() sample { return s.apply(s.workload(200, 10_000)) }, "usual", func() sample { return s.apply(s.workload(20, 1000)) })
}
