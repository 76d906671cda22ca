// Package layers holds the tests that keep the code and docs/architecture.md in step:
// imports point down the layers, and the page lists every package.
package layers
