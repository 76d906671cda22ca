package yamldoc

import "strings"

// CheckAliases holds a file that another parser will read to this one's limits, if it has aliases.
// It leaves every other fault to that parser.
func CheckAliases(file string, data []byte) error {
	if !mayHaveAlias(string(data)) {
		return nil
	}
	if _, err := ParseAll(file, data); err != nil && strings.Contains(err.Error(), aliasesExpand) {
		return err
	}
	return nil
}

// mayHaveAlias looks for one name after both & and *.
func mayHaveAlias(text string) bool {
	anchors := map[string]bool{}
	for _, rest := range strings.Split(text, "&")[1:] {
		anchors[anchorName(rest)] = true
	}
	for _, rest := range strings.Split(text, "*")[1:] {
		if name := anchorName(rest); name != "" && anchors[name] {
			return true
		}
	}
	return false
}

func anchorName(text string) string {
	rest := strings.TrimLeft(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-")
	return text[:len(text)-len(rest)]
}
