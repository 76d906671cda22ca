package sourcekind

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
)

// generateKind is a value, a key or a certificate that sync generates once, in the cluster.
func generateKind() kind {
	return kind{
		name:    config.SourceGenerate,
		writer:  bySync,
		schema:  schemaOf[config.Generate]("Lanyard makes the value once, in the cluster."),
		read:    readGenerate,
		provide: provideGenerator,
	}
}

func readGenerate(r *reader) {
	var g config.Generate
	if !r.decode(&g) {
		return
	}
	r.checkChoice("privateKey", g.PrivateKey, "rsa", "ecdsa", "ed25519")
	r.checkDuration("duration", g.Duration, time.Minute)
	if r.body.Get("length") != nil && (g.Length < 1 || g.Length > recipe.MaxLength) {
		r.refuse("length", "is out of range", fmt.Sprintf("use 1 to %d", recipe.MaxLength))
	}
	if _, err := recipe.Alphabet(g.Charset); err != nil {
		r.refuse("charset", err.Error(), problem.Suggest(g.Charset, recipe.AlphabetNames())+"; or list the characters, as in a-z0-9_")
	}
	isTLS := r.Field.Type == config.TypeTLS
	switch {
	case (isTLS || g.PrivateKey != "") && (g.Length != 0 || g.Charset != ""):
		r.refuse("", "length and charset have no meaning for a key or a certificate", "remove them")
	case !isTLS && g.Duration != "":
		r.refuse("duration", "has meaning only for type tls", "remove it")
	case !isTLS && g.PrivateKey != "" && len(r.Field.PartNames()) > 0:
		r.refuse("privateKey", "a private key is one value, and this credential has parts", "remove it")
	}
	r.checkRotation(g)
	g.Length = r.lengthWithinBounds(g)
	r.Settings = g
	r.Secret = r.ownName(names.Generated)
	r.useDefaultKeys(PartsOf(r.Field))
}

// never, as an interval, turns off the one that the field declares.
const never = "never"

func (r *reader) checkRotation(g config.Generate) {
	switch {
	case g.Every == "" || g.Every == never:
	case r.Field.Type == config.TypeTLS:
		r.refuse("every", "a certificate is renewed with a third of its life left", "set duration")
	case r.Field.Immutable:
		r.refuse("every", "the field is immutable, so it is not rotated", "remove it")
	default:
		r.checkDuration("every", g.Every, recipe.ShortestInterval)
	}
	if r.Username != "" && len(r.rotation().Usernames) > 0 {
		r.problems.Add(r.in.Setting.At("username"), r.Path+".username",
			"a generated login takes these users in turn: "+strings.Join(r.rotation().Usernames, ", "), "remove it")
	}
}

func (c *Credential) rotation() config.Rotation { return *cmp.Or(c.Field.Rotation, &config.Rotation{}) }

// Every returns how often the agent replaces the value. It is empty if never.
func (c *Credential) Every() string {
	settings, isGenerated := c.Settings.(config.Generate)
	if !isGenerated || settings.Every == never {
		return ""
	}
	return cmp.Or(settings.Every, c.rotation().Every)
}

// lengthWithinBounds returns the length to generate, given the field's minLength and maxLength. It is 0 for the default.
func (r *reader) lengthWithinBounds(g config.Generate) int {
	rules := RulesOf(r.Field)
	asked := cmp.Or(g.Length, recipe.DefaultLength)
	allowed := min(max(asked, rules.MinLength), cmp.Or(rules.MaxLength, recipe.MaxLength))
	if allowed == asked || g.PrivateKey != "" {
		return g.Length
	}
	if g.Length != 0 && (rules.MinLength > 0 || rules.MaxLength > 0) {
		r.refuse("length", "is outside the field's minLength and maxLength", fmt.Sprintf("use %d, or leave it out", allowed))
	}
	return allowed
}

func provideGenerator(c *Credential, _ *config.Installation) Provision {
	settings := c.Settings.(config.Generate)
	generator := &recipe.Generator{Field: c.Path, FormerFields: c.FormerPaths, Immutable: c.Field.Immutable, Every: c.Every()}
	generator.Pinned = c.KeptAs != ""
	if c.Field.Type == config.TypeTLS {
		generator.Certificate = generatedCertificate(c, settings)
	} else {
		generator.Values = generatedValues(c, settings)
	}
	return Provision{Recipe: &recipe.Recipe{Target: recipe.Target{Name: c.Secret, Type: c.secretType()}, Generate: generator}}
}

func generatedCertificate(c *Credential, settings config.Generate) *recipe.CertificateSpec {
	commonName := c.Secret
	if len(c.DNSNames) > 0 {
		commonName = c.DNSNames[0]
	}
	return &recipe.CertificateSpec{
		CommonName: commonName,
		DNSNames:   c.DNSNames,
		PrivateKey: settings.PrivateKey,
		Duration:   settings.Duration,
	}
}

func generatedValues(c *Credential, settings config.Generate) map[string]recipe.ValueSpec {
	values := map[string]recipe.ValueSpec{}
	for _, key := range c.Keys {
		values[key] = recipe.ValueSpec{Length: settings.Length, Charset: settings.Charset, PrivateKey: settings.PrivateKey}
	}
	if c.Field.Type != config.TypeBasicAuth {
		return values
	}
	switch usernames := c.rotation().Usernames; {
	case c.Username != "":
		values["username"] = recipe.ValueSpec{Text: c.Username}
	case len(usernames) > 0:
		values["username"] = recipe.ValueSpec{Turns: usernames}
	default:
		// Databases allow only short usernames, of few characters.
		values["username"] = recipe.ValueSpec{Length: 16, Charset: "a-z"}
	}
	return values
}
