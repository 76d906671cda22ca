package kots

import (
	"errors"
	"fmt"
	"strconv"

	"go.yaml.in/yaml/v3"

	"github.com/lanyard-dev/lanyard/internal/migrate/yamlout"
)

// A certificate is what Sprig's genCA, genSignedCert or genSelfSignedCert returns. A CA and the one certificate that it signs share a generated tls field.
type certificate struct {
	field       term
	declaration *yaml.Node
	isCA        bool
}

var errCertificate = errors.New("a certificate has a translation only with a fixed number of days, names in a list and no IP address, and one for each CA")

// newCertificate declares the field. Until it signs something, it is for a name of its own.
func (c *converter) newCertificate() *certificate {
	declaration := yamlout.Map("type", "tls", "hidden", true, "dnsNames", []string{"ca.invalid"}, "default", yamlout.Flow("generate", yamlout.Flow()))
	field := c.addField(randomGroup, c.unusedAddition("certificate"), declaration, madeOnce)
	return &certificate{field: field, declaration: declaration}
}

func (c *converter) generateCertificate(function string, args []term) (term, error) {
	switch n := len(args); {
	case function == "genCA" && n == 2:
		ca := c.newCertificate()
		ca.isCA = true
		return term{cel: notCEL, certificate: ca}, nil
	case function == "genSelfSignedCert" && n == 4:
		return c.newCertificate().issue(args)
	case function == "genSignedCert" && n == 5 && args[4].certificate != nil && args[4].certificate.isCA:
		ca := args[4].certificate
		return (&certificate{field: ca.field, declaration: ca.declaration}).issue(args)
	}
	return term{}, errCertificate
}

// issue gives the field its names and its duration, from a common name, IP addresses, DNS names and days.
func (t *certificate) issue(args []term) (term, error) {
	addresses, dnsNames, days := args[1], args[2], args[3]
	generate := yamlout.Get(yamlout.Get(t.declaration, "default"), "generate")
	if days.constant == nil || days.kind != integer || !addresses.isList || len(addresses.items) > 0 || !dnsNames.isList || len(generate.Content) > 0 {
		return term{}, errCertificate
	}
	if len(dnsNames.items) == 0 {
		dnsNames.items = args[:1]
	}
	var names []string
	for _, name := range dnsNames.items {
		if name.credential || name.usesMap() {
			return term{}, errCertificate
		}
		names = append(names, name.asText().scalar())
	}
	*yamlout.Get(t.declaration, "dnsNames") = *yamlout.Node(names)
	count, _ := strconv.Atoi(*days.constant) // It is an integer.
	yamlout.Set(generate, "duration", fmt.Sprint(24*count, "h"))
	return term{cel: notCEL, certificate: t}, nil
}

// member translates .Cert and .Key.
func (t *certificate) member(name string) (term, error) {
	part := map[string]string{"Cert": "cert", "Key": "key"}[name]
	if t.isCA {
		part = map[string]string{"Cert": "ca"}[name]
	}
	if part == "" {
		return term{}, fmt.Errorf("the member %s of this certificate has no translation", name)
	}
	return term{cel: t.field.cel + "." + part, credential: true, set: "true"}, nil
}
