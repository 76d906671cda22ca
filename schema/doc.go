// Package schema makes JSON Schemas (2020-12) of Lanyard's files, and declares a config from a Go struct.
package schema
