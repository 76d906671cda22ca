// Package bench holds the benchmarks that time the lanyard binary beside Helm, helmfile and kustomize.
// `make bench` runs them, and docs/speed.md has the results.
package bench
