// Package layers holds the test that keeps imports pointing down the layers of the architecture.
package layers
