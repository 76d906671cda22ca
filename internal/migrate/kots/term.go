package kots

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/lanyard-dev/lanyard/internal/base/lazy"
	"github.com/lanyard-dev/lanyard/internal/migrate/yamlout"
)

type kind int

const (
	text kind = iota
	boolean
	integer
)

// A term is the result of a piece of a template, as CEL. Its other fields are optional,
// and keep what is known about the result so that the CEL around it can be shorter, or possible at all.
type term struct {
	cel  string
	kind kind
	// constant is the result as text, where that does not depend on the config.
	constant *string
	// parts are the terms that are joined into this one.
	parts []term
	// bare is the number or boolean that YAML makes of the text in an unquoted scalar.
	bare *term
	// whole is the CEL to use where the term is a whole scalar, since there an absent field is better than "".
	whole string
	// set is CEL for whether the text is not empty. A credential needs it, since it cannot be compared with "".
	set string
	// flag is CEL for whether a bool item is "1", and not "0".
	flag string
	// negates is the condition of which this one is the opposite.
	negates *term
	// decoded is the content of a file item, where the term is that content in base64.
	decoded *term
	// branches are the two terms between which this one chooses.
	branches *branches
	// object is set where the term is a map, or the JSON of a map.
	object *object
	// certificate is set where the term is one that a template has generated.
	certificate *certificate
	// isList says that the term is a list of the items, or nil. Only a certificate takes one.
	isList bool
	items  []term
	// licence is set where the term is a field of the licence, and names that field.
	licence string
	// credential says that the result may hold a credential.
	credential bool
	// indented says that the result went through nindent, and so may be a block of YAML.
	indented bool
	// quoted says that the result went through quote.
	quoted bool
}

type branches struct{ test, yes, no term }

// each applies to both branches what CEL cannot apply to their result.
func (b *branches) each(apply func(term) (term, error)) (term, error) {
	yes, yesErr := apply(b.yes)
	no, noErr := apply(b.no)
	if err := cmp.Or(yesErr, noErr); err != nil {
		return term{}, err
	}
	return choose(b.test, yes, no), nil
}

// isSet returns CEL for whether the chosen branch is not empty, or "" if that is unknown for either branch.
func (b *branches) isSet() string {
	set, err := b.each(term.asCondition)
	if err != nil {
		return ""
	}
	return set.cel
}

// isTooLarge stops a chain of variables or items that doubles at each step. CEL accepts no longer expression either.
func (t term) isTooLarge() bool {
	const longest = 100_000
	return t.constant == nil && len(t.cel)+len(t.set) > longest || len(t.cel) > 40*longest
}

var digits = lazy.Regexp(`^(0|-?[1-9][0-9]{0,14})$`)

func literal(value string) term {
	t := term{cel: strconv.Quote(value), constant: &value}
	if value == "true" || value == "false" {
		t.bare = new(truth(value == "true"))
	} else if digits().MatchString(value) {
		t.bare = &term{cel: value, kind: integer, constant: &value}
	}
	return t
}

func truth(value bool) term {
	return term{cel: strconv.FormatBool(value), kind: boolean, constant: new(strconv.FormatBool(value))}
}

func condition(cel string) term { return term{cel: cel, kind: boolean} }

func (t term) is(value string) bool { return t.constant != nil && *t.constant == value }

var atom = lazy.Regexp(`^(!?[\w.]+|"[^"\\]*"|[\w.]+\([\w.]+\))$`)

// operand is the CEL in brackets, unless it needs none.
func (t term) operand() string {
	if atom().MatchString(t.cel) {
		return t.cel
	}
	return "(" + t.cel + ")"
}

// asText is the term as a template prints it.
func (t term) asText() term {
	switch {
	case t.kind == text:
		return t
	case t.constant != nil:
		return literal(*t.constant)
	}
	return term{cel: "string(" + t.cel + ")", bare: &t}
}

var errComparesCredential = errors.New("it looks at the content of a credential, which is not known when rendering")

// asCondition is the term as `if` tests it.
func (t term) asCondition() (term, error) {
	switch {
	case t.kind == boolean:
		return t, nil
	case t.constant != nil:
		return truth(!t.is("") && (t.kind != integer || !t.is("0"))), nil
	case t.kind == integer:
		return condition(t.operand() + " != 0"), nil
	case t.set != "":
		return conditionOf(t.set), nil
	case t.credential:
		return t, errComparesCredential
	}
	return condition(t.operand() + ` != ""`), nil
}

// parsedAsBool is the term as KOTS reads a `when`.
func (t term) parsedAsBool() (term, error) {
	switch {
	case t.kind == boolean:
		return t, nil
	case t.flag != "":
		return condition(t.flag), nil
	case t.constant != nil:
		value, err := strconv.ParseBool(strings.TrimSpace(*t.constant))
		return truth(value), err
	case t.bare != nil && t.bare.kind == boolean:
		return *t.bare, nil
	case t.credential:
		return t, errComparesCredential
	}
	return condition(t.asText().operand() + ` in ["1", "t", "T", "true", "True", "TRUE"]`), nil
}

