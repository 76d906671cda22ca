package agent

import (
	"bytes"
	"crypto/x509"
	"encoding/pem"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	corev1 "k8s.io/api/core/v1"
)

type metrics struct {
	registry           *prometheus.Registry
	ready              atomic.Bool
	leader             prometheus.Gauge
	stale, expiry      *prometheus.GaugeVec
	restarts, failures *prometheus.CounterVec
	convergence        prometheus.Histogram
	// certificates are the Secrets in expiry, with the versions that were read.
	certificates map[string]string
}

func newMetrics() *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	with, byInstallation := promauto.With(registry), []string{"installation"}
	return &metrics{
		registry: registry, certificates: map[string]string{},
		leader:   with.NewGauge(prometheus.GaugeOpts{Name: "lanyard_leader", Help: "1 on the agent that holds the Lease."}),
		stale:    with.NewGaugeVec(prometheus.GaugeOpts{Name: "lanyard_stale_workloads", Help: "Workloads that run with an older value and were not restarted."}, byInstallation),
		expiry:   with.NewGaugeVec(prometheus.GaugeOpts{Name: "lanyard_certificate_expiry_timestamp_seconds", Help: "When a certificate expires."}, []string{"secret", "key"}),
		restarts: with.NewCounterVec(prometheus.CounterOpts{Name: "lanyard_restarts_total", Help: "Workloads restarted for a rotation."}, byInstallation),
		failures: with.NewCounterVec(prometheus.CounterOpts{Name: "lanyard_sync_failures_total", Help: "Failures to make a value or to restart a workload, counted on each attempt."}, byInstallation),
		convergence: with.NewHistogram(prometheus.HistogramOpts{
			Name: "lanyard_convergence_seconds", Help: "Time from seeing a change to the write that it called for.", Buckets: []float64{0.5, 0.75, 1, 1.5, 2, 5, 15, 60},
		}),
	}
}

func (m *metrics) forget(installation string) { m.stale.DeleteLabelValues(installation) }

func (m *metrics) noteCertificates(secrets map[string]*corev1.Secret) {
	for name, version := range m.certificates {
		if secrets[name] == nil || secrets[name].ResourceVersion != version {
			m.expiry.DeletePartialMatch(prometheus.Labels{"secret": name})
			delete(m.certificates, name)
		}
	}
	for name, secret := range secrets {
		if secret == nil || m.certificates[name] != "" {
			continue
		}
		for key, value := range secret.Data {
			if !bytes.HasPrefix(value, []byte("-----BEGIN CERTIFICATE")) {
				continue
			}
			if block, _ := pem.Decode(value); block != nil {
				if certificate, err := x509.ParseCertificate(block.Bytes); err == nil {
					m.certificates[name] = secret.ResourceVersion
					m.expiry.WithLabelValues(name, key).Set(float64(certificate.NotAfter.Unix()))
				}
			}
		}
	}
}

// serve returns a function that stops serving. An agent that stands by is ready too, or it could never replace the leader.
func (m *metrics) serve(listener net.Listener) (stop func()) {
	routes := http.NewServeMux()
	routes.Handle("GET /metrics", promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{}))
	routes.HandleFunc("GET /healthz", func(http.ResponseWriter, *http.Request) {})
	routes.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		if !m.ready.Load() {
			http.Error(w, "the agent has yet to reach the API server with the rights that it needs", http.StatusServiceUnavailable)
		}
	})
	server := &http.Server{Handler: routes, ReadHeaderTimeout: 10 * time.Second}
	go func() { _ = server.Serve(listener) }() // It ends when it is closed; a failure shows in the probes.
	return func() { _ = server.Close() }
}
