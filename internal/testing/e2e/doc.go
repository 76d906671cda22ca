// Package e2e holds the tests that use Lanyard whole, through its Go API or its binary, most of them against a real cluster.
package e2e
