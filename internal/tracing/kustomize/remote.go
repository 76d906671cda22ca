package kustomize

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"

	"github.com/lanyard-dev/lanyard/internal/base/limit"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/input/yamldoc"
)

// Kustomize has no switch for remotes: its loader fetches or clones any path that looks like one.
var remote = regexp.MustCompile(`(?i)^([^=]*=)?\s*(git::|[a-z][a-z0-9+.-]*://|[\w.-]+@|github\.com[/:])`)

// refuseOutsideInput stops a file that would make kustomize reach the network or run a program.
func refuseOutsideInput(name string, data []byte) error {
	isKustomization := isKustomizationFile(name)
	// An escape in a double-quoted string could spell "builtin" too.
	mayBeBuiltin := bytes.Contains(data, []byte(konfig.BuiltinPluginApiVersion)) || bytes.Contains(data, []byte(`\`))
	if !isKustomization && !mayBeBuiltin {
		return nil
	}
	documents, err := yamldoc.ParseAll(name, data)
	declaresBuiltin := bytes.Contains(data, []byte("apiVersion: "+konfig.BuiltinPluginApiVersion))
	if err != nil && (isKustomization || declaresBuiltin) {
		return err
	}
	var problems problem.List
	for _, document := range documents {
		if isKustomization || isBuiltin(document) {
			checkFields(document, "", &problems)
		}
	}
	return problems.Err()
}

// isBuiltin reports whether a document configures one of kustomize's built-in transformers or generators.
func isBuiltin(document *yamldoc.Node) bool {
	return document.Get("apiVersion").Text() == konfig.BuiltinPluginApiVersion ||
		slices.ContainsFunc(document.Get("items").Items(), isBuiltin)
}

// checkFields adds a problem for each remote path, each use of the Helm plugin, and each inline document whose aliases run away.
// field is the key under which n stands.
func checkFields(n *yamldoc.Node, field string, problems *problem.List) {
	for _, entry := range n.Entries() {
		if strings.HasPrefix(strings.ToLower(entry.Key), "helm") && field == "" {
			problems.Add(entry.At, entry.Key, "kustomize's Helm plugin is not loaded", "make the chart a helm component")
		}
		checkFields(entry.Value, entry.Key, problems)
	}
	for _, item := range n.Items() {
		checkFields(item, field, problems)
	}
	if n.Kind() != yamldoc.Scalar || !isPathField(field) && !isPatchField(field) {
		return
	}
	if yamldoc.CheckAliases("", []byte(n.Text())) != nil {
		problems.AddError(n.At(), field, limit.Exceeded("the aliases in this text refer to themselves, or expand too far\nwrite their values out"))
		return
	}
	if !isPathField(field) {
		return
	}
	if remote.MatchString(n.Text()) && !strings.Contains(n.Text(), "\n") {
		problems.Add(n.At(), field, "remote files are not loaded, as rendering uses no network", "copy them into the Application's folder")
		return
	}
	// A transformer or a generator may be written in the place of its path.
	for _, inline := range manifest.SplitDocuments("", n.Text()) {
		if document, _ := yamldoc.Parse(n.At().File, []byte(inline.Text)); isBuiltin(document) {
			checkFields(document, "inline "+field, problems)
		}
	}
}