func not(t term) term {
	if t.constant != nil {
		return truth(t.is("false"))
	}
	if t.negates != nil {
		return *t.negates
	}
	return term{cel: "!" + t.operand(), kind: boolean, negates: &t}
}

func equal(a, b term) (term, error) {
	if a.constant != nil && b.constant == nil {
		a, b = b, a
	}
	switch {
	case a.kind != b.kind:
		return a, errors.New("it compares values of two types")
	case a.constant != nil:
		return truth(*a.constant == *b.constant), nil
	case a.flag != "" && b.is("1"):
		return condition(a.flag), nil
	case a.flag != "" && b.is("0"):
		return not(condition(a.flag)), nil
	case a.set != "" && b.is(""):
		return not(conditionOf(a.set)), nil
	case a.credential || b.credential:
		return a, errComparesCredential
	}
	return condition(a.operand() + " == " + b.operand()), nil
}

// choose returns the term for "if test then yes, else no".
func choose(test, yes, no term) term {
	if test.is("true") {
		return yes
	}
	if test.constant != nil {
		return no
	}
	if yes.kind != no.kind {
		yes = yes.asText()
		no = no.asText()
	}
	switch {
	case yes.kind == boolean && yes.is("true") && no.is("false"):
		return test
	case yes.kind == boolean && yes.is("false") && no.is("true"):
		return not(test)
	}
	t := term{
		cel:        test.operand() + " ? " + yes.operand() + " : " + no.operand(),
		kind:       yes.kind,
		branches:   &branches{test: test, yes: yes, no: no},
		credential: yes.credential || no.credential,
		indented:   yes.indented || no.indented,
		quoted:     yes.quoted || no.quoted,
	}
	if t.credential {
		t.set = t.branches.isSet()
	}
	switch {
	case yes.bare != nil && no.bare != nil && yes.bare.kind == no.bare.kind:
		t.bare = new(choose(test, *yes.bare, *no.bare))
	case yes.isBareInteger() && !no.credential, no.isBareInteger() && !yes.credential:
		t.bare = &term{cel: "int(" + t.cel + ")", kind: integer}
	}
	return t
}

func (t term) isBareInteger() bool { return t.bare != nil && t.bare.kind == integer }

// orElse is a field where it is set, and otherwise the fallback.
func orElse(field, fallback term) term {
	has := condition("has(" + field.cel + ")")
	t := choose(has, field, fallback.asText())
	if !t.credential {
		return t
	}
	if isSet, err := fallback.asCondition(); err == nil && field.credential {
		either, _ := logical("or", []term{has, isSet}) // Both are conditions.
		t.set = either.cel
	}
	if fallback.is("") {
		t.whole = field.cel
	}
	return t
}

// join returns the term for the texts one after another. It merges fixed texts that meet.
func join(terms ...term) term {
	var parts []term
	for _, t := range terms {
		flat := t.parts
		if flat == nil {
			flat = []term{t}
		}
		for _, part := range flat {
			if last := len(parts) - 1; last >= 0 && parts[last].constant != nil && part.constant != nil {
				parts[last] = literal(*parts[last].constant + *part.constant)
			} else if !part.is("") {
				parts = append(parts, part)
			}
		}
	}
	switch len(parts) {
	case 0:
		return literal("")
	case 1:
		return parts[0]
	}
	joined := term{parts: parts}
	operands := make([]string, len(parts))
	for i, part := range parts {
		operands[i] = part.asText().operand()
		joined.credential = joined.credential || part.credential
		joined.indented = joined.indented || part.indented
		joined.quoted = joined.quoted || part.quoted
	}
	joined.cel = strings.Join(operands, " + ")
	if slices.ContainsFunc(parts, func(part term) bool { return part.constant != nil }) {
		joined.set = "true"
	}
	return joined
}

// trimmed drops the white space that YAML or KOTS would drop around a value.
func (t term) trimmed() term {
	parts := append([]term{}, t.parts...)
	if t.parts == nil {
		parts = []term{t}
	}
	if first := parts[0]; first.constant != nil && first.kind == text {
		parts[0] = literal(strings.TrimLeft(*first.constant, " \t\n"))
	}
	if last := parts[len(parts)-1]; last.constant != nil && last.kind == text {
		parts[len(parts)-1] = literal(strings.TrimRight(*last.constant, " \t\n"))
	}
	return join(parts...)
}

// scalar writes the term as an Application does.
func (t term) scalar() string {
	switch {
	case t.constant != nil:
		return yamlout.Escape(*t.constant)
	case t.whole != "":
		return "${{ " + t.whole + " }}"
	case t.parts == nil:
		return "${{ " + t.cel + " }}"
	}
	var written strings.Builder
	for _, part := range t.parts {
		// A $ before an expression would escape it.
		if part.constant != nil && !strings.HasSuffix(*part.constant, "$") {
			written.WriteString(yamlout.Escape(*part.constant))
		} else {
			written.WriteString("${{ " + part.cel + " }}")
		}
	}
	return written.String()
}
