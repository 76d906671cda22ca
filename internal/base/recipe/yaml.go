package recipe

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
)

const (
	yamlBlockPrefix = "yaml-block-"
	maxYAMLIndent   = 128
)

// YAMLBlock returns the writer of a whole literal block scalar, from its header
// to its last line break, whose lines are indented by so many spaces. Text that
// a block cannot hold is written in double quotes.
func YAMLBlock(indent int) Encoding {
	return Encoding(yamlBlockPrefix + strconv.Itoa(indent))
}

func yamlBlockEncoder(e Encoding) encoder {
	indent, err := strconv.Atoi(strings.TrimPrefix(string(e), yamlBlockPrefix))
	if err != nil || indent < 1 || indent > maxYAMLIndent || e != YAMLBlock(indent) {
		return nil
	}
	return func(value string) (string, error) { return writeYAMLBlock(value, strings.Repeat(" ", indent)) }
}

func writeYAMLBlock(value, indent string) (string, error) {
	if !fitsYAMLBlock(value) {
		quoted, err := writeQuoted(value)
		return quoted + "\n", err
	}
	var block strings.Builder
	body, endsInBreak := strings.CutSuffix(value, "\n")
	if endsInBreak {
		block.WriteString("|\n")
	} else {
		block.WriteString("|-\n")
	}
	for line := range strings.SplitSeq(body, "\n") {
		if line != "" {
			block.WriteString(indent + line)
		}
		block.WriteByte('\n')
		if block.Len() > maxSize {
			return "", tooLarge()
		}
	}
	return block.String(), nil
}

// fitsYAMLBlock rules out text that needs an indentation indicator or `|+`,
// since what those mean depends on the lines around the block.
func fitsYAMLBlock(value string) bool {
	content := strings.TrimLeft(value, "\n")
	return content != "" && content[0] != ' ' && content[0] != '\t' &&
		!strings.HasSuffix(value, "\n\n") && printableLines(value)
}

func writeYAMLPlain(value string) (string, error) {
	keywords := []string{"y", "yes", "n", "no", "true", "false", "on", "off", "null"}
	if alphanumericOr(value, "") && !mayBeNumber(value) && !slices.Contains(keywords, strings.ToLower(value)) {
		return value, nil
	}
	return writeQuoted(value)
}

// mayBeNumber errs towards yes for an alphanumeric value: 0x1F, 0o17 and 1e3 are all numbers.
func mayBeNumber(value string) bool {
	return value == "" || unicode.IsDigit(rune(value[0])) && strings.Trim(strings.ToLower(value), "0123456789abcdefox") == ""
}

func writeYAMLSingle(value string) (string, error) {
	if printableWithout(value, "") {
		return "'" + strings.ReplaceAll(value, "'", "''") + "'", nil
	}
	return writeQuoted(value)
}
