package e2e_test

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/testing/testenv"
)

// BenchmarkAgent runs the real binary, with its rendered Role, over 1,000
// workloads and their 1,000 Secrets. Run it with -benchtime 1x, on Linux.
func BenchmarkAgent(b *testing.B) {
	const workloads, rotations, unrelated = 1000, 300, 10_000
	s := newSite(b)
	var fields, settings, manifests []string
	for i := range workloads {
		fields, settings = append(fields, fmt.Sprintf("f%d: {type: secret}", i)), append(settings, fmt.Sprintf("f%d: {secretRef: {name: s%[1]d, key: key}}", i))
		manifests = append(manifests, siteDeployment(fmt.Sprint("w", i), siteEnv("A", fmt.Sprintf("${{ config.f%d }}", i))))
	}
	s.createSecrets("s", workloads)
	s.app(strings.Join(fields, ", "), manifests...)
	s.apply(strings.Join(settings, ", "), siteAgent)
	agent := exec.Command(testenv.Lanyard(b), "agent", "-n", s.namespace, "--kubeconfig", s.Kubeconfig, "--as", "system:serviceaccount:"+s.namespace+":"+names.AgentName("shop"))
	s.must(agent.Start())
	defer func() { _ = agent.Process.Kill(); _ = agent.Wait() }()
	s.set("s0", "key", "warm-up")
	s.eventually("the agent works", func() bool { return s.rotation("w0") != "" })

	latencies := s.timeRotations(rotations)
	b.ReportMetric(latencies[len(latencies)/2].Seconds(), "p50-s")
	b.ReportMetric(latencies[len(latencies)*99/100].Seconds(), "p99-s")
	b.ReportMetric(s.peakMiB(agent.Process), "peak-MiB")

	before := s.versions()
	s.createSecrets("unrelated", unrelated)
	time.Sleep(10 * time.Second)
	b.ReportMetric(s.peakMiB(agent.Process), "peak-MiB-with-unrelated")
	s.equal("writes to workloads and Lanyard's Secrets while idle", s.versions() != before, false)
}

func (s *site) versions() string {
	return s.kubectl("get", "deployments,secrets", "-l", names.InstallationLabel, "-o", "jsonpath={.items[*].metadata.resourceVersion}")
}

func (s *site) createSecrets(prefix string, count int) {
	var group errgroup.Group
	group.SetLimit(16)
	for i := range count {
		group.Go(func() error {
			secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint(prefix, i)}, Data: map[string][]byte{"key": bytes.Repeat([]byte("x"), 1024)}}
			_, err := s.Client.CoreV1().Secrets(s.namespace).Create(s.t.Context(), secret, metav1.CreateOptions{})
			return err
		})
	}
	s.must(group.Wait())
}

// timeRotations changes ten Secrets a second, and returns the sorted times from each change to its workload's patch.
func (s *site) timeRotations(count int) (latencies []time.Duration) {
	deployments := s.Client.AppsV1().Deployments(s.namespace)
	list, err := deployments.List(s.t.Context(), metav1.ListOptions{Limit: 1})
	s.must(err)
	watch, err := deployments.Watch(s.t.Context(), metav1.ListOptions{ResourceVersion: list.ResourceVersion})
	s.must(err)
	defer watch.Stop()
	var changed sync.Map
	go func() {
		for i := 1; i <= count; i++ {
			changed.Store(fmt.Sprint("w", i), time.Now())
			s.set(fmt.Sprint("s", i), "key", "rotated")
			time.Sleep(100 * time.Millisecond)
		}
	}()
	for len(latencies) < count {
		select {
		case event := <-watch.ResultChan():
			if at, ok := changed.LoadAndDelete(event.Object.(*appsv1.Deployment).Name); ok {
				latencies = append(latencies, time.Since(at.(time.Time)))
			}
		case <-time.After(time.Minute):
			s.t.Fatalf("only %d of %d workloads were restarted", len(latencies), count)
		}
	}
	slices.Sort(latencies)
	return latencies
}

func (s *site) peakMiB(process *os.Process) float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", process.Pid))
	s.must(err)
	kibibytes, err := strconv.ParseFloat(string(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1]), 64)
	s.must(err)
	return kibibytes / 1024
}
