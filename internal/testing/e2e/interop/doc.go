// Package interop runs Lanyard's output under the real Flux, Argo CD, External Secrets and cert-manager.
// Its tests have the build tag interop, and `make interop` runs them. See docs/testing.md.
package interop
