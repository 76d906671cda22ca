package bind

import (
	"slices"
	"strings"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
	"github.com/lanyard-dev/lanyard/internal/input/expr"
	"github.com/lanyard-dev/lanyard/internal/input/yamldoc"
)

// wholeValue is the name of the only part of a secret that has no named ones.
const wholeValue = ""

// A Credential is a credential field with its source.
type Credential struct {
	// Path is the field's, such as config.sso[github].clientSecret.
	Path string
	// FormerPaths are the paths that it has had, oldest first.
	FormerPaths []string
	Field       *config.Field
	At          problem.Position
	Kind        config.SourceKind

	// Secret and Keys say where each part is. Both are empty for a service account.
	Secret string
	Keys   map[string]string
	// Account is the service account that pods run as in place of a value.
	Account string
	// Username, when set, is plain text and is read from no Secret.
	Username string
	// DNSNames are the field's, evaluated.
	DNSNames []string

	// Values are the inline values, by Secret key.
	Values map[string]config.Sensitive
	// One of these is set for the source of its name.
	Generate          config.Generate
	ExternalSecret    config.ExternalSecret
	Certificate       config.Certificate
	StoreRef          config.StoreRef
	ServiceAccountRef config.ServiceAccountRef
	WorkloadIdentity  config.WorkloadIdentity
}

// A Part is one value of a Credential.
type Part struct {
	*Credential
	Name string
}

// Parts returns the parts that expressions can read, less a literal username.
func (c *Credential) Parts() []Part {
	var parts []Part
	for _, name := range partsOf(c.Field) {
		optional := c.Field.Type == config.TypeTLS && c.Keys[name] == ""
		if !optional && (name != "username" || c.Username == "") {
			parts = append(parts, Part{c, name})
		}
	}
	return parts
}

func partsOf(f *config.Field) []string {
	if parts := f.PartNames(); len(parts) > 0 {
		return parts
	}
	return []string{wholeValue}
}

// DefaultKey returns the Secret key of a part where the source names no other.
func DefaultKey(f *config.Field, part string) string {
	switch {
	case part == wholeValue:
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

// Segment says how to get the part from the cluster. A registry's two forms are each made from the other.
func (p Part) Segment() recipe.Segment {
	key := func(part string) recipe.Segment {
		return recipe.Segment{Field: p.Path, Secret: p.Secret, Key: p.Keys[part]}
	}
	switch {
	case p.Keys[p.Name] != "":
		return key(p.Name)
	case p.Name == "dockerconfigjson":
		// The guard refuses nothing here. It seals the group, whose members would otherwise be escaped again.
		return recipe.Group(dockerConfig(key("server"), key("username"), key("password")), recipe.SingleLine)
	}
	return key("dockerconfigjson").With(dockerExtractors()[p.Name])
}

func dockerExtractors() map[string]recipe.Encoding {
	return map[string]recipe.Encoding{"server": recipe.DockerServer, "username": recipe.DockerUsername, "password": recipe.DockerPassword}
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

// credential binds a credential field, and returns what expressions see of it.
func (b *binder) credential(in expr.Scope, f *config.Field, n *config.Node, where place) any {
	c := &Credential{Path: where.name, FormerPaths: where.former, Field: f, At: where.at}
	source := sourceReader{binder: b, Credential: c}
	if source.read(n); len(source.faults) > 0 {
		b.problems.Append(source.faults...)
		return nil
	}
	b.noteRisk(c.Username, where)
	b.noteSource(c, n)
	b.config.Credentials = append(b.config.Credentials, c)
	b.deferred = append(b.deferred, func() { b.evaluateDNSNames(in, c) })
	visible := map[string]any{}
	for _, part := range c.Parts() {
		text := placeholder("\x00" + c.Path + "\x00" + part.Name)
		b.config.parts[text], visible[part.Name] = part, text
	}
	if c.Username != "" {
		visible["username"] = c.Username
	}
	if whole, ok := visible[wholeValue]; ok {
		return whole
	}
	return visible
}

func (b *binder) evaluateDNSNames(in expr.Scope, c *Credential) {
	if len(b.problems) > 0 {
		return
	}
	for _, name := range c.Field.DNSNames {
		value, err := in.Tree(yamldoc.FromValue(name, c.Field.At("dnsNames")), c.Path+".dnsNames")
		b.problems.AddError(c.At, c.Path, err)
		list, isList := value.([]any)
		if !isList {
			list = []any{value}
		}
		for _, item := range list {
			if name, ok := item.(string); ok && name != "" && !slices.Contains(c.DNSNames, name) {
				c.DNSNames = append(c.DNSNames, name)
			}
		}
	}
	if c.Kind == config.SourceCertificate && len(c.DNSNames) == 0 {
		b.problems.Add(c.At, c.Path, "cert-manager needs a DNS name, and the field has none", "add dnsNames to the field in the Application, or use another source")
	}
}

// ownName names an object of Lanyard's after the field's oldest path, so that a rename keeps it.
func (c *Credential) ownName(installation string, role names.Role) string {
	oldest := append(slices.Clone(c.FormerPaths), c.Path)[0]
	return names.Object(installation, role, strings.TrimPrefix(oldest, "config."))
}
