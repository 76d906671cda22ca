package bind

import (
	"slices"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/input/expr"
	"github.com/lanyard-dev/lanyard/internal/input/sourcekind"
	"github.com/lanyard-dev/lanyard/internal/input/yamldoc"
)

// A Credential is a credential field with its source.
type Credential = sourcekind.Credential

// A Part is one value of a Credential.
type Part = sourcekind.Part

// credential binds a credential field, and returns what expressions see of it.
func (b *binder) credential(in expr.Scope, f *config.Field, setting *config.Node, where place) any {
	read := sourcekind.Read(sourcekind.Input{
		Path:         where.name,
		FormerPaths:  where.former,
		KeptAs:       where.keptAs,
		Field:        f,
		At:           where.at,
		Setting:      setting,
		FromSnapshot: b.Sources[where.name] != "",
		Installation: b.Installation,
		LookupEnv:    b.LookupEnv,
		ReadFile:     b.ReadFile,
	})
	b.config.Warnings.Append(read.Warnings...)
	if len(read.Problems) > 0 {
		b.problems.Append(read.Problems...)
		return nil
	}
	c := read.Credential
	b.noteRisk(c.Username, where)
	b.noteSource(c, setting)
	b.config.Credentials = append(b.config.Credentials, c)
	b.config.credentialFiles = append(b.config.credentialFiles, read.Files...)
	b.deferred = append(b.deferred, func() { b.evaluateDNSNames(in, c) })
	return b.placeholders(c)
}

// placeholders returns the placeholder of a credential that is one value, and otherwise a map with one for each part.
func (b *binder) placeholders(c *Credential) any {
	byPart := map[string]any{}
	for _, part := range c.Parts() {
		text := placeholder("\x00" + c.Path + "\x00" + part.Name)
		b.config.parts[text] = part
		byPart[part.Name] = text
	}
	if c.Username != "" {
		byPart["username"] = c.Username
	}
	if whole, ok := byPart[sourcekind.WholeValue]; ok {
		return whole
	}
	return byPart
}

func (b *binder) evaluateDNSNames(in expr.Scope, c *Credential) {
	if len(b.problems) > 0 {
		return
	}
	for _, source := range c.Field.DNSNames {
		value, err := in.Tree(yamldoc.FromValue(source, c.Field.At("dnsNames")), c.Path+".dnsNames")
		b.problems.AddError(c.At, c.Path, err)
		list, isList := value.([]any)
		if !isList {
			list = []any{value}
		}
		for _, item := range list {
			if name, _ := item.(string); name != "" && !slices.Contains(c.DNSNames, name) {
				c.DNSNames = append(c.DNSNames, name)
			}
		}
	}
	b.problems.AddError(c.At, c.Path, c.CheckDNSNames())
}

// isLoneUsername reports whether a login's setting has a username and no source.
func isLoneUsername(f *config.Field, setting *config.Node) bool {
	return f.Type == config.TypeBasicAuth && len(setting.Entries()) == 1 && setting.Get("username") != nil
}

// withUsername puts an operator's lone username beside the source of the field's default.
func withUsername(fallback, setting *config.Node) *config.Node {
	others := slices.DeleteFunc(slices.Clone(fallback.Entries()), func(e yamldoc.Entry) bool { return e.Key == "username" })
	return yamldoc.FromEntries(append(others, setting.Entries()...), setting.At())
}
