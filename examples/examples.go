// Package examples holds the example applications, for `lanyard init --example`.
package examples

import (
	"embed"
	"io/fs"
)

// The prefix keeps a chart's _helpers.tpl in.
//
//go:embed all:forge all:hello
var files embed.FS

// FS has a folder for each example, with its app.yaml and install.yaml.
func FS() fs.FS { return files }
