package kots

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

func (c *converter) call(name string, args []term) (term, error) {
	switch {
	case name == "and" || name == "or":
		return logical(name, args)
	case name == "print":
		return join(args...), nil
	case name == "printf" && len(args) > 0:
		return printf(args[0], args[1:])
	case name == "ternary" && len(args) == 3:
		test, err := args[2].asCondition()
		return choose(test, args[0], args[1]), err
	case len(args) == 0:
		return c.fact(name)
	case len(args) == 1:
		return c.unary(name, args[0])
	case len(args) == 2:
		return c.binary(name, args[0], args[1])
	}
	return term{}, noTranslation(name)
}

func noTranslation(function string) error {
	return fmt.Errorf("the function %s has no translation", function)
}

// fact serves what KOTS knows about its surroundings.
func (c *converter) fact(name string) (term, error) {
	switch name {
	case "Namespace":
		return term{cel: "installation.namespace"}, nil
	case "VersionLabel":
		return term{cel: "app.version"}, nil
	case "KubernetesVersion":
		return term{cel: "cluster.kubeVersion"}, nil
	case "KubernetesMajorVersion", "KubernetesMinorVersion":
		return term{cel: "cluster." + strings.ToLower(name[len("Kubernetes"):][:5]), kind: integer}.asText(), nil
	case "IsAirgap":
		return condition("has(installation.images.registry)"), nil
	case "ImagePullSecretName":
		c.note("ImagePullSecretName is the Installation's images.pullSecret; KOTS made that Secret from the licence, and Lanyard does not")
		return term{cel: `has(installation.images.pullSecret) ? installation.images.pullSecret : installation.name + "-registry"`}, nil
	case "HasLocalRegistry":
		c.note("HasLocalRegistry is always false: Lanyard rewrites images itself, by the Installation's images.registry")
		return truth(false), nil
	case "LocalRegistryHost", "LocalRegistryNamespace", "LocalRegistryAddress":
		return literal(""), nil
	case "IsKurl":
		distribution, _ := c.fact("Distribution")
		return equal(distribution, literal("kurl"))
	case "Distribution", "HTTPProxy", "HTTPSProxy", "NoProxy", "PrivateCACert":
		return c.addedField("kots", name, false), nil
	}
	return term{}, noTranslation(name)
}

func (c *converter) unary(name string, arg term) (term, error) {
	wrapped := func(format string, allowsCredential bool) (term, error) {
		if arg.credential && !allowsCredential {
			return arg, errComparesCredential
		}
		t := term{cel: fmt.Sprintf(format, arg.asText().operand()), credential: arg.credential}
		if arg.whole != "" {
			t.whole = fmt.Sprintf(format, arg.whole)
		}
		return t, nil
	}
	switch name {
	case "ConfigOption", "ConfigOptionData":
		return c.option(arg, name == "ConfigOptionData")
	case "LicenseFieldValue":
		if arg.constant != nil {
			return c.addedField("license", *arg.constant, true), nil
		}
	case "not", "empty":
		test, err := arg.asCondition()
		return not(test), err
	case "ParseBool":
		return arg.parsedAsBool()
	case "ParseInt", "ParseUint", "int", "atoi":
		t, err := wrapped("int(%s)", false)
		return term{cel: t.cel, kind: integer}, err
	case "quote", "squote", "toString", "YamlEscape":
		// Its quotes are for the YAML around it, which is parsed already.
		t := arg.asText()
		if name != "toString" {
			t.bare, t.quoted = nil, true
		}
		return t, nil
	case "LocalImageName":
		return arg, nil
	case "Base64Encode", "b64enc":
		return wrapped("base64(%s)", true)
	case "sha256sum":
		return wrapped("sha256(%s)", true)
	case "UrlEncode", "urlquery":
		return wrapped("urlescape(%s)", true)
	case "ToLower", "lower":
		return wrapped("%s.lowerAscii()", false)
	case "ToUpper", "upper":
		return wrapped("%s.upperAscii()", false)
	case "Trim", "TrimSpace", "trim":
		return wrapped("%s.trim()", false)
	case "Base64Decode", "b64dec":
		if arg.decoded != nil {
			return *arg.decoded, nil
		}
	}
	return term{}, noTranslation(name)
}

func (c *converter) binary(name string, a, b term) (term, error) {
	switch name {
	case "ConfigOptionEquals", "ConfigOptionNotEquals":
		value, err := c.option(a, false)
		if err != nil || c.items[*a.constant] == nil {
			return truth(false), err
		}
		return c.binary(map[bool]string{true: "eq", false: "ne"}[name == "ConfigOptionEquals"], value, b)
	case "eq":
		return equal(a, b)
	case "ne":
		same, err := equal(a, b)
		return not(same), err
	case "default":
		test, err := b.asCondition()
		return choose(test, b, a), err
	case "indent", "nindent":
		b.indented = true
		return b, nil
	case "contains", "hasPrefix", "hasSuffix":
		if a.credential || b.credential {
			return a, errComparesCredential
		}
		method := map[string]string{"contains": "contains", "hasPrefix": "startsWith", "hasSuffix": "endsWith"}[name]
		return condition(fmt.Sprintf("%s.%s(%s)", b.operand(), method, a.cel)), nil
	}
	return term{}, noTranslation(name)
}

// logical takes conditions only: of other values, Go's and and or return one of the values.
func logical(name string, args []term) (term, error) {
	decisive := name == "or"
	var operands []string
	for _, arg := range args {
		test, err := arg.asCondition()
		switch {
		case err != nil:
			return test, err
		case arg.kind != boolean && !slices.ContainsFunc(args, func(t term) bool { return t.kind == boolean }):
			return test, fmt.Errorf("%s is used to choose between values", name)
		case test.is(fmt.Sprint(decisive)):
			return test, nil
		case test.constant == nil:
			operands = append(operands, test.operand())
		}
	}
	if len(operands) == 0 {
		return truth(!decisive), nil
	}
	return condition(strings.Join(operands, map[bool]string{true: " || ", false: " && "}[decisive])), nil
}

func printf(format term, args []term) (term, error) {
	if format.constant == nil {
		return format, errors.New("printf's format is not fixed")
	}
	var parts []term
	for rest := *format.constant; ; {
		before, after, found := strings.Cut(rest, "%")
		if parts = append(parts, literal(before)); !found {
			return join(parts...), nil
		}
		switch verb := cmp.Or(after, " ")[0]; {
		case verb == '%':
			parts = append(parts, literal("%"))
		case !strings.ContainsRune("svd", rune(verb)) || len(args) == 0:
			return format, fmt.Errorf("printf's %%%c has no translation", verb)
		default:
			parts, args = append(parts, args[0]), args[1:]
		}
		rest = after[1:]
	}
}
