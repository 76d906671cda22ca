package kots

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/input/yamldoc"
	"github.com/lanyard-dev/lanyard/internal/migrate/yamlout"
)

// settings returns the Installation's config.
func (c *converter) settings() *yaml.Node {
	for _, entry := range c.values.Entries() {
		if c.items[entry.Key] == nil && storedValue(entry.Value) != "" {
			c.result.Untranslated.Add(entry.At, entry.Key, "the Config has no such item, so its value is left out", "")
		}
		for _, key := range entry.Value.Entries() {
			if !slices.Contains([]string{"value", "valuePlaintext", "data", "dataPlaintext", "default"}, key.Key) {
				c.result.NotCarried.Add(key.At, "spec.values.*."+key.Key, noCounterpart, "")
			}
		}
	}
	settings := yamlout.Map()
	for _, g := range c.groups {
		fields := yamlout.Map()
		for _, i := range g.items {
			value, err := c.setting(i, c.values.Get(i.name))
			yamlout.Set(fields, i.field, value)
			if err != nil {
				c.result.Untranslated.Add(c.values.At(i.name), i.name, err.Error(), "")
			}
		}
		if len(fields.Content) > 0 {
			yamlout.Set(settings, g.field, fields)
		}
	}
	return settings
}

func (c *converter) readValues() (*yamldoc.Node, error) {
	if c.Values == nil {
		return nil, nil
	}
	root, err := yamldoc.Parse(c.ValuesFile, c.Values)
	if err == nil && root.Get("kind").Text() != "ConfigValues" {
		err = problem.New(root.At("kind"), "kind", "expected ConfigValues", "write the file with `kubectl kots get config --decrypt`")
	}
	return root.Get("spec").Get("values"), err
}

func storedValue(entry *yamldoc.Node) string {
	return cmp.Or(plaintextValue(entry), entry.Get("value").Text(), entry.Get("data").Text())
}

// plaintextValue returns the value that KOTS has decrypted or decoded on export, or "".
func plaintextValue(entry *yamldoc.Node) string {
	return cmp.Or(entry.Get("valuePlaintext").Text(), entry.Get("dataPlaintext").Text())
}

func (c *converter) holdsPrivateKey(i *item) bool {
	value := storedValue(c.values.Get(i.name))
	decoded, _ := base64.StdEncoding.DecodeString(value) // Only a file is base64.
	return strings.Contains(value+string(decoded), "PRIVATE KEY-----")
}

// setting returns nil where the field's default is to hold.
func (c *converter) setting(i *item, entry *yamldoc.Node) (*yaml.Node, error) {
	value := storedValue(entry)
	isPlain := plaintextValue(entry) != ""
	if value == "" && i.isRandom() {
		// KOTS stores the value that a random default got under "default".
		value = entry.Get("default").Text()
		isPlain = i.kind != "password"
	}
	switch {
	case i.isDecoration(), c.isInlined(i):
		return nil, nil
	case value == "", i.flag("readonly") && !i.isRandom() && i.get("value") != "" && i.initialErr == nil:
		// KOTS computes a read-only value anew each time, so the stored one must not pin it.
		return c.shippedCredential(i), nil
	case i.kind == "password" && !isPlain && !c.Decrypted && mayBeEncrypted(value):
		return nil, errors.New("its value may be encrypted: " +
			"export the values with `kubectl kots get config --decrypt` and import with --decrypted, or set the field yourself")
	case i.kind == "bool":
		flag, err := strconv.ParseBool(value)
		if err != nil {
			return nil, errors.New("its value is neither 0 nor 1")
		}
		return yamlout.Node(flag), nil
	case i.kind == "file" && !isPlain:
		return c.fileSetting(i, value)
	case i.kind == "password" && !isPlain && !c.Decrypted:
		c.note(fmt.Sprintf("%s had a bare value, which is taken as plain text since it is not in the form of KOTS's encryption", i.path()))
	}
	return yamlout.Node(value), nil
}

// mayBeEncrypted is true of base64 that is long enough to hold AES-GCM's tag.
func mayBeEncrypted(value string) bool {
	const tagSize = 16
	decoded, err := base64.StdEncoding.DecodeString(value)
	return err == nil && len(decoded) > tagSize
}

func (c *converter) fileSetting(i *item, encoded string) (*yaml.Node, error) {
	content, err := base64.StdEncoding.DecodeString(encoded)
	switch {
	case err != nil:
		return nil, errors.New("its file is not base64")
	case i.isCredential():
		name := "credentials/" + i.group.field + "." + i.field
		c.result.Files[name] = content
		return yamlout.Flow("fromFile", name), nil
	case !utf8.Valid(content):
		return nil, errors.New("its file is not text: make the field a secret, and use fromFile")
	}
	return yamlout.Node(string(content)), nil
}

// shippedCredential keeps a default password working, where the operator can see it.
func (c *converter) shippedCredential(i *item) *yaml.Node {
	initial, err := c.initialOf(i)
	if !i.isCredential() || i.generate != nil || err != nil || initial.constant == nil || initial.is("") {
		return nil
	}
	c.note(i.path() + " had a default that everyone knows, which is now in install.yaml")
	return yamlout.Node(*initial.constant)
}
