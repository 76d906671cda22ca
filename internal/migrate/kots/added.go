package kots

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/lazy"
	"github.com/lanyard-dev/lanyard/internal/migrate/yamlout"
)

// The groups of the fields that stand for what KOTS supplied.
const (
	detectedGroup = "kots"
	licenceGroup  = "license"
	randomGroup   = "generated"
)

// madeOnce is the note on a generated field that belongs to no item.
const madeOnce = "stands for a value that KOTS made anew on each render, and is generated once"

// An addition is a field for something that KOTS supplied.
type addition struct {
	group, field string
	declaration  *yaml.Node
	// note tells the user of the field. It continues a sentence that starts with the field's path.
	note string
}

func (a addition) path() string { return "config." + a.group + "." + a.field }

// addField declares a field, unless there is one of that name already.
func (c *converter) addField(group, name string, declaration *yaml.Node, note string) term {
	a := addition{group: group, field: identifier(name), declaration: declaration, note: note}
	if i := slices.IndexFunc(c.added, func(other addition) bool { return other.path() == a.path() }); i >= 0 {
		a = c.added[i]
	} else {
		c.added = append(c.added, a)
	}
	return term{cel: a.path(), credential: scalarOf(a.declaration, "type") == string(config.TypeSecret)}
}

var addedPath = lazy.Regexp(`config\.\w+\.\w+`)

// declareAdded declares the added fields that some expression reads. It leaves out the rest, so that nobody has to set them.
func (c *converter) declareAdded(fields, rest *yaml.Node) {
	text, _ := yamlout.Marshal(fields, rest) // Writing app.yaml reports it.
	for name, content := range c.result.Files {
		if strings.HasPrefix(name, "manifests/") || slices.Contains(c.builders, name) {
			text = append(text, content...)
		}
	}
	for _, a := range c.added {
		// The names of a certificate may read further fields.
		if dnsNames := yamlout.Get(a.declaration, "dnsNames"); dnsNames != nil {
			names, _ := yamlout.Marshal(dnsNames)
			text = append(text, names...)
		}
	}
	read := addedPath().FindAllString(string(text), -1)
	for _, a := range c.added {
		if !slices.Contains(read, a.path()) {
			continue
		}
		if yamlout.Get(fields, a.group) == nil {
			yamlout.Set(fields, a.group, yamlout.Map("fields", yamlout.Map()))
		}
		yamlout.Set(yamlout.Get(yamlout.Get(fields, a.group), "fields"), a.field, a.declaration)
		c.note(a.path() + " " + a.note)
	}
}

// detected returns a field for something that KOTS found out about the cluster.
func (c *converter) detected(name, fallback string) term {
	return c.addField(detectedGroup, name, yamlout.Flow("type", "string", "default", yamlout.Node(fallback)),
		fmt.Sprintf("stands for what KOTS detected or was told as %s, and is %s unless you set it", name, cmp.Or(fallback, "empty")))
}

// unusedAddition returns a name that no generated field has yet.
func (c *converter) unusedAddition(name string) string {
	var taken []string
	for _, a := range c.added {
		taken = append(taken, a.field)
	}
	return unusedIdentifier(name, taken)
}

func textOrSecret(isCredential bool) string {
	if isCredential {
		return string(config.TypeSecret)
	}
	return string(config.TypeString)
}

func (c *converter) licenceField(name string) term {
	// A licence's ID is the password of the vendor's registry.
	isCredential := keyFile().MatchString(name) || strings.EqualFold(name, "licenseID") || c.secretInLicence[name]
	declaration := yamlout.Flow("type", textOrSecret(isCredential), "required", true)
	note := "stands for a field of the licence, and must be set; --license does that"
	if name == "appSlug" && !isCredential {
		declaration = yamlout.Flow("type", "string", "default", c.Name)
		note = "stands for a field of the licence, and is the Application's name unless you set it"
	}
	c.readFromLicence[name] = true
	t := c.addField(licenceGroup, name, declaration, note)
	t.licence = name
	return t
}

var onlyLicenceField = lazy.Regexp(`^\s*repl\{\{-?\s*LicenseFieldValue\s+"([^"]+)"\s*-?\}\}\s*$`)

// findSecretsInLicence notes the licence's fields that are the whole value of a credential item.
// It must run before any template is translated, because a field's first use fixes its type.
func (c *converter) findSecretsInLicence() {
	for _, i := range c.items {
		_, template := i.source()
		if match := onlyLicenceField().FindStringSubmatch(template); match != nil && i.isCredential() {
			c.secretInLicence[match[1]] = true
		}
	}
}

// licenceMember gives each member of a licence's JSON that is read a field of its own.
func (c *converter) licenceMember(name string, keys []term, fallback term) term {
	var path []string
	for _, key := range keys {
		path = append(path, *key.constant)
	}
	member := strings.Join(path, ".")
	field := c.addField(licenceGroup, name+"."+member, yamlout.Flow("type", textOrSecret(keyFile().MatchString(member))),
		fmt.Sprintf("stands for %s in the JSON of the licence's field %s: set it if the licence has it", member, name))
	return orElse(field, fallback)
}

// licenceHas returns a field that says whether a field of the licence holds a map.
func (c *converter) licenceHas(name string) term {
	field := c.addField(licenceGroup, "has_"+name, yamlout.Flow("type", "boolean", "required", true),
		"says whether the licence's field "+name+" holds a map, and must be set")
	return condition(field.cel)
}

// random translates RandomString or genPrivateKey into a generated field.
func (e evaluator) random(function string, args []term) (term, error) {
	source := generator(function, args)
	if source == nil {
		return term{}, fmt.Errorf("the function %s has a translation only with fixed arguments", function)
	}
	if e.item == nil {
		declaration := yamlout.Map("type", "secret", "hidden", true, "default", source)
		return e.addField(randomGroup, e.unusedAddition(function), declaration, madeOnce), nil
	}
	name := e.item.name + strings.Repeat("_", e.item.randomParts)
	e.item.randomParts++
	declaration := yamlout.Map("type", "secret", "hidden", true, "when", "!has("+e.item.path()+")", "default", source)
	return e.addField(randomGroup, name, declaration, "is the random part of "+e.item.path()), nil
}

var characterClass = lazy.Regexp(`^\[[^\^\\\[\]]+\]$`)

// generator returns the source that does what a call does, or nil.
func generator(function string, args []term) *yaml.Node {
	if len(args) == 0 || args[0].constant == nil || args[len(args)-1].constant == nil {
		return nil
	}
	last := *args[len(args)-1].constant
	switch {
	case function == "genPrivateKey" && (last == "rsa" || last == "ecdsa" || last == "ed25519"):
		return yamlout.Flow("generate", yamlout.Flow("privateKey", last))
	case function != "RandomString" || args[0].kind != integer:
	case len(args) == 1:
		return yamlout.Flow("generate", yamlout.Flow("length", nodeOf(args[0]), "charset", "_A-Za-z0-9"))
	case characterClass().MatchString(last):
		return yamlout.Flow("generate", yamlout.Flow("length", nodeOf(args[0]), "charset", strings.Trim(last, "[]")))
	}
	return nil
}
