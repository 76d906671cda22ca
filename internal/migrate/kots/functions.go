package kots

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// call translates a call of one of the functions of KOTS, Sprig or Go.
func (e evaluator) call(name string, args []term) (term, error) {
	switch n := len(args); {
	case name == "RandomString" || name == "genPrivateKey":
		return e.random(name, args)
	case name == "genCA" || name == "genSignedCert" || name == "genSelfSignedCert":
		return e.generateCertificate(name, args)
	case name == "list":
		return term{cel: notCEL, isList: true, items: args}, nil
	case name == "dict":
		return dict(args)
	case name == "set" && n == 3:
		return e.set(args[0], args[1], args[2])
	case name == "get" && n == 2:
		return e.dig(args[1:], literal(""), args[0])
	case name == "dig" && n >= 3:
		return e.dig(args[:n-2], args[n-2], args[n-1])
	case name == "replace" && n == 3:
		return replace(args[0], args[1], args[2])
	case name == "and" || name == "or":
		return logical(name, args)
	case name == "print":
		return sprint(args), nil
	case name == "printf" && n > 0:
		return printf(args[0], args[1:])
	case name == "ternary" && n == 3:
		test, err := args[2].asCondition()
		return choose(test, args[0], args[1]), err
	case n == 0:
		return e.fact(name)
	case n == 1:
		return e.unary(name, args[0])
	case n == 2:
		return e.binary(name, args[0], args[1])
	}
	return term{}, noTranslation(name)
}

func noTranslation(function string) error {
	return fmt.Errorf("the function %s has no translation", function)
}

// fact translates the functions with no arguments, which say what KOTS knows about its surroundings.
func (c *converter) fact(name string) (term, error) {
	switch name {
	case "Namespace":
		return term{cel: "installation.namespace"}, nil
	case "VersionLabel":
		return term{cel: "app.version"}, nil
	case "KubernetesVersion":
		return term{cel: "cluster.kubeVersion"}, nil
	case "KubernetesMajorVersion":
		return term{cel: "cluster.major", kind: integer}.asText(), nil
	case "KubernetesMinorVersion":
		return term{cel: "cluster.minor", kind: integer}.asText(), nil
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
	case "Distribution", "HTTPProxy", "HTTPSProxy", "NoProxy", "PrivateCACert", "ChannelName":
		return c.detected(name, ""), nil
	case "Sequence":
		return c.detected(name, "0"), nil
	case "Cursor":
		c.note("Cursor is the Application's version, which like it changes with each release")
		return term{cel: "app.version"}, nil
	case "ReleaseNotes":
		return literal(scalarOf(c.about.spec(), "releaseNotes")), nil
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
			return c.licenceField(*arg.constant), nil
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
			t.bare = nil
			t.quoted = true
		}
		return t, nil
	case "LocalImageName":
		return arg, nil
	case "ReplicatedImageName", "ReplicatedImageRegistry":
		c.note(name + " leaves the name as it is, with no proxy: Lanyard rewrites images itself, by the Installation's images.registry")
		return arg, nil
	case "HelmValue":
		return c.helmValue(arg)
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
		return decode(arg)
	case "fromJson", "mustFromJson":
		return fromJSON(arg)
	case "toJson", "mustToJson":
		if arg.usesMap() {
			return arg.seal(), nil
		}
		return toJSON(arg), nil
	}
	return term{}, noTranslation(name)
}

// decode undoes base64 while converting, as CEL cannot.
func decode(t term) (term, error) {
	switch {
	case t.decoded != nil:
		return *t.decoded, nil
	case t.branches != nil:
		return t.branches.each(decode)
	case t.constant != nil:
		if decoded, err := base64.StdEncoding.DecodeString(*t.constant); err == nil && utf8.Valid(decoded) {
			return literal(string(decoded)), nil
		}
	}
	return t, errors.New("it decodes base64 that is not fixed text: have the item hold the text itself")
}

func replace(old, with, t term) (term, error) {
	if old.credential || with.credential || t.credential {
		return t, errComparesCredential
	}
	return term{cel: fmt.Sprintf("%s.replace(%s, %s)", t.asText().operand(), old.asText().cel, with.asText().cel)}, nil
}

func (c *converter) binary(name string, a, b term) (term, error) {
	switch name {
	case "ConfigOptionEquals", "ConfigOptionNotEquals":
		value, err := c.option(a, false)
		if err != nil || c.items[*a.constant] == nil {
			return truth(false), err
		}
		if name == "ConfigOptionEquals" {
			return c.binary("eq", value, b)
		}
		return c.binary("ne", value, b)
	case "eq":
		return equal(a, b)
	case "ne":
		same, err := equal(a, b)
		return not(same), err
	case "Add", "add":
		return arithmetic(name, a, "+", b)
	case "Sub", "sub":
		return arithmetic(name, a, "-", b)
	case "Mult", "mul":
		return arithmetic(name, a, "*", b)
	case "Div", "div":
		return arithmetic(name, a, "/", b)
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

func arithmetic(function string, a term, operator string, b term) (term, error) {
	if a.kind != integer || b.kind != integer {
		return term{}, noTranslation(function)
	}
	return term{cel: a.operand() + " " + operator + " " + b.operand(), kind: integer}, nil
}

// logical translates "and" and "or" of conditions. Given other values, Go returns one of the values, which CEL does not.
func logical(name string, args []term) (term, error) {
	// One operand with the decisive value fixes the result.
	decisive := name == "or"
	operator := " && "
	if decisive {
		operator = " || "
	}
	var (
		operands []string
		last     term
	)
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
			last = test
		}
	}
	switch len(operands) {
	case 0:
		return truth(!decisive), nil
	case 1:
		return last, nil
	}
	return condition(strings.Join(operands, operator)), nil
}

// sprint puts a space between two arguments of which neither is text, as Go does.
func sprint(args []term) term {
	var parts []term
	for i, arg := range args {
		if i > 0 && arg.kind != text && args[i-1].kind != text {
			parts = append(parts, literal(" "))
		}
		parts = append(parts, arg.asText())
	}
	return join(parts...)
}

func printf(format term, args []term) (term, error) {
	if format.constant == nil {
		return format, errors.New("printf's format is not fixed")
	}
	var parts []term
	for rest := *format.constant; ; {
		before, after, found := strings.Cut(rest, "%")
		parts = append(parts, literal(before))
		if !found {
			return join(parts...), nil
		}
		switch verb := cmp.Or(after, " ")[0]; {
		case verb == '%':
			parts = append(parts, literal("%"))
		case !strings.ContainsRune("svd", rune(verb)) || len(args) == 0:
			return format, fmt.Errorf("printf's %%%c has no translation", verb)
		default:
			parts = append(parts, args[0].asText())
			args = args[1:]
		}
		rest = after[1:]
	}
}
