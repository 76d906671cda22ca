package syntax

import (
	"path"
	"strings"
)

// A Name identifies a syntax.
type Name string

// The syntaxes that a Hint can force.
const (
	JSON       Name = "json"
	YAML       Name = "yaml"
	TOML       Name = "toml"
	INI        Name = "ini"
	GoINI      Name = "go-ini"
	Properties Name = "properties"
	Dotenv     Name = "dotenv"
	XML        Name = "xml"
	Shell      Name = "shell"
	URL        Name = "url"
	// Libpq is PostgreSQL's keyword=value connection string.
	Libpq Name = "libpq"
	// Raw pastes values as they are.
	Raw Name = "raw"
	// Unknown passes only values that are safe in any syntax.
	Unknown Name = "unknown"
)

// Names returns the syntaxes that a user may name.
func Names() []Name {
	return []Name{JSON, YAML, TOML, INI, GoINI, Properties, Dotenv, XML, Shell, URL, Libpq, Raw}
}

// declared returns the syntax that is forced or that a name implies, or "".
func (h Hint) declared() Name {
	if h.Syntax != "" {
		return h.Syntax
	}
	for _, name := range h.Names {
		if syntax := ofFile(name); syntax != "" {
			return syntax
		}
	}
	return ""
}

func ofFile(name string) Name {
	base := strings.ToLower(path.Base(name))
	switch path.Ext(base) {
	case ".json":
		return JSON
	case ".yaml", ".yml":
		return YAML
	case ".toml":
		return TOML
	case ".ini":
		return INI
	case ".properties":
		return Properties
	case ".env":
		return Dotenv
	case ".xml":
		return XML
	case ".sh", ".bash":
		return Shell
	}
	if strings.HasPrefix(base, ".env.") {
		return Dotenv
	}
	return ""
}

// hintFromKey takes the key of a scalar with line breaks for the name of an
// embedded file. That is too weak a sign for YAML, whose reader adds quotes.
func hintFromKey(key, content string) Hint {
	if !strings.Contains(content, "\n") || ofFile(key) == YAML {
		return Hint{}
	}
	return Hint{Names: []string{key}}
}
