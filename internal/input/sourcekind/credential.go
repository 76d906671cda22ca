package sourcekind

import (
	"strings"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
	"github.com/lanyard-dev/lanyard/internal/input/expr"
)

// WholeValue is the name of the only part of a secret that has no named parts.
const WholeValue = ""

// A Credential is a credential field with its source.
type Credential struct {
	// Path is the field's path, such as config.sso[github].clientSecret.
	Path string
	// FormerPaths are the paths that the field has had, oldest first.
	FormerPaths []string
	// KeptAs, if set, is the credential's identity in the place of its oldest path.
	KeptAs string
	Field  *config.Field
	At     problem.Position
	Kind   config.SourceKind
	// Settings is the decoded value under the kind's key, such as a config.Generate, for the kinds that need it later.
	Settings any

	// Secret and Keys say where each part is. Both are empty for a service account.
	Secret string
	Keys   map[string]string
	// MadeBy names the component after which a referenced Secret appears.
	MadeBy string
	// Account is the service account that pods run as in place of a value.
	Account string
	// AzureIdentity says that Account is bound to an Azure identity, which pods must ask for with a label.
	AzureIdentity bool
	// Username, when set, is plain text and is read from no Secret.
	Username string
	// DNSNames are the field's dnsNames, evaluated.
	DNSNames []string

	// Values are the inline values, by Secret key.
	Values map[string]config.Sensitive
}

// Identity is what Lanyard names its objects for the credential after: its keptAs, or else its oldest path without "config.".
func (c *Credential) Identity() string {
	if c.KeptAs != "" {
		return c.KeptAs
	}
	oldest := c.Path
	if len(c.FormerPaths) > 0 {
		oldest = c.FormerPaths[0]
	}
	return strings.TrimPrefix(oldest, "config.")
}

// A Part is one value of a Credential.
type Part struct {
	*Credential
	Name string
}

// Parts returns the parts that expressions can read, less a literal username.
func (c *Credential) Parts() []Part {
	var parts []Part
	for _, name := range PartsOf(c.Field) {
		isAbsent := c.Field.Type == config.TypeTLS && c.Keys[name] == ""
		isLiteral := name == "username" && c.Username != ""
		if !isAbsent && !isLiteral {
			parts = append(parts, Part{Credential: c, Name: name})
		}
	}
	return parts
}

// PartsOf returns the names of a field's parts, or WholeValue.
func PartsOf(f *config.Field) []string {
	if parts := f.PartNames(); len(parts) > 0 {
		return parts
	}
	return []string{WholeValue}
}

// DefaultKey returns the Secret key of a part where the source names no other.
func DefaultKey(f *config.Field, part string) string {
	switch {
	case part == WholeValue:
		return "value"
	case f.Type == config.TypeTLS:
		return map[string]string{"cert": "tls.crt", "key": "tls.key", "ca": "ca.crt"}[part]
	case f.Type == config.TypeRegistry && part == "dockerconfigjson":
		return ".dockerconfigjson"
	}
	return part
}

// Describe returns what expressions may know of the part.
func (p Part) Describe() expr.Part {
	return expr.Part{Field: p.Path, Source: string(p.Kind), Secret: p.Secret, Key: p.Keys[p.Name], Account: p.Account}
}

// Segment says how to get the part from the cluster. A registry login is either a
// docker config or a server, a username and a password, and each form is made from the other.
func (p Part) Segment() recipe.Segment {
	key := func(part string) recipe.Segment {
		return recipe.Segment{Field: p.Path, Secret: p.Secret, Key: p.Keys[part]}
	}
	switch {
	case p.Keys[p.Name] != "":
		return key(p.Name)
	case p.Name == "dockerconfigjson":
		// SingleLine refuses nothing here. A group without an encoding would be dissolved, and its members escaped again.
		return recipe.Group(dockerConfig(key("server"), key("username"), key("password")), recipe.SingleLine)
	}
	return key("dockerconfigjson").With(dockerExtractors()[p.Name])
}

func dockerExtractors() map[string]recipe.Encoding {
	return map[string]recipe.Encoding{
		"server":   recipe.DockerServer,
		"username": recipe.DockerUsername,
		"password": recipe.DockerPassword,
	}
}

func dockerConfig(server, username, password recipe.Segment) []recipe.Segment {
	return []recipe.Segment{
		recipe.Literal(`{"auths":{"`), server.With(recipe.JSON),
		recipe.Literal(`":{"username":"`), username.With(recipe.JSON),
		recipe.Literal(`","password":"`), password.With(recipe.JSON),
		recipe.Literal(`","auth":"`), recipe.Group([]recipe.Segment{username, recipe.Literal(":"), password}, recipe.Base64),
		recipe.Literal(`"}}}`),
	}
}
